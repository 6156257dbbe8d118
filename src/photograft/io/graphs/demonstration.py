"""A lesson from what a user names: a photo, with answers or with its edited version."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from photograft.engine.context import Photo
from photograft.engine.evaluator import Evaluator
from photograft.errors import FileError, GraphError
from photograft.io.graphs.answers import read_answers
from photograft.io.photos.read import PhotoCopy, PhotoInMemory
from photograft.teaching.document import Document
from photograft.teaching.recover import recover_answers
from photograft.teaching.teach import Demonstration, demonstrate


def read_demonstration(
    document: Document,
    photo: Photo,
    given: Mapping[str, Any],
    edited: Photo | None,
    evaluator: Evaluator,
) -> Demonstration:
    """With no answers and no edited photo, the present result is approved for every learner."""
    if not document.learners:
        raise GraphError("This graph has no learner to teach.")
    copy, answers = PhotoCopy.of(photo), read_answers(given, document, photo)
    if edited is None:
        approved = () if answers else document.learners
        return demonstrate(document, photo, copy, evaluator, answers, approved)
    corrected = document.with_answers(photo, answers)
    fitted, aligned = recover_answers(corrected, photo, edited, evaluator)
    shown = demonstrate(corrected, photo, copy, evaluator, fitted)
    if not shown.lesson.answers:
        raise FileError(f"No slider or selection of this graph has any effect on {photo.name}.")
    after = PhotoCopy.of(PhotoInMemory(aligned, photo.name))
    return replace(shown, lesson=shown.lesson.with_after(after), answered={*answers, *fitted})
