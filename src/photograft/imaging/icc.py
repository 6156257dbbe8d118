"""ICC profiles of the usual kind: three primaries and a tone curve (ICC.1:2022, annex F.3).

They are taken apart here because the colour engines at hand clip to a gamut and round to 16 bits.
"""

import struct
from dataclasses import dataclass
from functools import lru_cache
from typing import TypeAlias

import numpy as np

from photograft.imaging.arrays import Array

Chromaticities: TypeAlias = tuple[float, ...]
"""CIE x and y of red, green, blue and white."""

D65 = 0.3127, 0.3290
SRGB_PRIMARIES = (0.64, 0.33, 0.30, 0.60, 0.15, 0.06, *D65)

_D50 = np.array([0.9642, 1.0, 0.8249])
_BRADFORD = np.array(
    [[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]]
)
_HEADER = 128


@dataclass(frozen=True)
class ToneCurve:
    """Light is (a x + b) ** gamma + e from x = d upwards, and c x + f below. Or a table has it."""

    gamma: float = 1.0
    a: float = 1.0
    b: float = 0.0
    c: float = 0.0
    d: float = 0.0
    e: float = 0.0
    f: float = 0.0
    table: tuple[float, ...] = ()


LINEAR = ToneCurve()
SRGB_CURVE = ToneCurve(2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045)


@dataclass(frozen=True, eq=False)
class RgbSpace:
    to_xyz: Array
    """From linear RGB to CIE XYZ, adapted so that white is D50."""
    curves: tuple[ToneCurve, ...]
    """One for all channels, or one for each."""

    @classmethod
    def of(cls, chromaticities: Chromaticities, curve: ToneCurve) -> "RgbSpace":
        """Raises ValueError if the chromaticities span no colour space."""
        x, y = np.reshape(chromaticities, (4, 2)).T
        xyz = np.array([x, y, 1 - x - y])
        if y[3] <= 0 or not abs(np.linalg.det(xyz[:, :3])) > 1e-4:
            raise ValueError("its primaries span no colour space")
        primaries, white = xyz[:, :3], xyz[:, 3] / y[3]
        return cls(_to_d50(white) @ (primaries * np.linalg.solve(primaries, white)), (curve,))

    def profile(self, name: str) -> bytes:
        """A display profile of version 4, with the same bytes every time."""
        curve = self.curves[0]
        tones = _fixed([curve.gamma, curve.a, curve.b, curve.c, curve.d])
        tags = {
            b"desc": _text(name),
            b"cprt": _text("No copyright"),
            b"wtpt": b"XYZ \0\0\0\0" + _fixed(_D50),
            b"chad": b"sf32\0\0\0\0" + _fixed(_to_d50(np.array([*D65, 1 - sum(D65)]) / D65[1])),
        }
        for letter, column in zip((b"r", b"g", b"b"), self.to_xyz.T, strict=True):
            tags[letter + b"XYZ"] = b"XYZ \0\0\0\0" + _fixed(column)
            tags[letter + b"TRC"] = b"para\0\0\0\0\0\3\0\0" + tones
        table, body, start = struct.pack(">I", len(tags)), b"", _HEADER + 4 + 12 * len(tags)
        for signature, content in tags.items():
            table += struct.pack(">4sII", signature, start + len(body), len(content))
            body += content + bytes(-len(content) % 4)
        size, version, date = start + len(body), 0x04300000, (2026, 1, 1, 0, 0, 0)
        header = struct.pack(">I4xI12s6H4s28x", size, version, b"mntrRGB XYZ ", *date, b"acsp")
        return (header + _fixed(_D50)).ljust(_HEADER, b"\0") + table + body


def _to_d50(white: Array) -> Array:
    """Bradford's chromatic adaptation."""
    gains = (_BRADFORD @ _D50) / (_BRADFORD @ white)
    return np.linalg.solve(_BRADFORD, _BRADFORD * gains[:, None])


SRGB = RgbSpace.of(SRGB_PRIMARIES, SRGB_CURVE)


def tags_of(profile: bytes) -> dict[bytes, bytes]:
    """The content of each tag by its signature. Raises ValueError if this is no profile."""
    count = int.from_bytes(profile[_HEADER : _HEADER + 4])
    table = profile[_HEADER + 4 :][: 12 * count]
    if profile[36:40] != b"acsp" or len(table) != 12 * count or count > 1000:
        raise ValueError("it is not an ICC profile")
    return {name: profile[at : at + size] for name, at, size in struct.iter_unpack(">4sII", table)}


@lru_cache(maxsize=64)
def space_of(profile: bytes | None) -> RgbSpace | None:
    """None if the profile describes colour by look-up tables, as a printer's does.

    No profile means sRGB. Raises ValueError if it is damaged.
    """
    if profile is None:
        return SRGB
    tags = tags_of(profile)
    if b"A2B0" in tags or b"A2B1" in tags:
        return None
    try:
        matrix = np.transpose([_numbers(tags[c + b"XYZ"][8:20]) for c in (b"r", b"g", b"b")])
        curves = tuple(_curve(tags[c + b"TRC"]) for c in (b"r", b"g", b"b"))
        matrix = matrix * np.linalg.solve(matrix, _D50)  # Rounding must not tint the greys.
    except (LookupError, ValueError) as error:
        raise ValueError("its ICC profile is damaged") from error
    return RgbSpace(matrix, curves[:1] if len(set(curves)) == 1 else curves)


def _curve(tag: bytes) -> ToneCurve:
    if tag.startswith(b"para"):
        kind = int.from_bytes(tag[8:10])
        gamma, *rest = _numbers(tag[12:][: 4 * (1, 3, 4, 5, 7)[kind]])
        if kind in (1, 2):
            a, b, offset = [*rest, 0.0][:3]
            rest = [a, b, 0.0, -b / (a or 1), offset, offset]
        curve = ToneCurve(gamma, *rest)  # type: ignore[arg-type]
        if min(curve.gamma, curve.a) <= 0:
            raise ValueError("a curve does not rise")
        return curve
    levels = np.frombuffer(tag, ">u2", int.from_bytes(tag[8:12]), 12)
    if len(levels) < 2:
        return ToneCurve(int(levels[0]) / 256) if levels.any() else LINEAR
    return ToneCurve(table=tuple(np.maximum.accumulate(levels / 65535).tolist()))


def _numbers(fixed_point: bytes) -> list[float]:
    return list((np.frombuffer(fixed_point, ">i4") / 65536).tolist())


def _fixed(numbers: Array | list[float]) -> bytes:
    return bytes(np.rint(np.multiply(numbers, 65536)).astype(">i4").tobytes())


def _text(text: str) -> bytes:
    letters = text.encode("utf-16-be")
    return struct.pack(">4s4xII4sII", b"mluc", 1, 12, b"enUS", len(letters), 28) + letters
