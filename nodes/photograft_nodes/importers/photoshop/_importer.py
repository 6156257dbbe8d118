"""From logs and their photos to a taught macro."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from photograft.console import count
from photograft.macro import Macro
from photograft.sdk import WORKING_SIZE, Document, FileError, read_bytes, read_photo
from photograft_nodes.importers.photoshop._graph import Builder
from photograft_nodes.importers.photoshop._history import Recording, recordings
from photograft_nodes.importers.photoshop._pairing import paired
from photograft_nodes.importers.photoshop._replay import Replay
from photograft_nodes.importers.photoshop._script import parse
from photograft_nodes.importers.photoshop._selection import Frame, Selection

MAX_LOG_BYTES = 100 * 2**20


@dataclass(frozen=True)
class Imported:
    macro: Macro
    summary: list[str]
    not_carried: list[str]
    """A line for each kind of event that is not in the graph in full, with its places."""


def import_logs(logs: Sequence[Path], photos: Sequence[Path] = ()) -> Imported:
    found = [(log, recording) for log in logs for recording in _read(log)]
    pairs = paired([(log, recording.opened) for log, recording in found], photos)
    photos = [pair.photo for pair in pairs]
    frames = [*map(_frame, photos)] or [Frame()] * len(found)
    replays = [Replay(each.events, frame) for (_, each), frame in zip(found, frames, strict=True)]
    not_carried = [
        line
        for (log, _), replay in zip(found, replays, strict=True)
        for line in _listed(log, replay)
    ]
    if not any(replay.steps for replay in replays):
        raise FileError("\n".join(["No edit in the logs could be carried over.", *not_carried]))
    built = Builder([replay.steps for replay in replays], "Imported from Photoshop.")
    macro = Macro(Document(built.graph))
    # All against the untaught graph, so that nothing is fitted on the way.
    lessons = []
    for photo, answers in zip(photos, built.answers, strict=False):
        image = read_photo(photo, WORKING_SIZE)
        given = {n: a.mask(image) if isinstance(a, Selection) else a for n, a in answers.items()}
        lessons += [macro.lesson(photo, given)] if given else []
    for lesson in lessons:
        macro.document = macro.document.with_lesson(*lesson)

    names = [
        f"{log.name} ({each.opened.stem})" if each.opened.stem else log.name for log, each in found
    ]
    summary = [
        f"{name} is paired with {pair.photo}, by {'name' if pair.by_name else 'order'}."
        for name, pair in zip(names, pairs, strict=False)
    ]
    summary += [
        f"{name}: {count(len(replay.steps), 'step')}; dropped {count(each.noise, 'event')} "
        f"of noise and {count(each.undone, 'undone step')}."
        for name, (_, each), replay in zip(names, found, replays, strict=True)
    ]
    summary += [
        f"'{node}' has an opacity of 0 for {', '.join(names[number] for number in lacking)}."
        for node, lacking in built.partial
    ]
    if not photos:
        summary.append("Without --photo there are no lessons, and radii are for 24 megapixels.")
    return Imported(macro, summary, not_carried)


def _read(log: Path) -> list[Recording]:
    events = [*parse(read_bytes(log, MAX_LOG_BYTES).decode(errors="replace"))]
    if not events:
        raise FileError(f"{log} is not a ScriptingListenerJS.log: it has no executeAction call.")
    if not (found := [*recordings(events)]):
        raise FileError(f"{log} holds no edit that was not undone.")
    return found


def _frame(photo: Path) -> Frame:
    image = read_photo(photo)
    per_inch = round(float(image.metadata.get("xres", 0)) * 25.4)
    return Frame(image.shape, per_inch or 72, "")


def _listed(log: Path, replay: Replay) -> list[str]:
    lines = defaultdict(list)
    for event, reason in replay.remarks:
        lines[f"{event.name} {event.target.kind}".strip(), reason].append(str(event.line))
    return [
        f"{log}, line{'s' * (len(places) > 1)} {', '.join(places)}: {name}: {reason}."
        for (name, reason), places in lines.items()
    ]
