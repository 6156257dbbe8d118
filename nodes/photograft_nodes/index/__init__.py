"""The index that a search looks photos up in: its storage, and keeping it up to date."""
