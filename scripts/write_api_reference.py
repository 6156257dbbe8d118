"""Writes docs/api.md from the docstrings of the public API."""

import ast
import inspect
import re
from collections.abc import Iterator
from dataclasses import is_dataclass
from functools import cached_property
from importlib import import_module
from itertools import pairwise
from pathlib import Path
from textwrap import dedent

import photograft
from photograft import conformance, macro, sdk, values
from photograft.batch.run import Job, Outcome
from photograft.io.photos.delivery import Delivery
from photograft.learning import LearnedEdit
from photograft.teaching.check import Step
from photograft.teaching.compare import Comparison
from photograft.teaching.measure import Score
from photograft.teaching.review import Review

PAGE = Path(__file__).parents[1] / "docs" / "api.md"

_RETURNED = (
    macro.Macro,
    macro.Result,
    macro.Lut,
    Delivery,
    Outcome,
    Job,
    Review,
    Step,
    Score,
    Comparison,
    LearnedEdit,
)

PLUGIN_PARTS = {
    "photograft.imaging.resample": "resize resize_part shape_within blur sample centres",
    "photograft.imaging.colour_space": "to_linear from_linear quantise to_unit",
    "photograft.imaging.regions": "Components distance_from dilated eroded opened closed",
    "photograft.imaging.matting": "refine_edges",
    "photograft.imaging.deferred": "assembled is_large",
    "photograft.imaging.threads": "side_by_side",
    "photograft_nodes.select.base": "Selector selected with_confidence",
    "photograft_nodes.strokes.base": "StrokeLearner",
    "photograft_nodes.parameters.base": "SliderLearner Table",
    "photograft_nodes.backbones.segmenter": "Segmenter PhotoEmbedding Proposal",
    "photograft_nodes.backbones.runtime": "open_session once",
    "photograft_nodes.backbones.onnx_file": "PictureNetwork",
    "photograft_nodes.composite.apply": "mix patched",
}
"""What the built-in nodes lean on most, and so a plug-in may too. The rest of these is private."""


def plugin_parts() -> dict[str, dict[str, object]]:
    return {
        module: {name: getattr(import_module(module), name) for name in names.split()}
        for module, names in PLUGIN_PARTS.items()
    }


def public_names() -> dict[str, dict[str, object]]:
    """By section of the page, each name and what it stands for."""
    functions = {n: f for n, f in inspect.getmembers(photograft, inspect.isfunction) if n[0] != "_"}
    return {
        "photograft": functions,
        "Macros, and what they return": {kind.__name__: kind for kind in _RETURNED},
        **{
            module.__name__: {name: getattr(module, name) for name in module.__all__}
            for module in (values, sdk, conformance)
        },
    }


def reference() -> Iterator[str]:
    yield "# API reference"
    yield (
        "Written by `scripts/write_api_reference.py`. The examples run as tests, with the names of "
        "their module and `np` at hand. [Python and plug-ins](writing-nodes.md) is the guide."
    )
    for section, names in (public_names() | plugin_parts()).items():
        yield f"## {section}"
        for name, item in names.items():
            yield f"### `{name}`"
            yield from _described(name, item)


def docstring_of(name: str, item: object) -> str:
    """Its own, never an inherited or a generated one. For an alias, the text below it."""
    if definition := _definition(item):
        return ast.get_docstring(definition) or ""
    for file in sorted(Path(photograft.__file__).parent.rglob("*.py")):
        is_here = re.search(rf"^{name}\b[^(]* = ", source := file.read_text("utf-8"), re.MULTILINE)
        if is_here and (note := _attribute_notes(ast.parse(source)).get(name)):
            return note
    return ""


def _described(name: str, item: object) -> Iterator[str]:
    definition = _definition(item)
    if isinstance(definition, ast.FunctionDef):
        yield f"`{_signature(definition)}`"
    yield from _markdown(docstring_of(name, item))
    if not isinstance(definition, ast.ClassDef):
        return
    # A class of the public API is described with what it inherits from a private one.
    public = [each for names in public_names().values() for each in names.values()]
    for base in (each for each in item.__bases__ if is_dataclass(each) and each not in public):
        definition.body[:0] = _definition(base).body
    if is_dataclass(item) or hasattr(item, "_fields"):
        notes = _attribute_notes(definition)
        fields = [each for each in definition.body if isinstance(each, ast.AnnAssign)]
        rows = [
            f"- `{ast.unparse(each.target)}: {ast.unparse(each.annotation)}` "
            + " ".join(notes.get(ast.unparse(each.target), "").split())
            for each in fields
            if not ast.unparse(each.target).startswith("_")
        ]
        yield from ["\n".join(row.rstrip() for row in rows)] if rows else []
    for method in definition.body:
        is_public = isinstance(method, ast.FunctionDef) and not method.name.startswith("_")
        if is_public and (text := ast.get_docstring(method)):
            is_property = isinstance(
                inspect.getattr_static(item, method.name), property | cached_property
            )
            yield f"**`{name}.{method.name if is_property else _signature(method)}`**"
            yield from _markdown(text)


def _definition(item: object) -> ast.ClassDef | ast.FunctionDef | None:
    item = inspect.unwrap(item) if hasattr(item, "__wrapped__") else item
    is_defined = inspect.isclass(item) or inspect.isfunction(item)
    if not (is_defined and item.__module__.startswith("photograft")):
        return None
    module = ast.parse(Path(inspect.getfile(item)).read_text("utf-8"))
    return next(each for each in module.body if getattr(each, "name", "") == item.__name__)


def _signature(function: ast.FunctionDef) -> str:
    arguments = re.sub(r"^(self|cls)(, |$)", "", ast.unparse(function.args))
    return f"{function.name}({arguments}) -> {ast.unparse(function.returns)}"


def _attribute_notes(parent: ast.Module | ast.ClassDef) -> dict[str, str]:
    """The text that stands below each assignment."""
    return {
        ast.unparse(getattr(before, "target", None) or before.targets[0]): after.value.value
        for before, after in pairwise(parent.body)
        if isinstance(before, ast.AnnAssign | ast.Assign)
        and isinstance(after, ast.Expr)
        and isinstance(after.value, ast.Constant)
    }


def _markdown(docstring: str) -> Iterator[str]:
    """A docstring in NumPy's style."""
    summary, *sections = re.split(r"\n\n(\w+)\n-{3,}\n", docstring)
    yield summary
    for title, text in zip(sections[::2], sections[1::2], strict=True):
        if title == "Examples":
            yield f"```pycon\n{text}\n```"
        elif entries := re.findall(r"^(\S.*)\n((?: +.*\n?)+)", text, re.MULTILINE):
            rows = [f"| `{name}` | {' '.join(dedent(note).split())} |" for name, note in entries]
            yield "\n".join([f"| {title} | |", "|---|---|", *rows])
        else:
            yield f"{title}: {text}"


if __name__ == "__main__":
    PAGE.write_text("\n\n".join(reference()) + "\n", "utf-8", newline="\n")
