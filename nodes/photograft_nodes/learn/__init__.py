"""Explaining before and after photos as a graph of ordinary steps."""
