"""Files as cameras and other programs write them, made and judged without photograft."""

import io
import struct
import zlib

import numpy as np
import PIL.Image
import tifffile
from PIL import ImageCms

BRICK = 200, 80, 60
FLAT = np.full((48, 64, 3), BRICK, np.uint8)
NOISE = np.random.default_rng(0).integers(0, 256, (48, 64, 3), np.uint8)

# From linear RGB to XYZ under D50, as the profiles' makers publish them.
SRGB = [[0.43607, 0.38515, 0.14307], [0.22249, 0.71687, 0.06061], [0.01392, 0.09708, 0.71410]]
ADOBE = [[0.60974, 0.20528, 0.14919], [0.31111, 0.62567, 0.06322], [0.01947, 0.06087, 0.74457]]
PROPHOTO = [[0.79767, 0.13519, 0.03134], [0.28804, 0.71188, 0.00009], [0, 0, 0.82491]]
P3 = [[0.51512, 0.29198, 0.15710], [0.24120, 0.69225, 0.06657], [-0.00105, 0.04189, 0.78407]]
P3_XY = 0.68, 0.32, 0.265, 0.69, 0.15, 0.06, 0.3127, 0.329

NAMESPACES = {
    "dc": "http://purl.org/dc/elements/1.1/",
    "xmp": "http://ns.adobe.com/xap/1.0/",
    "exif": "http://ns.adobe.com/exif/1.0/",
    "tiff": "http://ns.adobe.com/tiff/1.0/",
    "photoshop": "http://ns.adobe.com/photoshop/1.0/",
    "crs": "http://ns.adobe.com/camera-raw-settings/1.0/",
    "darktable": "http://darktable.sf.net/",
    "Cam": "http://ns.google.com/photos/1.0/camera/",
    "Container": "http://ns.google.com/photos/1.0/container/",
    "GImage": "http://ns.google.com/photos/1.0/image/",
    "GPano": "http://ns.google.com/photos/1.0/panorama/",
    "hdrgm": "http://ns.adobe.com/hdr-gain-map/1.0/",
    "xmpNote": "http://ns.adobe.com/xmp/note/",
    "mwg-rs": "http://www.metadataworkinggroup.com/schemas/regions/",
    "stDim": "http://ns.adobe.com/xap/1.0/sType/Dimensions#",
    "Iptc4xmpCore": "http://iptc.org/std/Iptc4xmpCore/1.0/xmlns/",
    "drone-dji": "http://www.dji.com/drone-dji/1.0/",
}


def light(tones):
    return np.where(tones <= 0.04045, tones / 12.92, ((np.abs(tones) + 0.055) / 1.055) ** 2.4)


def tones(light):
    return np.where(light <= 0.0031308, light * 12.92, 1.055 * np.abs(light) ** (1 / 2.4) - 0.055)


def icc(matrix, gamma=None):
    """A profile of version 2. Without a gamma it has sRGB's curve, as a table."""
    levels = [gamma * 256] if gamma else light(np.linspace(0, 1, 1024)) * 65535
    curve = struct.pack(">4s4xI", b"curv", len(levels)) + np.rint(levels).astype(">u2").tobytes()

    def xyz(column):
        return b"XYZ \0\0\0\0" + np.rint(np.multiply(column, 65536)).astype(">i4").tobytes()

    tags = {b"wtpt": (white := xyz([0.9642, 1, 0.8249]))}
    for letter, column in zip((b"r", b"g", b"b"), np.transpose(matrix), strict=True):
        tags |= {letter + b"XYZ": xyz(column), letter + b"TRC": curve + bytes(-len(curve) % 4)}
    table, body = struct.pack(">I", len(tags)), b""
    for name, content in tags.items():
        table += struct.pack(">4sII", name, 132 + 12 * len(tags) + len(body), len(content))
        body += content
    size = 128 + len(table + body)
    header = struct.pack(">I4xI12s12x4s28x", size, 0x02100000, b"mntrRGB XYZ ", b"acsp")
    return (header + white[8:]).ljust(128, b"\0") + table + body


def saved(pixels, format="JPEG", **options):
    picture = PIL.Image.fromarray(pixels) if isinstance(pixels, np.ndarray) else pixels
    picture.save(buffer := io.BytesIO(), format, **options)
    return buffer.getvalue()


def tiff(pixels, **options):
    tifffile.imwrite(buffer := io.BytesIO(), pixels, **{"photometric": "rgb", **options})
    return buffer.getvalue()


def opened(data):
    return PIL.Image.open(io.BytesIO(data))


def shown(data):
    """In sRGB from 0 to 255, as Little CMS has it."""
    picture = opened(data)
    profile, picture = picture.info.get("icc_profile"), picture.convert("RGB")
    if profile:
        srgb = ImageCms.createProfile("sRGB")
        exact = ImageCms.Flags.NOOPTIMIZE
        picture = ImageCms.profileToProfile(picture, io.BytesIO(profile), srgb, flags=exact)
    return np.asarray(picture).astype(int)


def with_chunks(png, last=False, **chunks):
    packed = b"".join(
        struct.pack(">I", len(body)) + (own := name.encode() + body) + zlib.crc32(own).to_bytes(4)
        for name, body in chunks.items()
    )
    at = len(png) - 12 if last else 33
    return png[:at] + packed + png[at:]


def with_segment(jpeg, marker, body):
    return jpeg[:2] + struct.pack(">BBH", 255, marker, len(body) + 2) + body + jpeg[2:]


def exif(first=(), photo=(), gps=()):
    tags = PIL.Image.Exif()
    tags.update(first)
    tags.update({tag: dict(group) for tag, group in ((34665, photo), (34853, gps)) if group})
    return tags.tobytes()


def xmp(attributes="", elements=""):
    declared = " ".join(f'xmlns:{prefix}="{uri}"' for prefix, uri in NAMESPACES.items())
    return (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/">'
        '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        f'<rdf:Description rdf:about="" {declared} {attributes}>{elements}</rdf:Description>'
        "</rdf:RDF></x:xmpmeta>"
    ).encode()


def bag(name, *items):
    return f"<{name}><rdf:Bag>{''.join(f'<rdf:li>{i}</rdf:li>' for i in items)}</rdf:Bag></{name}>"


def iptc(datasets):
    return b"".join(struct.pack(">BBBH", 28, 2, n, len(text)) + text for n, text in datasets)


def resource(number, body):
    return struct.pack(">4sHHI", b"8BIM", number, 0, len(body)) + body + bytes(len(body) % 2)


def psd(bands, mode=3, resources=b"", version=1):
    """A flat file. The modes are 1 for grey, 3 for RGB, 4 for CMYK and 9 for Lab."""
    height, width, count = bands.shape
    header = struct.pack(
        ">4sH6xHIIHH", b"8BPS", version, count, height, width, 8 * bands.itemsize, mode
    )
    planes = bands.transpose(2, 0, 1).astype(bands.dtype.newbyteorder(">")).tobytes()
    return (
        header + struct.pack(">II", 0, len(resources)) + resources + bytes(4 * version + 2) + planes
    )


def dng(sensor, packet=b"", signature=b"II*\0", **options):
    """Of 12 bits. ORF and RW2 are TIFFs too, with signatures of their own."""
    tags = [
        (271, "s", 0, "Testmake"),
        (272, "s", 0, "Testcam"),
        (33421, "H", 2, (2, 2)),
        (33422, "B", 4, (0, 1, 1, 2)),
        (36867, "s", 0, "2020:01:02 03:04:05"),
        (50706, "B", 4, (1, 4, 0, 0)),
        (50717, "H", 1, 4095),
        (50728, "2I", 3, (1, 1) * 3),
        *([(700, "B", len(packet), packet)] if packet else []),
    ]
    levels = np.rint(sensor).astype(np.uint16)
    file = tiff(levels, photometric="cfa", extratags=tags, metadata=None, **options)
    return signature + file[4:]
