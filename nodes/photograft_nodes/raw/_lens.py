"""Correcting distortion, colour fringes and vignetting, by Lensfun's database."""

import logging
from collections.abc import Callable
from functools import cache, lru_cache
from threading import Lock
from typing import Any

import cv2
import lensfunpy
import numpy as np

from photograft.imaging.raw.development import OPTICS, Optics
from photograft.imaging.resample import resize_part, shape_within
from photograft.sdk import PhotograftError
from photograft.values import Array, Image, Window

_GAINS_SIDE = 512
_CLEAR_LEAD = 5
"""Of Lensfun's score, from 0 to 100, over that of any other model."""
_searching = Lock()


def correction_for(image: Image, name: str) -> Callable[[Image], Image] | None:
    """For a picture in linear light. Where there is none, the reason is told."""
    optics = Optics.of(image.metadata)
    if optics is None or image.alpha is not None or not image.photo_map.is_identity:
        _say("The lens is not corrected, since the photo was cropped, warped or masked before.")
        return None
    try:
        with _searching:
            lens, crop = _identified(optics, name)
    except LookupError as error:
        if name:
            raise PhotograftError(f"Cannot correct the lens: {error}.") from error
        _say(f"The lens is not corrected: {error}.")
        return None
    focal_length = optics.focal_length or lens.min_focal
    corrects = {
        "distortion": lens.interpolate_distortion(focal_length),
        "colour fringes": lens.interpolate_tca(focal_length),
        "vignetting": optics.is_evenly_lit
        or (optics.aperture and lens.interpolate_vignetting(focal_length, optics.aperture, 1000)),
    }
    if missing := [fault for fault, data in corrects.items() if not data]:
        _say(f"Lensfun cannot correct the {' or '.join(missing)} of the {lens.model}.")

    def modifier(shape: tuple[int, int]) -> Any:
        made = lensfunpy.Modifier(lens, crop * optics.crop, shape[1], shape[0])
        # A fisheye stays one. The picture is scaled just so far that no corner is empty.
        made.initialize(focal_length, optics.aperture, targeom=lens.type, pixel_format=np.float32)
        return made

    def corrected(light: Image) -> Image:
        if corrects["vignetting"] and not optics.is_evenly_lit:
            gains = np.ones((*shape_within(light.shape, _GAINS_SIDE), 3), np.float32)
            modifier(gains.shape[:2]).apply_color_modification(gains)
            light = _multiplied(light, gains)
        if corrects["distortion"] or corrects["colour fringes"]:
            light = _undistorted(light, modifier(light.shape))
        return light.changed(metadata={k: v for k, v in light.metadata.items() if k != OPTICS})

    return corrected


def _identified(optics: Optics, name: str) -> tuple[Any, float]:
    """The lens and the camera's crop factor. A wrong lens is worse than none, so doubt raises."""
    database = _database()
    cameras = optics.camera and database.find_cameras(optics.make, optics.camera)
    if not cameras:
        raise LookupError(f"Lensfun does not know the camera '{optics.camera}'")
    camera, names = cameras[0], [name] if name else optics.lens_names
    if camera.mount[0].islower():  # That is how Lensfun marks a lens that is built in.
        names = [""]
    trouble = LookupError(f"a file of the {camera.model} does not name it. Set `lens` to its name")
    for each in names:
        try:
            return _lens_named(each, camera, optics.focal_length), camera.crop_factor
        except LookupError as error:
            trouble = error
    raise trouble


def _lens_named(name: str, camera: Any, focal_length: float) -> Any:
    found = [
        lens
        for lens in _database().find_lenses(camera, None, name or None)
        if lens.min_focal - 0.5 <= (focal_length or lens.min_focal) <= lens.max_focal + 0.5
    ]
    if not name:  # The others are the same lens with a converter on it.
        found = [lens for lens in found if "with " not in lens.model.lower()]
    if not found:
        lens = f"a '{name}' for" if name else "the lens of"
        raise LookupError(f"Lensfun does not know {lens} the {camera.model}")
    named = [lens for lens in found if lens.model.casefold() == name.casefold()]
    rivals = named or [lens for lens in found if lens.score > found[0].score - _CLEAR_LEAD]
    if len(models := dict.fromkeys(lens.model for lens in rivals)) > 1:
        raise LookupError(f"'{name}' may be any of {', '.join([*models][:4])}. Set `lens` to one")
    return rivals[0]


def _multiplied(light: Image, gains: Array) -> Image:
    return light.redrawn(lambda part: light.region(part) * resize_part(gains, light.shape, part))


def _undistorted(light: Image, modifier: Any) -> Image:
    def draw(window: Window) -> Array:
        places = modifier.apply_subpixel_geometry_distortion(*window.origin, *window.shape[::-1])
        corners = np.array([(places[..., axis].min(), places[..., axis].max()) for axis in (0, 1)])
        source = Window.around(corners.T, 2, light.shape)
        places -= np.array(source.origin, np.float32)
        # Drawn whole and once, since a straight band of the result is a curved one of the source.
        planes = cv2.split(light.pixels[source])
        options = {"interpolation": cv2.INTER_CUBIC, "borderMode": cv2.BORDER_REPLICATE}
        moved = [
            cv2.remap(p, places[:, :, c].copy(), None, **options) for c, p in enumerate(planes)
        ]
        return np.dstack(moved)

    return light.redrawn(draw).reframed()


@cache
def _database() -> Any:
    """Only the one that comes with the library, so that every machine gives the same result."""
    return lensfunpy.Database(load_common=False)


@lru_cache(maxsize=256)  # Once for a shoot, not for each of its photos.
def _say(remark: str) -> None:
    logging.getLogger("photograft").warning("%s", remark)
