"""Joining what two users have changed in one graph file since both read it."""

from typing import Any, NamedTuple, TypeAlias

from msgspec import Struct, structs

from photograft.io.graphs.schema import CorrectionEntry, FileEntry, LessonEntry, RecordEntry

_OfPhoto: TypeAlias = CorrectionEntry | RecordEntry
_ABSENT: Any = object()
_LATER_SAVE_WINS = {"position", "layout", "editor", "name", "identity", "assumed", "types"}
"""The fields that hold no work of a user's, or only where things lie on the canvas."""


class ConflictError(Exception):
    """Both changed one thing. The message says where it is."""


class _Sides(NamedTuple):
    base: Any
    ours: Any
    theirs: Any


def merge(base: FileEntry, ours: FileEntry, theirs: FileEntry) -> FileEntry:
    """Both sides' changes, down to a single setting, wire or answer."""
    merged: FileEntry = _merged(_Sides(base, ours, theirs), (), may_clash=False)
    return merged


def _merged(sides: _Sides, place: tuple[str, ...], may_clash: bool) -> Any:
    base, ours, theirs = sides
    if theirs in (ours, base):
        return ours
    if ours == base:
        return theirs
    if named := next((side for side in sides if isinstance(side, _OfPhoto)), None):
        place = (*place[:-1], named.name)
        if base is _ABSENT:  # Both began a lesson, a correction or a record of this photo.
            sides = sides._replace(base=_unanswered(named))
    if not all(isinstance(side, Struct) for side in sides):
        if may_clash:
            return ours
        raise ConflictError(" > ".join(place))
    fields = {}
    for name in ours.__struct_fields__:
        parts = _Sides(*(getattr(side, name) for side in sides))
        join = _merged_by_key if isinstance(parts.base, dict) else _merged
        fields[name] = join(parts, (*place, name), may_clash or name in _LATER_SAVE_WINS)
    if isinstance(ours, LessonEntry) and ours.orientation != theirs.orientation:
        # What was assumed has no orientation of its own, so it must come with the copy.
        fields["assumed"] = (ours if fields["orientation"] == ours.orientation else theirs).assumed
    return structs.replace(ours, **fields)


def _merged_by_key(sides: _Sides, place: tuple[str, ...], may_clash: bool) -> dict[str, Any]:
    merged = {
        key: _merged(_Sides(*(side.get(key, _ABSENT) for side in sides)), (*place, key), may_clash)
        for key in {**sides.ours, **sides.theirs}
    }
    return {key: value for key, value in merged.items() if value is not _ABSENT}


def _unanswered(entry: _OfPhoto) -> _OfPhoto:
    if isinstance(entry, RecordEntry):
        return RecordEntry(entry.name)
    if isinstance(entry, LessonEntry):
        return LessonEntry(
            name=entry.name, answers={}, photo=entry.photo, orientation=entry.orientation
        )
    return CorrectionEntry(name=entry.name, answers={})
