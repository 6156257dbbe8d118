"""The nodes that search an index."""

from pathlib import Path
from typing import Annotated, TypeAlias

from photograft.samples import sample_photos
from photograft.sdk import Range, Workers, cache_folder, node
from photograft.values import Matches, Sketch
from photograft_nodes.search import shog
from photograft_nodes.search.lines import centre_lines, layout_of
from photograft_nodes.search.meaning import meaning

MOST_MATCHES = 1000
Count: TypeAlias = Annotated[int, Range(1, MOST_MATCHES, slider=(1, 100))]


@node("search.deep")
def deep_search(sketch: Sketch, index: Path | None = None, count: Count = 36) -> Matches:
    """Find photos of what a sketch shows, and where in each it lies.

    With no index, the sample photos are searched.
    """
    from photograft_nodes.index.reader import by_meaning

    layout = layout_of(centre_lines(sketch, shog.SIDE))
    return by_meaning(index or _sample_index(), meaning(sketch), layout, count)


@node("search.shog")
def shog_search(sketch: Sketch, index: Path | None = None, count: Count = 36) -> Matches:
    """Find photos whose edges resemble a sketch's lines, as the paper does (section 4).

    With no index, the sample photos are searched.
    """
    from photograft_nodes.index.reader import by_words

    return by_words(index or _sample_index(), centre_lines(sketch, shog.SIDE), count)


def _sample_index() -> Path:
    from photograft_nodes.index.update import update

    folder = cache_folder() / "sample-index"
    update([*sample_photos().values()], folder, workers=Workers(0), wait=True)
    return folder
