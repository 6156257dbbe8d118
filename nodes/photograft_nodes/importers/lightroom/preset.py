"""From a preset to a graph."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from photograft.paths import as_text
from photograft.sdk import Document, Graph, Socket, installed, laid_out
from photograft.values import Curve
from photograft_nodes.importers.lightroom._left_over import left_over
from photograft_nodes.importers.lightroom._steps import steps_of
from photograft_nodes.importers.lightroom._xmp import read_settings

APPROXIMATE = "The look is approximate: Adobe does not publish what its sliders compute."


class ImportedPreset(NamedTuple):
    document: Document
    steps: list[str]
    not_carried: list[str]

    @property
    def notes(self) -> list[str]:
        """What a person should be told, line by line."""
        lines = [APPROXIMATE] if self.steps else ["It sets nothing that could be carried over."]
        listed = [f"  {line}" for line in self.not_carried]
        return [*lines, "Not carried over:", *listed] if listed else lines


def import_preset(path: str | Path) -> ImportedPreset:
    """Read a preset or a sidecar file of Lightroom or Camera Raw as a graph with a `strength`."""
    preset = read_settings(Path(path))
    title = " ".join((preset.text("Name") or as_text(Path(path).stem)).split())[:200]
    graph = Graph(description=f"{title}, approximated from a Lightroom preset.")
    graph, tip, steps = _with(graph, "photo", "load.photo"), "photo", []
    for name, kind, settings, vignette in steps_of(preset):
        if all(value in (0, Curve()) for value in settings.values()):
            continue
        graph = _with(graph, name, kind, settings, image=tip)
        steps.append(name)
        if vignette:
            graph = _with(
                graph, mask := f"{name}_corners", "mask.vignette", vignette, image="photo"
            )
            wires = {"image": tip, "edit": name, "mask": mask}
            graph = _with(graph, name := f"apply_{name}", "composite.apply", **wires)
        tip = name
    graph = _with(graph, "strength", "value.amount", {"value": 1.0})
    graph = _with(graph, "result", "composite.apply", image="photo", edit=tip, opacity="strength")
    document = Document(laid_out(graph.with_output("result")))
    return ImportedPreset(document, steps, left_over(preset))


def _with(
    graph: Graph, name: str, kind: str, settings: Mapping[str, Any] = {}, /, **wires: str
) -> Graph:
    """With one more node. Its numbers are rounded, and brought within their limits."""
    declared = installed()[kind]
    tidy = {
        port: value if isinstance(value, Curve) else declared.inputs[port].clamp(round(value, 5))
        for port, value in settings.items()
    }
    graph = graph.add(name, declared, **tidy)
    for port, source in wires.items():
        graph = graph.connect(source, Socket(name, port))
    return graph
