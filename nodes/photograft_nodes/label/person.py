"""The labeler of whole people, with their hair and clothes, seen from any side."""

from photograft.sdk import WorkingImage, node
from photograft.values import Labels
from photograft.values.backbone import require_backbone
from photograft_nodes.backbones.sam import DefaultSegmenter
from photograft_nodes.features.deep import DeepFeatures, deep_map
from photograft_nodes.label.heads import HEADS_BACKBONE
from photograft_nodes.label.salience import person_chance
from photograft_nodes.label.whole import whole_region


@node("label.person")
def person(image: WorkingImage, features: DeepFeatures, *, segmenter: DefaultSegmenter) -> Labels:
    """Find all the people as one label, "person": whole, with hair and clothes, from any side.

    The head that finds them was fitted on DINOv2-small, and refuses any other backbone's features.
    The segmenter outlines only those that the matting network misses.
    """
    require_backbone(features.backbone, HEADS_BACKBONE, "The person labeler")
    chance = person_chance(deep_map(features))
    return whole_region("person", image, chance, chance, segmenter)
