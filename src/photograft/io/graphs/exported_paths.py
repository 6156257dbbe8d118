"""An export names no path of its maker's machine, and reads only what is in it or beside it."""

from pathlib import Path, PurePath, PureWindowsPath

from photograft.engine.declare import UnknownType
from photograft.engine.patterns import STEM
from photograft.errors import FileError
from photograft.teaching.document import Document


def name_beside(path: PurePath, folder: Path) -> str:
    """Where an export in `folder` looks for what it cannot hold: a folder, or a file per photo."""
    if path.is_relative_to(folder) and ".." not in path.parts:
        return path.relative_to(folder).as_posix()
    varying = next((index for index, part in enumerate(path.parts) if STEM in part), -1)
    return "/".join(part for part in path.parts[varying:] if part not in ("..", path.anchor))


def confined(name: str, folder: Path) -> Path:
    """The file that a setting of the export in `folder` may read, whatever it names."""
    path = PureWindowsPath(name)  # It knows the drives and separators of every system.
    if path.anchor or ".." in path.parts or name.startswith("~"):
        return folder / name_beside(path, folder)
    return folder.joinpath(*path.parts)


def require_exportable(document: Document, folder: Path) -> None:
    """Refuse what could leak a path, or would mix up two files."""
    for name, node in document.flat.nodes.items():
        has_text = not all(isinstance(value, int | float) for value in node.settings.values())
        if isinstance(node.type, UnknownType) and has_text:
            raise FileError(
                f"Cannot export the node '{name}'. {node.type.doc} Without it, there is no "
                "telling which of the node's settings are paths."
            )
    sources: dict[str, Path] = {}
    for path in (path for path in document.flat.files() if not is_held(path)):
        if (other := sources.setdefault(beside := name_beside(path, folder), path)) != path:
            raise FileError(
                f"An export would look for both {other} and {path} as {beside} beside itself. "
                "Write it to a folder that holds both."
            )


def is_held(path: Path) -> bool:
    """Whether an export holds a copy of what a setting names."""
    return STEM not in str(path) and path.is_file()
