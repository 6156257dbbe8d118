import doctest
import importlib
import inspect
import linecache
from pathlib import Path

import numpy as np
import pytest

from scripts.write_api_reference import PAGE, docstring_of, plugin_parts, public_names, reference

ROOT = Path(__file__).parents[1]
WITH_EXAMPLES = [
    ".".join(file.relative_to(ROOT / folder).with_suffix("").parts).removesuffix(".__init__")
    for folder in ("src", "nodes")
    for file in sorted((ROOT / folder).rglob("*.py"))
    if ">>>" in file.read_text("utf-8")
]
PUBLIC = {name: item for names in public_names().values() for name, item in names.items()}


@pytest.mark.parametrize("module", WITH_EXAMPLES)
def test_the_examples_in_docstrings_run(module, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    linecache.clearcache()  # Or doctest looks again at the files of all earlier tests.
    failed, tried = doctest.testmod(importlib.import_module(module), extraglobs={"np": np})
    assert tried and not failed


def test_every_public_name_has_a_docstring():
    parts = (part for names in plugin_parts().values() for part in names.items())
    assert [name for name, item in (*PUBLIC.items(), *parts) if not docstring_of(name, item)] == []


def test_every_public_function_describes_its_parameters():
    methods = inspect.getmembers(PUBLIC["Macro"], inspect.isroutine)
    functions = [item for item in PUBLIC.values() if inspect.isfunction(item)]
    functions += [method for name, method in methods if not name.startswith("_")]
    undescribed = [
        f"{function.__name__}: {parameter}"
        for function in functions
        for parameter in inspect.signature(function).parameters
        if parameter != "self" and parameter not in function.__doc__.partition("Parameters")[2]
    ]
    assert undescribed == []


def test_the_reference_is_up_to_date():
    assert PAGE.read_text("utf-8") == "\n\n".join(reference()) + "\n", (
        "run scripts/write_api_reference.py"
    )
