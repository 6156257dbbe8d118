"""Where work on a graph was left: its photos, the one in view, and the workspace."""

from pathlib import Path
from typing import Any

import msgspec

from photograft.editor.model.state.session import Session


class Place(msgspec.Struct, frozen=True, omit_defaults=True):
    """Paths that lie below the graph's folder count from it, so the two can move together."""

    sources: tuple[str, ...] = ()
    without: tuple[str, ...] = ()
    """Photos in those folders that were taken out of the filmstrip."""
    photo: str = ""
    workspace: str = ""

    @classmethod
    def of(cls, session: Session, folder: Path) -> "Place":
        def serialised(path: Path) -> str:
            return path.relative_to(folder).as_posix() if path.is_relative_to(folder) else str(path)

        folders = set(session.sources).intersection({f for p in session.photos for f in p.parents})
        files = [path for path in session.photos if folders.isdisjoint(path.parents)]
        without = [path for path in session.taken_out if not folders.isdisjoint(path.parents)]
        return cls(
            tuple(map(serialised, [*sorted(folders), *sorted(files)])),
            tuple(map(serialised, sorted(without))),
            serialised(session.photo_path) if session.photo_path else "",
            session.workspace,
        )

    @classmethod
    def from_json(cls, stored: object) -> "Place":
        """One that was edited into nonsense is empty."""
        try:
            return msgspec.convert(stored, cls)
        except msgspec.ValidationError:
            return cls()

    def to_json(self) -> dict[str, Any]:
        """As it is read back, so that a save can tell that nobody else has changed it."""
        given = ((name, value) for name, value in msgspec.structs.asdict(self).items() if value)
        return {name: value if isinstance(value, str) else [*value] for name, value in given}
