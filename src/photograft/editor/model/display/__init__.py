"""Documents and values in the form in which views show them."""
