"""Finding node types, through the entry points of installed packages."""

import importlib
import logging
import os
import pkgutil
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.metadata import entry_points
from types import ModuleType
from typing import TypeVar

from photograft.engine.declare import NodeType, declared_type
from photograft.engine.migration import Retired
from photograft.errors import GraphError, describe, suggestion
from photograft.paths import expand_home

T = TypeVar("T")

ENTRY_POINT_GROUP = "photograft.nodes"
_FOLDERS = "photograft_plugins"
"""The package that the named folders make up, so that their files can import each other."""


class Registry:
    """What some modules declare at their top level: node types, models and commands."""

    def __init__(self, modules: Iterable[ModuleType]) -> None:
        everything = (item for module in modules for item in vars(module).values())
        self._declarations = list({id(item): item for item in everything}.values())
        self.retired = {each.name: each.group for each in self.instances(Retired)}
        self.types: dict[str, NodeType] = {}
        for kind in filter(None, map(declared_type, self._declarations)):
            if self.types.setdefault(kind.name, kind) is not kind:
                logging.getLogger(__name__).warning(
                    "Two plug-ins declare the node type '%s'. The first is used.", kind.name
                )

    def __getitem__(self, name: str) -> NodeType:
        if kind := self.get(name):
            return kind
        raise GraphError(f"There is no node type '{name}'.{suggestion(name, self.types)}")

    def get(self, name: str) -> NodeType | None:
        """The type that has this name, or once had it."""
        renamed = (kind for kind in self.types.values() if name and kind.lineage.formerly == name)
        return self.types.get(name) or next(renamed, None)

    def instances(self, kind: type[T]) -> list[T]:
        return [item for item in self._declarations if isinstance(item, kind)]


@cache
def installed() -> Registry:
    """The built-in nodes, every installed plug-in's, and those in the folders that the user names.

    PHOTOGRAFT_PLUGINS lists the folders. A module that fails to load is reported and passed over.
    """
    points = entry_points(group=ENTRY_POINT_GROUP)
    packages = [p.module for p in sorted(points, key=lambda p: (p.name != "builtin", p.name))]
    if folders := [*filter(None, os.environ.get("PHOTOGRAFT_PLUGINS", "").split(os.pathsep))]:
        sys.modules[_FOLDERS] = ModuleType(_FOLDERS)
        sys.modules[_FOLDERS].__path__ = [str(expand_home(folder)) for folder in folders]
        packages.append(_FOLDERS)
    return Registry(module for package in packages for module in _modules_below(package))


def _modules_below(name: str) -> Iterator[ModuleType]:
    """A module and its public submodules. Those named with an underscore load only when used."""
    try:
        module = importlib.import_module(name)
    except (Exception, SystemExit) as error:
        logging.getLogger(__name__).warning(
            "The plug-in %s failed to load: %s", name, describe(error)
        )
        return
    yield module
    for child in pkgutil.iter_modules(getattr(module, "__path__", [])):
        if not child.name.startswith("_"):
            yield from _modules_below(f"{name}.{child.name}")
