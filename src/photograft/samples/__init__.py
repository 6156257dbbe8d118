"""Photos to try things on. CREDITS.md names their photographers and licences."""

from importlib.util import find_spec
from pathlib import Path

FOLDER = Path(__file__).parent

_INSTALLED_WITH_LIBRARIES = {
    "astronaut": ("skimage", "data/astronaut.png"),  # NASA, public domain
    "cat": ("skimage", "data/chelsea.png"),  # Stefan van der Walt, CC0
    "coffee": ("skimage", "data/coffee.png"),  # Rachel Michetti, CC0
    "rocket": ("skimage", "data/rocket.jpg"),  # SpaceX, public domain
    "pagoda": ("sklearn", "datasets/images/china.jpg"),  # danielbuechele, CC BY 2.0
}


def sample_photos() -> dict[str, Path]:
    """Each sample by a name for what it shows."""
    photos = {path.stem: path for path in FOLDER.glob("*.jpg")}
    for name, (package, file) in _INSTALLED_WITH_LIBRARIES.items():
        if (spec := find_spec(package)) and spec.origin:
            photos[name] = Path(spec.origin).parent / file
    return dict(sorted(photos.items()))
