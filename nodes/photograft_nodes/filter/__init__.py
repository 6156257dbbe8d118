"""Blurring, sharpening and grain."""
