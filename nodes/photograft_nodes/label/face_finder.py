"""Finding faces of any size and at any angle, and fitting a mesh to each.

Points here are complex numbers, x + iy in pixels, so that turning and scaling is a product.
"""

import math
from collections.abc import Iterator
from itertools import compress
from typing import NamedTuple

import cv2
import numpy as np

from photograft.imaging.odds import sigmoid
from photograft.imaging.threads import side_by_side
from photograft.values import Array, Shape
from photograft_nodes.label import mediapipe

# Each lid from the outer corner to the inner one. Right and left are the person's own.
RIGHT_LIDS = (
    (33, 246, 161, 160, 159, 158, 157, 173, 133),
    (33, 7, 163, 144, 145, 153, 154, 155, 133),
)
LEFT_LIDS = (
    (263, 466, 388, 387, 386, 385, 384, 398, 362),
    (263, 249, 390, 373, 374, 380, 381, 382, 362),
)

_SIDE = 192  # Of the pictures that the detector and the mesh take.
_LARGE_PHOTO = 2000
_SMALLEST_TILE = 200  # Pixels. Smaller tiles would add only faces that are too small to edit.
_SPECK = 14  # Pixels. Nobody is recognised in a smaller window.
_CANDIDATE_SCORE, _FAINT = 0.2, 0.13
"""Scores of the detector. A small face in a large photo may get only the second."""
_LEAST_FAINT_SIDE = 0.15
"""Of a tile. What is both smaller and faint is nearly always texture."""
_LEAST_PRESENCE = 0.01
"""How sure the mesh network may be at its first look, for a second not to be worth taking."""
_CERTAIN = 0.5
_HUMAN_SCORE = 0.65
"""The confidence that the faces of dogs and cats seldom reach."""
_SURE_ALONE = 0.58
"""The detector's score from which it is believed without the mesh network."""
_MISFIT, _NO_FACE = 0.019, 0.03
"""How far, in windows, the meshes of a face and of its mirror image may lie apart."""
_SURE_MESH, _CLOSE_FIT, _LEAST_SCORE = 0.97, 0.012, 0.25
"""A mesh that is so sure, and so like its mirror image's, needs only this much of the detector."""
_CORNERS = (33, 133, 362, 263, 61, 291, 1, 13, 14)
_MIRRORED_CORNERS = (263, 362, 133, 33, 291, 61, 1, 13, 14)


class Face(NamedTuple):
    mesh: Array
    """MediaPipe's 468 points."""
    confidence: float
    misfit: float
    """How far, in windows, the mesh lies from that of the face's mirror image."""

    @property
    def fits(self) -> bool:
        """Whether the mesh can be trusted for the eyes, nose and mouth. On a profile it cannot."""
        return self.misfit < _MISFIT

    @property
    def is_sure(self) -> bool:
        return self.fits and self.confidence > _HUMAN_SCORE

    @property
    def is_beyond_doubt(self) -> bool:
        """One of several tries may pass the usual tests by luck."""
        return self.misfit < _CLOSE_FIT and self.confidence > _HUMAN_SCORE

    @property
    def window(self) -> "Square":
        return _around(self.mesh)

    @property
    def about_eyes(self) -> "Square":
        """Stays in place if the face is mistaken for one upside down."""
        return Square(self.mesh[168], self.window.side)


class Square(NamedTuple):
    """A square in the photo, at any angle."""

    centre: complex
    side: complex
    """Its top edge, from left to right."""

    def scaled(self, factor: complex) -> "Square":
        return Square(self.centre, self.side * factor)

    def locate(self, coordinates: Array, pixels: int) -> Array:
        """Where in the photo coordinates (..., 2) of a view of so many pixels lie."""
        points: Array = self.centre + self.side * (coordinates @ (1, 1j) / pixels - (0.5 + 0.5j))
        return points

    def placement(self, pixels: int) -> Array:
        """The affine map (2, 3) to the photo from the pixels of a view."""
        step, origin = self.side / pixels, self.locate(np.array([0.5, 0.5]), pixels)
        columns = np.array([step, step * 1j, origin])
        return np.array([columns.real, columns.imag])


class Pyramid:
    """A uint8 photo at every halving, so that a view of any size is cheap and free of aliasing."""

    def __init__(self, srgb: Array) -> None:
        self.levels = [srgb]
        while max(self.levels[-1].shape) > _SIDE:
            self.levels.append(cv2.pyrDown(self.levels[-1]))

    def view(self, window: Square, pixels: int) -> Array:
        """What a window shows, from 0 to 1, and brightened if it is dark."""
        level = int(np.clip(math.log2(abs(window.side) / pixels) + 0.25, 0, len(self.levels) - 1))
        view = cv2.warpAffine(
            self.levels[level],
            window.placement(pixels) / 2**level,
            (pixels, pixels),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        )
        white = max(float(np.percentile(view[::4, ::4], 99)), 40)
        brightened: Array = np.minimum(view * np.float32(1 / white), 1)
        return brightened


def find_faces(photo: Pyramid) -> tuple[list[Face], list[Square]]:
    """Every face, the largest first; and those that no mesh fits at all."""
    shape = photo.levels[0].shape[:2]
    least = _FAINT if max(shape) > _LARGE_PHOTO else _CANDIDATE_SCORE
    by_tile = side_by_side(lambda tile: _detect(photo, tile, least), _tiles(shape))
    candidates = [found for tile in by_tile for found in tile]
    seen: list[Face] = []
    # Most weak candidates are no faces, which the mesh network can tell side by side.
    holds = side_by_side(lambda c: c[0] > _CERTAIN or _may_hold(photo, c[1]), candidates)
    for score, window in sorted(compress(candidates, holds), key=lambda found: -found[0]):
        # A face can pass for one upside down, so each way up is tried, and the likeliest kept.
        known = [face.window for face in seen if (face.window.side / window.side).real > 0]
        if any(_overlap(window, w) for w in known):
            continue
        # A retry from a face's wrong way up would end in a worse mesh of it than the one at hand.
        is_new = not any(_overlap(window, face.window) for face in seen if face.is_sure)
        is_likely = score > _SURE_ALONE and is_new
        face = _examine(photo, window, is_likely)
        if is_likely and not (face and face.fits):
            face = _retried(photo, window) or face
        if face:
            seen.append(face)
    seen += _from_afar(photo, shape, seen)
    faces: list[Face] = []
    # A part of a face, such as an eye and the forehead, can pass for a smaller one.
    for face in sorted(seen, key=lambda face: -face.confidence * abs(face.window.side) ** 0.25):
        if not any(_overlap(face.about_eyes, other.about_eyes) for other in faces):
            faces.append(face)
    faces.sort(key=lambda face: -abs(face.window.side))
    return faces, _unfitted(photo, candidates, [face.window for face in faces])


def glimpses(photo: Pyramid) -> list[tuple[float, Square]]:
    """All that the detector alone may take for a face, also a tiny one, scored by a second look."""
    tiles = _tiles(photo.levels[0].shape[:2], (2.5, 6, 12), 0.8 * _SMALLEST_TILE)
    by_tile = side_by_side(lambda tile: _detect(photo, tile), tiles)
    windows = [window for tile in by_tile for _, window in tile if abs(window.side) > _SPECK]
    return list(zip(side_by_side(lambda w: _score_again(photo, w), windows), windows, strict=True))


def _retried(photo: Pyramid, window: Square) -> Face | None:
    """The detector misjudges the angle and size of a turned face, and the mesh needs both."""
    level = Square(window.centre, abs(window.side))
    tries = (_examine(photo, start) for start in (level, level.scaled(0.8), window.scaled(1.25)))
    return next((face for face in tries if face and face.is_beyond_doubt), None)


def _from_afar(photo: Pyramid, shape: Shape, seen: list[Face]) -> list[Face]:
    """The detector does not know a face that fills its view.

    A mesh that starts from afar ends a little less exact, so one that fits already is kept.
    """
    whole = Square(complex(*shape[::-1]) / 2, 2.5 * max(shape))
    large = [window for _, window in _detect(photo, whole) if abs(window.side) > 0.6 * min(shape)]
    known = [face.window for face in seen if face.is_sure]
    faces = filter(None, (_examine(photo, window) for window in large))
    return [
        face
        for face in faces
        if face.is_sure and not any(_alike(face.window, other) for other in known)
    ]


def _unfitted(
    photo: Pyramid, candidates: list[tuple[float, Square]], fitted: list[Square]
) -> list[Square]:
    """What the detector is sure of, also at other sizes, away from the faces that have a mesh."""
    found: list[Square] = []
    for score, window in sorted(candidates, key=lambda each: -each[0]):
        is_new = not any(_overlap(window.scaled(2), w.scaled(2)) for w in (*fitted, *found))
        if score > _CERTAIN and is_new and score + _score_again(photo, window) > 2 * _SURE_ALONE:
            found.append(window)
    return found


def _tiles(
    shape: Shape, shares: tuple[float, ...] = (2.5, 6), smallest: float = _SMALLEST_TILE
) -> Iterator[Square]:
    """The whole photo, four ways up, and then overlapping parts of it at smaller sizes."""
    height, width = shape
    for turn in (1, 1j, -1, -1j):
        yield Square(complex(width, height) / 2, max(shape) * turn)
    for side in (max(shape) / share for share in shares):
        if side >= smallest:
            xs, ys = (_spread(length, side) for length in (width, height))
            yield from (Square(complex(x, y), side) for y in ys for x in xs)


def _spread(length: int, side: float) -> Array:
    """The centres of tiles that overlap by a quarter at least."""
    spare = max(length - side, 0)
    return (length - spare) / 2 + np.linspace(0, spare, math.ceil(spare / (0.75 * side)) + 1)


def _detect(
    photo: Pyramid, tile: Square, least: float = _CANDIDATE_SCORE
) -> list[tuple[float, Square]]:
    """Scores and upright windows of what may be faces, the likeliest first."""
    view = photo.view(tile, _SIDE) * 2 - 1
    boxes, logits = mediapipe.run("face_detection_full_range_sparse", view)
    scores, found = sigmoid(logits), list[tuple[float, Square]]()
    for cell in sorted(np.flatnonzero(scores > least), key=lambda cell: -scores[cell]):
        offset, size, right_eye, left_eye = boxes.reshape(-1, 8, 2)[cell, :4]
        anchor = (np.array([cell % 48, cell // 48]) + 0.5) * 4
        centre, right, left = tile.locate(anchor + np.array([offset, right_eye, left_eye]), _SIDE)
        side = 1.5 * max(*size, 1) * abs(tile.side) / _SIDE * np.exp(1j * np.angle(left - right))
        if scores[cell] <= _CANDIDATE_SCORE and abs(side) < _LEAST_FAINT_SIDE * abs(tile.side):
            continue
        if not any(_overlap(Square(centre, side), other) for _, other in found):
            found.append((float(scores[cell]), Square(centre, side)))
    return found


def _examine(photo: Pyramid, window: Square, is_likely: bool = False) -> Face | None:
    """A face, if both networks see one when it is upright and at the size that suits them."""
    window, presence = _closer(photo, window)
    if presence < 0.5:
        return None
    confidence = presence * _score_again(photo, window)
    is_doubtful = confidence < _CERTAIN
    if is_doubtful and not (is_likely and presence > _SURE_MESH and confidence > _LEAST_SCORE):
        return None
    nudges = (1, 0.93 + 0.06j, 1.07 - 0.06j)
    mesh = np.mean([_mesh(photo, window.scaled(nudge))[0] for nudge in nudges], axis=0)
    mirrored = _mesh(photo, window, mirrored=True)[0]
    misfit = np.abs(mesh[[*_CORNERS]] - mirrored[[*_MIRRORED_CORNERS]]).mean() / abs(window.side)
    if misfit > (_CLOSE_FIT if is_doubtful else _NO_FACE):
        return None
    for upper, lower in (RIGHT_LIDS, LEFT_LIDS):
        contour = [*lower, *upper[1:-1]]
        mesh[contour] = _eye(photo, mesh[lower[0]], mesh[lower[-1]], lower is LEFT_LIDS[1])
    return Face(mesh, confidence, float(misfit))


def _closer(photo: Pyramid, window: Square) -> tuple[Square, float]:
    """The window that the mesh network moves to in two looks, and how sure it is of a face."""
    for _ in range(2):
        mesh, presence = _mesh(photo, window)
        window = _around(mesh)
    return window, presence


def _may_hold(photo: Pyramid, window: Square) -> bool:
    """Whether `_closer` finds a face. Most windows fail its first look, which saves the second."""
    mesh, presence = _mesh(photo, window)
    return presence >= _LEAST_PRESENCE and _mesh(photo, _around(mesh))[1] >= 0.5


def _score_again(photo: Pyramid, window: Square) -> float:
    """The detector's mean score for a face when it is upright and in the middle."""
    scores = []
    for zoom in (1.5, 2.5):
        again = _detect(photo, window.scaled(zoom))
        scores.append(max((score for score, seen in again if _overlap(seen, window)), default=0))
    return sum(scores) / len(scores)


def _mesh(photo: Pyramid, window: Square, mirrored: bool = False) -> tuple[Array, float]:
    mesh, presence = _points("face_landmark", photo, window, _SIDE, mirrored)
    return mesh, float(sigmoid(presence)[0])


def _points(
    network: mediapipe.Network, photo: Pyramid, window: Square, pixels: int, mirrored: bool
) -> tuple[Array, Array]:
    """Where a network's points lie in the photo, and its other output."""
    view = photo.view(window, pixels)
    points, rest = mediapipe.run(network, view[:, ::-1] if mirrored else view)
    flat = points.reshape(-1, 3)[:, :2]
    return window.locate((pixels, 0) + flat * (-1, 1) if mirrored else flat, pixels), rest


def _eye(photo: Pyramid, outer: complex, inner: complex, is_left: bool) -> Array:
    """The 16 points of the lids, from a closer look. The network knows only right eyes."""
    side, contours = (outer - inner) if is_left else (inner - outer), []
    for zoom in (2.1, 2.3, 2.5):
        window = Square((outer + inner) / 2, zoom * side)
        contours.append(_points("iris_landmark", photo, window, 64, is_left)[0][:16])
    mean: Array = np.mean(contours, axis=0)
    return mean


def _around(mesh: Array) -> Square:
    """The upright window that the mesh network was trained on."""
    turn = np.exp(1j * np.angle(mesh[LEFT_LIDS[0][0]] - mesh[RIGHT_LIDS[0][0]]))
    x, y = (mesh / turn).real, (mesh / turn).imag
    centre = complex(x.min() + x.max(), y.min() + y.max()) / 2
    return Square(centre * turn, 1.5 * max(np.ptp(x), np.ptp(y), 1) * turn)


def _overlap(a: Square, b: Square) -> bool:
    """Whether two windows are about the same face."""
    return abs(a.centre - b.centre) < 0.25 * max(abs(a.side), abs(b.side))


def _alike(a: Square, b: Square) -> bool:
    """Whether they also have about the same size and angle."""
    return _overlap(a, b) and abs(a.side / b.side - 1) < 0.3
