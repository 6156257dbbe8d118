"""What the editor knows and does, with no Qt in it. The views only show it and call it."""
