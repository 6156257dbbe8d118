"""HTML pages for people to look through. They hold no script and load nothing from a network."""

import base64
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from photograft.engine.evaluator import Evaluator
from photograft.engine.task import Task
from photograft.errors import FileError
from photograft.imaging.resample import blur
from photograft.io.atomic import write_atomically
from photograft.io.photos.write import encode_photo
from photograft.teaching.check import Step, Trial
from photograft.teaching.lessons import Lesson
from photograft.teaching.measure import Score, footprint
from photograft.values import Image

_SIGNATURE = b"<!-- Written by photograft -->\n"
_PICTURE_SIZE = 512
_WHITE_ERROR = 20
_CROPPED = np.array([0.2, 0.25, 0.33], np.float32)
_HIGHLIGHT = np.array([1.0, 0.25, 0.55], np.float32)


def write_page(path: Path, template: str, **content: Any) -> None:
    import jinja2

    refuse_foreign_page(path)
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader("photograft.io.reports"), autoescape=True
    )
    text = pages.get_template(template).render(content)
    write_atomically(path, text.encode(errors="replace") + b"\n" + _SIGNATURE)


def refuse_foreign_page(path: Path) -> None:
    if path.exists() and not (path.is_file() and path.read_bytes().endswith(_SIGNATURE)):
        raise FileError(f"{path} exists and is not a page of ours, so it is not replaced.")


def write_check_report(path: Path, name: str, steps: Sequence[Step], evaluator: Evaluator) -> None:
    def pictures(trial: Trial) -> dict[str, str]:
        photo = trial.lesson.photo.load(_PICTURE_SIZE)
        values = [photo, *evaluator.values(trial.pictures)]
        is_edit = trial.lesson.after and isinstance(values[1], Image)
        captions = ("Photo", "Your edit" if is_edit else "Accepted", "Predicted", "Averaged macro")
        return {c: inline_picture(shown(v, photo)) for c, v in zip(captions, values, strict=True)}

    write_page(path, "check.html", title=f"How robust is {name}?", steps=steps, pictures=pictures)


def write_learning_report(
    path: Path,
    steps: Sequence[str],
    summary: Sequence[str],
    skipped: Iterable[str],
    cases: Sequence[tuple[Lesson, Score, Task]],
    evaluator: Evaluator,
) -> None:
    """Each case is a lesson with an edited photo, and the score and the task of its result."""

    def pictures(lesson: Lesson, result: Task) -> dict[str, str]:
        edited = lesson.edited(_PICTURE_SIZE)
        learned = evaluator.value(result).resized(edited.shape)
        error = np.linalg.norm(blur(learned.lab() - edited.lab(), 1), axis=2) / _WHITE_ERROR
        known = np.ones(edited.shape) if edited.alpha is None else edited.alpha
        images = {
            "Original": lesson.photo.load(_PICTURE_SIZE),
            "Your edit": Image(np.where(known[..., None] > 0.5, edited.pixels, _CROPPED)),
            "Learned from the others" if len(cases) > 1 else "Learned": learned,
            "Not explained": Image(np.where(known[..., None] > 0.5, error[..., None], _CROPPED)),
        }
        return {caption: inline_picture(image) for caption, image in images.items()}

    content = {"steps": steps, "summary": summary, "skipped": skipped, "cases": cases}
    write_page(
        path,
        "learn.html",
        title="What was learned from your edits",
        white=_WHITE_ERROR,
        pictures=pictures,
        **content,
    )


def shown(value: Any, photo: Image) -> Image:
    """A picture as it is, and anything else as a highlight on its photo."""
    if isinstance(value, Image):
        return value
    weight = 0.6 * footprint(value, photo.shape)[..., None]
    return Image(photo.srgb() * (1 - weight) + _HIGHLIGHT * weight)


def inline_picture(image: Image) -> str:
    """A data URL, without the photo's metadata."""
    jpeg = encode_photo(Image(image.srgb(), image.alpha), ".jpg")
    return "data:image/jpeg;base64," + base64.b64encode(jpeg).decode()
