"""Learning a whole edit from before and after photos: pairing them, and judging what is learned.

Which steps explain the pairs is left to a plug-in, since the core knows no particular node.
"""

from photograft.io.reports.pages import refuse_foreign_page
from photograft.learning.learn import MAX_PAIRS, learn_edit, spread_over
from photograft.learning.learned import LearnedEdit
from photograft.learning.pairs import Framing, Pair
from photograft.learning.study import Explanation, Study

__all__ = [
    "MAX_PAIRS",
    "Explanation",
    "Framing",
    "LearnedEdit",
    "Pair",
    "Study",
    "learn_edit",
    "refuse_foreign_page",
    "spread_over",
]
