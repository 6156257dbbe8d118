import numpy as np
import PIL.Image
import pytest

from photograft.conformance import check_node
from photograft.engine.registry import installed
from photograft.samples import sample_photos
from photograft.sdk import file_digest
from photograft.values import Match, Matches
from photograft_nodes.search.sketches import load_sketch
from tests.nodes.label.test_own_model import PLANES, chain


@pytest.fixture(scope="module")
def special_inputs(tmp_path_factory):
    """For the nodes that need what the checks cannot make up."""
    drawing = tmp_path_factory.mktemp("conformance") / "drawing.png"
    PIL.Image.fromarray(np.tri(64, dtype=bool)).save(drawing)
    (model := drawing.with_name("mine.onnx")).write_bytes(
        chain(PLANES, ("Relu", {})).SerializeToString()
    )
    sketch, cat = load_sketch(drawing), sample_photos()["cat"]
    matches = Matches((Match(file_digest(cat), str(cat)),))
    return {
        **{name: {"sketch": sketch} for name in ("search.deep", "search.shog")},
        "label.onnx": {"model": model, "classes": "red, green, blue"},
        "backbone.onnx": {"model": model},
        "search.pick": {"matches": matches},
        "search.rerank": {"matches": matches, "sketch": sketch},
        "load.image": {"path": sample_photos()["cat"]},
        **{name: {"path": drawing} for name in ("load.mask", "load.trimap", "load.sketch")},
    }


@pytest.mark.parametrize("name", sorted(installed().types))
def test_every_built_in_node_conforms(name, special_inputs):
    check_node(installed()[name], special_inputs.get(name))
