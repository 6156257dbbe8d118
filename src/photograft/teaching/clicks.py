"""Correcting a selection by clicks and other prompts."""

from collections.abc import Iterable

from photograft.drawing.painted import painted_answer
from photograft.engine.context import WORKING_SIZE, Context, Photo
from photograft.engine.declare import FunctionType, declared_type
from photograft.engine.evaluator import Evaluator
from photograft.engine.registry import installed
from photograft.engine.task import Keep, Task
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
    clicks = []
    for point, erases in (*((p, False) for p in added), *((p, True) for p in erased)):
        shape = evaluator.values([full])[0].shape if max(point) > 1 else (1, 1)
        clicks.append(Prompt("click", (_position(point, shape, photo),), erases=erases))
    embedding = evaluator.value(embedding_task(planner, path, picture, context))
    prompts = Prompts((*prompts_of(answer, image).items, *clicks))
    return prompted(answer, prompts, image, embedding)


def prompts_of(answer: Mask, image: Image) -> Prompts:
    """Those that made a learner's answer, as they lie on an image."""
    return _unpainted(answer, image).prompts


def prompted(answer: Mask, prompts: Prompts, image: Image, embedding: object) -> Mask:
    """A learner's answer with other prompts. What was painted on it stays."""
    prompting = _prompting()
    arguments = {Image: image, Mask: _unpainted(answer, image), Prompts: prompts}
    inputs = {
        name: embedding if port.derived_by else arguments[port.type]
        for name, port in prompting.inputs.items()
        if port.derived_by or port.type in arguments
    }
    return painted_answer(prompting.stage.function(**inputs), answer.painted, image)


def embedding_task(planner: DocumentPlanner, node: str, picture: Task, context: Context) -> Task:
    """It is planned as the node's own, so that it uses the node's segmenter and is shared."""
    derived = (port.derived_by for port in _prompting().inputs.values() if port.derived_by)
    helper = declared_type(next(derived).node)
    assert isinstance(helper, FunctionType)
    return planner.call(node, helper.stage, context, {"image": picture}, Keep.ALWAYS)


def _unpainted(answer: Mask, image: Image) -> Mask:
    return (answer.found or answer).laid_on(image.photo_map, image.shape)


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
