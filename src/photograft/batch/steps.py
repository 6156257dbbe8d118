"""Taking a result apart into a layer for each step, knowing nothing of the nodes but their types.

The steps are the nodes on the way back from the output, through each one's first picture input.
"""

from collections.abc import Container, Iterator, Mapping
from dataclasses import replace
from itertools import pairwise
from threading import Event
from typing import Any, Literal

import numpy as np

from photograft.batch.outputs import wires_of
from photograft.engine.context import Context
from photograft.engine.declare import declared_type, node
from photograft.engine.evaluator import Evaluator
from photograft.engine.graph import Graph, Socket, unused_name
from photograft.engine.groups import origin
from photograft.engine.task import Task
from photograft.imaging.deferred import assembled
from photograft.io.photos.layers import Layer
from photograft.io.photos.write import in_file_profile
from photograft.teaching.document import Document
from photograft.teaching.planner import DocumentPlanner
from photograft.values import Array, Image, Window

_UNSEEN = 0.5 / 255


def layers_of(
    document: Document,
    output: Socket,
    context: Context,
    evaluator: Evaluator,
    cancel: Event | None = None,
    idle: Container[str] = (),
) -> list[Layer]:
    """Layers, from the bottom up, that add up to an output.

    A step that no layer can express, such as a crop, becomes the bottom layer. The `idle` nodes
    lie in branches that are not taken, and are not run.
    """
    graph, planner = document.graph, DocumentPlanner(document)

    def evaluated(tasks: Mapping[Any, Task]) -> dict[Any, Any]:
        outcomes = evaluator.outcomes([*tasks.values()], cancel=cancel)
        return dict(zip(tasks, outcomes, strict=True))

    sources, pending = {output}, [output]
    while pending:
        wired = _picture_wires(graph, pending.pop()).values()
        unseen = {wire for wire in wired if origin(planner.graph, wire).node not in idle} - sources
        sources |= unseen
        pending += unseen
    pictures = evaluated({source: planner.task(source, context) for source in sources})
    if isinstance(pictures[output], Exception):
        raise pictures[output]
    # A program that opens the layers blends the file's numbers.
    pictures = {s: in_file_profile(p) if isinstance(p, Image) else p for s, p in pictures.items()}
    steps = _steps(graph, output, pictures)[::-1]
    probes = evaluated(
        {
            (step, tone): task
            for step in steps[1:]
            for tone, task in _probes(document, step, context)
        }
    )
    layers = [Layer(steps[0].node, pictures[steps[0]])]
    for before, step in pairwise(steps):
        image = pictures[step]
        layer = _layer(step.node, pictures[before], image, *(probes.get((step, t)) for t in (0, 1)))
        layers = [*layers, layer] if layer else [Layer(step.node, image)]
    return layers


def _picture_wires(graph: Graph, source: Socket) -> dict[str, Socket]:
    if source.node not in graph.nodes:  # It lies inside a group.
        return {}
    return wires_of(graph, source.node, Image)


def _steps(graph: Graph, output: Socket, pictures: Mapping[Socket, Any]) -> list[Socket]:
    """From the top down. A node that only passes on one of its pictures is no step."""
    steps, current = [], output
    while True:
        image, wired = (
            pictures[current],
            [s for s in _picture_wires(graph, current).values() if s in pictures],
        )
        fitting = [source for source in wired if _alike(pictures[source], image)]
        same = next((s for s in fitting if not _difference(pictures[s], image).any()), None)
        if same is None:
            steps.append(current)
            if not wired or wired[0] not in fitting:
                return steps
        current = same or wired[0]


@node("layers.backdrop")
def _backdrop(image: Image, tone: Literal[0, 1]) -> Image:
    flat = image.redrawn(lambda window: np.full((*window.shape, 3), tone, np.float32))
    return flat.changed(alpha=None)


def _probes(document: Document, step: Socket, context: Context) -> Iterator[tuple[int, Task]]:
    """The step done on black and on white, if it may be laying one picture over another."""
    graph, kind = document.graph, declared_type(_backdrop)
    (port, below), *others = _picture_wires(graph, step).items()
    learns = any(name.split("/")[0] == step.node for name in document.learners)
    if kind is None or learns or not others:
        return
    for tone in (0, 1):
        name = unused_name("backdrop", graph.nodes)
        probe = graph.add(name, kind, tone=tone).connect(below, Socket(name, "image"))
        probe = probe.connect(name, Socket(step.node, port))
        yield tone, DocumentPlanner(replace(document, graph=probe)).task(step, context)


def _layer(name: str, below: Image, image: Image, on_black: Any, on_white: Any) -> Layer | None:
    """What turns `below` into `image`: the step's own soft-edged layer, or else what it changed."""
    changed = _difference(below, image) > 0
    window = Window.covering(changed)
    below, image = below.cropped(window), image.cropped(window)
    candidates = [image.changed(alpha=changed[window])]
    if _alike(on_black, on_white) and on_black.shape == changed.shape:
        black, white = on_black.region(window), on_white.region(window)
        alpha, whole = np.clip(1 - (white - black).mean(2), 0, 1), Window.whole(window.shape)
        # The colours are the result's, since a step may match them to what lies below.
        shown = _weighted(image, whole) - _weighted(below, whole) * (1 - alpha[..., None])
        colours = shown[..., :3] / np.maximum(alpha, 1e-4)[..., None]
        candidates.insert(0, image.changed(pixels=colours.clip(0, 1), alpha=alpha))
    for layer in candidates:
        if all(
            np.abs(_over(_weighted(layer, b), _weighted(below, b)) - _weighted(image, b)).max()
            < _UNSEEN
            for b in Window.whole(window.shape).bands()
        ):
            return Layer(name, layer.changed(metadata={}), *window.origin)
    return None


def _alike(a: Any, b: Any) -> bool:
    both = isinstance(a, Image) and isinstance(b, Image)
    return both and (a.shape, a.profile) == (b.shape, b.profile)


def _difference(a: Image, b: Image) -> Array:
    return assembled(a.shape, lambda band: np.abs(_weighted(a, band) - _weighted(b, band)).max(2))


def _weighted(image: Image, window: Window) -> Array:
    """Premultiplied RGBA."""
    alpha = np.ones(window.shape, np.float32) if image.alpha is None else image.alpha[window]
    return np.dstack([image.region(window) * alpha[..., None], alpha])


def _over(top: Array, bottom: Array) -> Array:
    return np.asarray(top + bottom * (1 - top[..., 3:]))
