"""Setting the white balance by pointing at something that should be grey."""

import numpy as np

from photograft.editor.model.edits.node_types import WHITE_BALANCE
from photograft.editor.model.jobs.controller import Controller
from photograft.editor.model.jobs.queues import Job
from photograft.editor.model.jobs.snapshot import Snapshot
from photograft.editor.model.state.ports import sources_in_order
from photograft.editor.model.state.session import Edit, NotYetError
from photograft.editor.model.workflows import basic
from photograft.editor.model.workflows.scope import Scope
from photograft.imaging.colour_space import to_linear
from photograft.values import Array, Image, Point, Window

_REACH = 2
"""So many pixels of the preview on each side are averaged, so that noise does not decide."""
_DARKEST = 0.002
"""In linear light. A channel below it is mostly rounding and noise."""
_CLIPPED = 0.5 / 255
"""A value this near to white was cut off by the file. Light beyond white has lost nothing."""


def pick(controller: Controller, position: Point) -> None:
    """Make the colour at a position on the photo neutral, whatever the balance was."""
    scope = Scope.of(controller.session)
    sliders = [each for each in basic.sliders() if each.type_name == WHITE_BALANCE]

    def work(snapshot: Snapshot, job: Job) -> Edit:
        document = basic.with_step(snapshot.document, scope, sliders[0])
        step = basic.controls(document, scope)[sliders[0]].own
        assert step
        trial = Snapshot(document, snapshot.evaluator, snapshot.photo_path, snapshot.lesson)
        given = trial.value(sources_in_order(document.graph[step.node])[0], job)
        [place] = given.photo_map.points([position])
        shifts = neutralising(_light_at(given, place))
        values = {s: s.port.clamp(round(v, 3)) for s, v in zip(sliders, shifts, strict=True)}
        return basic.setting(values, scope, snapshot.photo)

    controller.compute_edit("Pick white balance", work)


def neutralising(light: Array) -> tuple[float, float]:
    """The temperature and the tint that make a linear colour grey.

    The first moves red and blue apart by a stop each, and the second takes a stop of green.
    """
    red, green, blue = np.log2(light).tolist()
    return (blue - red) / 2, green - (red + blue) / 2


def _light_at(image: Image, position: Array) -> Array:
    centre = (position * image.shape[::-1]).astype(int)
    window = Window.around(centre[None], _REACH, image.shape)
    if window.is_empty:
        raise NotYetError("Click on the picture.")
    pixels = image.in_working_space().region(window).reshape(-1, 3)
    light: Array = to_linear(pixels).mean(axis=0)
    if (np.abs(pixels - 1) < _CLIPPED).any(axis=1).mean() > 0.5:
        raise NotYetError("That is burnt out, so its colour is lost. Click a darker grey or white.")
    if light.min() < _DARKEST:
        raise NotYetError("That is too dark or too vivid. Click something grey or white.")
    return light
