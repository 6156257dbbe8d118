"""Bringing a node that an earlier version saved up to date."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from photograft.engine.ports import Port


@dataclass
class SavedNode:
    """A node as a graph file stores it, for a migration to change in place.

    Attributes
    ----------
    settings
        Each setting as JSON. One that was left at its default may be absent.
    wires
        The source of each wired input, as "node" or "node.output".

    Examples
    --------
    >>> saved = SavedNode({"amount": 50}, {})
    >>> saved.rename("amount", "percent")
    >>> saved.settings
    {'percent': 50}
    """

    settings: dict[str, Any]
    wires: dict[str, str]
    promoted: dict[str, list[str]] = field(default_factory=dict)
    """For each input, the inputs of the surrounding group that feed it."""

    def rename(self, old: str, new: str) -> None:
        """Move an input's value and wire to its new name."""
        for by_input in self._mappings():
            if old in by_input:
                by_input[new] = by_input.pop(old)

    def retire(self, name: str) -> None:
        """Drop the value and the wire of an input that no longer exists."""
        for by_input in self._mappings():
            by_input.pop(name, None)

    def _mappings(self) -> list[dict[str, Any]]:
        return [self.settings, self.wires, self.promoted]


Migration: TypeAlias = Callable[[SavedNode], None]


@dataclass(frozen=True)
class Lineage:
    """How a type of node has changed."""

    version: int = 1
    migrations: Mapping[int, Migration] = field(default_factory=dict)
    """By version: what turns a node of that version into one of the next."""
    formerly: str = ""
    """The name that the type had before."""


@dataclass(frozen=True)
class Retired:
    """A type of node that others have made needless. A stored one opens as a group of those.

    Declare it at the top level of a plug-in's module.

    Parameters
    ----------
    name
        The type's name.
    group
        As a graph file has it. Its `inputs` and `outputs` bear the names that the node's had.

    Examples
    --------
    >>> nodes = {"twice": {"type": "value.expression", "settings": {"text": "2 * a"}}}
    >>> group = {"inputs": {"x": ["twice.a"]}, "outputs": {"result": "twice"}, "nodes": nodes}
    >>> DOUBLE = Retired("value.double", group)
    """

    name: str
    group: Mapping[str, Any]


def migrate(
    name: str,
    saved: SavedNode,
    version: int,
    old_defaults: Mapping[str, Any],
    lineage: Lineage,
    inputs: Mapping[str, Port],
) -> None:
    """Update a node that was saved at `version`, when its settings had `old_defaults`.

    A default that has changed since becomes a setting, with no migration needed.
    """
    set_by_hand = set(saved.settings)
    saved.settings = {
        **{setting: raw for setting, raw in old_defaults.items() if setting not in saved.wires},
        **saved.settings,
    }
    for step in range(version, lineage.version):
        if step in lineage.migrations:
            lineage.migrations[step](saved)
    for setting in set(old_defaults) - set(inputs):
        if setting in saved.wires or setting in set_by_hand & set(saved.settings):
            logging.getLogger(__name__).warning(
                "Node '%s' no longer has the setting '%s', so its result may differ.", name, setting
            )
        saved.retire(setting)
    for setting in (set(saved.settings) & set(old_defaults)) - set_by_hand:
        if not _is_another_valid_value(inputs[setting], saved.settings[setting]):
            del saved.settings[setting]


def _is_another_valid_value(port: Port, raw: Any) -> bool:
    try:
        return bool(raw != port.default_as_json and port.parse(raw) != port.default)
    except ValueError:
        return False
