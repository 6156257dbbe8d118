"""Replacing a sky."""
