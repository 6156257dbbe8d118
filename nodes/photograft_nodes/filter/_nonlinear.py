"""Filters that are not linear, and so cannot work on colours that are multiplied by alpha."""

from collections.abc import Callable

from photograft.values import Array, Image, Mask
from photograft_nodes.composite.apply import mix


def filtered_colours(image: Image, change: Callable[[Array], Array], reach: int) -> Image:
    """With its colours filtered and its alpha kept. The filter reads `reach` pixels around each.

    Transparent pixels first take the colours beside them, so that their own do not leak out.
    """
    opaque = image.changed(alpha=None)
    if image.alpha is not None and (hidden := image.alpha == 0).any():
        opaque = mix(opaque, image.blurred(reach / 2).region, Mask(hidden))
    return opaque.filtered(change, reach).changed(alpha=image.alpha)
