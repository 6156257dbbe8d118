"""Deep features: what a backbone sees in each patch of the photo."""

from typing import Annotated, TypeAlias

from photograft.sdk import DerivedBy, PhotograftError, Range, SavedNode, WorkingImage, node
from photograft.values import Array, Backbone, Features, patch_grid
from photograft_nodes.backbones.dinov2 import DINOV2_SMALL, DefaultBackbone


def _from_a_close_up(saved: SavedNode) -> None:
    saved.retire("trimap")


@node("features.deep", version=2, migrations={1: _from_a_close_up}, formerly="cutout.close_up")
def deep_features(
    image: WorkingImage,
    patches: Annotated[int, Range(16, 6400)] = 900,
    backbone: DefaultBackbone = DINOV2_SMALL,
) -> Features:
    """What the backbone sees in each of about so many patches, and in the whole photo."""
    return backbone.features(image.srgb(), patch_grid(image.shape, patches))


DeepFeatures: TypeAlias = Annotated[Features, DerivedBy(deep_features)]
"""An input that, unwired, is the deep features of the node's `image`, shared through the cache.

They come from the node's `backbone`, if it has such an input.
"""


def deep_map(features: Features) -> Array:
    """The patches' vectors (rows, columns, width). Raises if the features have none."""
    if "deep" not in features.maps:
        raise PhotograftError("Its features have no map named 'deep'. Wire `features.deep` to it.")
    return features.maps["deep"]


def backbone_behind(features: Features, backbone: Backbone) -> Backbone | None:
    """The backbone with which a node that takes both may look closer at what its features show.

    None for features that no backbone made: the node must then make do with them. Raises if the
    two inputs contradict each other, since one of them would have to be ignored.
    """
    if features.backbone == backbone.identity:
        return backbone
    if not features.backbone and backbone.identity == DINOV2_SMALL.identity:
        return None
    origin = f"the backbone '{features.backbone}'" if features.backbone else "no known backbone"
    raise PhotograftError(
        f"Its features come from {origin}, but its `backbone` is '{backbone.identity}'. "
        "Wire the same backbone to both, or leave `features` unwired."
    )
