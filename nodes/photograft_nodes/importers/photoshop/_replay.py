"""Following one recording's events through Photoshop's layers and selection."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from photograft.values import Colour
from photograft_nodes.importers.photoshop._actions import Action, Part, Step, merged
from photograft_nodes.importers.photoshop._adjustments import (
    ADJUSTMENTS,
    read_blend,
    read_colour,
    updated,
    values_not_logged,
)
from photograft_nodes.importers.photoshop._history import STROKE
from photograft_nodes.importers.photoshop._layers import Layer, Layers
from photograft_nodes.importers.photoshop._script import (
    Descriptor,
    Event,
    Target,
    first_target,
    layer_links,
)
from photograft_nodes.importers.photoshop._selection import (
    Ants,
    Figure,
    Frame,
    NotCarriedError,
    number,
)

MAX_LAYERS = 200

_BLACK, _WHITE = Colour(0, 0, 0), Colour(1, 1, 1)
_OPERATIONS = {
    "set": "replace", "addTo": "add", "subtractFrom": "subtract", "intersectWith": "intersect",
}  # fmt: skip
_OTHER_SELECTIONS = {
    "colorRange", "autoCutout", "selectSky", "focusMask", "deepSelect", "quickSelect", "grow",
    "similar", "border", "add", "subtract", "intersect", "smartBrushWorkspace",
}  # fmt: skip
_NEW_FRAMES = {"crop", "imageSize", "canvasSize", "trim"}
_TITLES = {
    "brightness_contrast": "Brightness/Contrast", "hue_saturation": "Hue/Saturation",
    "colour_balance": "Color Balance", "monochrome": "Black & White", "fill": "Color Fill",
}  # fmt: skip
_LAYER_KEYS = {"name", "opacity", "mode", "group", "color", "layerLocking"}
"""Those that are carried over, or do not show in the picture."""
_UNLIKE = "there is no node like it"


class Replay:
    def __init__(self, events: list[Event], frame: Frame) -> None:
        self.frame, self.layers, self.ants = frame, Layers(), Ants()
        self.colours = {"foregroundColor": _BLACK, "backgroundColor": _WHITE}
        self.remarks: list[tuple[Event, str]] = []
        """Every event that was not carried over in full, and why."""
        self._saved: dict[str, Ants] = {}
        for self._event in events:
            with self._listing_failure():
                self._follow(self._event)
        self.steps: list[Step] = merged(self.layers.steps)

    def _remark(self, reason: str) -> None:
        self.remarks.append((self._event, reason))

    @contextmanager
    def _listing_failure(self) -> Iterator[None]:
        try:
            yield
        except NotCarriedError as error:
            self._remark(str(error))

    def _follow(self, event: Event) -> None:
        name, data, target, layers = event.name, event.data, event.target, self.layers
        if name in _NEW_FRAMES or (name in ("rotate", "flip") and target.kind == "document"):
            self.frame = replace(self.frame, unknown="the canvas was changed before it")
        if name == "duplicate" and target.value == "selection":
            self._saved[str(data.get("name", f"Alpha {len(self._saved) + 1}"))] = replace(self.ants)
            return None
        if name in _OTHER_SELECTIONS or target[1:] == ("Property", "selection"):
            return self._select(_OPERATIONS.get(name, "add"), data)
        match name, target.kind:
            case "inverse", _:
                self.ants.inverted = bool(self.ants.selection) and not self.ants.inverted
            case "feather", _:
                self.ants.feather(self.frame.length(data.get("radius")))
            case "expand" | "contract", _:
                by = self.frame.length(data.get("by")) * (1 if name == "expand" else -1)
                self.ants.add(Figure("grow", amount=by))
            case "set", "color":
                self.colours[target.value] = read_colour(data.get("to"))
            case "exchange", _:
                front, back = self.colours["foregroundColor"], self.colours["backgroundColor"]
                self.colours = {"foregroundColor": back, "backgroundColor": front}
            case "reset", "color":
                self.colours = {"foregroundColor": _BLACK, "backgroundColor": _WHITE}
            case "make", _ if first_target(data.get("at")).value == "mask":
                self._activate(layer_links(data.get("at")))
                self._add_mask(data.get("using"))
            case "make", "layer" | "adjustmentLayer" | "contentLayer":
                self._make(target.kind, data)
            case ("make", "textLayer" | "TxLr" | "layerSection") | ("paste" | "place", _):
                self._add(Layer("foreign"))
                raise NotCarriedError(_UNLIKE)
            case ("copyToLayer", _) | ("duplicate", "layer"):
                self._activate(event.layers)
                if len(layers.selected) > 1:
                    self._remark("only one of the selected layers is copied")
                self._copy(data, cut_out=name == "copyToLayer")
            case "set", "adjustmentLayer" | "contentLayer":
                self._set(layers.find(target), data.get("to"), adjusts=True)
            case "set", "layer":
                self._for_each_layer(lambda layer: self._set(layer, data.get("to")))
            case "select", "layer":
                self._activate(event.layers)
            case "select", "channel" if target.value in ("mask", "RGB"):
                self._activate(event.layers)
                layers.active.on_mask = target.value == "mask"
            case "show" | "hide", "layer":
                if data.get("toggleOptionsPalette"):
                    raise NotCarriedError("the other layers, which it toggles, stay as they were")
                self._for_each_layer(lambda layer: self._show(layer, name == "show"))
            case "groupEvent" | "ungroup", "layer":
                self._for_each_layer(lambda layer: self._clip(layer, name == "groupEvent"))
            case "delete", "layer":
                self._for_each_layer(layers.remove)
            case "mergeLayers", _:
                layers.merge()
            case "mergeVisible", _ if data.get("duplicate"):
                self._add(Layer("pixels"))
            case "flattenImage" | "mergeVisible", _:
                layers.flatten()
            case _:
                self._edit(name, data)
        return None

    def _select(self, operation: str, data: Descriptor) -> None:
        drawn = data.get("to")
        if operation == "replace":
            self.ants = replace(self._saved.get(first_target(drawn).value, Ants()))
            if self.ants.selection or drawn in ("none", "allEnum"):
                return
        try:
            self.ants.add(Figure.read(drawn, operation.replace("replace", "add"), self.frame))
        except NotCarriedError as error:
            self.ants.add(Figure("unknown", amount=self._event.line))
            self._remark(f"select it again: {error}")
        self.ants.feather(self.frame.length(data.get("feather", 0.0)), max)

    def _add(self, layer: Layer, title: str = "Layer") -> None:
        if len(self.layers.stack) > MAX_LAYERS:
            self.layers.flatten()  # The picture is the same, and finding layers stays quick.
        layer.identifier = self._event.data.get("layerID")
        self.layers.add(layer, title)

    def _make(self, kind: str, data: Descriptor) -> None:
        using = data.get("using")
        using = using if isinstance(using, Descriptor) else Descriptor()
        settings = using.get("type")
        name = settings.kind if isinstance(settings, Descriptor) else settings
        if kind == "layer":
            self._add(layer := Layer("empty"))
        elif isinstance(name, str) and name in ADJUSTMENTS and "shape" not in using:
            ours = ADJUSTMENTS[name][0]
            layer = Layer("adjustment", Action(ours))
            layer.settings.kind = name
            self._add(layer, _TITLES.get(ours, ours.title()))
            self._add_mask("revealSelection" if self.ants.selection else "revealAll")
            self._set(layer, settings if isinstance(settings, Descriptor) else layer.settings, True)
        else:
            self._add(Layer("foreign"))
            self.ants = Ants()
            raise NotCarriedError(
                f"there is no node like '{name if isinstance(name, str) else kind}'"
            )
        if data.get("below"):
            self._remark("it is put above the active layer, not below it")
        self._set(layer, Descriptor({key: value for key, value in using.items() if key != "type"}))

    def _copy(self, data: Descriptor, cut_out: bool) -> None:
        source = self.layers.active
        steps = [] if source.kind == "pixels" else [*source.action.steps]
        copy = replace(source, action=replace(source.action, steps=steps), visible=True)
        copy.on_mask = copy.on_mask and source.kind != "pixels"
        if source.kind == "pixels" and not source.is_plain:
            self._remark("the copy starts from the picture as it looks, not from the layer alone")
        by_menu = "" if cut_out and source is self.layers.stack[0] else f"{source.name} copy"
        copy.name = data["name"] if isinstance(data.get("name"), str) else by_menu
        self._add(copy)
        if cut_out and self.ants.selection:
            self._add_mask("revealSelection")
            copy.on_mask = False

    def _add_mask(self, using: Any) -> None:
        layer = self.layers.active
        layer.on_mask = True
        if using == "revealAll":
            return
        if layer.is_masked or layer.kind == "empty":
            layer.on_mask = False
            raise NotCarriedError("a mask on a cut-out or painted layer is left out")
        layer.action.inverted = using == "hideAll"
        if using in ("revealSelection", "hideSelection"):
            layer.action.selection = self.ants.selection
            layer.action.inverted = self.ants.inverted != (using == "hideSelection")
            self.ants = Ants()
        if layer is self.layers.stack[0]:
            raise NotCarriedError("the lowest layer's mask is left out")

    def _activate(self, targets: list[Target]) -> None:
        """Select the layers that an event names, if it names any."""
        data, layers = self._event.data, self.layers
        named = [target for target in targets if target.value != "targetEnum"]
        numbers = data.get("layerID") if self._event.name == "select" else None
        try:
            if found := [layers.find(target, numbers) for target in named]:
                layers.select(found, data.get("selectionModifier"))
        except NotCarriedError:
            layers.select([Layer("foreign")])  # What follows is then listed, and lands nowhere.
            raise

    def _for_each_layer(self, change: Callable[[Layer], None]) -> None:
        """Change all the layers that the event is about. One that cannot be told stops no other."""
        found: list[Layer] = []
        for target in self._event.layers:
            with self._listing_failure():
                found += self.layers.find_all(target)
        for layer in dict.fromkeys(found):
            with self._listing_failure():
                change(layer)

    def _show(self, layer: Layer, visible: bool) -> None:
        if layer is self.layers.stack[0] and not visible:
            raise NotCarriedError("the lowest layer stays visible")
        layer.visible = visible

    def _clip(self, layer: Layer, clipped: bool) -> None:
        layer.clipped = clipped
        if clipped and self.layers.base_of(layer).kind == "foreign":
            raise NotCarriedError("it is clipped to a layer that was not carried over")

    def _set(self, layer: Layer, change: Any, adjusts: bool = False) -> None:
        if layer.kind == "foreign" or not isinstance(change, Descriptor):
            raise NotCarriedError("its layer was not carried over")
        if adjusts:
            if change.kind != layer.settings.kind or change.kind not in ADJUSTMENTS:
                raise NotCarriedError("its layer was not carried over")
            layer.settings = updated(layer.settings, change)
            layer.settings.kind = change.kind
            layer.action.steps = self._parts(change.kind, layer.settings)
            return
        if isinstance(change.get("name"), str):
            layer.name = change["name"]
        if left_out := set(map(str, change)) - _LAYER_KEYS:
            self._remark(f"{', '.join(sorted(left_out))} is left out")
        if "group" in change:
            with self._listing_failure():
                self._clip(layer, bool(change["group"]))
        self._fade(layer.action, change)
        if layer is self.layers.stack[0] and not layer.is_plain:
            raise NotCarriedError("the lowest layer stays opaque")

    def _fade(self, action: Action, data: Descriptor) -> None:
        if "opacity" in data:
            action.opacity = number(data["opacity"]) / 100
        if "mode" in data:
            action.blend = read_blend(data["mode"])

    def _parts(self, name: str, data: Descriptor) -> list[Step]:
        found = [*ADJUSTMENTS[name][1](data, self.frame), *values_not_logged(data)]
        if not found and self._event.name == name:
            found = ["the log holds no values for it"]
        self.remarks += [(self._event, each) for each in found if isinstance(each, str)]
        return [each for each in found if isinstance(each, Part)]

    def _edit(self, name: str, data: Descriptor) -> None:
        layer = self.layers.active
        if name not in ADJUSTMENTS and name not in (STROKE, "fill", "fade"):
            raise NotCarriedError(_UNLIKE)
        if layer.kind == "foreign":
            raise NotCarriedError("its layer was not carried over")
        colour = self._paint(name, data)
        if layer.kind == "empty" and colour and not layer.on_mask:
            # Paint on nothing is a fill behind a black mask.
            layer.kind, layer.action.inverted = "adjustment", True
            layer.action.steps = [Part("generate.fill", {"colour": colour})]
        if layer.on_mask or layer.kind == "adjustment":
            self._edit_mask(layer, name, data, colour)
        elif name == "fade":
            if not (layer.action.steps and isinstance(last := layer.action.steps[-1], Action)):
                raise NotCarriedError("what it fades was not carried over")
            self._fade(last, data)
        elif layer.kind == "pixels" or name == STROKE:
            layer.kind = "pixels"
            layer.action.steps.append(self._action(name, data, colour))
            if any(above.kind == "pixels" and above.visible for above in self.layers.above):
                self._remark("it also shows in the copies that lie above its layer")
        else:
            raise NotCarriedError("its layer is empty")
        if name == STROKE:
            self._remark("paint it again: the log does not hold its path")

    def _paint(self, name: str, data: Descriptor) -> Colour | None:
        """The colour of a fill or of the plain brush."""
        if name != "fill":
            return self.colours["foregroundColor"] if data.get("tool") == "colour" else None
        named = {**self.colours, "black": _BLACK, "white": _WHITE, "gray": Colour(0.5, 0.5, 0.5)}
        using = data.get("using")
        if using == "color":
            return read_colour(data.get("color"))
        if not isinstance(using, str) or using not in named:
            raise NotCarriedError("it fills with something other than a colour")
        return named[using]

    def _action(self, name: str, data: Descriptor, colour: Colour | None) -> Action:
        action = Action(name, selection=self.ants.selection, inverted=self.ants.inverted)
        if name == "fill":
            action.steps = [Part("generate.fill", {"colour": colour})]
            self._fade(action, data)
        elif name != STROKE:
            action.name, action.steps = ADJUSTMENTS[name][0], self._parts(name, data)
        elif data.get("tool") in ("colour", "dodge", "burn", "blur", "clone", "heal"):
            action.name = f"{data['tool']}_brush"
            action.steps = [Part(f"paint.{data['tool']}", {"colour": colour} if colour else {})]
        else:
            raise NotCarriedError("there is no brush like it")
        return action

    def _edit_mask(self, layer: Layer, name: str, data: Descriptor, colour: Colour | None) -> None:
        action = layer.action
        if layer.on_mask:
            reveals = colour == _WHITE
            fits = colour in (_BLACK, _WHITE)
        else:
            reveals = fits = action.steps == [Part("generate.fill", {"colour": colour})]
        blank = not (action.selection or action.brushed)
        if name == STROKE and (layer.on_mask or fits or data.get("tool") == "erase"):
            action.brushed = True
        elif name == "gaussianBlur":
            action.softness = math.hypot(action.softness, self.frame.length(data.get("radius")))
        elif name == "invert" and layer.on_mask and not self.ants.selection:
            action.inverted = not action.inverted
        elif (
            name == "fill"
            and fits
            and (not self.ants.selection or (blank and action.inverted == reveals))
        ):
            action.selection, action.inverted = self.ants.selection, self.ants.inverted == reveals
            if data.get("opacity", 100) != 100:
                self._remark("its opacity is left out")
        else:
            raise NotCarriedError("it changes a mask or painted layer in a way that no node does")
