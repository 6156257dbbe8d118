"""A photo's card, the same in the filmstrip and in the grid of results."""

from dataclasses import replace
from pathlib import Path

from photograft.editor import theme
from photograft.editor.model.display.packed import PackedPicture
from photograft.editor.model.display.pictures import Picture
from photograft.editor.model.display.wording import confidence_in_words
from photograft.editor.model.jobs.controller import Controller
from photograft.editor.model.jobs.results import Result
from photograft.editor.model.state.recording import recording_of
from photograft.editor.panels.cards import Card, Words
from photograft.teaching.document import Document
from photograft.teaching.review import Review
from photograft.teaching.verdicts import CHANGED_SINCE


def photo_card(controller: Controller, path: Path, before: bool = False) -> Card:
    """Its result, or `before` its original. Until the result is made, the original is dimmed."""
    result = controller.results[path]
    is_outdated = bool(result.picture or result.error) and not controller.results.is_current(path)
    if is_outdated:  # Its picture stands in for the next, but what was found about it is void.
        result = replace(result, review=Review(), error="")
    picture: Picture | PackedPicture | None = result.original if before else result.picture
    error = result.error
    if picture is None:
        thumbnail = controller.thumbnails[path]
        picture, error = thumbnail.picture, error or thumbnail.error
    is_known = result.picture and not is_outdated
    confidence = [confidence_in_words(result.review.confidence)] if is_known else []
    hint = "\n".join([str(path), *([error] if error else [*confidence, *result.review.flags])])
    document = controller.session.document
    badge = ("failed", theme.BAD) if error else _badge(document, result, is_outdated)
    is_rejected = result.verdict_in(document) == "rejected"
    return Card(
        picture,
        path.stem,
        badge=badge,
        hint=hint,
        is_dimmed=is_rejected or not (before or result.picture),
    )


def _badge(document: Document, result: Result, is_outdated: bool) -> Words | None:
    confidence, key, verdict = (
        result.review.confidence,
        result.key_in(document),
        result.verdict_in(document),
    )
    if verdict == "rejected":
        return "rejected", theme.MUTED
    if verdict:
        is_edited = CHANGED_SINCE in result.review.flags
        return ("approve again", theme.WARM) if is_edited else ("✓ approved", theme.GOOD)
    if key in document.corrections:
        return "corrected", theme.WARM
    if key in document.lessons:
        return "lesson", theme.LEARNED
    if recording_of(document.graph):  # Nothing has been taught yet, so all would be flagged.
        return None
    if is_outdated:
        return "updating", theme.MUTED
    if result.review.flags:
        return "check", theme.BAD
    if confidence is None:
        return None
    changed = "changed · " if result.earlier else ""
    return f"{changed}{confidence:.0%}", theme.ACCENT if changed else theme.confidence_colour(
        confidence
    )
