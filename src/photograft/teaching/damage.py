"""What is amiss with a macro's lessons, in words for its user."""

from photograft.engine.declare import UnknownType
from photograft.errors import FileError
from photograft.teaching.document import Document


def problems(document: Document) -> list[str]:
    """A message for each damaged lesson or correction, and for each learner that has gone."""
    return _damage(document) + [
        f"There are lessons or corrections for '{path}', which is not a learner in this graph, "
        f"so they are not used. Give the learner that name again, or drop them with "
        f"`photograft forget FILE --learner NAME`."
        for path in orphans(document)
    ]


def require_undamaged(document: Document) -> None:
    """Raise rather than deliver results that differ because a file was lost."""
    if damage := _damage(document):
        raise FileError("\n".join(damage))


def orphans(document: Document) -> list[str]:
    """The paths that have answers or a model but no learner, as after a rename by hand."""
    waiting = {p for p, node in document.flat.nodes.items() if isinstance(node.type, UnknownType)}
    return sorted(document.answered - set(document.learners) - waiting)


def _damage(document: Document) -> list[str]:
    lessons = [lesson.name for lesson in document.lessons.values() if lesson.is_damaged]
    corrections = [fix.name for fix in document.corrections.values() if fix.is_damaged]
    return [
        f"The {kind} for {name} has a damaged or missing file. {remedy} that photo again, or "
        f"drop it with `photograft forget FILE PHOTO`."
        for kind, remedy, names in (
            ("lesson", "Teach", lessons),
            ("correction", "Correct", corrections),
        )
        for name in names
    ]
