"""Deliveries saved by name, which the editor, the command line and Python share."""

from dataclasses import fields
from pathlib import Path
from typing import Any

import msgspec

from photograft.errors import FileError, suggestion
from photograft.io.atomic import write_atomically
from photograft.io.folders import settings_folder
from photograft.io.photos.delivery import Delivery
from photograft.io.photos.read import read_bytes
from photograft.paths import as_text

BUILT_IN = {
    "web": Delivery("jpg", 2048, 85, profile="srgb", sharpen="screen", location=False),
    "print": Delivery("tif", depth=16, profile="adobe-rgb", sharpen="print"),
}

_LARGEST_FILE = 2**24


def delivery_of(preset: str | None = None, **options: Any) -> Delivery:
    """A preset, or the default delivery, with those options changed that are not None."""
    presets, preset = (export_presets(), as_text(preset)) if preset else ({}, None)
    if preset and preset not in presets:
        hint = suggestion(preset, presets) or f" There are {', '.join(presets)}."
        raise FileError(f"There is no export preset '{preset}'.{hint}")
    chosen = {name: value for name, value in options.items() if value is not None}
    return presets[preset].yielding_to(chosen) if preset else Delivery(**chosen)


def export_presets() -> dict[str, Delivery]:
    """The built-in ones, then the user's, which may take their place."""
    return BUILT_IN | saved_presets()


def saved_presets() -> dict[str, Delivery]:
    if not (file := _file()).exists():
        return {}
    content = read_bytes(file, _LARGEST_FILE)
    try:
        stored = msgspec.json.decode(content.decode("utf-8-sig"), type=dict[str, dict[str, Any]])
        return {name: _checked(options) for name, options in stored.items()}
    except (msgspec.DecodeError, UnicodeDecodeError, FileError) as error:
        raise FileError(f"Cannot read the export presets in {file}: {error}") from error


def save_preset(name: str, delivery: Delivery | None) -> None:
    """Add or replace one of the user's presets, or with None delete it."""
    from filelock import FileLock

    file = _file()
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(file.with_suffix(".lock")):  # Another window may be saving one too.
            presets = {
                key: each for key, each in (saved_presets() | {name: delivery}).items() if each
            }
            write_atomically(file, msgspec.json.format(msgspec.json.encode(presets)))
    except OSError as error:
        raise FileError(f"Cannot write {file}: {error.strerror}.") from error


def _checked(options: dict[str, Any]) -> Delivery:
    """A misspelt option is an error: ignored, "loaction" would give the location away."""
    known = [field.name for field in fields(Delivery)]
    if unknown := [name for name in options if name not in known]:
        raise FileError(f"There is no option '{unknown[0]}'.{suggestion(unknown[0], known)}")
    return msgspec.convert(options, Delivery)


def _file() -> Path:
    return settings_folder() / "export-presets.json"
