"""Putting a new sky behind the land, and lighting the land by it."""

import math
from typing import Annotated

import cv2
import numpy as np

from photograft.imaging.colour_space import LUMA, to_linear
from photograft.imaging.regions import distance_from
from photograft.imaging.resample import blur, resize, resize_part, sample_affine, shape_within
from photograft.sdk import WORKING_SIZE, AtSize, Range, node
from photograft.values import Array, Image, Mask, Window
from photograft_nodes.composite.glimpse import glimpse
from photograft_nodes.composite.modes import as_rgb, extremes, luminosity
from photograft_nodes.ranges import Fraction, Signed, ramp
from photograft_nodes.sky._air import glow, mist
from photograft_nodes.sky._local import core_of, grid_of, horizon_of, local_mean

_BELOW_THE_SKYLINE = 0.02
"""The true horizon is hidden, at least this share of the height below the lowest sky."""
_GAMMA = 2.2
_BRIGHTEST = 1.15
"""The most that the land is brightened, in linear light."""


@node("sky.fit", advanced=True)
def fit(
    image: Image,
    sky: Image,
    mask: Mask,
    zoom: Annotated[float, Range(1, 8, slider=(1, 3))] = 1.0,
    pan: Signed = 0.0,
    lower: Fraction = 0.0,
    flip: bool = False,
) -> Image:
    """A sky at the image's size, with its lower edge on the horizon of the mask.

    It keeps its proportions, and is just large enough to cover all above the horizon. `pan` chooses
    among what is then cut off at the sides, and `lower` sinks it by a share of the image's height.
    Below the horizon it is mirrored.
    """
    height, width = image.shape
    found = 1.0 if mask.is_empty else horizon_of(mask.at(shape_within(mask.shape, WORKING_SIZE)))
    horizon = (found + _BELOW_THE_SKYLINE + lower) * height
    scale = zoom * max(width / sky.shape[1], horizon / sky.shape[0])
    if scale < 1:  # Interpolation alone would alias.
        sky = sky.resized((math.ceil(sky.shape[0] * scale), math.ceil(sky.shape[1] * scale)))
        scale = 1
    pixels = sky.in_profile(image.profile).pixels
    pixels = np.ascontiguousarray(pixels[:, ::-1]) if flip else pixels
    corner = np.array(
        [(sky.shape[1] - width / scale) * (1 + pan) / 2, sky.shape[0] - horizon / scale]
    )

    def draw(window: Window) -> Array:
        start = corner + np.add(window.origin, 0.5) / scale - 0.5
        return sample_affine(
            pixels, np.c_[np.eye(2) / scale, start], window.shape, cv2.BORDER_REFLECT
        )

    return image.changed(alpha=None).redrawn(draw)


@node("sky.replace")
def replace(
    image: Image,
    sky: Image,
    mask: Mask,
    water: Annotated[Mask | None, AtSize(WORKING_SIZE)] = None,
    relight: Annotated[float, Range(0, 2)] = 1.0,
    haze: Fraction = 0.25,
) -> Image:
    """Show another sky inside a mask, with none of the old one's colour left in edges and twigs.

    `relight` gives the land the colour and brightness of the new light, and `water` its reflection.
    A sky that is far too bright for the land is dimmed by it too. `haze` pales the sky towards the
    horizon. Where the skyline is lost in mist or glare, that stays, in the new sky's colour.
    """
    small = image.changed(alpha=None).within(WORKING_SIZE)
    share = mask.at(small.shape)
    if share.max() < 0.5:
        return image
    sky = sky.resized(image.shape).in_profile(image.profile)
    grid, horizon = grid_of(small.shape), horizon_of(share)
    misty = mist(small.lab(), share)
    # In mist the mask may cover some land, which must not be taken for the sky's colour.
    clear = core_of(share > 0.9 * share.max(), 2) * (1.001 - ramp(misty, 0.9, 1))
    old = local_mean(cv2.split(small.pixels), clear)
    new = resize(glimpse(sky).pixels, grid)
    pale, haziness = _haze(new, horizon, haze, image.shape[0])
    new = blur(new + (pale - new) * resize(haziness, (grid[0], 1))[..., None], 2)
    gains, dimming = _relighting(small.resized(grid).pixels, old, new, resize(share, grid))
    daylight, dimming = gains ** (relight / _GAMMA), dimming ** (relight / _GAMMA)
    old, new = _reflected(old, horizon), _reflected(new * dimming, horizon)
    borrowed = _sky_light_on_land(small, share, water, old, relight, misty)
    glare, change = glow(small.pixels, share, old, new) * min(relight, 1), new - old * daylight
    is_misty, has_glare = misty.any(), glare.max() > 0.01
    coverage = mask.at(image.shape)

    def above(window: Window) -> Array:
        clear = sky.region(window)
        rows = clear.reshape(len(clear), -1)
        veil = (np.tile(pale, window.shape[1]) - rows) * haziness[window.rows]
        hazy: Array = ((rows + veil) * dimming).reshape(clear.shape)
        return hazy

    def draw(window: Window) -> Array:
        alpha = coverage[window]
        if is_misty:
            alpha = alpha * (1 - resize_part(misty, image.shape, window))
        if alpha.min() == 1:
            return above(window)
        pixels, weight = image.region(window), resize_part(borrowed, image.shape, window)
        if not (has_sky := alpha.any()) and weight.max() < 0.004 and not has_glare:
            return lit(pixels)
        behind, shares = resize_part(old, image.shape, window), as_rgb(alpha)
        if has_sky:
            # What is left of a pixel without the old sky is the land's share of it.
            least = (1 - shares) * pixels.clip(-np.inf, 0)
            most = (1 - shares) * pixels.clip(1, np.inf)
            pixels = np.minimum(np.maximum(pixels - shares * behind, least), most)
        weight = weight * np.minimum(_airlight(pixels, behind), 1 - alpha)
        land: Array = lit(pixels) + as_rgb(weight) * resize_part(change, image.shape, window)
        if has_glare:
            own = lit(pixels - as_rgb(weight) * behind)
            paled = as_rgb(resize_part(glare, image.shape, window))
            land += paled * (as_rgb(luminosity(own)) - own)
        return land + shares * above(window) if has_sky else land

    def lit(pixels: Array) -> Array:
        relit: Array = cv2.transform(pixels, np.diag(daylight))
        return relit

    return image.redrawn(draw)


def _haze(sky: Array, horizon: float, amount: float, height: int) -> tuple[Array, Array]:
    """The haze's colour, which is the low sky's own but paler, and its share in each row."""
    bottom = max(1, round(horizon * len(sky)))
    low = sky[int(0.75 * bottom) : bottom].mean(axis=(0, 1))
    rows = (np.arange(height, dtype=np.float32)[:, None] + 0.5) / height
    return 0.65 * low + 0.35 * low.max(), amount * np.exp(-np.maximum(horizon - rows, 0) / 0.07)


def _relighting(photo: Array, old: Array, new: Array, share: Array) -> tuple[Array, float]:
    """The gains in linear light that take the land from under one sky to under another.

    Dusk cannot be brightened to noon, so the second gain, the new sky's, meets it part of the way.
    """
    (old_tint, old_level), (new_tint, new_level) = (_light(sky, share) for sky in (old, new))
    # Bright land under a deep blue sky is in full daylight.
    land = to_linear(photo.clip(0, 1)) @ LUMA * (1 - share)
    old_level = max(old_level, min(float(np.quantile(land, 0.9)) / 0.4, 1))
    tint = np.exp2((0.4 * (new_tint - old_tint)).clip(-0.45, 0.45))
    wanted = (new_level / old_level) ** 0.9
    gains: Array = tint / (tint @ LUMA) * np.clip(wanted, 0.08, _BRIGHTEST)
    return gains.astype(np.float32), max(min(_BRIGHTEST / wanted, 1) ** 0.7, 0.2)


def _light(sky: Array, share: Array) -> tuple[Array, float]:
    """The log2 of the colour that a sky sheds, and its strength, where any daylight is 1."""
    linear = to_linear(sky.clip(0, 1)).reshape(-1, 3) + 1e-3
    weights = share.ravel() + 1e-9
    colour = np.log2(np.average(linear, axis=0, weights=weights * (linear @ LUMA)))
    # Under a blue sky the sun lights the land, so blueness says little of the light.
    warmth = 1.0 if colour[0] > colour[2] else 0.15
    level = np.average(np.maximum(linear[:, 1], linear[:, 2]), weights=weights)
    return warmth * (colour - colour.mean()), min(float(level) / 0.55, 1)


def _sky_light_on_land(
    small: Image, share: Array, water: Mask | None, old: Array, relight: float, misty: Array
) -> Array:
    """How much of what looks like the old sky's light on the land really is that, from 0 to 1.

    It spills round edges, hangs before far hills as haze, and lies on water as a reflection.
    """
    length, behind = max(small.shape), resize(old, small.shape)
    airy, distance = _airlight(small.pixels, behind), distance_from(share > 0.5)
    edge = np.exp(-distance / max(0.005 * length, 1)) * (0.35 + 0.65 * ramp(airy, 0.25, 0.6))
    edge = np.maximum(edge, ramp(blur(share, 0.003 * length), 0.1, 0.7))
    far = 0.75 * np.exp(-distance / (0.05 * length)) * ramp(airy, 0.1, 0.8)
    if water is not None:
        far = np.maximum(far, 0.8 * blur(water.at(small.shape), 0.005 * length))
    # What outshines the sky, as snow or a lamp does, has its light from elsewhere.
    outshines = ramp((small.pixels - behind) @ LUMA, 0.03, 0.25)
    weight: Array = np.maximum(np.maximum(edge, misty), far * min(relight, 1))
    weight *= 1 - outshines
    return weight.astype(np.float32)


def _airlight(pixels: Array, sky: Array) -> Array:
    """The most of a sky's colour that pixels can hold: the dark channel of He et al. (2009)."""
    return extremes((pixels + 0.03) / (sky + 0.03))[0].clip(0, 1)


def _reflected(sky: Array, horizon: float) -> Array:
    """With what lies below the horizon replaced by a blurred mirror image of what is above."""
    rows, level = np.arange(len(sky)), round(horizon * len(sky))
    mirrored = sky[np.minimum(rows, (2 * level - rows).clip(0))]
    depth = ramp(rows.astype(np.float32), level, level + 8)[:, None, None]
    reflected: Array = mirrored + depth * (blur(mirrored, 10) - mirrored)
    return reflected
