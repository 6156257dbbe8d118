"""Reading photos: upright, with their colour space, bit depth and metadata."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pyvips

from photograft.engine.context import WORKING_SIZE, Photo
from photograft.engine.task import content_digest, file_digest
from photograft.errors import FileError, PhotograftError
from photograft.imaging.raw.development import DEVELOPMENT, OPTICS
from photograft.imaging.resample import resize, shape_within
from photograft.io.photos.colour import as_rgb_or_grey, stated_colours
from photograft.io.photos.decode import decode, format_of
from photograft.io.photos.formats.decoded import Decoded
from photograft.io.photos.formats.fields import CHROMATICITIES, FULL_SHAPE, with_fields
from photograft.io.photos.formats.fields import field as field_of
from photograft.io.photos.formats.png import chunks_of, with_chunk
from photograft.io.photos.identity import digest_of_decoded, picture_digest
from photograft.io.photos.metadata import read_metadata
from photograft.io.photos.orientation import OF_LIBRAW, UPRIGHT, as_stored, orientation_of, upright
from photograft.io.photos.sidecars import orientation_by, sidecars_of
from photograft.io.photos.write import encode_photo
from photograft.values import Array, Image, PhotoMap, Shape, codec

MAX_FILE_BYTES = 4 * 2**30
_CHUNKS_OF_A_RAW = {DEVELOPMENT: b"deVL", OPTICS: b"opTC"}
"""Private chunks of PNG, by the entry of the metadata that each holds."""
_HIGHEST = {"char": 2**7 - 1, "short": 2**15 - 1, "int": 2**31 - 1}
_BRIGHTEST_MEAN = 4
"""Highlights may lie far above 1, but a whole picture does only if it is scaled to 255."""


def read_bytes(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    """A file's content. What is wrong with it is raised as a FileError that names it.

    Parameters
    ----------
    path
        The file.
    limit
        In bytes. A larger file is refused before it is read.
    """
    _require_within(path, limit)
    try:
        if not path.is_file():
            raise FileError(f"Cannot read {path}: it is not a file.")
        return path.read_bytes()
    except OSError as error:
        raise FileError(f"Cannot read {path}: {error.strerror}.") from error


def _require_within(path: Path, limit: int) -> None:
    if _size(path) > limit:
        raise FileError(f"Cannot read {path}: it is over the limit of {limit >> 20:,} MB.")


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except OSError as error:
        raise FileError(f"Cannot read {path}: {error.strerror}.") from error


def read_photo(path: Path, long_side: int | None = None, sidecars: bool = True) -> Image:
    """A photo in any format, upright, with its colour space, bit depth and metadata.

    A node that puts it into a graph calls `in_working_space` on it.

    Parameters
    ----------
    path
        The file.
    long_side
        In pixels. A larger photo is shrunk until its longer side fits.
    sidecars
        Whether to add the metadata of XMP files beside it. A node should not, since they are no
        part of its result's key.

    Examples
    --------
    >>> from photograft.samples import sample_photos
    >>> read_photo(sample_photos()["meadow"], long_side=128).shape
    (85, 128)
    """
    return decode_photo(read_bytes(path), str(path), long_side, sidecars_of(path) * sidecars)


def decode_photo(
    data: bytes,
    name: str,
    long_side: int | None = None,
    sidecars: Sequence[bytes] = (),
    on_decoded: Callable[[Decoded], None] = lambda _: None,
) -> Image:
    """`on_decoded` is shown the file's own numbers, unless it is a RAW."""
    with decoding(name):
        if data and format_of(data, name) == "raw":
            return _developed(data, name, long_side, sidecars)
        on_decoded(source := decode(data, name, long_side))
        metadata, exif = read_metadata(data, name, source.header, sidecars)
        source = as_rgb_or_grey(source)
        colours, array = stated_colours(source.header, exif, name), pixels_of(source)
    if (wanted := orientation_by(sidecars)) and wanted != (own := orientation_of(exif)):
        array = upright(as_stored(array, own), wanted)
    shape = shape_within((array.shape[0], array.shape[1]), long_side)
    if array.dtype == np.float32:
        image = Image.from_array(np.nan_to_num(array, posinf=65504, neginf=0), depth=32)
    else:
        opaque = array.shape[2] % 2 == 1  # Only then can the integers be shrunk as they are.
        image = Image.from_array(resize(array, shape) if opaque else array)
    if image.depth == 32 and (primaries := field_of(source.header, CHROMATICITIES)):
        metadata = {**metadata, CHROMATICITIES: " ".join(map(str, primaries))}
    return colours.applied_to(image).changed(metadata=metadata).resized(shape)


def _developed(data: bytes, name: str, long_side: int | None, sidecars: Sequence[bytes]) -> Image:
    from photograft.io.photos.raw.develop import develop

    image, full_shape = develop(data, name, long_side, orientation_by(sidecars))
    blank = with_fields(pyvips.Image.black(1, 1), {FULL_SHAPE: full_shape})
    metadata, _ = read_metadata(data, name, blank, sidecars)
    return image.changed(metadata={**metadata, **image.metadata})


def _own_orientation(data: bytes, name: str) -> int:
    """The one that a sidecar's takes the place of."""
    if (kind := format_of(data, name)) == "raw":
        from photograft.io.photos.raw.sensor import opened

        with opened(data) as raw:
            return OF_LIBRAW[int(raw.sizes.flip) & 7]
    header = pyvips.Image.jpegload_buffer(data) if kind == "jpeg" else decode(data, name).header
    return orientation_of(read_metadata(data, name, header).exif)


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


def pixels_of(source: Decoded) -> Array:
    """(height, width, 1 to 4) as uint8, uint16 or float32."""
    if source.pixels.dtype in (np.uint8, np.uint16, np.float32):
        return source.pixels[..., :4]
    image = source.image()[: min(source.pixels.shape[2], 4)]
    if image.format in ("int", "uint") and (highest := image.max()) < 2**24:
        image = image >> 8 if highest >= 2**16 else image  # They are stored wider than they are.
        image = image.cast("uchar" if highest < 2**8 else "ushort")
    elif image.format in ("char", "short", "int"):  # What is negative is black.
        image = (image * (65535 / _HIGHEST[image.format]) + 0.5).cast("ushort")
    else:
        image = image.cast("float" if image.format == "double" else "ushort", shift=True)
    return Decoded.of(image).pixels


def read_array(array: Array) -> Image:
    """A copy of a caller's array. One on another scale is refused: it would come out white."""
    array = array.astype(array.dtype.newbyteorder("="))
    if array.ndim not in (2, 3) or not array.size or np.atleast_3d(array).shape[2] > 4:
        raise FileError(f"A photo is (height, width) with up to 4 channels, not {array.shape}.")
    if array.dtype in (np.uint8, np.uint16):
        return Image.from_array(array)
    if array.dtype.kind not in "fb":
        cause = f"is of {array.dtype}"
    elif not np.isfinite(array).all():
        cause = "has NaN or infinite values"
    elif (mean := array.mean(dtype=float)) > _BRIGHTEST_MEAN:
        cause = f"has a mean of {mean:.0f}"
    else:
        return Image.from_array(array)
    raise FileError(f"A photo is uint8, uint16, or floats from 0 to 1, but this array {cause}.")


@dataclass(frozen=True)
class PhotoFile:
    """A photo on disk, as it was when this was made."""

    path: Path
    digest: str
    sidecars: tuple[bytes, ...] = field(default=(), repr=False)
    """The content of its XMP sidecars, which travels with it to a worker."""

    @classmethod
    def at(cls, path: Path) -> "PhotoFile":
        _require_within(path, MAX_FILE_BYTES)
        return cls(path, file_digest(path), sidecars_of(path))

    @property
    def name(self) -> str:
        return self.path.name

    @cached_property
    def identity(self) -> str:
        """It takes decoding, which `load` may have done.

        What cannot be decoded is known by its bytes.
        """
        data = self._content()
        try:
            return picture_digest(data, str(self.path))
        except Exception:  # Whoever loads it reports the cause.
            return self.digest

    @cached_property
    def orientation(self) -> PhotoMap:
        """How its sidecars turn or mirror the upright picture of the file."""
        if (wanted := orientation_by(self.sidecars)) is None:
            return PhotoMap()
        data = self._content()
        try:
            own = _own_orientation(data, str(self.path))
        except Exception:  # Whoever loads it reports the cause.
            return PhotoMap()
        return UPRIGHT[own].inverse.then(UPRIGHT[wanted])

    def known_as(self, identity: str) -> "PhotoFile":
        """With an identity that was worked out earlier."""
        photo = replace(self)
        vars(photo)["identity"] = identity
        return photo

    def load(self, long_side: int | None = None) -> Image:
        data, name = self._content(), str(self.path)
        photo = decode_photo(data, name, long_side, self.sidecars, self._note_identity)
        self._shapes[long_side] = photo.shape
        return photo.in_working_space()

    def shape_at(self, long_side: int | None = None) -> Shape:
        """That of `load`, which need not decode the photo again if it has done so already.

        Parameters
        ----------
        long_side
            As for `load`.
        """
        return self._shapes.get(long_side) or self.load(long_side).shape

    @cached_property
    def _shapes(self) -> dict[int | None, Shape]:
        return {}

    def _note_identity(self, decoded: Decoded) -> None:
        if "identity" not in vars(self) and (identity := digest_of_decoded(decoded)):
            vars(self)["identity"] = identity

    def _content(self) -> bytes:
        data = read_bytes(self.path)
        if content_digest(data) != self.digest:
            raise FileError(f"{self.path} changed while it was being read. Try again.")
        return data


@contextmanager
def identifying(photo: PhotoFile | None) -> Iterator[None]:
    """For a block that loads a photo: a thread finds its identity meanwhile, if that pays."""
    if not photo or "identity" in vars(photo) or not _is_slow_to_identify(photo.path):
        yield
        return
    with ThreadPoolExecutor(1) as pool:
        pool.submit(getattr, photo, "identity")  # An error is raised again for whoever asks.
        yield


def _is_slow_to_identify(path: Path) -> bool:
    """A large JPEG or RAW is decoded a second time. For other formats, loading tells it."""
    return _size(path) > 2**18 and format_of(read_bytes(path), path.name) in ("jpeg", "raw")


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
    """The lossless working-size copy that a lesson keeps.

    It holds no metadata but how a RAW was developed, so that nodes treat it as they do the photo.
    """

    name: str
    data: bytes = field(repr=False)

    @classmethod
    def of(cls, photo: Photo) -> "PhotoCopy":
        image = photo.load(WORKING_SIZE)
        suffix = ".tif" if image.depth == 32 else ".png"
        data = encode_photo(image.changed(metadata={}), suffix, erase=False)  # Nodes may read all.
        for entry, kind in _CHUNKS_OF_A_RAW.items():
            if suffix == ".png" and isinstance(content := image.metadata.get(entry), bytes):
                data = with_chunk(data, kind, content)
        return cls(photo.name, data)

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
        name = f"{self.name} (its copy in the lessons)"
        image = decode_photo(self.data, name, long_side)
        chunks = dict(chunks_of(self.data)) if self.data.startswith(b"\x89PNG") else {}
        raw = {
            e: bytes(chunks[kind][8:-4]) for e, kind in _CHUNKS_OF_A_RAW.items() if kind in chunks
        }
        return image.changed(metadata={**image.metadata, **raw}).in_working_space()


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
        image = self.image
        if not image.photo_map.is_identity:  # A result that is used as a photo begins afresh.
            image = image.reframed().changed(photo_map=PhotoMap())
        return image.within(long_side).in_working_space()


def _image_digest(image: Image) -> str:
    """Graph files store it, so it goes by the name that images had in format 1."""
    arrays: list[Array] = []
    [fields] = codec.flatten(image, arrays).values()
    del fields["photo_map"]  # Images had no such fields then.
    if image.file_profile is None:
        del fields["file_profile"]
    return codec.digest_of_flat({"Image": fields}, arrays)
