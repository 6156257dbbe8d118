"""How results are written: their format, size, colour, sharpening, metadata and names."""

from collections.abc import Container, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, fields, is_dataclass, replace
from functools import cached_property
from os import PathLike
from typing import Any, Literal, Self, TypeAlias, get_args

import numpy as np

from photograft.engine.task import content_digest, key_of
from photograft.errors import FileError
from photograft.imaging.resample import shape_within
from photograft.imaging.sharpen import reach, sharpened
from photograft.io.photos.layers import LAYERED_SUFFIXES
from photograft.io.photos.metadata import without_location
from photograft.io.photos.naming import check_template
from photograft.io.photos.profiles import named_profile
from photograft.io.photos.write import (
    LOSSLESS_SUFFIX,
    WRITABLE_SUFFIXES,
    deepest,
    holds_alpha,
    photo_suffix,
)
from photograft.values import Array, Image, Mask, Setting, Value, Window

Sharpening: TypeAlias = Literal["none", "screen", "print"]

DEPTHS = 8, 16, 32
SHARPENINGS: tuple[Sharpening, ...] = get_args(Sharpening)
LARGEST_SIZE = 100_000

_SIGMA_AND_AMOUNT = {"screen": (0.6, 0.9), "print": (1.0, 1.2)}
_DEEPEST_IN_LAYERS = {".psd": 8, ".ora": 16}
_KINDS_OF_JPEG = ".jif", ".jps", ".mpo"
_TYPES: dict[str, tuple[Any, str]] = {
    "format": (str | None, "text"),
    "profile": (str | PathLike | None, "a name or a path"),
    "sharpen": (str, "none, screen or print"),
    "name": (str, "text"),
    **dict.fromkeys(("location", "masks", "keep_date"), (bool | np.bool_, "True or False")),
}
"""Python takes any text as true, so unchecked, `location="false"` would keep the location."""


@dataclass(frozen=True)
class Delivery:
    """The options of an export. By default a result is written like its original.

    Attributes
    ----------
    format
        jpg, png, tif, webp, avif or exr, or in layers psd or ora.
    size
        The longest side in pixels. A smaller result is not enlarged.
    quality
        From 1 to 100, for JPEG, WebP and AVIF.
    depth
        Bits per channel: 8, 16, or 32 for floating point.
    profile
        srgb, display-p3, adobe-rgb, prophoto, or an ICC file.
    sharpen
        Output sharpening, after scaling: none, screen or print.
    location
        Whether all metadata stays. If not, only what is known to name no place does.
    name
        A result's name without its extension, such as "{stem}-web". It may also have `{folder}`,
        `{graph}` and `{number}`.
    masks
        Whether the masks that the edit went by are written beside each result.
    keep_date
        Whether a result's file gets the date of its photo's file, and not that of today.

    Examples
    --------
    >>> [Delivery(depth=16).suffix_for(original) for original in (".tif", ".jpg")]
    ['.tif', '.png']
    """

    format: str | None = None
    size: int | None = None
    quality: int | None = None
    depth: int | None = None
    profile: str | None = None
    sharpen: Sharpening = "none"
    location: bool = True
    name: str = "{stem}"
    masks: bool = False
    keep_date: bool = False

    def __post_init__(self) -> None:
        for option, (kinds, wording) in _TYPES.items():
            if not isinstance(value := getattr(self, option), kinds):
                raise FileError(f"The option {option} must be {wording}, not {value!r}.")
        _require("size", self.size, range(1, LARGEST_SIZE + 1), f"1 to {LARGEST_SIZE:,} pixels")
        _require("quality", self.quality, range(1, 101), "1 to 100")
        _require("bit depth", self.depth, DEPTHS, "8, 16 or 32")
        _require("sharpening", self.sharpen, SHARPENINGS, "none, screen or print")
        check_template(self.name)
        if self.suffix and not self._is_deep_enough(self.suffix):
            raise FileError(
                f"The format {self.format} cannot hold {self.depth} bits. Use tif, or fewer bits."
            )
        if self.suffix == ".exr" and self.profile:
            raise FileError("An EXR file holds linear light and no profile. Use tif at 32 bits.")
        if self.suffix in LAYERED_SUFFIXES and self.sharpen != "none":
            raise FileError("A file in layers cannot be sharpened: its layers would not add up.")

    @property
    def suffix(self) -> str | None:
        """That of the chosen format, if one was chosen."""
        if not self.format:
            return None
        layered = "." + self.format.lower().lstrip(".")
        return layered if layered in LAYERED_SUFFIXES else photo_suffix(self.format)

    def yielding_to(self, options: Mapping[str, Any]) -> Self:
        """With other options. Its own give way where they clash, as 16 bits do to a JPEG.

        Parameters
        ----------
        options
            By the names of its fields.
        """
        delivery = type(self)(**options)
        for name, value in asdict(self).items():
            with suppress(FileError):
                delivery = replace(delivery, **{name: options.get(name, value)})
        return delivery

    def suffix_for(self, original: str, transparent: bool = False) -> str:
        """The chosen format, or else the original's, or else one that loses nothing asked for.

        Parameters
        ----------
        original
            The suffix of the photo's file.
        transparent
            Whether the graph is meant to give transparency.
        """
        original = ".jpg" if original.lower() in _KINDS_OF_JPEG else original
        own = original.lower()
        suits = own in WRITABLE_SUFFIXES and (holds_alpha(own) or not transparent)
        if self.suffix or (suits and self._is_deep_enough(own)):
            return self.suffix or original
        return LOSSLESS_SUFFIX if self._is_deep_enough(LOSSLESS_SUFFIX) else ".tif"

    @cached_property
    def key(self) -> str:
        """Differs between deliveries that give different files. A missing profile raises here."""
        shaping = self.size, self.quality, self.depth, self.sharpen, self.location
        profile = content_digest(self._icc or b"") if self.profile else ""
        return key_of(repr(shaping), profile, *["dated"] * self.keep_date)

    def finish(self, value: Any) -> Any:
        """A picture or a mask as it is to be encoded. Other values only lose their location.

        Parameters
        ----------
        value
            What the graph gave.
        """
        if isinstance(value, Mask):
            return Mask(value.at(shape_within(value.shape, self.size)))
        if not isinstance(value, Image):
            return value if self.location else _without_metadata(value)
        return self.tagged(_sharpened(value.within(self.size), self.sharpen))

    def tagged(self, image: Image) -> Image:
        """With the chosen profile, depth and metadata, at the size that it has.

        Parameters
        ----------
        image
            A result, or one of its layers.
        """
        image = image.in_profile(self._icc) if self.profile else image
        metadata = image.metadata if self.location else without_location(image.metadata)
        return image.changed(depth=self.depth or image.depth, metadata=metadata)

    @cached_property
    def _icc(self) -> bytes | None:
        return named_profile(self.profile) if self.profile else None

    def _is_deep_enough(self, suffix: str) -> bool:
        return (self.depth or 8) <= (_DEEPEST_IN_LAYERS.get(suffix) or deepest(suffix))


def _require(what: str, value: object, allowed: Container[object], wording: str) -> None:
    if value is not None and (value not in allowed or isinstance(value, bool | float)):
        raise FileError(f"The {what} must be {wording}, not {value!r}.")


def _sharpened(image: Image, sharpening: Sharpening) -> Image:
    if sharpening == "none":
        return image
    sigma, amount = _SIGMA_AND_AMOUNT[sharpening]

    def draw(window: Window) -> Array:
        around = window.grown(reach(sigma), image.shape)
        alpha = None if image.alpha is None else image.alpha[around]
        return sharpened(image.region(around), alpha, sigma, amount)[window.inside(around)]

    return image.redrawn(draw)


def _without_metadata(value: Any) -> Any:
    """A plug-in's value may hold images, which would be stored with all that they carry."""
    match value:
        case Image():
            return value.changed(metadata={})
        case tuple() | list():
            return tuple(map(_without_metadata, value))
        case Mapping():
            return {name: _without_metadata(item) for name, item in value.items()}
        case Value() if is_dataclass(value) and not isinstance(value, Setting):
            parts = {f.name: getattr(value, f.name) for f in fields(value) if f.init}
            return replace(value, **_without_metadata(parts))
    return value
