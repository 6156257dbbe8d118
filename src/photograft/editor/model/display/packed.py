"""Small pictures held compressed, so that thousands of them fit in memory."""

from collections import OrderedDict
from dataclasses import dataclass

import cv2
import numpy as np

from photograft.editor.model.display.pictures import Picture
from photograft.values import Array, Strokes

_MOST_DECODED = 240
_VISIBLE_DIFFERENCE = 8
"""In levels of 255, averaged over a block of about 8 by 8 pixels."""

_decoded: "OrderedDict[PackedPicture, Picture]" = OrderedDict()


@dataclass(frozen=True, eq=False)
class PackedPicture:
    data: Array
    strokes: Strokes

    @classmethod
    def of(cls, picture: Picture) -> "PackedPicture | None":
        layers = [layer[0] for layer in (picture.base, picture.overlay) if layer]
        if not layers:
            return None
        pixels = layers[0]
        for layer in layers[1:]:
            over = cv2.resize(layer, (pixels.shape[1], pixels.shape[0]))
            pixels = cv2.add(over, (pixels * (1 - over[..., 3:] / 255)).astype(np.uint8))
        if pixels[..., 3].min() < 255:
            return cls(cv2.imencode(".png", pixels)[1], picture.strokes)
        jpeg = cv2.imencode(".jpg", pixels[..., :3], [cv2.IMWRITE_JPEG_QUALITY, 88])[1]
        return cls(jpeg, picture.strokes)

    @property
    def is_decoded(self) -> bool:
        return self in _decoded

    def unpack(self) -> Picture:
        """For the UI thread only. The latest are kept decoded."""
        picture = _decoded.pop(self, None) or Picture((self._pixels(),), strokes=self.strokes)
        _decoded[self] = picture
        if len(_decoded) > _MOST_DECODED:
            _decoded.popitem(last=False)
        return picture

    def looks_like(self, other: "PackedPicture") -> bool:
        """Whether nobody would tell the two apart."""
        ours, theirs = self._pixels(), other._pixels()
        if ours.shape != theirs.shape or self.strokes != other.strokes:
            return False
        return bool(cv2.blur(cv2.absdiff(ours, theirs), (8, 8)).max() < _VISIBLE_DIFFERENCE)

    def _pixels(self) -> Array:
        pixels = np.asarray(cv2.imdecode(self.data, cv2.IMREAD_UNCHANGED))
        return pixels if pixels.shape[2] == 4 else cv2.cvtColor(pixels, cv2.COLOR_BGR2BGRA)
