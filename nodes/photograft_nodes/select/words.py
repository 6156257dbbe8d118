"""Selecting by words."""

from typing import Annotated, TypeAlias

from photograft.sdk import DerivedBy, OnlyWith, Role, WorkingImage, node
from photograft.values import Mask
from photograft_nodes.backbones.dinov2 import DINOV2_SMALL, DefaultBackbone
from photograft_nodes.backbones.siglip import SIGLIP, SigLipBackbone, require_siglip
from photograft_nodes.features.deep import DeepFeatures, backbone_behind, deep_map
from photograft_nodes.segmentation.salience import HEADS_BACKBONE, person_likelihood
from photograft_nodes.segmentation.words import likelihood_of_words, means_people, vector_of

Text: TypeAlias = Annotated[str, Role("words")]


@node("mask.words")
def word_likelihood(
    image: WorkingImage,
    features: DeepFeatures,
    text: str = "",
    backbone: DefaultBackbone = DINOV2_SMALL,
    language: SigLipBackbone = SIGLIP,
) -> Mask:
    """How likely each patch is to show what some words in English name. It is coarse.

    `select.deep` outlines it. `language` is the network that reads the words, SigLIP.
    """
    if not text.strip():
        return Mask.empty((1, 1))
    siglip, patches = require_siglip(language), deep_map(features)
    if means_people(text) and features.backbone == HEADS_BACKBONE:
        return Mask(person_likelihood(patches))
    closer = backbone_behind(features, backbone)
    return Mask(likelihood_of_words(vector_of(text, siglip), image, patches, closer, siglip))


Named: TypeAlias = Annotated[Mask | None, DerivedBy(word_likelihood), OnlyWith("text")]
"""An input that, unwired, is the likelihood of the node's `text`. Without that it is None."""
