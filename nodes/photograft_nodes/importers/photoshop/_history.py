"""From a log's events to those that made each photo: without noise, and without what was undone."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import PureWindowsPath

from photograft_nodes.importers.photoshop._script import Descriptor, Event

STROKE = "brush stroke"
"""The name that the events of all brushes are given. The key "tool" says which it was."""

_NAMELESS = PureWindowsPath()
_NOISE = {
    "save", "export", "copy", "copyEvent", "copyMerged", "layersFiltered", "featureInfo",
    "LoadedPluginsNames", "pluginRun", "AdobeScriptAutomation Scripts", "invokeCommand",
    "updatePlacedLayer", "selectNoLayers", "purge", "Prge", "getd", "get",
}  # fmt: skip
_NOISY_TARGETS = {"guide", "brush", "menuItemClass", "Mn", "workspace", "toolPreset", "application"}
_MENU_COMMANDS = {101: -1, 132: 1}
"""Undo and Redo, which newer versions log by their number in the menu."""
_BRUSHES = {
    "selection": None, "history": None, "heal": "heal", "magicstamp": "heal", "clone": "clone",
    "dodge": "dodge", "burn": "burn", "blur": "blur", "eraser": "erase", "brush": "colour",
    "pencil": "colour",
}  # fmt: skip
"""By a word in the tool's name. The first that fits counts."""


@dataclass
class Recording:
    """What was done to one document."""

    opened: PureWindowsPath = _NAMELESS
    """Its file, if the log has that. A Windows path reads either kind of slash."""
    events: list[Event] = field(default_factory=list)
    noise: int = 0
    undone: int = 0


def recordings(events: Iterable[Event]) -> Iterator[Recording]:
    """A log grows for as long as the plug-in is on, so it may hold many documents in turn."""
    opened, found = _NAMELESS, list[Event]()
    for event in [*events, Event("close", Descriptor(), 0)]:
        if event.name not in ("open", "close"):
            found.append(event)
            continue
        if any(map(_is_state, (recording := _recorded(opened, found)).events)):
            yield recording
        path = event.data.get("null") if event.name == "open" else None
        opened, found = PureWindowsPath(path) if isinstance(path, str) else _NAMELESS, []


def _recorded(opened: PureWindowsPath, events: list[Event]) -> Recording:
    history, noise, by_menu = _History(), 0, 0
    for event in _with_strokes(events):
        target, command = event.target, event.data.get("commandID")
        if event.name == "invokeCommand":
            by_menu = _MENU_COMMANDS.get(int(command), 0) if command in [*_MENU_COMMANDS] else 0
            history.move(by_menu)
        elif (steps := history.steps_asked(event)) is not None:
            history.move(0 if steps == by_menu else steps)  # The same key may be logged both ways.
            by_menu = 0
        elif event.name == "make" and target.kind == "snapshotClass":
            history.take_snapshot(event.data.get("name"))
        elif _is_noise(event):
            noise += 1
        else:
            history.add(event)
            by_menu = 0
    kept = [event for state in history.states[: history.now + 1] for event in state]
    return Recording(opened, kept, noise, history.made - history.now)


class _History:
    """Photoshop's History panel. Each state is an event, and those after it that make no state."""

    def __init__(self) -> None:
        self.states: list[list[Event]] = [[]]
        self.now = self.made = 0
        self._snapshots: dict[str, list[Event]] = {}

    def add(self, event: Event) -> None:
        if _is_state(event):
            self.states[self.now + 1 :] = [[]]
            self.now, self.made = self.now + 1, self.made + 1
        self.states[self.now].append(event)

    def move(self, steps: int) -> None:
        self.now = min(max(self.now + steps, 0), len(self.states) - 1)

    def take_snapshot(self, name: object) -> None:
        given = name if isinstance(name, str) else f"Snapshot {len(self._snapshots) + 1}"
        self._snapshots[given] = self.states[self.now]

    def steps_asked(self, event: Event) -> int | None:
        """How far an event moves in the history, or None if it is no such move that we know."""
        match event.name, event.target:
            case ("undo", _) | ("delete", ("historyState", _, _)):
                return -1
            case "redo", _:
                return 1
            case "revert", _:
                return -self.now
            case "select", ("historyState", "Enumerated", "previous" | "next" | "first" as way):
                return {"previous": -1, "next": 1, "first": -self.now}[way]
            case "select", ("historyState", "Offset" | "Index" as form, float(n)) if abs(n) < 1e9:
                return int(n) if form == "Offset" else int(n) - 1 - self.now
            case "select", ("snapshotClass", "Name", name):
                wanted = self._snapshots.get(name, self.states[0])  # The first is made on opening.
                return next((i - self.now for i, s in enumerate(self.states) if s is wanted), None)
        return None


def _is_state(event: Event) -> bool:
    """Whether Undo takes it back."""
    if event.name == STROKE:
        return "picked" not in event.data
    passing = event.name in ("select", "show", "hide", "exchange", "reset")
    return not passing and event.target.kind != "color"


def _is_noise(event: Event) -> bool:
    kind = event.target.kind
    return (
        event.name in _NOISE
        or event.name.endswith(("Changed", "Completed"))
        or event.data.get("dontRecord") is True
        or "kcanDispatchWhileModal" in event.data
        or kind in _NOISY_TARGETS
        or kind.endswith(("Tool", "Tl"))
    )


def _with_strokes(events: list[Event]) -> list[Event]:
    """Versions differ in what they log of a stroke. The best evidence that a log has is used."""
    for evidence in (_painting, _history_entry, _tool_picked):
        tools = [evidence(event) for event in events]
        if any(tools):
            only_picked = {"picked": True} if evidence is _tool_picked else {}
            return [
                Event(STROKE, Descriptor(tool=tool, **only_picked), event.line) if tool else event
                for event, tool in zip(events, tools, strict=True)
            ]
    return events


def _painting(event: Event) -> str | None:
    match event.name, event.data:
        case "toolModalStateChanged", {
            "kind": "point",
            "state": "enter",
            "tool": {"title": str(t)},
        }:
            return _brush(t) or t
    return None


def _history_entry(event: Event) -> str | None:
    match event.name, event.data:
        case ("historyStateChanged", {"name": str(tool)}) | ("toolRecording", {"using": str(tool)}):
            return (
                _brush(tool)
                if tool.endswith(("Tool", "Brush", "Stamp", "Eraser", "Pencil"))
                else None
            )
    return None


def _tool_picked(event: Event) -> str | None:
    picks = event.name == "select" and event.target.kind.endswith("Tool")
    return _brush(event.target.kind) if picks else None


def _brush(tool: str) -> str | None:
    return next((brush for word, brush in _BRUSHES.items() if word in tool.lower()), None)
