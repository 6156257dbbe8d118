"""Telling whether features are still those that an exported model was fitted on.

An export has no photos to fit again on. So it records a few numbers of the features of one made-up
picture. Those change with the code or the weights behind the features, and not with a mere upgrade.
Exports store the numbers, so neither the picture nor the summary may ever change.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from photograft.errors import PhotograftError
from photograft.imaging.resample import resize
from photograft.values import Features, Image, Labels, Mask

Fingerprint: TypeAlias = Mapping[str, Sequence[float]]
"""For each input and map, as "input: map", its number of channels and its summary."""

_SHAPE = (96, 128)
_NUMBERS = 8
_TOLERANCE = 0.1
"""Other processors round differently, by far less. Other features differ by about 1."""


class Probe:
    """The made-up photo: waves of colour, with a disc in front."""

    name, digest, identity = "probe.png", "probe", "probe"
    path = Path(name)

    def load(self, long_side: int | None = None) -> Image:
        y, x = np.indices(_SHAPE)[..., None]
        waves = 0.5 + 0.4 * np.sin(x * (0.05, 0.11, 0.23) + y * y * (0.002, -0.001, 0.0005))
        disc = np.hypot(x - 80, y - 40) < 24
        return Image(np.where(disc, (0.8, 0.3, 0.2), waves).astype(np.float32))


STAND_INS: Mapping[Any, Any] = {
    Image: Probe().load,
    Mask: lambda: Mask(np.ones(_SHAPE, np.float32)),
    Labels: Labels,
}
"""What takes the place of these inputs of a feature node, so that edits upstream do not count."""


def fingerprint_of(**inputs: Features) -> Fingerprint:
    """Each map, averaged over its quarters and projected on a few fixed directions."""
    summaries = {}
    for port, features in inputs.items():
        for name, values in features.maps.items():
            planes = np.moveaxis(np.nan_to_num(values).astype(np.float32), 2, 0)
            quarters = np.ravel([resize(np.ascontiguousarray(plane), (2, 2)) for plane in planes])
            phases = np.outer(np.arange(1, _NUMBERS + 1), np.arange(len(quarters)) ** 2 % 9973)
            summaries[f"{port}: {name}"] = (len(planes), *(np.cos(phases) @ quarters).tolist())
    return summaries


def require_same_features(recorded: Fingerprint, found: Fingerprint) -> None:
    """Raise unless every recorded map is as it was. New maps do no harm."""
    for name, (channels, *then) in recorded.items():
        channels_now, *now = found.get(name, (0,))
        if channels_now != channels or (
            np.linalg.norm(np.subtract(now, then)) > _TOLERANCE * np.linalg.norm(then) + 1e-2
        ):
            raise PhotograftError(
                f"It was exported with other features than it gets now ({name}), so its results "
                "would be wrong. Use the features that it had, or export it again from its lessons."
            )
