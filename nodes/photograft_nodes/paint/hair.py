"""A brush that grows hair."""

import cv2
import numpy as np

from photograft.imaging.resample import blur, resize
from photograft.sdk import checkpoint, node
from photograft.values import Array, Colour, Image, Labels, Mask, Strokes, Window
from photograft_nodes.composite.apply import patched
from photograft_nodes.composite.modes import as_rgb, luminosity
from photograft_nodes.label.landmarks import REACH, Landmarks, owner
from photograft_nodes.paths import length, normals, pressed_path, resampled
from photograft_nodes.ranges import Fraction, Seed

_DIAMETER = 128
"""Hairs are drawn one pixel wide, where the stroke is so many."""
_HAIRS_PER_PIXEL = 2.6
_LONGEST_SIDE = 2048
_HAIRS = 520
"""At full density, for each diameter of a stroke's length."""
_HEAD_SIDE = 128
_LIGHTEST = 0.65
"""Of the tone of the skin beneath."""
_LIGHTEST_GREY = 1.05
_WELL_LIT = 0.5
"""On skin of a darker tone than this, hair is darker too, or it would not show."""
_DARKEST_GREY = 30
"""An L*. In a dim photo black hair is hardly darker than the skin."""
_FEWEST_ACROSS = 48
"""Fewer hairs than this across a stroke leave it mottled."""


@node("paint.hair")
def hair(
    image: Image,
    strokes: Strokes = Strokes(),
    labels: Labels = Labels(),
    own_hair: Mask | None = None,
    colour: Colour = Colour(0.2, 0.14, 0.1),
    likeness: Fraction = 0.8,
    density: Fraction = 0.7,
    seed: Seed = 0,
    warmth: Fraction = 0.0,
    coarse: bool = False,
    greying: bool = False,
) -> Image:
    """Grow short hairs along the strokes. On a face they fall down it and away from its middle.

    `likeness` moves the colour towards that of what `own_hair` selects around the same face, so
    each person gets their own. `warmth` tints it with the skin that shows through, without which
    it can look grey. With `coarse`, a small face gets fewer hairs, each as wide as a pixel.
    With `greying`, grey hair may be lighter than the skin, and a bald head is not taken for hair.
    """
    subjects, result = Landmarks.of(labels, image.shape), image
    for index, stroke in enumerate(strokes.strokes):
        checkpoint()
        path, diameter = pressed_path(stroke, image.shape), stroke.diameter * image.diagonal
        window = Window.around(path[:, :2], 1.2 * diameter + 1, image.shape)
        if window.is_empty:
            continue
        number = owner(path, subjects)
        face = Landmarks({"stroke": path[:, :2]}) if number is None else subjects[number]
        across = max(_HAIRS_PER_PIXEL * diameter, _FEWEST_ACROSS) if coarse else _DIAMETER
        across = min(across, _DIAMETER)
        random = np.random.default_rng([seed, index])
        strands = _strands(path, diameter, face, density * across / _DIAMETER, random)
        coverage, sheen = _drawn(strands - window.origin, across / diameter, window)
        if not coverage.any():
            continue
        skin = image.region(window)
        light = blur(luminosity(skin).clip(0, 1), 0.1 * diameter) + 0.01
        usual = np.average(light, weights=coverage)
        shade = min(usual / _WELL_LIT, 1) if own_hair else 1
        paint = shade * image.native(colour)
        own, is_grey = _hair_colour(image, own_hair, face, greying) if own_hair else (None, False)
        if own:
            # The top of the head is better lit than the lip.
            lightest = _LIGHTEST_GREY if is_grey else _LIGHTEST
            dimming = min(lightest * usual / max(*own.rgb, 1e-3), 1.4 if is_grey else shade)
            paint = paint + likeness * (image.native(own) * dimming - paint)
        beneath = np.average(skin.clip(0, 1) + 0.01, axis=(0, 1), weights=coverage)
        paint = paint * (beneath / usual) ** (0 if is_grey else warmth)
        lit = as_rgb((light / usual).clip(0, 1.5) * (0.5 + 1.3 * sheen)) * paint
        lit += as_rgb(0.1 * light * sheen**2)  # Even black hair glints.
        result = patched(result, window, skin if stroke.erases else lit, coverage)
    return result


def _strands(
    path: Array, diameter: float, face: Landmarks, density: float, random: np.random.Generator
) -> Array:
    """Curved hairs, as (hairs, points, 2)."""
    count = int(min(density * _HAIRS * (length(path) / diameter + 0.3), 50_000))
    spine = resampled(path, 512)
    at = random.choice(512, count, p=(spine[:, 2] + 1e-3) / (spine[:, 2] + 1e-3).sum())
    width = diameter * spine[at, 2:]
    across = random.uniform(-0.3, 0.3, (count, 1))
    middles = spine[at, :2] + normals(spine, 0.1)[at] * width * across
    middles += width * random.normal(0, 0.075, (count, 2))
    aside = (middles - face.centre) @ face.axes[0] / face.size
    lean = 0.7 * np.tanh(2.8 * aside) + random.normal(0, 0.2, count)
    steps = np.linspace(-0.5, 0.5, 5)
    angles = lean[:, None] + steps * random.normal(-0.5 * lean, 0.5)[:, None]
    ways = np.dstack([np.sin(angles), np.cos(angles)]) @ face.axes
    lengths = (0.3 * diameter + 0.7 * width) * random.uniform(0.25, 0.65, (count, 1))
    curves = ways.cumsum(axis=1) * lengths[..., None] / (len(steps) - 1)
    strands: Array = middles[:, None] + curves - curves.mean(axis=1, keepdims=True)
    return strands


def _drawn(strands: Array, zoom: float, window: Window) -> tuple[Array, Array]:
    """The hairs' coverage of a window, and how much light they catch. The top ones catch most."""
    zoom = min(zoom, _LONGEST_SIDE / max(window.shape))
    rows, columns = (max(round(side * zoom), 1) for side in window.shape)
    canvas = np.zeros((rows, columns, 3), np.uint8)
    scale = np.divide((columns, rows), window.shape[::-1])
    vertices = np.rint((((strands + 0.5) * scale - 0.5) * 16).clip(-1e8, 1e8)).astype(np.int32)
    for layer, light in zip(np.array_split(vertices, 8), np.linspace(0, 1, 8) ** 2, strict=True):
        cv2.polylines(canvas, list(layer), False, (255, 255 * light, 0), 1, cv2.LINE_AA, 4)
    # No photo is sharper than its pixels, so hair that was would look pasted on.
    planes = blur(resize(canvas.astype(np.float32) / 255, window.shape), 0.45)
    return planes[..., 0].clip(0, 1), (planes[..., 1] / np.maximum(planes[..., 0], 1e-3)).clip(0, 1)


def _grey_hair(colours: Array, head: Array) -> Array | None:
    """If the hair is grey, those of its L*a*b* colours that are not of a bald scalp."""
    rows, columns = (slice(side * 2 // 5, side * 3 // 5 + 1) for side in head.shape[:2])
    skin = np.median(head[rows, columns].reshape(-1, 3), axis=0)
    is_dull = np.hypot(colours[:, 1], colours[:, 2]) < 0.45 * np.hypot(*skin[1:])
    # Black hair in the sun has no colour either, but is dark between its glints.
    is_light = np.quantile(colours[:, 0], 0.15) > max(0.65 * skin[0], _DARKEST_GREY)
    is_scalp = np.hypot(*(colours - skin).T[1:]) < 13
    is_grey = is_light and is_dull.mean() > 0.15 and (is_dull | is_scalp).mean() > 0.8
    return colours[is_dull] if is_grey else None


def _hair_colour(
    image: Image, selected: Mask, face: Landmarks, greying: bool
) -> tuple[Colour | None, bool]:
    """The colour of the selection around a face, and whether it is that of grey hair.

    It is kept to the colours of hair, since the selection may hold a hat.
    """
    window = Window.around(face.centre[None], REACH * face.size, image.shape)
    if window.is_empty:
        return None, False
    head = image.cropped(window).within(_HEAD_SIDE)
    colours = head.lab()[resize(selected.resized(image.shape).region(window), head.shape) > 0.5]
    if not colours.size:
        return None, False
    grey = _grey_hair(colours, head.lab()) if greying else None
    colours = colours if grey is None else grey
    lightness, a, b = np.median(colours[colours[:, 0] <= np.quantile(colours[:, 0], 0.7)], axis=0)
    hue = np.clip(np.arctan2(b, a), np.radians(45), np.radians(70))
    chroma = np.clip(a * np.cos(hue) + b * np.sin(hue), 0.15 * lightness, 5 + 0.6 * lightness)
    lab = np.array([[[lightness, chroma * np.cos(hue), chroma * np.sin(hue)]]], np.float32)
    rgb = cv2.cvtColor(lab, cv2.COLOR_Lab2RGB).ravel().clip(0, 1)
    return Colour(*rgb.tolist()), grey is not None
