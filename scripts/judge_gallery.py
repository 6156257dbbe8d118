"""Draw the sheets by which the shipped graphs are judged, and write the table of docs/gallery.md.

gallery_verdicts.csv names the photos for each graph, and holds what was made of each result: "yes"
if it is worth keeping, "flagged" if not but the run said what was amiss, and "no" otherwise. The
sheets show photos that may not be published, so keep them out of the repository.
"""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import click
import numpy as np

import photograft
from photograft.imaging.resample import blur
from photograft.sdk import read_photo, write_sheet
from photograft.values import Image, Window
from photograft_nodes.label.face import UNFITTED, label_faces

VERDICTS = Path(__file__).with_name("gallery_verdicts.csv")
PAGE = Path(__file__).parents[1] / "docs" / "gallery.md"
SIZE = 1024
ON_FACES = "bag-removal", "eye-makeup", "face-contrast", "lip-gloss", "mustache"
WHOLE = (
    "black-and-white",
    "cross-process",
    "film-noir",
    "lomo",
    "reflection",
    "skin-tone",
    "tilt-shift",
)
CELL, FACE_CELL, PORTRAIT_CELL = (200, 280), (200, 200), (510, 510)


def verdicts() -> dict[str, list[dict[str, str]]]:
    by_graph: dict[str, list[dict[str, str]]] = {}
    with VERDICTS.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            by_graph.setdefault(row["graph"], []).append(row)
    return by_graph


def window_at(centre: np.ndarray, shape: tuple[int, int], photo: Image) -> Window:
    """Moved inside the photo."""
    size = np.minimum(shape[::-1], photo.shape[::-1])
    corner = np.clip(centre - size / 2, 0, photo.shape[::-1] - size).astype(int)
    return Window.around(np.array([corner, corner + size - 1]), 0, photo.shape)


def faces(photo: Image, shape: tuple[int, int] | None) -> Iterator[Window]:
    """Windows of a shape around the faces, or ones that just hold them."""
    for face in label_faces(photo).named("face", UNFITTED):
        corners = face.box.corners * photo.shape[::-1]
        side = round(1.1 * np.ptp(corners, axis=0).max())
        yield window_at(corners.mean(axis=0), shape or (side, side), photo)


def busiest_change(photo: Image, result: Image) -> Window:
    """Where the edit varies most from pixel to pixel, as along a mask's edge."""
    change = (result.srgb() - photo.srgb()).mean(axis=2)
    roughness = blur(np.abs(change - blur(change, 4)), 40)
    return window_at(np.array(np.unravel_index(roughness.argmax(), photo.shape)[::-1]), CELL, photo)


def pairs(graph: str, path: Path, caption: str) -> Iterator[tuple[str, Image]]:
    """Before and after: whole, at 100%, or face by face, as suits the graph."""
    photo = read_photo(path, SIZE)
    run = photograft.load(graph).run(photo)
    result, flags = run.value, "; ".join(run.flags)
    if graph == "portrait" or graph in ON_FACES:
        windows = list(faces(photo, PORTRAIT_CELL if graph == "portrait" else None))
    else:
        yield from ((caption, photo), (flags, result))
        if graph in WHOLE:
            return
        windows = [busiest_change(photo, result)]
    for window in windows or [Window.whole(photo.shape)]:
        yield from ((caption, photo.cropped(window)), (flags, result.cropped(window)))


def draw_sheets(graph: str, paths: list[Path], out: Path) -> None:
    pictures = [
        picture
        for number, path in enumerate(paths, 1)
        for picture in pairs(graph, path, f"{number}: {path.stem.lstrip('0')[:20]}")
    ]
    columns, rows, cell = (6, 4, FACE_CELL) if graph in ON_FACES else (4, 4, CELL)
    if graph == "portrait":
        columns, rows, cell = 2, 2, PORTRAIT_CELL
    for number, start in enumerate(range(0, len(pictures), columns * rows), 1):
        write_sheet(
            out / f"{graph}-{number}.png", pictures[start:][: columns * rows], columns, cell
        )


@click.group(help=__doc__)
def main() -> None: ...


@main.command()
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.argument("out", type=click.Path(path_type=Path))
@click.argument("graphs", nargs=-1)
def draw(data: Path, out: Path, graphs: tuple[str, ...]) -> None:
    """Run graphs untaught on their photos in DATA, and write sheets to OUT."""
    out.mkdir(parents=True, exist_ok=True)
    for graph, rows in verdicts().items():
        if graph in graphs or not graphs:
            draw_sheets(graph, [data / row["photo"] for row in rows], out)


def listed(rows: list[dict[str, str]], verdict: str) -> str:
    """The reasons for one verdict, each with how often it was given."""
    reasons = Counter(row["reason"] for row in rows if row["kept"] == verdict)
    text = "; ".join(why + (f" ({count})" if count > 1 else "") for why, count in reasons.items())
    return text[:1].upper() + text[1:]


@main.command()
def table() -> None:
    """Write the verdicts into docs/gallery.md."""
    lines = [
        "| Graph | Kept | Rejected, and flagged | Rejected, with no flag |",
        "|---|---|---|---|",
    ]
    totals = Counter[str]()
    for graph, rows in verdicts().items():
        totals += (counts := Counter(row["kept"] for row in rows))
        cells = f"{counts['yes']} of {len(rows)}", listed(rows, "flagged"), listed(rows, "no")
        lines.append(f"| `{graph}` | {' | '.join(cells)} |")
    kept = f"**{totals['yes']} of {totals.total()}, or {totals['yes'] / totals.total():.0%}**"
    lines.append(f"| All | {kept} | {totals['flagged']} | {totals['no']} |")
    page = PAGE.read_text(encoding="utf-8")
    page = re.sub(r"\| Graph \| Kept .*\n(\|.*\n)*", lambda _: "\n".join(lines) + "\n", page)
    PAGE.write_text(page, encoding="utf-8", newline="\n")


if __name__ == "__main__":
    main()
