"""The only place where the editor names particular nodes and graphs: those that it builds with."""

EMPTY_GRAPH = "convert"
