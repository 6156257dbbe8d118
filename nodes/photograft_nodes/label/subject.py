"""The labelers of a photo's main subject, whatever that is, and of whole people."""

import numpy as np

from photograft.imaging.regions import Components
from photograft.imaging.resample import resize
from photograft.sdk import SavedNode, WorkingImage, node
from photograft.values import Array, Image, Labels, Region
from photograft.values.backbone import require_backbone
from photograft_nodes.backbones.ormbg import DefaultMatter, PortraitMatter
from photograft_nodes.backbones.sam import DefaultSegmenter
from photograft_nodes.features.deep import DeepFeatures, deep_map
from photograft_nodes.segmentation.matte import matted, with_hair
from photograft_nodes.segmentation.pipeline import Outline, find_outline
from photograft_nodes.segmentation.salience import (
    HEADS_BACKBONE,
    person_likelihood,
    subject_likelihood,
)

SUBJECT = "subject"
_LEAST_SUPPORT = 0.4
"""The mean likelihood of a second piece. On the photos fitted on, each true one has over 0.5."""


def _retire_method(saved: SavedNode) -> None:
    saved.retire("method")


@node("label.subject", version=3, migrations={2: _retire_method})
def subject(
    image: WorkingImage,
    features: DeepFeatures,
    *,
    segmenter: DefaultSegmenter,
    matter: DefaultMatter,
) -> Labels:
    """Find the subject: the people or things that the photo is of, whole and with a soft edge.

    The segmenter outlines it, and the matter draws the hair of people. With another backbone than
    DINOv2-small, it goes only by where patches lie and how unlike the photo's border they are.
    """
    likelihood = subject_likelihood(features)
    if found := find_outline(likelihood, "subject", image, segmenter):
        found = found._replace(chance=_supported(found.chance, likelihood))
    people = person_likelihood(deep_map(features)) if features.backbone == HEADS_BACKBONE else None
    return _labels(SUBJECT, found, people, image, matter)


@node("label.person")
def person(
    image: WorkingImage,
    features: DeepFeatures,
    fine_hair: bool = True,
    *,
    segmenter: DefaultSegmenter,
    matter: DefaultMatter,
) -> Labels:
    """Find all the people as one label, "person": whole, with hair and clothes, from any side.

    Without `fine_hair` the matter is not run, which saves a second. The head that finds people was
    fitted on DINOv2-small, and refuses any other backbone's features.
    """
    require_backbone(features.backbone, HEADS_BACKBONE, "The person labeler")
    people = person_likelihood(deep_map(features))
    found = find_outline(people, "lessons", image, segmenter)
    return _labels("person", found, people if fine_hair else None, image, matter)


def _supported(chance: Array, likelihood: Array) -> Array:
    """Without the detached pieces that only the segmenter speaks for."""
    pieces = Components(chance > 0.5)
    support = pieces.sums(resize(likelihood, pieces.region.shape)) / pieces.areas
    is_scrap = (support < _LEAST_SUPPORT) & (pieces.areas < pieces.areas.max(initial=0))
    return np.where(pieces.where(is_scrap), np.float32(0), chance)


def _labels(
    name: str, found: Outline | None, people: Array | None, image: Image, matter: PortraitMatter
) -> Labels:
    if found is None:
        return Labels()
    coverage = matted(found.chance, image)
    if people is not None:
        coverage = with_hair(coverage, people, image, matter)
    if image.alpha is not None:  # The networks also saw the colours that it hides.
        coverage = coverage * (image.alpha > 0)
    region = Region(name, coverage, confidence=found.expected_iou)
    return Labels((region,) if coverage.max() > 0.5 else ())
