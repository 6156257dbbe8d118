"""What a learner sees of each place in a photo."""

import re
from dataclasses import dataclass, replace

from photograft.imaging.arrays import Array, Arrays
from photograft.imaging.resample import sample
from photograft.values.base import Value


@dataclass(frozen=True, eq=False)
class Features(Value, tag="photograft.features", formerly="Features"):
    """Named maps of (height, width, channels). Each spans the photo, at a size of its own.

    A name is a group, such as "colour", or a member of one, such as "label/sky".
    A map that holds for one subject only, such as the second face, ends in "@1".

    Parameters
    ----------
    maps
        The arrays, by name. One of (1, 1, channels) describes the photo as a whole.
    backbone
        The identity of the backbone that made the map "deep", if one did. A head that was fitted
        on another refuses these features.
    midway
        What that backbone saw in each patch before its last layers, if it tells. This knows more
        of focus and of where things end. It is no map, so learners do not see it.

    Examples
    --------
    >>> import numpy as np
    >>> ramp = np.array([[[0.0], [1.0]]], np.float32)
    >>> features = Features({"place/x": ramp, "colour": np.zeros((4, 4, 3), np.float32)})
    >>> features.chosen("place").at(np.array([[0.5, 0.5]]))["place/x"].tolist()
    [[0.5]]
    """

    maps: Arrays
    backbone: str = ""
    midway: Array | None = None

    def at(self, positions: Array) -> dict[str, Array]:
        """Each map's channels at positions (..., 2)."""
        return {name: sample(values, positions) for name, values in self.maps.items()}

    def chosen(self, groups: str, extra: "Features | None" = None) -> "Features":
        """Those in some groups, separated by commas, or all for none. Any `extra` are added."""
        wanted = [group.strip() for group in groups.split(",") if group.strip()]
        maps = {
            name: values
            for name, values in self.maps.items()
            if not wanted or set(wanted) & {name, *re.split("[/@]", name)}
        }
        more = extra.maps if extra else {}
        maps |= {f"extra/{name}": values for name, values in more.items()}
        return replace(self, maps=maps)

    def by_subject(self) -> list["Features"]:
        """The features as each subject sees them, under names without the subject."""
        parts = {name: name.partition("@") for name in self.maps}
        subjects = sorted({subject for _, _, subject in parts.values() if subject}) or [""]
        return [
            Features({plain: self.maps[n] for n, (plain, _, s) in parts.items() if s in ("", own)})
            for own in subjects
        ]
