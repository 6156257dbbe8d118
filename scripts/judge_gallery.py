"""Draw the sheets by which the shipped graphs are judged, and write the table of docs/gallery.md.

gallery_verdicts.csv names the photos for each graph. `draw` fills in whether each run was
`flagged`. The judge fills in whether the result is `kept`, "yes" or "no", and the `reason` for a
"no". The sheets leave the flags out, so that they cannot sway the judge. They show photos that may
not be published, so keep them out of the repository.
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
    "auto",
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


def save(by_graph: dict[str, list[dict[str, str]]]) -> None:
    rows = [row for each in by_graph.values() for row in each]
    with VERDICTS.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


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


def pairs(graph: str, photo: Image, result: Image, caption: str) -> Iterator[tuple[str, Image]]:
    """Before and after: whole, at 100%, or face by face, as suits the graph."""
    if graph == "portrait" or graph in ON_FACES:
        windows = list(faces(photo, PORTRAIT_CELL if graph == "portrait" else None))
    else:
        yield from ((caption, photo), (graph, result))
        if graph in WHOLE:
            return
        windows = [busiest_change(photo, result)]
    for window in windows or [Window.whole(photo.shape)]:
        yield from ((caption, photo.cropped(window)), (graph, result.cropped(window)))


def draw_sheets(graph: str, judged: list[dict[str, str]], data: Path, out: Path) -> None:
    """Also notes in each row whether its run was flagged."""
    pictures: list[tuple[str, Image]] = []
    for number, row in enumerate(judged, 1):
        photo = read_photo(path := data / row["photo"], SIZE)
        run = photograft.load(graph).run(photo)
        row["flagged"] = "yes" if run.flags else "no"
        pictures += pairs(graph, photo, run.value, f"{number}: {path.stem.lstrip('0')[:20]}")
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
    """Run graphs untaught on their photos in DATA, write sheets to OUT, and note the flags."""
    out.mkdir(parents=True, exist_ok=True)
    by_graph = verdicts()
    for graph, rows in by_graph.items():
        if graph in graphs or not graphs:
            draw_sheets(graph, rows, data, out)
            save(by_graph)


def unflagged_faults(rows: list[dict[str, str]]) -> str:
    """Each with how often it was found."""
    reasons = Counter(row["reason"] for row in rows if row["flagged"] == row["kept"] == "no")
    text = "; ".join(why + (f" ({count})" if count > 1 else "") for why, count in reasons.items())
    return text[:1].upper() + text[1:]


def kept(rows: list[dict[str, str]], flagged: str) -> str:
    """How many are worth keeping, of the results with a flag ("yes") or without ("no")."""
    given = [row["kept"] for row in rows if row["flagged"] == flagged]
    return f"{given.count('yes')} of {len(given)}" if given else ""


@main.command()
def table() -> None:
    """Write the verdicts into docs/gallery.md."""
    lines = [
        "| Graph | Unflagged: worth keeping | Flagged: fine anyway | Faults that raised no flag |",
        "|---|---|---|---|",
    ]
    every = []
    for graph, rows in verdicts().items():
        every += rows
        cells = kept(rows, "no"), kept(rows, "yes"), unflagged_faults(rows)
        lines.append(f"| `{graph}` | {' | '.join(cells)} |")
    lines.append(f"| All | **{kept(every, 'no')}** | {kept(every, 'yes')} |  |")
    page = PAGE.read_text(encoding="utf-8")
    page = re.sub(r"\| Graph \| Unflagged.*\n(\|.*\n)*", lambda _: "\n".join(lines) + "\n", page)
    PAGE.write_text(page, encoding="utf-8", newline="\n")


if __name__ == "__main__":
    main()
