"""Changes to a graph, as a user means them."""
