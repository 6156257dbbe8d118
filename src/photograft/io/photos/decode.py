"""From a file's bytes to an upright libvips image, whatever its format."""

import io
from pathlib import Path

import numpy as np
import pyvips

from photograft.imaging.arrays import MAX_PIXELS
from photograft.io.photos.metadata import with_metadata
from photograft.io.photos.pages import frames_of_png, mention_frames, only_page
from photograft.values import Array

RAW_SUFFIXES = {
    ".3fr", ".arw", ".cr2", ".cr3", ".crw", ".dcr", ".dng", ".erf", ".iiq", ".kdc", ".mef", ".mos",
    ".mrw", ".nef", ".nrw", ".orf", ".pef", ".raf", ".rw2", ".rwl", ".sr2", ".srf", ".srw",
}  # fmt: skip
PHOTO_SUFFIXES = RAW_SUFFIXES | {
    ".avif", ".exr", ".gif", ".heic", ".heif", ".hif", ".jfif", ".jpe", ".jpeg", ".jpg", ".png",
    ".psb", ".psd", ".tif", ".tiff", ".webp",
}  # fmt: skip

_HEIC_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx")
_EXIF_TAGS_OF_A_TIFF = {270, 271, 272, 305, 306, 315, 33432, 34665, 34853}

# Every file is read once, and a cached operation would keep its pixels alive.
pyvips.cache_set_max(0)


def decode(data: bytes, name: str, long_side: int | None = None) -> pyvips.Image:
    """Floats without a profile are linear light. A JPEG may come smaller, down to `long_side`.

    Raises ValueError or the decoder's own error.
    """
    if not data:
        raise ValueError("the file is empty")
    if Path(name).suffix.lower() in RAW_SUFFIXES:  # Many look like a TIFF of their thumbnail.
        return _raw(data)
    if data.startswith(b"8BPS"):
        return _psd(data)
    if data.startswith(b"v/1\x01"):
        return _exr(data, name)
    if data[4:8] == b"ftyp" and any(brand in data[8:40] for brand in _HEIC_BRANDS):
        return _heic(data, name)
    return _with_vips(data, name, long_side)


def _with_vips(data: bytes, name: str, long_side: int | None) -> pyvips.Image:
    options = {"fail_on": "error"}  # At the level "truncated", half a TIFF would pass.
    if data.startswith(b"\xff\xd8"):
        # Named, because for a JPEG with a gain map libvips would pick another loader.
        image = pyvips.Image.jpegload_buffer(data, **options)
        _check_size(image.width, image.height)
        for shrink in (8, 4, 2):
            exact = image.width % shrink == image.height % shrink == 0
            if long_side and exact and max(image.width, image.height) >= shrink * long_side:
                return pyvips.Image.jpegload_buffer(data, shrink=shrink, **options).autorot()
        return image.autorot()
    is_tiff = data.startswith((b"II", b"MM"))
    if not (is_tiff or data.startswith((b"\x89PNG", b"RIFF", b"GIF8")) or data[4:8] == b"ftyp"):
        raise ValueError("it is not a photo in a format that photograft reads")
    image = pyvips.Image.new_from_buffer(data, "", **options)
    count = image.get("n-pages") if image.get_typeof("n-pages") else 1
    if not is_tiff:
        mention_frames(name, frames_of_png(data) if data.startswith(b"\x89PNG") else count)
    elif count > 1:
        image = pyvips.Image.new_from_buffer(data, "", page=only_page(data, count), **options)
    _check_size(image.width, image.height)
    exif = _tiff_exif(data) if is_tiff else None
    return with_metadata(image.autorot(), {"exif-data": exif}) if exif else image.autorot()


def _tiff_exif(data: bytes) -> bytes | None:
    """libvips reads no EXIF from a TIFF."""
    import PIL.Image

    exif = PIL.Image.Exif()
    exif.load(data)
    for tag in set(exif) - _EXIF_TAGS_OF_A_TIFF:
        del exif[tag]
    return exif.tobytes() if exif else None


def _raw(data: bytes) -> pyvips.Image:
    import rawpy

    with rawpy.imread(io.BytesIO(data)) as raw:
        _check_size(raw.sizes.width, raw.sizes.height)
        pixels = raw.postprocess(use_camera_wb=True, output_bps=16, gamma=(2.4, 12.92))
    return _wrap(pixels, exif=_tiff_exif(data) if data.startswith((b"II*", b"MM\0*")) else None)


def _psd(data: bytes) -> pyvips.Image:
    from psd_tools import PSDImage
    from psd_tools.constants import ColorMode, Resource

    psd = PSDImage.open(io.BytesIO(data))
    _check_size(psd.width, psd.height)
    stored = psd.image_resources.get_data
    extras = {"exif": stored(Resource.EXIF_DATA_1), "xmp": stored(Resource.XMP_METADATA)}
    if psd.depth == 16 and psd.color_mode == ColorMode.RGB and psd.has_preview():
        deep = np.rint(psd.numpy()[..., :4] * 65535).astype(np.uint16)
        return _wrap(deep, stored(Resource.ICC_PROFILE), **extras)
    is_rgb = psd.color_mode == ColorMode.RGB
    picture = psd.composite(apply_icc=not is_rgb)
    pixels = np.asarray(picture.convert("RGBA" if picture.has_transparency_data else "RGB"))
    return _wrap(pixels, stored(Resource.ICC_PROFILE) if is_rgb else None, **extras)


def _exr(data: bytes, name: str) -> pyvips.Image:
    import OpenEXR

    low, high = OpenEXR.File(io.BytesIO(data), header_only=True).header()["dataWindow"]
    _check_size(*(int(side) for side in high - low + 1))
    file = OpenEXR.File(io.BytesIO(data))
    mention_frames(name, len(file.parts))
    channels = file.channels()
    layer = next((each for each in ("RGBA", "RGB", "Y") if each in channels), None)
    if layer is None:
        raise ValueError(f"it has no RGB or Y channels, only {', '.join(channels)}")
    pixels = channels[layer].pixels.astype(np.float32)
    if layer == "RGBA":  # OpenEXR's colours are premultiplied.
        np.divide(pixels[..., :3], pixels[..., 3:], out=pixels[..., :3], where=pixels[..., 3:] > 0)
    return _wrap(pixels)


def _heic(data: bytes, name: str) -> pyvips.Image:
    import pi_heif

    heif = pi_heif.open_heif(data, convert_hdr_to_8bit=False)
    _check_size(*heif.size)
    mention_frames(name, len(heif))
    info, pixels = heif.info, np.array(heif)  # A copy: the decoder's buffer dies with `heif`.
    return _wrap(pixels, info.get("icc_profile"), info.get("exif"), info.get("xmp"))


def _wrap(
    upright: Array,
    profile: bytes | None = None,
    exif: bytes | None = None,
    xmp: bytes | None = None,
) -> pyvips.Image:
    if exif and not exif.startswith(b"Exif"):
        exif = b"Exif\0\0" + exif
    fields = {"exif-data": exif, "icc-profile-data": profile, "xmp-data": xmp}
    image = pyvips.Image.new_from_array(np.ascontiguousarray(upright), interpretation="auto")
    return with_metadata(image, {name: value for name, value in fields.items() if value})


def _check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise ValueError(
            f"it has {width} x {height} pixels, and the limit is {MAX_PIXELS // 10**6} megapixels"
        )
