"""What is amiss with a macro's lessons, in words for its user."""

from photograft.engine.declare import UnknownType
from photograft.errors import FileError
from photograft.teaching.document import Document


def problems(document: Document) -> list[str]:
    """A message for each damaged lesson, correction or approval, and each node that has gone."""
    return _damage(document) + [_stranded(document, path) for path in orphans(document)]


def require_undamaged(document: Document) -> None:
    """Raise rather than deliver results that differ because a file was lost."""
    if damage := _damage(document):
        raise FileError("\n".join(damage))


def orphans(document: Document) -> list[str]:
    """The paths under which something is stored for a node that is gone, as after a rename."""
    nodes = document.flat.nodes
    waiting = {path for path, node in nodes.items() if isinstance(node.type, UnknownType)}
    untaught = document.answered - set(document.learners) - waiting
    return sorted(untaught | (document.owners.keys() - nodes.keys()))


def _stranded(document: Document, path: str) -> str:
    remedy = "Give it that name again, or drop this with `photograft forget FILE --learner NAME`."
    if owner := document.owners.get(path):
        return (
            f"The step '{path}' was for {document.records[owner].name} alone, and is not in this "
            f"graph. If it was renamed, it now edits every photo. {remedy}"
        )
    return (
        f"There are lessons, corrections or locked answers for '{path}', which is not a learner in "
        f"this graph, so they are not used. {remedy}"
    )


def _damage(document: Document) -> list[str]:
    forget = "drop it with `photograft forget FILE PHOTO`"
    return [
        f"The {kind} for {each.name} has a damaged or missing file. {again} that photo again, or "
        f"{otherwise}."
        for kind, again, otherwise, entries in (
            ("lesson", "Teach", forget, document.lessons),
            ("correction", "Correct", forget, document.corrections),
            ("approval", "Approve", "use `photograft approve --undo`", document.records),
        )
        for each in entries.values()
        if each.is_damaged
    ]
