"""Turning other programs' records of an edit into graphs."""
