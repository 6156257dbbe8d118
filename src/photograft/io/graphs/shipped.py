"""The graphs that come with photograft."""

from pathlib import Path

from photograft.errors import GraphError, suggestion

SUFFIX = ".graft"

_PACKAGE = Path(__file__).parents[2]
# A wheel has them inside the package, and a checkout beside src/.
FOLDER = _PACKAGE / "graphs" if (_PACKAGE / "graphs").is_dir() else _PACKAGE.parents[1] / "graphs"


def shipped_graphs(folder: Path = FOLDER) -> dict[str, Path]:
    return dict(sorted((path.stem, path) for path in folder.glob(f"*{SUFFIX}")))


def find_graph(name: str | Path, beside: Path = Path()) -> Path:
    """The file of that name, or else the shipped graph, or else the shipped part."""
    if path := shipped_or_file(name, beside):
        return path
    hint = suggestion(str(name), shipped_graphs()) or " `photograft graphs` lists them."
    raise GraphError(f"'{name}' is neither a file nor a shipped graph.{hint}")


def shipped_or_file(name: str | Path, beside: Path) -> Path | None:
    """Like `find_graph`, but None if there is none."""
    if (beside / name).is_file():
        return beside / name
    parts = {f"parts/{part}": path for part, path in shipped_graphs(FOLDER / "parts").items()}
    return (shipped_graphs() | parts).get(str(name))
