"""The command that shows what photograft does, on the sample photos."""

import shlex
import sys
from pathlib import Path

import click

from photograft.cli.macros import learning, open_macro
from photograft.cli.run import conclude, follow
from photograft.console import INTERRUPTED, PATH, say

_LESSONS = {"meadow": 0.5, "peaks": 0.7, "sunset": 0.62}
"""The photos to teach on, and the gamma that suits each one's sky."""
_OTHERS = ("bridge", "pagoda", "leaves", "rocket")
_PARTS = ("peaks", "pagoda", "meadow")


@click.command()
@click.option("--output", "-o", type=PATH, default="photograft-demo", help="The folder to fill.")
def demo(output: Path) -> None:
    """Show what photograft does. It teaches and runs dark-sky, and builds a sketched picture."""
    graph = output / "demo-dark-sky.graft"
    if not graph.exists():
        _teach(graph)
    _run(graph, output)
    _sketch(output / "photosketch.jpg")
    say(f"\nBefore and after: {output / 'before-after.jpg'}")
    say(f"From sketches:    {output / 'photosketch.jpg'}")
    say(f"Open the macro:   photograft edit {shlex.quote(str(graph))}")


def _teach(graph: Path) -> None:
    from photograft.samples import FOLDER, sample_photos

    say(f"Teaching dark-sky on {', '.join(_LESSONS)}.")
    macro = open_macro("dark-sky")
    for name, gamma in _LESSONS.items():
        macro.teach(sample_photos()[name], {"selection": FOLDER / "sky/{stem}.png", "gamma": gamma})
    macro.save(graph)


def _run(graph: Path, output: Path) -> None:
    from photograft.batch.run import Batch
    from photograft.io.photos.read import read_photo
    from photograft.io.reports.sheet import write_sheet
    from photograft.samples import sample_photos

    macro, photos = open_macro(graph), [sample_photos()[name] for name in _OTHERS]
    batch = Batch(macro.document, photos, output / "results")
    with learning() as listener:
        batch.fit(macro.evaluator, listener)
    say("Running it on photos that it has not seen.")
    outcomes = follow(batch.run(macro.evaluator), len(batch.jobs))
    conclude(outcomes, output / "results")
    if len(outcomes) < len(batch.jobs):
        sys.exit(INTERRUPTED)
    if any(outcome.error for outcome in outcomes):
        sys.exit(1)
    pairs = []
    for name, photo, job in zip(_OTHERS, photos, batch.jobs, strict=True):
        pairs += [(f"{name}: before", read_photo(photo)), ("after", read_photo(job.destination))]
    write_sheet(output / "before-after.jpg", pairs, columns=4)


def _sketch(sheet: Path) -> None:
    from photograft.io.reports.sheet import write_sheet
    from photograft.values import Image

    say("Building a picture from sketches.")
    macro, pictures = open_macro("photosketch", memory_budget=2**30), []
    for part in _PARTS:
        sketch = macro.run(node=f"{part}_sketch").value
        pictures.append((f"sketch: {part}", Image.from_array(1 - sketch.ink)))
    pictures.append(("cut out and blended", macro.run().value))
    write_sheet(sheet, pictures, columns=2, cell=(480, 640))
