"""One graph for several demonstrations, with a learner for all that they set."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from photograft.sdk import Graph, Node, Socket, installed, laid_out
from photograft.values.vectors import from_row, to_rows
from photograft_nodes.importers.photoshop._actions import Action, Column, Part, Step, aligned
from photograft_nodes.importers.photoshop._selection import Selection


class Builder:
    def __init__(self, demonstrations: Sequence[Sequence[Step]], description: str) -> None:
        self.answers: list[dict[str, Any]] = [{} for _ in demonstrations]
        """For each demonstration, by learner: a slider's value or a Selection."""
        self.partial: list[tuple[str, list[int]]] = []
        """The steps that some demonstrations lack, and which those are."""
        self._nodes: dict[str, Node] = {}
        self._named: Counter[str] = Counter()
        self._selections: dict[str, Mapping[int, Selection]] = {}
        photo = self._add("photo", "load.photo")
        edit = self._chain(dict(enumerate(demonstrations)), photo, None)
        strength = self._add("strength", "value.amount")
        result = self._add("result", "composite.apply", image=photo, edit=edit, opacity=strength)
        self.graph = laid_out(Graph(self._nodes, Socket(result), description).checked())

    def _add(
        self, name: str, kind: str, settings: Mapping[str, Any] = {}, /, **wires: str | None
    ) -> str:
        self._named[name] += 1
        name = f"{name}_{self._named[name]}" if self._named[name] > 1 else name
        sockets = {port: Socket(source) for port, source in wires.items() if source}
        self._nodes[name] = Node(installed()[kind], dict(settings), sockets)
        return name

    def _sliders(
        self, name: str, kind: str, values: Mapping[int, Mapping[str, Any]], **seen: str | None
    ) -> dict[str, str]:
        """By port, a learner for each input that any demonstration moves from its default."""
        learners = {}
        for port in installed()[kind].inputs.values():
            taught = {
                n: port.clamp(each.get(port.name, port.default)) for n, each in values.items()
            }
            if any(value != port.default for value in taught.values()):
                rows, pattern = to_rows([*taught.values()])
                guess = {"guess": from_row(rows.mean(axis=0), pattern)}
                learner = self._add(f"{name}_{port.name}", "parameter.auto", guess, **seen)
                learners[port.name] = learner
                for number, value in taught.items():
                    self.answers[number][learner] = value
        return learners

    def _chain(self, steps: Mapping[int, Sequence[Step]], image: str, mask: str | None) -> str:
        for column in aligned(steps):
            if isinstance(next(iter(column.values())), Part):
                image = self._part(column, [*steps], image, mask)
            else:
                image = self._action(column, [*steps], image)
        return image

    def _part(self, column: Column, numbers: list[int], image: str, mask: str | None) -> str:
        """Where a demonstration lacks it, its sliders are at their defaults."""
        part: Part = next(iter(column.values()))
        variant = [value for value in part.settings.values() if isinstance(value, str)]
        name = "_".join([part.type.partition(".")[2], *variant])
        values = {n: column.get(n, Part(part.type)).values for n in numbers}
        wires = self._sliders(name, part.type, values, image=image, mask=mask)
        if part.type.startswith("paint."):
            wires["strokes"] = self._add("repaint", "strokes.transfer", image="photo")
        return self._add(name, part.type, part.settings, image=image, **wires)

    def _action(self, column: Column, numbers: list[int], image: str) -> str:
        """Where a demonstration lacks it, its opacity is 0."""
        action: Action = next(iter(column.values()))
        mask = self._mask(column)
        edit = self._chain({n: each.steps for n, each in column.items()}, image, mask)
        values = {n: {"opacity": column[n].opacity if n in column else 0.0} for n in numbers}
        opacity = self._sliders(action.name, "composite.apply", values, image=image, mask=mask)
        if not (mask or opacity) and action.blend == "normal":
            return edit
        settings = {} if action.blend == "normal" else {"blend": action.blend}
        wires = {"image": image, "edit": edit, "mask": mask, **opacity}
        applied = self._add(f"apply_{action.name}", "composite.apply", settings, **wires)
        if lacking := [n for n in numbers if n not in column]:
            self.partial.append((applied, lacking))
        return applied

    def _mask(self, column: Column) -> str | None:
        action: Action = next(iter(column.values()))
        brushed = any(each.brushed for each in column.values())
        mask = None
        if action.selection:
            mask = self._selection({n: each.selection for n, each in column.items()})
            if action.inverted:
                # What is not found must not turn into the whole photo.
                outside = self._add("inverse", "mask.invert", mask=mask)
                area = self._add("area", "measure.mask", mask=mask)
                found = self._add("if_found", "value.expression", {"text": "a > 0"}, a=area)
                mask = self._add("outside", "mask.levels", mask=outside, opacity=found)
        elif not brushed:
            return None
        elif not action.inverted:
            mask = self._add("all", "mask.rectangle", {"width": 2.0, "height": 2.0}, image="photo")
        if brushed:
            strokes = self._add("repaint", "strokes.transfer", image="photo")
            mask = self._add("brushed", "paint.mask", image="photo", strokes=strokes, mask=mask)
        return self._feathered(mask, {n: each.softness for n, each in column.items()})

    def _selection(self, selections: Mapping[int, Selection]) -> str | None:
        """Steps that were done in the same selection share its learner."""
        for mask, known in self._selections.items():
            if selections.items() <= known.items():
                return mask
        fixed = all(selection.is_marquee for selection in selections.values())
        learner = self._add(
            "selection", "select.average" if fixed else "select.deep", image="photo"
        )
        for number, selection in selections.items():
            if selection.is_known:
                self.answers[number][learner] = selection
        mask = self._feathered(learner, {n: s.feather for n, s in selections.items()}) or learner
        self._selections[mask] = selections
        return mask

    def _feathered(self, mask: str | None, radii: Mapping[int, float]) -> str | None:
        if not any(radii.values()):
            return mask
        values = {number: {"radius": radius} for number, radius in radii.items()}
        radius = self._sliders("feather", "mask.feather", values, image="photo", mask=mask)
        return self._add("feather", "mask.feather", mask=mask, **radius)
