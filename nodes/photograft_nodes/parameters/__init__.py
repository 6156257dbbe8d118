"""Learners of sliders, colours and curves."""
