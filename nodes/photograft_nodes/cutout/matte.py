"""Soft edges for hair and fur."""

from typing import Annotated, TypeAlias

from photograft.imaging.matting import REACH, refine_edges
from photograft.sdk import Length, node
from photograft.values import Image, Mask, Trimap
from photograft_nodes.cutout.marks import marks_at

Softness: TypeAlias = Annotated[float, Length(0, 0.05, (0, 0.02))]


@node("cutout.matte", version=3, migrations={2: lambda saved: saved.retire("method")})
def matte(
    image: Image, mask: Mask, softness: Softness = REACH, trimap: Trimap | None = None
) -> Mask:
    """Find hair, fur, gaps and blur within the length `softness` of a mask's outline.

    This is the matte that selections and cut-outs use, at the photo's full size.
    """
    return Mask(refine_edges(mask.coverage, image, softness, marks_at(image.shape, trimap)))
