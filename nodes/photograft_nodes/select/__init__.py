"""Learners of selections."""
