"""Cutting an object out of a photo, from a lasso and scribbles."""
