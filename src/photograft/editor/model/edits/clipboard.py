"""Copying and pasting nodes, with all that they were taught."""

import tempfile
import zipfile
from dataclasses import replace
from pathlib import Path

from photograft.editor.model.edits.arrange import moved, placed
from photograft.errors import GraphError, PhotograftError
from photograft.io.graphs.reader import load_document, unpack_document
from photograft.io.graphs.serialise import graph_as_text
from photograft.io.graphs.writer import pack_document
from photograft.teaching.damage import require_undamaged
from photograft.teaching.document import Document
from photograft.values import Point

MEDIA_TYPE = "application/x-photograft"


def copied(document: Document, names: list[str], inside: str) -> Document:
    return document.edit(placed, inside).part(names, inside)


def pasted(document: Document, part: Document, at: Point, inside: str) -> Document:
    """With the part's top left corner at a point."""
    places = {name: node.position or (0, 0) for name, node in placed(part.graph).nodes.items()}
    left, top = (min((place[axis] for place in places.values()), default=0) for axis in (0, 1))
    places = {name: (x - left + at[0], y - top + at[1]) for name, (x, y) in places.items()}
    return document.edit(placed, inside).paste(
        replace(part, graph=moved(part.graph, places)), inside
    )


def encoded(part: Document) -> tuple[str, bytes]:
    """The nodes as text for any program, and with their lessons' photos for photograft alone."""
    require_undamaged(part)
    return graph_as_text(part.graph), pack_document(part)


def decoded(text: str, packed: bytes) -> Document:
    try:
        if packed:
            return unpack_document(packed)
        with tempfile.TemporaryDirectory() as folder:
            (file := Path(folder, "clipboard")).write_text(text, "utf-8", "replace")
            return load_document(file)
    except (PhotograftError, ValueError, zipfile.BadZipFile) as error:
        raise GraphError("The clipboard holds no nodes.") from error
