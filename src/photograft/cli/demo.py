"""The command that shows what photograft does, on the sample photos."""

import sys
from pathlib import Path

import click

from photograft.cli.macros import learning, open_macro
from photograft.cli.run import conclude, follow
from photograft.console import INTERRUPTED, PATH, progress_share, quoted, say

_LESSONS = {"meadow": 0.5, "peaks": 0.7, "sunset": 0.62}
"""The photos to teach on, and the gamma that suits each one's sky."""
_OTHERS = ("bridge", "pagoda", "leaves", "rocket")
_PARTS = ("peaks", "pagoda", "meadow")


@click.command()
@click.option("--output", "-o", type=PATH, default="photograft-demo", help="The folder to fill.")
def demo(output: Path) -> None:
    """Show what photograft does. It teaches dark-sky, learns an edit, and builds a picture."""
    graph = output / "demo-dark-sky.graft"
    if not graph.exists():
        _teach(graph)
    _run(graph, output)
    _learn(output)
    _sketch(output / "photosketch.jpg")
    say(f"\nBefore and after: {output / 'before-after.jpg'}")
    say(f"Learned edit:     {output / 'learned.jpg'}")
    say(f"From sketches:    {output / 'photosketch.jpg'}")
    say(f"Open the macro:   photograft edit {quoted(graph)}")


def _teach(graph: Path) -> None:
    from photograft.samples import FOLDER, sample_photos

    say(f"Teaching dark-sky on {', '.join(_LESSONS)}.")
    macro = open_macro("dark-sky")
    for name, gamma in _LESSONS.items():
        macro.teach(sample_photos()[name], {"selection": FOLDER / "sky/{stem}.png", "gamma": gamma})
    macro.save(graph)


def _run(graph: Path, output: Path) -> None:
    from photograft.batch.maker import Maker
    from photograft.batch.run import Batch
    from photograft.io.photos.read import read_photo
    from photograft.io.reports.sheet import write_sheet
    from photograft.samples import sample_photos

    macro, photos = open_macro(graph), [sample_photos()[name] for name in _OTHERS]
    batch = Batch(macro.document, photos, output / "results", maker=Maker(graph.stem, graph))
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


def _learn(output: Path) -> None:
    from photograft.io.photos.read import read_photo
    from photograft.io.reports.sheet import write_sheet
    from photograft.learning import learn_edit
    from photograft.samples import sample_photos

    graph, edited, photos = output / "demo-learned.graft", output / "edited", sample_photos()
    if not graph.exists():
        say(f"Learning an edit from {', '.join(_LESSONS)} and their edited versions alone.")
        for name in _LESSONS:
            if not (file := edited / f"{name}.jpg").exists():
                _edit_elsewhere(photos[name], file)
        with progress_share("Learning") as progress:
            learned = learn_edit([photos[name] for name in _LESSONS], edited, progress=progress)
        learned.macro.save(graph)
        learned.write_report(output / "learned.html")
        say("\n".join([*(f"  {step}" for step in learned.steps), learned.summary()[0]]))
    macro, pictures = open_macro(graph), []
    for name in _LESSONS:
        after = read_photo(edited / f"{name}.jpg")
        pictures += [(f"{name}: original", read_photo(photos[name])), ("edited elsewhere", after)]
    for name in _OTHERS[:3]:
        after = macro.run(photos[name], size=640).value
        pictures += [(f"{name}: not seen before", read_photo(photos[name])), ("as learned", after)]
    write_sheet(output / "learned.jpg", pictures, columns=6, cell=(240, 340))


def _edit_elsewhere(photo: Path, file: Path) -> None:
    """Stands in for a photographer with another program: warmer, with a deep blue sky, smaller."""
    import PIL.Image

    from photograft.samples import FOLDER

    def toned(image: PIL.Image.Image, *gammas: float) -> PIL.Image.Image:
        return image.point(
            [round(255 * (level / 255) ** g) for g in gammas for level in range(256)]
        )

    image = PIL.Image.open(photo).convert("RGB")
    sky = PIL.Image.open(FOLDER / "sky" / f"{photo.stem}.png").convert("L").resize(image.size)
    image = toned(PIL.Image.composite(toned(image, 2.3, 1.9, 1.2), image, sky), 0.8, 0.88, 1.0)
    image.thumbnail((640, 640), PIL.Image.Resampling.LANCZOS)
    file.parent.mkdir(parents=True, exist_ok=True)
    image.save(file, quality=92)


def _sketch(sheet: Path) -> None:
    from photograft.io.reports.sheet import write_sheet
    from photograft.values import Image

    say("Building a picture from sketches.")
    macro, pictures = open_macro("photosketch", memory_budget=2**30), []
    for part in _PARTS:
        sketch = macro.run(node=f"{part}_sketch").value
        pictures.append((f"sketch: {part}", Image.from_array(1 - sketch.ink)))
    pictures.append(("cut out and blended", macro.run(node=_PARTS[-1]).value))
    write_sheet(sheet, pictures, columns=2, cell=(480, 640))
