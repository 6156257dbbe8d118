"""Work on pixels that values and nodes share: resampling, edges, colour, drawing and threads."""
