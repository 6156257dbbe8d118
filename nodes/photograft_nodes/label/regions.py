"""From labels to masks, and back."""

from photograft.sdk import node
from photograft.values import Image, Labels, Mask, Region


@node("mask.label")
def label_mask(image: Image, labels: Labels, names: str = "sky") -> Mask:
    """The regions that bear one of some names, separated by commas."""
    return labels.mask(image.shape, *(name.strip() for name in names.split(",")))


@node("label.named")
def named(mask: Mask, name: str = "thing") -> Labels:
    """Make a mask a label. After a learned selection, this is a labeler that you can teach."""
    return Labels(() if mask.is_empty else (Region(name, mask.coverage),))
