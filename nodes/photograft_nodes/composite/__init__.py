"""Cutting out, placing and blending."""
