"""Correcting a selection by clicks, without a window."""

from collections.abc import Iterable

from photograft.drawing.painted import painted_answer
from photograft.engine.context import WORKING_SIZE, Context, Photo
from photograft.engine.declare import FunctionType, declared_type
from photograft.engine.evaluator import Evaluator
from photograft.engine.registry import installed
from photograft.engine.task import Keep
from photograft.errors import GraphError
from photograft.teaching.document import Document
from photograft.teaching.planner import DocumentPlanner
from photograft.values import Image, Mask, Point, Prompt, Prompts, Shape


def clicked(
    document: Document,
    photo: Photo,
    path: str,
    added: Iterable[Point],
    erased: Iterable[Point],
    evaluator: Evaluator,
) -> Mask:
    """A learner's present mask for a photo, with things added and then others taken away."""
    planner, context = DocumentPlanner(document), Context(photo, WORKING_SIZE)
    selects = document.learner(path).answer_type is Mask and path not in planner.loops
    picture, full = planner.picture_of(path, context), planner.picture_of(path, Context(photo))
    if not (selects and picture and full):
        raise GraphError(f"'{path}' is no selection of the whole picture, so it takes no clicks.")
    given = document.given(photo, path)
    image = evaluator.value(picture).within(WORKING_SIZE)
    answer = given.unpack() if given else evaluator.value(planner.task(path, context))
    mask = (answer.found or answer).laid_on(image.photo_map, image.shape)
    prompts = mask.prompts
    for point, erases in (*((p, False) for p in added), *((p, True) for p in erased)):
        shape = evaluator.values([full])[0].shape if max(point) > 1 else (1, 1)
        prompts = prompts.plus(Prompt("click", (_position(point, shape, photo),), erases=erases))

    prompting, arguments = _prompting(), {Image: image, Mask: mask, Prompts: prompts}
    inputs = {n: arguments[p.type] for n, p in prompting.inputs.items() if p.type in arguments}
    for name, wanted in prompting.inputs.items():
        helper = declared_type(wanted.derived_by.node) if wanted.derived_by else None
        if isinstance(helper, FunctionType):  # Planned as the learner's, to use its segmenter.
            task = planner.call(path, helper.stage, context, {"image": picture}, Keep.ALWAYS)
            inputs[name] = evaluator.value(task)
    return painted_answer(prompting.stage.function(**inputs), answer.painted, image)


def _position(point: Point, shape: Shape, photo: Photo) -> Point:
    x, y = point[0] / shape[1], point[1] / shape[0]
    if not (0 <= x <= 1 and 0 <= y <= 1):
        raise GraphError(f"The click at {point[0]:g},{point[1]:g} lies outside {photo.name}.")
    return x, y


def _prompting() -> FunctionType:
    """The type of node that corrects a mask by prompts."""
    for kind in installed().types.values():
        takes_mask = any(port.type is Mask for port in kind.inputs.values())
        if isinstance(kind, FunctionType) and kind.input_for("prompts") and takes_mask:
            return kind
    raise GraphError("No installed plug-in corrects a mask by clicks.")
