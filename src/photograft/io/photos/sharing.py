"""Copies of pictures for a stranger, who should not learn where they were taken."""

from pathlib import PurePath

from photograft.errors import FileError
from photograft.io.photos.metadata import has_location, without_location
from photograft.io.photos.read import decode_photo
from photograft.io.photos.write import LOSSLESS_SUFFIX, encode_photo


def shareable(data: bytes, name: str) -> tuple[bytes, str]:
    """A file's content and name as they are, unless it is a picture that states its location.

    That is written anew, losslessly. Deleting the tags would not do: Exiv2 cannot write HEIC and
    most RAWs, and a file's previews and a motion photo's video have a location of their own.
    """
    try:
        picture = decode_photo(data, name)
    except FileError:  # A LUT, a font or a network.
        return data, name
    if not has_location(picture.metadata):
        return data, name
    suffix = ".tif" if picture.depth == 32 else LOSSLESS_SUFFIX
    picture = picture.changed(metadata=without_location(picture.metadata))
    return encode_photo(picture, suffix), PurePath(name).with_suffix(suffix).name
