"""From what a person draws to coverage, at any size."""
