"""What a plug-in needs of the engine. docs/api.md also lists values, imaging and base classes."""

from photograft.batch.discover import find_photos
from photograft.batch.subgraph import Subgraph, evaluate
from photograft.batch.workers import Workers, spread
from photograft.engine.cancel import Cancelled, checkpoint
from photograft.engine.context import WORKING_SIZE, CurrentPhoto, Photo, RenderSize, WorkingImage
from photograft.engine.declare import node
from photograft.engine.graph import Graph, Node, Socket, unused_name
from photograft.engine.migration import Retired, SavedNode
from photograft.engine.ports import (
    AtSize,
    Checked,
    DerivedBy,
    ForEach,
    Length,
    OnlyWith,
    PreparedBy,
    Range,
    Role,
    Unless,
    When,
)
from photograft.engine.registry import installed
from photograft.engine.task import file_digest
from photograft.errors import FileError, PhotograftError, WorkerCrashError
from photograft.imaging.arrays import check_size
from photograft.io.atomic import replacing, write_atomically
from photograft.io.downloads import from_hugging_face, from_wheel
from photograft.io.folders import cache_folder
from photograft.io.graphs.layout import laid_out
from photograft.io.graphs.reader import load_document
from photograft.io.photos.marks import read_drawing, read_mask, read_strokes, read_trimap
from photograft.io.photos.masks import as_mask
from photograft.io.photos.metadata import exif_of
from photograft.io.photos.naming import check_template
from photograft.io.photos.read import (
    PhotoFile,
    PhotoInMemory,
    picture_identity,
    read_bytes,
    read_photo,
)
from photograft.io.photos.sidecars import sidecar_orientation
from photograft.io.photos.write import encode_photo
from photograft.io.reports.sheet import write_sheet
from photograft.io.stamp import Stamp
from photograft.io.weights import Model, ModelError
from photograft.teaching.document import Document
from photograft.teaching.learner import Prediction, learner

__all__ = [
    "WORKING_SIZE",
    "AtSize",
    "Cancelled",
    "Checked",
    "CurrentPhoto",
    "DerivedBy",
    "Document",
    "FileError",
    "ForEach",
    "Graph",
    "Length",
    "Model",
    "ModelError",
    "Node",
    "OnlyWith",
    "Photo",
    "PhotoFile",
    "PhotoInMemory",
    "PhotograftError",
    "Prediction",
    "PreparedBy",
    "Range",
    "RenderSize",
    "Retired",
    "Role",
    "SavedNode",
    "Socket",
    "Stamp",
    "Subgraph",
    "Unless",
    "When",
    "WorkerCrashError",
    "Workers",
    "WorkingImage",
    "as_mask",
    "cache_folder",
    "check_size",
    "check_template",
    "checkpoint",
    "encode_photo",
    "evaluate",
    "exif_of",
    "file_digest",
    "find_photos",
    "from_hugging_face",
    "from_wheel",
    "installed",
    "laid_out",
    "learner",
    "load_document",
    "node",
    "picture_identity",
    "read_bytes",
    "read_drawing",
    "read_mask",
    "read_photo",
    "read_strokes",
    "read_trimap",
    "replacing",
    "sidecar_orientation",
    "spread",
    "unused_name",
    "write_atomically",
    "write_sheet",
]
