"""The built-in tools. Each file holds all of one: its options, hint, cursor and what it does."""
