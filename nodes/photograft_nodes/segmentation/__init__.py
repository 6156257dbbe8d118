"""The one way from evidence to a mask: proposals, ranking, matte and expected IoU.

Lessons, words and salience each give a likelihood (`prototype`, `words`, `salience`). `pipeline`
turns any likelihood into an outline, with the IoU to expect, and `matte` gives that its edge.
"""
