"""Importing presets of Lightroom and Camera Raw."""
