"""Brushes."""
