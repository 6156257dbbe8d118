"""The command that shows what photograft does, on the sample photos."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from photograft.cli.macros import learning, open_macro
from photograft.cli.run import conclude, follow
from photograft.console import say

_LESSONS = {"meadow": 0.5, "peaks": 0.7, "sunset": 0.62}
"""The photos to teach on, and the gamma that suits each one's sky."""
_OTHERS = ("bridge", "pagoda", "leaves", "rocket")


def demo(
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder to fill.")] = Path(
        "photograft-demo"
    ),
) -> None:
    """Teach dark-sky on three landscapes, run it on others, and build a picture from sketches."""
    from photograft import samples
    from photograft.batch.run import Batch
    from photograft.files.read import read_photo
    from photograft.files.sheet import write_sheet

    photos, graph = samples.sample_photos(), output / "demo-dark-sky.graft"
    if not graph.exists():
        say(f"Teaching dark-sky on {', '.join(_LESSONS)}.")
        macro = open_macro("dark-sky")
        for name, gamma in _LESSONS.items():
            macro.teach(
                photos[name], {"selection": samples.FOLDER / "sky/{stem}.png", "gamma": gamma}
            )
        macro.save(graph)
    macro, pairs = open_macro(graph), []
    batch = Batch(macro.document, [photos[name] for name in _OTHERS], output / "results")
    with learning() as listener:
        batch.fit(macro.evaluator, listener)
    say("Running it on photos that it has not seen.")
    outcomes = follow(batch.run(macro.evaluator), len(batch.jobs))
    conclude(outcomes, output / "results")
    if len(outcomes) < len(batch.jobs) or any(outcome.error for outcome in outcomes):
        raise typer.Exit(1)
    for name, job in zip(_OTHERS, batch.jobs, strict=True):
        pairs += [
            (f"{name}: before", read_photo(photos[name])),
            ("after", read_photo(job.destination)),
        ]
    write_sheet(output / "before-after.jpg", pairs, columns=4)
    say(f"\nBefore and after: {output / 'before-after.jpg'}")
    say(f"Open the macro:   photograft edit {shlex.quote(str(graph))}")
