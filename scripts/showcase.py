"""Each shipped look on the sample photo that suits it, for the gallery and the start page."""

from pathlib import Path

import cv2

import photograft
from photograft.editor.model.display.gallery import FACE_GRAPHS, sample_for
from photograft.sdk import read_photo
from photograft.values import Colour, Image, Mask
from photograft_nodes.adjust.light import white_balance
from photograft_nodes.geometry.frame import crop
from photograft_nodes.mask.by_colour import colour_range
from photograft_nodes.mask.figures import rectangle
from photograft_nodes.mask.shape import combine

_SIZE = 900


def before_and_after(graph: str) -> tuple[Image, object]:
    """Untaught, but for the selection of the car graphs: no sample has a car."""
    photo, macro = read_photo(sample_for(graph), _SIZE), photograft.load(graph)
    if graph in (*FACE_GRAPHS, "paper-macro", "portrait"):
        photo = crop(photo, 0.2, 0.07, 0.68, 0.39).resized((600, 900))
    if graph == "skin-tone":
        photo = white_balance(photo, -0.15, -0.3)
    if graph == "recolor-car":
        macro.correct(photo, {"paintwork": _space_suit(photo)})
    if graph == "tilt-shift":
        macro.correct(photo, {"car": rectangle(photo, y=0.6, height=0.25)})
    return photo, macro.run(photo).value


def write_jpeg(path: Path, image: Image) -> None:
    bgr = image.srgb_bytes()[..., ::-1]
    cv2.imwrite(str(path), bgr, [cv2.IMWRITE_JPEG_QUALITY, 82])


def _space_suit(photo: Image) -> Mask:
    orange = colour_range(photo, Colour(0.85, 0.38, 0.22), fuzziness=0.5, lightness_weight=0.1)
    solid = Mask((orange.coverage * 2.5 - 0.6).clip(0, 1))
    person = photograft.load("typographic").run(photo, "selection").value
    below_the_head = combine(person, rectangle(photo, y=0.7, width=1, height=0.82), "intersect")
    return combine(solid, below_the_head, "intersect")
