"""Reading and writing photos, and what users draw on them."""
