"""Reading photos: upright, with their colour space, bit depth and metadata."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pyvips

from photograft.engine.context import WORKING_SIZE, Photo
from photograft.engine.task import content_digest, file_digest
from photograft.errors import FileError, PhotograftError
from photograft.imaging.colour_space import from_linear
from photograft.imaging.resample import resize, shape_within
from photograft.io.photos.decode import decode
from photograft.io.photos.identity import picture_digest
from photograft.io.photos.metadata import read_metadata
from photograft.io.photos.write import encode_photo
from photograft.values import Array, Image, codec

MAX_FILE_BYTES = 4 * 2**30


def read_bytes(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    """A file's content. What is wrong with it is raised as a FileError that names it.

    Parameters
    ----------
    path
        The file.
    limit
        In bytes. A larger file is refused before it is read.
    """
    try:
        if path.stat().st_size > limit:
            raise FileError(f"Cannot read {path}: it is over the limit of {limit >> 20:,} MB.")
        if not path.is_file():
            raise FileError(f"Cannot read {path}: it is not a file.")
        return path.read_bytes()
    except OSError as error:
        raise FileError(f"Cannot read {path}: {error.strerror}.") from error


def read_photo(path: Path, long_side: int | None = None) -> Image:
    """A photo in any format, upright, with its colour space, bit depth and metadata.

    Parameters
    ----------
    path
        The file.
    long_side
        In pixels. A larger photo is shrunk until its longer side fits.

    Examples
    --------
    >>> from photograft.samples import sample_photos
    >>> read_photo(sample_photos()["meadow"], long_side=128).shape
    (85, 128)
    """
    return decode_photo(read_bytes(path), str(path), long_side)


def decode_photo(data: bytes, name: str, long_side: int | None = None) -> Image:
    with decoding(name):
        source = decode(data, name, long_side)
        metadata = read_metadata(source)
        source = _as_rgb_or_grey(source)
        profile, array = _profile(source), pixels_of(source)
    shape = shape_within((array.shape[0], array.shape[1]), long_side)
    if array.dtype == np.float32:
        image = Image.from_array(np.nan_to_num(array, posinf=65504, neginf=0), depth=32)
        image = image if profile else image.with_pixels(from_linear(image.pixels))
    else:
        opaque = array.shape[2] % 2 == 1  # Only then can the integers be shrunk as they are.
        image = Image.from_array(resize(array, shape) if opaque else array)
    return image.changed(profile=profile, metadata=metadata).resized(shape)


@contextmanager
def decoding(name: str) -> Iterator[None]:
    """Turns whatever a decoder raises into an error that names the file."""
    try:
        yield
    except PhotograftError:
        raise
    except Exception as error:
        cause = (getattr(error, "detail", "") or str(error)).strip().partition("\n")[0]
        raise FileError(f"Cannot read {name}: {cause or type(error).__name__}.") from error


def pixels_of(image: pyvips.Image) -> Array:
    """(height, width, 1 to 4) as uint8, uint16 or float32."""
    image = image[:4] if image.bands > 4 else image
    if image.format not in ("uchar", "ushort", "float"):
        image = image.cast("float" if image.format == "double" else "ushort", shift=True)
    pixels: Array = image.numpy().reshape(image.height, image.width, image.bands)
    return pixels


@dataclass(frozen=True)
class PhotoFile:
    """A photo on disk, as it was when this was made."""

    path: Path
    digest: str

    @classmethod
    def at(cls, path: Path) -> "PhotoFile":
        return cls(path, file_digest(path))

    @property
    def name(self) -> str:
        return self.path.name

    @cached_property
    def identity(self) -> str:
        """It takes decoding. What cannot be decoded is known by its bytes."""
        data = self._content()
        try:
            return picture_digest(data, str(self.path))
        except Exception:  # Whoever loads it reports the cause.
            return self.digest

    def known_as(self, identity: str) -> "PhotoFile":
        """With an identity that was worked out earlier."""
        photo = replace(self)
        vars(photo)["identity"] = identity
        return photo

    def load(self, long_side: int | None = None) -> Image:
        return decode_photo(self._content(), str(self.path), long_side)

    def _content(self) -> bytes:
        data = read_bytes(self.path)
        if content_digest(data) != self.digest:
            raise FileError(f"{self.path} changed while it was being read. Try again.")
        return data


def picture_identity(path: Path) -> str:
    """A digest of a photo's picture, which a new rating or keyword leaves as it is.

    Parameters
    ----------
    path
        The photo. It is decoded, a JPEG at a fraction of its size.
    """
    return PhotoFile.at(path).identity


@dataclass(frozen=True)
class PhotoCopy:
    """The lossless working-size copy that a lesson keeps. It holds no metadata."""

    name: str
    data: bytes = field(repr=False)

    @classmethod
    def of(cls, photo: Photo) -> "PhotoCopy":
        image = replace(photo.load(WORKING_SIZE), metadata={})
        return cls(photo.name, encode_photo(image, ".tif" if image.depth == 32 else ".png"))

    @property
    def path(self) -> Path:
        return Path(self.name)

    @cached_property
    def digest(self) -> str:
        return content_digest(self.data)

    @property
    def identity(self) -> str:
        return self.digest

    def load(self, long_side: int | None = None) -> Image:
        return decode_photo(self.data, f"{self.name} (its copy in the lessons)", long_side)


@dataclass(frozen=True)
class PhotoInMemory:
    """An image, as a photo that a graph can be run on or taught with."""

    image: Image = field(compare=False)
    name: str = "image.png"
    digest: str = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "digest", _image_digest(self.image))

    @property
    def path(self) -> Path:
        return Path(self.name)

    @cached_property
    def identity(self) -> str:
        bare = self.image.changed(metadata={})
        return _image_digest(bare) if self.image.metadata else self.digest

    def load(self, long_side: int | None = None) -> Image:
        return self.image.within(long_side)


def _image_digest(image: Image) -> str:
    """Graph files store it, so it goes by the name that images had in format 1."""
    arrays: list[Array] = []
    [fields] = codec.flatten(image, arrays).values()
    if image.file_profile is None:
        del fields["file_profile"]  # Images had no such field then.
    return codec.digest_of_flat({"Image": fields}, arrays)


def _as_rgb_or_grey(image: pyvips.Image) -> pyvips.Image:
    """An RGB photo keeps its numbers and its profile. Any other is converted."""
    depth, profile = 8 if image.format == "uchar" else 16, _profile(image)
    if image.interpretation == "cmyk":  # Inks reach beyond sRGB.
        return image.icc_transform(
            "p3", embedded=True, input_profile="cmyk", intent="perceptual", depth=depth
        )
    if image.interpretation in ("lab", "labq", "labs"):
        return image.icc_export(output_profile="p3", depth=16)
    colour_space = profile and profile[16:20]  # As the ICC header spells it.
    if image.bands < 3 and colour_space == b"GRAY" and image.format != "float":
        converted = image.icc_transform("srgb", embedded=True, depth=depth)
        image = converted[1].bandjoin(converted[3]) if image.bands == 2 else converted[1]
    if profile and colour_space != b"RGB ":
        image = image.copy()
        image.remove("icc-profile-data")
    return image


def _profile(image: pyvips.Image) -> bytes | None:
    return image.get("icc-profile-data") if image.get_typeof("icc-profile-data") else None
