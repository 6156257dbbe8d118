"""A region's exact mask in each pair, once the recipe says what the edit inside it is."""

from collections.abc import Mapping

import numpy as np

from photograft.imaging.attribution import chance_of_edit, outlined, squared_norm
from photograft.imaging.resample import blur, resize
from photograft.sdk import checkpoint
from photograft.values import Array, Image
from photograft_nodes.learn._recipe import Recipe
from photograft_nodes.learn._samples import Pictures

FEATHERS = 0.0, 0.002, 0.004, 0.007, 0.012, 0.02, 0.035
"""The radii that are tried for a region's edge, as shares of the diagonal."""


def exact_masks(
    recipe: Recipe, pair: Pictures, rough: Mapping[int, Array], expected: Mapping[int, Array]
) -> tuple[dict[int, Array], dict[int, Array]]:
    """By region: its crisp mask, and the error that each of FEATHERS leaves in this pair.

    Parameters
    ----------
    recipe
        With this pair's numbers.
    rough, expected
        By region: a first mask, and the chances that decide where the edit makes no difference.
    """
    masks = {region: resize(rough[region], pair.shape) for region in recipe.regions}
    image, seen, errors = Image(pair.before), Image(pair.after).lab(), {}
    for region in masks:
        checkpoint()
        without, everywhere = (
            recipe.render(image, masks | {region: np.full(pair.shape, level, np.float32)}).lab()
            for level in (0, 1)
        )
        prior = resize(expected[region], pair.shape)
        masks[region] = outlined(chance_of_edit(without, everywhere, seen, pair.known, prior))
        off, change = (blur(each, 1)[::2, ::2] for each in (without - seen, everywhere - without))
        softened = (blur(masks[region], r * image.diagonal)[::2, ::2, None] for r in FEATHERS)
        errors[region] = np.array(
            [
                np.sqrt(squared_norm(off + m * change) + 1)[pair.known[::2, ::2]].mean()
                for m in softened
            ]
        )
    return masks, errors
