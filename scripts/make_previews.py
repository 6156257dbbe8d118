"""Draw the start page's previews of shipped graphs: those that are named, or all."""

import sys
from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np
from showcase import LARGE_PHOTOS, before_and_after, write_jpeg

import photograft
from photograft.editor.model.display.gallery import PREVIEWS, sample_for
from photograft.io.graphs.shipped import shipped_graphs
from photograft.samples import sample_photos
from photograft.sdk import PhotograftError, read_photo
from photograft.values import (
    Array,
    Box,
    Image,
    Mask,
    Placement,
    Prompt,
    Prompts,
    Sketch,
    Stroke,
    Strokes,
)
from photograft_nodes.adjust.light import exposure, white_balance
from photograft_nodes.backbones.sam import Sam
from photograft_nodes.composite.paste import blend
from photograft_nodes.cutout.prompt import prompt
from photograft_nodes.geometry.frame import crop
from photograft_nodes.label.face import label_faces
from photograft_nodes.mask.figures import ellipse

WIDTH, HEIGHT = 480, 312
GREEN = np.array([0.24, 0.9, 0.63], np.float32)


def cover(image: Image, width: int = WIDTH, height: int = HEIGHT, box: Box | None = None) -> Array:
    """The least of an image that has this shape and holds a box. Transparency is chequered."""
    size = np.array(image.shape[::-1])
    shape = np.array([width, height]) / size
    zoom = 1 / shape.max() if box is None else min(1 / shape.max(), (box.size / shape).max())
    centre = np.clip(
        box.corners.mean(axis=0) if box else (0.5, 0.3), shape * zoom / 2, 1 - shape * zoom / 2
    )
    part = crop(image, *(centre - shape * zoom / 2), *(centre + shape * zoom / 2))
    part = part.resized((height, width))
    pixels: Array = part.srgb_bytes()[..., :3] / np.float32(255)
    if part.alpha is not None:
        rows, columns = np.indices(part.shape) // 12
        ground = np.where((rows + columns) % 2, 0.78, 0.92)[..., None]
        pixels = part.pixels * part.alpha[..., None] + ground * (1 - part.alpha[..., None])
    return pixels


def wipe(before: Array, after: Array, share: float = 0.3) -> Array:
    """The original at the left of a white line."""
    joined, at = after.copy(), round(share * WIDTH)
    joined[:, :at], joined[:, at - 1 : at + 1] = before[:, :at], 1
    return joined


def compared(photo: Image, result: Image) -> Array:
    """A change of the whole picture as a wipe, and a small one close up, beside the original."""
    if result.shape != photo.shape:
        return cover(result)
    difference = cv2.blur(np.abs(result.pixels - photo.pixels).max(axis=2), (5, 5))
    changed = Box.around(difference > 0.2 * difference.max())
    if result.alpha is not None or changed.size.prod() > 0.3:
        return wipe(cover(photo), cover(result), 0.5 if photo.shape == (600, 900) else 0.35)
    centre, size = changed.corners.mean(axis=0), np.maximum(changed.size * 1.35, 0.26)
    box = Box(*(centre - size / 2), *(centre + size / 2))
    width, height = changed.size * photo.shape[::-1]
    if width > 1.5 * height:
        halves = [
            cover(each, WIDTH, HEIGHT // 2, box._replace(top=centre[1], bottom=centre[1]))
            for each in (photo, result)
        ]
        return np.vstack([halves[0][:-2], np.ones((2, WIDTH, 3)), halves[1]])
    halves = [cover(each, WIDTH // 2, HEIGHT, box) for each in (photo, result)]
    return np.hstack([halves[0][:, :-2], np.ones((HEIGHT, 2, 3)), halves[1]])


def tinted(photo: Image, mask: Mask) -> Image:
    inside = mask.at(photo.shape)[..., None]
    return Image(inside * (0.6 * photo.pixels + 0.4 * GREEN) + (1 - inside) * 0.55 * photo.pixels)


def sample(name: str) -> Image:
    return read_photo(sample_photos()[name], 900)


def selection(graph: str) -> Array:
    """The sky of one sample, taught by another."""
    lesson, photo = sample_photos()["meadow"], sample("peaks")
    macro = photograft.load(graph).teach(
        lesson, {"selection": lesson.parent / "sky" / "meadow.png"}
    )
    return cover(tinted(photo, macro.run(photo, "selection").value))


def strokes(_graph: str) -> Array:
    """Lines along the brows, as such a graph learns them."""
    photo = crop(sample("astronaut"), 0.2, 0.07, 0.68, 0.39).resized((600, 900))
    labels = label_faces(photo)
    parts = [r.landmarks for r in labels.regions if r.name.endswith("brow")]
    lines = Strokes(tuple(Stroke(tuple(map(tuple, points[:5])), 0.008) for points in parts))
    ink = Sketch.from_strokes(lines, photo.shape).ink[..., None]
    return cover(Image(photo.pixels * (1 - ink) + GREEN * ink), box=Box(0.25, 0.2, 0.75, 0.9))


def large(name: str) -> Image:
    return read_photo(LARGE_PHOTOS / f"{name}.jpg", 900)


def otter() -> tuple[Image, Mask]:
    photo, click = large("oakland_zoo_otters"), Prompts((Prompt("click", ((0.6, 0.6),)),))
    return photo, prompt(photo, prompts=click, embedding=Sam().embed(photo.srgb()))


def cut_out(_graph: str) -> Array:
    photo, mask = otter()
    return wipe(cover(photo), cover(replace(photo, alpha=mask.coverage)), 0.45)


def composed(graph: str) -> Array:
    """A sketch or a word on a meadow, beside the thing put in its place."""
    canvas, (photo, mask) = sample("meadow"), otter()
    place = Placement(0.5, 0.8, 0.55, pivot_x=0.63, pivot_y=0.55)
    after = cover(blend(canvas, photo, mask, place), WIDTH // 2)
    before = (cover(canvas, WIDTH // 2) * 140 + 115).astype(np.uint8)
    if graph.endswith("words"):
        cv2.putText(before, "an otter", (45, 250), cv2.FONT_HERSHEY_DUPLEX, 1.1, 0, 2, cv2.LINE_AA)
    else:
        landed = cv2.warpAffine(
            mask.coverage, place.matrix(photo.shape, canvas.shape), canvas.shape[::-1]
        )
        inside = cover(Image(np.dstack([landed] * 3)), WIDTH // 2)[..., 0] > 0.5
        outlines = cv2.findContours(
            inside.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
        )[0]
        cv2.polylines(
            before, [cv2.approxPolyDP(each, 3, True) for each in outlines], True, 0, 3, cv2.LINE_AA
        )
    return np.hstack([before / 255, after])


def on_the_osprey(graph: str) -> Array:
    photo = large("perched_osprey")
    made = photograft.load(graph).run(photo).value
    return wipe(*(cover(each, box=Box(0.05, 0.15, 0.75, 0.9)) for each in (photo, made)), 0.2)


def removed(graph: str) -> Array:
    """A dune, with and without its hikers."""
    photo, macro = large("extreme_desert_hike"), photograft.load(graph)
    hikers = ellipse(photo, 0.345, 0.835, 0.13, 0.11)
    return compared(photo, macro.correct(photo, {"selection": hikers}).run(photo).value)


def mended(graph: str) -> Array:
    """A photo that was darkened and tinted, and the graph's result."""
    good, macro = sample("meadow"), photograft.load(graph)
    photo = exposure(white_balance(good, -0.45), -1.4)
    if graph == "match-look":
        macro.set("reference.path", sample_photos()["meadow"])
    return wipe(cover(photo), cover(macro.run(photo).value), 0.45)


def look(_graph: str) -> Array:
    """A grade of the kind that it learns from pairs."""
    photo = sample("pagoda")
    return wipe(cover(photo), cover(exposure(white_balance(photo, 0.45, 0.1), 0.2)), 0.45)


def developed(_graph: str) -> Array:
    """A photo that was too dark and too blue, beside it with both put right."""
    photo = sample("stream")
    return wipe(cover(exposure(white_balance(photo, -0.4), -1)), cover(photo), 0.45)


def search(_graph: str) -> Array:
    """A sketch of a cup, and the photo that it stands for."""
    paper = np.full((HEIGHT, WIDTH // 2, 3), 255, np.uint8)
    for centre, axes, start, end in [
        ((115, 110), (62, 20), 0, 360),
        ((115, 110), (62, 92), 0, 180),
        ((178, 145), (26, 22), -100, 115),
        ((115, 198), (95, 24), -40, 220),
    ]:
        cv2.ellipse(paper, centre, axes, 0, start, end, (30, 30, 30), 4, cv2.LINE_AA)
    return np.hstack([paper / 255, cover(sample("coffee"), WIDTH // 2)])


def convert(_graph: str) -> Array:
    """One photo in three sizes."""
    photo, sheet = sample("leaves"), np.full((HEIGHT, WIDTH, 3), 0.13)
    for left, top, width, height in (12, 12, 300, 288), (324, 12, 144, 170), (324, 194, 144, 106):
        sheet[top : top + height, left : left + width] = cover(photo, width, height)
    return sheet


def result(graph: str) -> Array:
    photo, made = before_and_after(graph)
    if not isinstance(made, Image) or np.array_equal(made.pixels, photo.pixels):
        raise PhotograftError(f"It shows nothing on {sample_for(graph).name}. Add it to TOOLS.")
    if graph == "recolor-car":  # The car has too few pixels for a closer look.
        return np.hstack([cover(each, WIDTH // 2) for each in (photo, made)])
    shown_whole = "photosketch", "paper-composite", "tilt-shift"
    return cover(made) if graph in shown_whole else compared(photo, made)


def signed(graph: str) -> Array:
    macro = photograft.load(graph).set("watermark.text", "© Your name").set("watermark.size", 0.06)
    return cover(macro.run(Image(cover(sample("meadow")))).value)


def in_shade(graph: str) -> Array:
    photo = sample("astronaut").mapped(lambda pixels: pixels * 0.3)
    return compared(photo, photograft.load(graph).run(photo).value)


TOOLS: dict[str, Callable[[str], Array]] = {
    "select": selection,
    "strokes": strokes,
    "cutout": cut_out,
    "compose": composed,
    "remove-background": on_the_osprey,
    "blur-background": on_the_osprey,
    "remove-object": removed,
    "look": look,
    "each-face": in_shade,
    "auto": mended,
    "match-look": mended,
    "develop": developed,
    "watermark": signed,
    "search": search,
    "paper-search": search,
    "convert": convert,
}
"""Graphs that show nothing until they are taught or given marks, by how their names begin.

Their previews illustrate the job, and need not be that very graph's work.
"""

for name in sys.argv[1:] or shipped_graphs():
    draw = next((each for start, each in TOOLS.items() if name.startswith(start)), result)
    try:
        write_jpeg(PREVIEWS / f"{name}.jpg", Image(draw(name).astype(np.float32)))
    except PhotograftError as error:
        print(f"{name}: {error}")
