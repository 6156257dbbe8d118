"""Small exports.

A 20-megapixel JPEG, file to file from an empty cache, at full size and with the `web` preset's
2,048 pixels and sharpening. The best of three rounds, in turn.
"""

from functools import partial

import photograft
from photograft.engine.cache import Cache
from photograft.engine.evaluator import Evaluator
from photograft.macro import Macro
from tests.benchmarks.measure import best_times, scratch, table
from tests.support import DATA

PHOTO = DATA / "large_photos" / "sunset_by_the_pier.jpg"


def export(document, preset):
    with scratch() as folder:
        [outcome] = Macro(document, Evaluator(Cache())).run_all([PHOTO], folder, preset=preset)
    assert outcome.state == "written", outcome.error


def rows():
    for graph in ("convert", "lomo", "hdr-artistic"):
        document = photograft.load(graph).document
        times = best_times({each: partial(export, document, each) for each in (None, "web")}, 3)
        full, web = times.values()
        yield f"`{graph}`", f"{full:.0f}", f"{web:.0f}", f"{web / full:.2f}"


if __name__ == "__main__":
    table(("Graph", "Full size, ms", "For the web, ms", "Ratio"), rows())
