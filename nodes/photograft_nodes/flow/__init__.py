"""The language of graphs: measuring, computing, branching, looping and saving."""
