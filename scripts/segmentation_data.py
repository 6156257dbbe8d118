"""The trials that fit_segmentation.py learns from: a photo, what is sought in it, and the truth.

They are drawn from `instances` (COCO) and `subjects/fit` (ECSSD) in the folder of data, and from
nothing that docs/figures.md reports on.
"""

import csv
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image as Picture

from photograft.imaging.resample import blur, centres, resize
from photograft.sdk import WORKING_SIZE, read_photo
from photograft.values import Array, Box, Image, Window
from photograft_nodes.features.deep import deep_features, deep_map
from photograft_nodes.segmentation.words import means_people

_STUFF = {
    *("road", "snow", "light", "sea", "playingfield", "house", "curtain", "net", "counter"),
    *("stairs", "sand", "gravel", "cardboard", "bridge", "banner"),
}
"""With the classes that have a hyphen in their name, those that only some photos have outlined."""
_SUBJECTS = {
    *("person", "dog", "horse", "cow", "sheep", "elephant", "bear", "zebra", "bird", "teddy_bear"),
    *("airplane", "bus", "truck", "stop_sign", "fire_hydrant", "parking_meter", "vase"),
}
_CARRIED = {
    *("tie", "handbag", "backpack", "cell_phone", "remote", "toothbrush", "frisbee", "skis"),
    *("tennis_racket", "baseball_bat", "baseball_glove", "skateboard", "snowboard", "surfboard"),
}
_SMALLEST = 0.004
"""Of the photo. COCO's outlines of smaller things are too coarse to learn from."""


class Marked(NamedTuple):
    """Some of the numbered instances of a photo. None, if it lacks the thing."""

    photo: Path
    numbers: tuple[int, ...]

    def instances(self) -> Array:
        """Each pixel's number if it is one of these, and otherwise 0."""
        if self.photo.parents[1].name != "instances":
            return (beside(self.photo, "masks") > 127).astype(np.uint8) * bool(self.numbers)
        numbered = beside(self.photo, "instances")
        return numbered * np.isin(numbered, self.numbers)

    def coverage(self) -> Array:
        return (self.instances() > 0).astype(np.float32)


class Trial(NamedTuple):
    truth: Marked
    name: str
    """Of the class. Trials of one name are held out together."""
    lessons: tuple[Marked, ...] = ()


def beside(photo: Path, folder: str) -> Array:
    return np.asarray(Picture.open(photo.parents[1] / folder / f"{photo.stem}.png").convert("L"))


@lru_cache(4)
def image_of(photo: Path) -> Image:
    return read_photo(photo).within(WORKING_SIZE)


def patches_of(image: Image) -> Array:
    return deep_map(deep_features(image))


def is_stuff(name: str) -> bool:
    return "-" in name or name in _STUFF


def words_for(name: str) -> str:
    return name.replace("_", " ").partition("-")[0]


def photos_in(folder: Path) -> list[Path]:
    return sorted((folder / "images").iterdir())


def by_class(data: Path) -> dict[str, list[Marked]]:
    """The photos that show each class, from that in which it is largest."""
    numbers: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    with (data / "instances/index.csv").open() as file:
        for row in csv.DictReader(file):
            numbers[row["class"]][row["id"]].append(int(row["instance"]))
    return {
        name: sorted(
            (Marked(data / f"instances/images/{i}.jpg", tuple(n)) for i, n in shown.items()),
            key=lambda marked: -share(marked),
        )
        for name, shown in sorted(numbers.items())
    }


@lru_cache(None)
def share(marked: Marked) -> float:
    return float(marked.coverage().mean())


def word_trials(data: Path) -> Iterator[Trial]:
    random = np.random.default_rng(0)
    for name, shown in by_class(data).items():
        if means_people(name):  # Those have a head of their own.
            continue
        most = 4 if is_stuff(name) else 14
        chosen = _some([each for each in shown if share(each) > _SMALLEST], most, random)
        absent = [] if is_stuff(name) else _absent(data, shown, 1 + len(chosen) // 3, random)
        yield from (Trial(truth, name) for truth in chosen + absent)


def close_up_trials(data: Path, scratch: Path) -> Iterator[Trial]:
    """Things that fill the frame, as in a portrait of a pet. COCO has few such photos."""
    random, classes = np.random.default_rng(0), by_class(data)
    crops: list[tuple[Path, Path, str]] = []
    for name, shown in classes.items():
        large = [] if is_stuff(name) else [each for each in shown if share(each) > 0.03]
        for each in large[:6]:
            crop = scratch / "instances/images" / f"{each.photo.stem}-{name}.png"
            if _write_close_up(each, crop, random):
                crops.append((each.photo, crop, name))
    for name in sorted({name for *_, name in crops if not means_people(name)}):
        numbers = {each.photo: each.numbers for each in classes[name]}
        own = [Marked(crop, numbers[photo]) for photo, crop, of in crops if of == name]
        lacking = [Marked(crop, ()) for photo, crop, _ in crops if photo not in numbers]
        yield from (Trial(truth, name) for truth in own + _some(lacking, len(own), random))


def _write_close_up(things: Marked, crop: Path, random: np.random.Generator) -> bool:
    """Of the largest of some things, if that has enough pixels."""
    numbered = things.instances()
    largest = numbered == np.bincount(numbered.ravel())[1:].argmax() + 1
    corners = Box.around(largest).corners * numbered.shape[::-1]
    margin = random.uniform(0.05, 0.4) * np.ptp(corners, axis=0).max()
    window = Window.around(corners, margin, numbered.shape)
    if min(window.shape) < 150:
        return False
    for folder, whole in (
        ("images", image_of(things.photo).srgb_bytes()),
        ("instances", beside(things.photo, "instances")),
    ):
        (crop.parents[1] / folder).mkdir(parents=True, exist_ok=True)
        Picture.fromarray(whole[window]).save(crop.parents[1] / folder / crop.name)
    return True


def lesson_trials(data: Path) -> Iterator[Trial]:
    """One to five lessons, from the photos in which the thing is larger, as people choose them."""
    random = np.random.default_rng(0)
    for name, shown in by_class(data).items():
        large = [each for each in shown if share(each) > _SMALLEST]
        for count in (3,) if is_stuff(name) else (3, 1, 3, 5, 3, 2, 3):
            if len(large) <= count:
                continue
            lessons = tuple(_some(large[: max(len(large) // 2, count + 1)], count, random))
            tests = [each for each in large if each not in lessons]
            tests = _some(tests, 2 if is_stuff(name) else 5, random)
            absent = [] if is_stuff(name) else _absent(data, shown, 1 + len(tests) // 4, random)
            yield from (Trial(truth, name, lessons) for truth in tests + absent)
        # One particular thing, as in a burst: the lesson is another view of the same photo.
        for each in [] if is_stuff(name) else _some(large, 25 if name == "person" else 2, random):
            one = Marked(each.photo, (int(np.bincount(each.instances().ravel())[1:].argmax()) + 1,))
            if share(one) > 2 * _SMALLEST:
                yield Trial(one, name, (one,))


def plain_subjects(data: Path) -> Iterator[Marked]:
    """COCO's photos that are plainly of a few people, animals or vehicles, with what they carry."""
    classes: dict[Path, dict[int, str]] = defaultdict(dict)
    for name, shown in by_class(data).items():
        for each in [] if is_stuff(name) else shown:
            classes[each.photo] |= dict.fromkeys(each.numbers, name)
    for photo, names in sorted(classes.items()):
        numbered = beside(photo, "instances")
        shares = {number: (numbered == number).mean() for number in names}
        largest = max(shares.values())
        chief = [n for n in names if shares[n] > 0.2 * largest and names[n] not in _CARRIED]
        if largest > 0.03 and 0 < len(chief) <= 4 and {names[n] for n in chief} <= _SUBJECTS:
            yield Marked(photo, (*chief, *(n for n in names if names[n] in _CARRIED)))


def another_view(image: Image, coverage: Array, seed: int) -> tuple[Image, Array]:
    """Mirrored, turned a little, and nearer, with all of the thing that the photo has."""
    random, (height, width) = np.random.default_rng(seed), image.shape
    bounds = Box.around(coverage > 0.5).corners[::2]
    kept = random.uniform(0, 0.95, (2, 2))
    (left, top), (right, bottom) = (bounds + kept * (np.array([[0], [1]]) - bounds)) * (
        width,
        height,
    )
    planes = np.dstack([image.srgb() ** random.uniform(0.7, 1.4), resize(coverage, image.shape)])
    turn = cv2.getRotationMatrix2D((width / 2, height / 2), random.uniform(-10, 10), 1)
    planes = cv2.warpAffine(planes, turn, (width, height), borderMode=cv2.BORDER_REFLECT)
    planes = planes[int(top) : int(bottom) + 1, int(left) : int(right) + 1][:, ::-1]
    return Image(np.ascontiguousarray(planes[..., :3])), np.ascontiguousarray(planes[..., 3])


def on_a_backdrop(image: Image, coverage: Array, seed: int) -> tuple[Image, Array]:
    """As a product is shot. ECSSD has hardly any such photo."""
    random = np.random.default_rng(seed)
    image, coverage = another_view(image, coverage, seed)
    colour = random.uniform(0.1, 1, 3) if seed % 2 else np.ones(3)
    shading = 1 - (centres(image.shape) @ random.uniform(0, 0.15, 2))[..., None] * (seed % 3)
    alpha = blur(coverage, 0.7)[..., None]
    pixels = alpha * image.srgb() + (1 - alpha) * colour * shading
    return Image(pixels.astype(np.float32)), coverage


def _some(items: list[Marked], most: int, random: np.random.Generator) -> list[Marked]:
    return [items[index] for index in random.permutation(len(items))[:most]]


def _absent(
    data: Path, shown: list[Marked], count: int, random: np.random.Generator
) -> list[Marked]:
    having = {each.photo for each in shown}
    lacking = [Marked(p, ()) for p in photos_in(data / "instances") if p not in having]
    return _some(lacking, count, random)
