"""Pretrained networks, and running them."""
