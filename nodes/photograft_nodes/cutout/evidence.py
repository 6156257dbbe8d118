"""How well places and cut-outs in a photo suit a sketch or some words, by SigLIP."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from photograft.imaging.resample import resize
from photograft.values import Array, Image, Sketch, Vectors, Window, patch_grid
from photograft.values.vectors import normalised
from photograft_nodes.backbones.siglip import SIGLIP
from photograft_nodes.search import nouns
from photograft_nodes.search.meaning import appearance

_PATCHES, _CUT_OUT_GRID = 196, (10, 10)
_GROUND = 0.85
_SHARPNESS = 100.0
"""Nats for a cosine of 1, as SigLIP was trained."""
_TEMPERING = 2.5
"""Nouns compete less sharply than that, or "fighter jet" would leave nothing for "airplane"."""
_WORDS_BESIDE_A_SKETCH = 0.5
"""They often tell only of the thing's colour or surroundings."""
_SHARING = 5.0
"""A patch's weight in another's evidence is the exponential of this times their cosine."""


@dataclass(frozen=True, eq=False)
class Query:
    """What was searched for, as SigLIP's vectors."""

    drawn: Vectors | None
    said: Array | None

    @classmethod
    def of(cls, sketch: Sketch | None, text: str) -> Self | None:
        """None if nothing is drawn or said."""
        drawn = None if sketch is None or sketch.is_empty else appearance(sketch, SIGLIP)
        said = normalised(SIGLIP.embed_text(text)) if text.strip() else None
        return None if drawn is None and said is None else cls(drawn, said)

    def of_places(self, image: Image, features: Array) -> Array:
        """The evidence, in nats, at each patch of a backbone's centred unit features.

        SigLIP knows what a thing is called, but each of its patches alone is noisy. The backbone
        knows which patches belong together, so those share their evidence, as in CLIP-DINOiser
        (Wysoczańska et al., 2024).
        """
        grid, shape = patch_grid(image.shape, _PATCHES), features.shape[:2]
        one_by_one = np.eye(grid[0] * grid[1], dtype=bool).reshape(-1, *grid)
        seen = SIGLIP.pool(SIGLIP.embed(image.srgb(), grid).patches, one_by_one)
        alone = resize(self._of_vectors(seen).reshape(grid), (shape[0], shape[1]))
        rows = features.reshape(alone.size, -1)
        weights = np.exp(_SHARING * rows @ rows.T)
        shared: Array = weights @ alone.ravel() / weights.sum(axis=1)
        return shared.reshape(shape)

    def of_cut_out(self, srgb: Array, region: Array) -> float:
        """The evidence, in nats, for a region on a plain ground, with no context to mislead."""
        window = Window.covering(region)
        pixels = np.where(region[window][..., None], srgb[window], np.float32(_GROUND))
        room = round(1.1 * max(window.shape)) - np.array([*window.shape])
        margins = [(each // 2, each - each // 2) for each in room.tolist()]
        square = np.pad(pixels, [*margins, (0, 0)], constant_values=_GROUND)
        return float(self._of_vectors(SIGLIP.embed(square, _CUT_OUT_GRID).whole[None])[0])

    def _of_vectors(self, seen: Array) -> Array:
        seen, sharpness = normalised(seen), _SHARPNESS / _TEMPERING
        evidence = np.zeros(len(seen), np.float32)
        if self.drawn is not None:
            evidence += nouns.agreement(seen, self.drawn, _SHARPNESS, sharpness)
        if self.said is not None:
            weight = 1.0 if self.drawn is None else _WORDS_BESIDE_A_SKETCH
            evidence += weight * nouns.odds_of(seen, self.said, sharpness)
        return _TEMPERING * evidence
