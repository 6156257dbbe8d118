"""Laying an edited photo over its original, though it was scaled, cropped or straightened."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from photograft.imaging.arrays import Array, Shape
from photograft.imaging.colour_space import quantise
from photograft.imaging.resample import blur, centres, resize, same_proportions, shape_within

_SIZES = 160, 320, 640
_RELATED, _EVIDENT, _EXACT = 0.3, 0.96, 0.98
"""Correlations of structure. Unrelated photos reach about 0.1, and an ordinary edit 0.98."""
_LEAST_MATCHES = 8
_NEGLIGIBLE = 0.25
"""In pixels. A smaller shift is not worth the softness that resampling brings."""


@dataclass(frozen=True)
class Alignment:
    """Where each position of the original lies in the edited photo. Positions run from 0 to 1."""

    weights: Array
    """(10, 2), of the cubic polynomial that gives it. That covers perspective and a lens too."""

    @classmethod
    def affine(cls, matrix: Array) -> "Alignment":
        """From the (2, 3) map between positions."""
        weights = np.zeros((10, 2))
        weights[0], weights[1:3] = matrix @ (0.5, 0.5, 1), matrix[:, :2].T / 2
        return cls(weights)

    def positions(self, shape: Shape) -> Array:
        """For each pixel of the original at some size."""
        positions: Array = _monomials(centres(shape)) @ self.weights.astype(np.float32)
        return positions

    def scale(self, original: Shape, edited: Shape) -> float:
        """The edited photo's pixels for each of the original's, along a side."""
        area = 4 * abs(np.linalg.det(self.weights[1:3]))
        return float(np.sqrt(area * np.prod(edited) / np.prod(original)))

    def warp(self, edited: Array, shape: Shape) -> tuple[Array, Array]:
        """The edited photo in the original's frame, and where in that frame it has any pixels."""
        if self is _SAME_FRAME:
            return rescaled(edited, shape), np.ones(shape, bool)
        excess = self.scale(shape, edited.shape[:2])
        if excess > 1.2:
            edited = rescaled(
                edited, shape_within(edited.shape[:2], round(max(edited.shape) / excess))
            )
        size = np.array(edited.shape[1::-1], np.float32)
        at = self.positions(shape) * size - 0.5
        warped = cv2.remap(edited, at, None, cv2.INTER_LANCZOS4, borderMode=cv2.BORDER_REPLICATE)
        return warped, np.minimum(at, size - 1 - at).min(axis=2) > 0


_SAME_FRAME = Alignment.affine(np.eye(2, 3))


def align(original: Array, edited: Array) -> Alignment | None:
    """How two grey pictures of one scene correspond, or None if they show different things.

    SIFT (Lowe, 2004) gives a first map, which the method of Lucas and Kanade (1981) refines. Both
    look at local structure only, which tone curves and local edits leave in place.

    Parameters
    ----------
    original, edited
        Float32 from 0 to 1, of any sizes.
    """
    best, likeness = None, _RELATED
    for start in _first_guesses(original, edited):
        if start is _SAME_FRAME and min(map(_busyness, (original, edited))) < 1e-3:
            return start if _busyness(original) < 1e-2 else None  # There is nothing to go by.
        if start is _SAME_FRAME and _correlation(start, original, edited) > _EXACT:
            return start
        refined = _refined(start, original, edited)
        shape = shape_within(original.shape, _SIZES[-1])
        shift = np.abs(refined.positions(shape) - centres(shape)) * shape[::-1]
        for each in (_SAME_FRAME,) if shift.mean() < _NEGLIGIBLE else (start, refined):
            # A blurred edit pulls the refinement about, so it has to earn its place.
            if (score := _correlation(each, original, edited)) > likeness + 0.002:
                best, likeness = each, score
        if likeness > _EVIDENT:
            break
    return best


def rescaled(array: Array, shape: Shape) -> Array:
    """By the Lanczos filter, as editors do it. Beside an averaged copy, theirs looks sharpened."""
    import PIL.Image

    if array.shape[:2] == shape:
        return array
    planes = (PIL.Image.fromarray(plane) for plane in cv2.split(array))
    scaled = [np.asarray(p.resize(shape[::-1], PIL.Image.Resampling.LANCZOS)) for p in planes]
    return np.dstack(scaled).reshape(*shape, *array.shape[2:])


def _first_guesses(original: Array, edited: Array) -> Iterator[Alignment]:
    if same_proportions(original.shape, edited.shape):
        yield _SAME_FRAME
    sift = cv2.SIFT_create(3000, contrastThreshold=0.02)

    def features(grey: Array) -> tuple[Array, Array | None]:
        even = cv2.equalizeHist(quantise(resize(grey, shape_within(grey.shape, 800))))
        points, descriptors = sift.detectAndCompute(even, None)
        return (np.reshape([p.pt for p in points], (-1, 2)) + 0.5) / max(even.shape), descriptors

    sources, known = features(original)
    for mirrored in (False, True):
        targets, seen = features(edited[:, ::-1] if mirrored else edited)
        if min(len(sources), len(targets)) < _LEAST_MATCHES:
            return
        nearest = cv2.BFMatcher().knnMatch(known, seen, k=2)
        matches = [(a.queryIdx, a.trainIdx) for a, b in nearest if a.distance < 0.8 * b.distance]
        if len(matches) < _LEAST_MATCHES:
            continue
        here, there = np.transpose(matches)
        matrix, agree = cv2.estimateAffinePartial2D(
            sources[here], targets[there], ransacReprojThreshold=0.006
        )
        if matrix is not None and len(set(there[agree.ravel() > 0])) >= _LEAST_MATCHES:
            into, out_of = (np.divide(p.shape[::-1], max(p.shape)) for p in (original, edited))
            matrix = matrix * np.r_[into, 1] / out_of[:, None]
            matrix[0] = (0, 0, 1) - matrix[0] if mirrored else matrix[0]
            yield Alignment.affine(matrix)


def _refined(alignment: Alignment, original: Array, edited: Array) -> Alignment:
    """By Gauss-Newton steps from coarse to fine."""
    alignment = Alignment(alignment.weights)
    for size in _SIZES:
        shape = shape_within(original.shape, size)
        wanted, stride = _structure(rescaled(original, shape)), max(1, max(shape) // 200)
        chosen = np.s_[::stride, ::stride]
        if min(shape) < 16:
            continue
        basis = _monomials(centres(shape)[chosen]).reshape(-1, 10)
        for _ in range(8):
            warped, inside = alignment.warp(edited, shape)
            seen = _structure(warped)
            down, across = np.gradient((seen + wanted) / 2)
            slopes = np.stack([across * shape[1], down * shape[0]], axis=-1)[chosen].reshape(-1, 2)
            off = (wanted - seen)[chosen].ravel()
            weight = inside[chosen].ravel() / (1 + (off / 0.3) ** 2)
            rows = (basis[:, :, None] * slopes[:, None]).reshape(-1, 20)
            normal = ((rows.T * weight) @ rows).astype(float)
            # Curvature is damped, since it would run wild where the crop left no pixels.
            damping = np.repeat([1e-4] * 3 + [1e-3] * 7, 2) * normal[:2, :2].trace() + 1e-9
            move = np.linalg.solve(normal + np.diag(damping), rows.T @ (weight * off))
            alignment = Alignment(
                alignment.weights + move.reshape(10, 2) @ alignment.weights[1:3] * 2
            )
            if np.abs(move).sum() * size < 0.1:
                break
    return alignment


def _correlation(alignment: Alignment, original: Array, edited: Array) -> float:
    """The best over a coarse and a fine scale. A negative counts like its positive."""
    scores = [0.0]
    for size in (96, _SIZES[1]):
        shape = shape_within(original.shape, size)
        warped, inside = alignment.warp(edited, shape)
        if inside.mean() > 0.04:
            a, b = _structure(rescaled(original, shape))[inside], _structure(warped)[inside]
            scores.append(abs(float(a @ b)) / (float(np.linalg.norm(a) * np.linalg.norm(b)) + 1e-9))
    return 0.8 * max(scores) + 0.2 * scores[-1]


def _structure(grey: Array) -> Array:
    """Detail, at the same contrast everywhere."""
    detail = blur(grey, 1) - blur(grey, 3)
    even: Array = detail / np.sqrt(blur(detail**2, 5) + 1e-5)
    return even


def _busyness(grey: Array) -> float:
    small = resize(grey, shape_within(grey.shape, _SIZES[0]))
    return float((blur(small, 1) - blur(small, 3)).std())


def _monomials(positions: Array) -> Array:
    x, y = np.moveaxis(2 * positions - 1, -1, 0)
    xx, yy = x * x, y * y
    return np.stack([np.ones_like(x), x, y, xx, x * y, yy, xx * x, xx * y, x * yy, yy * y], -1)
