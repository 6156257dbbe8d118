"""What travels on wires. Every value is immutable, and its arrays are read-only.

Positions are fractions of the photo's width and height, from its top left corner, so the centre
of pixel (x, y) is ((x + 0.5) / width, (y + 0.5) / height). Lengths are fractions of its diagonal.
"""

from photograft.imaging.arrays import Array, Arrays, Shape
from photograft.imaging.window import Window
from photograft.values.assessment import Assessment
from photograft.values.backbone import Backbone, Embedding, patch_grid
from photograft.values.base import Setting, Value
from photograft.values.features import Features
from photograft.values.image import Image
from photograft.values.labels import Box, Labels, Region
from photograft.values.mask import Mask, MaskStroke, Trimap
from photograft.values.notebook import false_colours
from photograft.values.photo_map import PhotoMap
from photograft.values.placement import Placement
from photograft.values.prompts import Prompt, Prompts
from photograft.values.search import (
    Candidates,
    Description,
    Descriptors,
    Edges,
    Index,
    Vectors,
    Vocabulary,
    Words,
)
from photograft.values.settings import Colour, Curve, Point
from photograft.values.sketch import Match, Matches, Sketch
from photograft.values.strokes import Stroke, Strokes

__all__ = [
    "Array",
    "Arrays",
    "Assessment",
    "Backbone",
    "Box",
    "Candidates",
    "Colour",
    "Curve",
    "Description",
    "Descriptors",
    "Edges",
    "Embedding",
    "Features",
    "Image",
    "Index",
    "Labels",
    "Mask",
    "MaskStroke",
    "Match",
    "Matches",
    "PhotoMap",
    "Placement",
    "Point",
    "Prompt",
    "Prompts",
    "Region",
    "Setting",
    "Shape",
    "Sketch",
    "Stroke",
    "Strokes",
    "Trimap",
    "Value",
    "Vectors",
    "Vocabulary",
    "Window",
    "Words",
    "false_colours",
    "patch_grid",
]
