"""What a learner sees of each place in a photo."""

from dataclasses import dataclass

from photograft.values.base import Array, Arrays, Value
from photograft.values.resample import sample


@dataclass(frozen=True, eq=False)
class Features(Value):
    """Named maps of (height, width, channels). Each spans the photo, at a size of its own.

    A name is a group, such as "colour", or a member of one, such as "label/sky".
    """

    maps: Arrays

    def at(self, positions: Array) -> dict[str, Array]:
        """Each map's channels at positions (..., 2)."""
        return {name: sample(values, positions) for name, values in self.maps.items()}
