"""Writes the vectors that a search by sketch comes with. No one's sketches go into them.

They are each backbone's mean of generated doodles, and SigLIP's vectors of the listed nouns. Run
it after changing the list, or how sketches are drawn for a backbone.
"""

import numpy as np

from photograft.values.vectors import normalised
from photograft_nodes.backbones.dinov2 import DINOV2_SMALL
from photograft_nodes.backbones.siglip import SIGLIP
from photograft_nodes.search.find import DINOV2_DRAWING
from photograft_nodes.search.meaning import mean_file, mean_of_doodles
from photograft_nodes.segmentation import vocabulary


def phrases(noun: str) -> tuple[str, str]:
    return noun, f"a doodle of {'an' if noun[0] in 'aeiou' else 'a'} {noun}"


if __name__ == "__main__":
    for backbone, drawing in (
        (DINOV2_SMALL, {**DINOV2_DRAWING, "count": 150}),
        (SIGLIP, {"grid": 12, "pen": 7, "fill": 0, "count": 64}),
    ):
        np.savetxt(mean_file(backbone.identity), mean_of_doodles(backbone, **drawing), "%.5f")
    rows = np.array([[*map(SIGLIP.embed_text, phrases(noun))] for noun in vocabulary.names()])
    np.save(vocabulary.VECTORS, normalised(rows).transpose(1, 0, 2).astype(np.float16))
