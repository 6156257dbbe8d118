"""Node declaration, the graph, content keys, the cache and evaluation."""
