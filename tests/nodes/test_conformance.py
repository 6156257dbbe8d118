from dataclasses import replace

import numpy as np
import PIL.Image
import pytest

from photograft.conformance import ConformanceError, check_node
from photograft.engine.registry import installed
from photograft.io.photos.read import decode_photo
from photograft.samples import sample_photos
from photograft.sdk import file_digest, node, read_photo
from photograft.values import (
    Features,
    Image,
    Labels,
    Mask,
    Match,
    Matches,
    Prompt,
    Prompts,
    Region,
    Stroke,
    Strokes,
    Trimap,
    Window,
)
from photograft_nodes.features.deep import deep_features
from photograft_nodes.label.face import label_faces
from photograft_nodes.label.skin import label_skin
from photograft_nodes.search.sketches import load_sketch
from tests.io.photos.raw.negatives import GREY, negative
from tests.nodes.cutout.stubborn import Stubborn, StubbornSegmenter, Undecided
from tests.nodes.label.test_own_model import PLANES, chain
from tests.nodes.search.stand_ins import search_inputs
from tests.nodes.select.stand_ins import ColourSegmenter
from tests.nodes.test_own_networks import painting
from tests.nodes.test_sky import WHITE, rough, under


@pytest.fixture(scope="module")
def special_inputs(tmp_path_factory):
    """For the nodes that need what the checks cannot make up."""
    drawing = tmp_path_factory.mktemp("conformance") / "drawing.png"
    PIL.Image.fromarray(np.tri(64, dtype=bool)).save(drawing)
    (model := drawing.with_name("mine.onnx")).write_bytes(
        chain(PLANES, ("Relu", {})).SerializeToString()
    )
    (same := drawing.with_name("same.onnx")).write_bytes(
        chain([1, 3, 128, 128], ("Relu", {})).SerializeToString()
    )
    lama = painting(drawing.with_name("lama.onnx"))
    sketch, cat = load_sketch(drawing), sample_photos()["cat"]
    matches = Matches((Match(file_digest(cat), str(cat)),))
    portrait = read_photo(sample_photos()["astronaut"], 384)
    faces = label_faces(portrait)
    [head] = faces.named("face")
    lower_half = Mask(np.repeat([[0], [1]], 32, axis=0).repeat(64, axis=1).astype(np.float32))
    dull = portrait.mapped(lambda pixels: pixels * np.linspace(0.3, 0.6, 3, dtype=np.float32))
    blemished = np.array(
        portrait.cropped(Window(slice(48, 132), slice(126, 210))).resized((384, 384)).pixels
    )
    blemished[228:236, 120:128] *= 0.75
    spotty = Image(blemished)
    on_faces = "label.length", "paint.hair", "strokes.along", "strokes.transfer"
    return {
        "raw.develop": {"temperature": 4000.0},
        "raw.temperature": {"image": decode_photo(negative(GREY, lit_by=(1.1, 1, 0.4)), "a.dng")},
        **{name: {"labels": faces} for name in on_faces},
        "adjust.expression": {"red": "r2 * mask"},
        "flow.each": {"labels": faces},
        "flow.gather": {"edit": dull},
        "measure.count": {"labels": faces},
        "filter.smooth_skin": {"labels": faces},
        "label.spots": {"image": spotty, "labels": label_skin(spotty, label_faces(spotty))},
        "label.teeth_and_eyes": {"labels": faces},
        "measure.light": {"image": dull},
        "adjust.auto_levels": {"image": dull},
        "adjust.keep_toning": {"image": dull.mapped(lambda pixels: pixels[..., [1, 1, 1]])},
        "adjust.complexion": {
            "image": dull,
            "skin": Mask(np.ones((8, 8), np.float32)),
            "labels": faces,
        },
        "label.car": {
            "labels": Labels((replace(head, name="car"),)),
            "segmenter": StubbornSegmenter(),
        },
        "mask.instances": {
            "segmenter": ColourSegmenter(),
            "mask": Mask(np.ones((8, 8), np.float32)),
        },
        "label.person": {"features": deep_features(portrait), "segmenter": StubbornSegmenter()},
        "select.deep": {"segmenter": ColourSegmenter(), "text": "face"},
        "mask.words": {"text": "face"},
        **{
            name: {"options": '{"n_estimators": 5}'}  # The usual hundred trees take seconds.
            for name in ("select.sklearn", "parameter.sklearn")
        },
        "sky.crop": {"labels": Labels((Region("sky", 1 - lower_half.coverage),))},
        "sky.outline": {
            "image": under(WHITE),
            **dict(zip(("mask", "labels"), rough(), strict=True)),
        },
        "strokes.across": {"mask": Mask(np.ones((64, 64), np.float32)), "stop_at": lower_half},
        **search_inputs(sketch),
        "backbone.embed": {"segmenter": StubbornSegmenter()},
        "composite.fit": {"sketch": sketch},
        "cutout.find": {
            "embedding": Undecided(),
            "text": "face",
            "trimap": Trimap(np.full((8, 8), 128, np.uint8)),
        },
        "cutout.prompt": {
            "embedding": Stubborn(),
            "prompts": Prompts((Prompt("click", ((0.2, 0.8),)),)),
        },
        "cutout.segment": {
            "embedding": Stubborn(),
            "trimap": Trimap(np.full((8, 8), 128, np.uint8)),
            "scribbles": Strokes((Stroke(((0.2, 0.8),), 0.02),)),
        },
        "label.onnx": {"model": model, "classes": "red, green, blue"},
        "mask.faces": {
            "image": portrait,
            "people": Labels((Region("person", lower_half.coverage),)),  # Has no face.
            "features": deep_features(portrait),
        },
        "filter.onnx": {"model": same},
        "backbone.inpainter": {"model": lama},
        "backbone.onnx": {"model": model},
        "composite.watermark": {"text": "Ana"},
        "search.match": {"matches": matches},
        "search.pick": {"matches": matches},
        "search.rerank": {"matches": matches, "sketch": sketch},
        "load.image": {"path": sample_photos()["cat"]},
        **{name: {"path": drawing} for name in ("load.mask", "load.trimap", "load.sketch")},
    }


@pytest.mark.parametrize("name", sorted(installed().types))
def test_every_built_in_node_conforms(name, special_inputs):
    check_node(installed()[name], special_inputs.get(name))


def test_a_node_that_looks_at_a_wire_but_does_not_heed_it_fails():
    @node("adjust.careless")
    def careless(image: Image, features: Features, mask: Mask) -> Image:
        """Darken what is masked."""
        assert features.maps
        return image.with_pixels(image.pixels * mask.at(image.shape)[..., None])

    with pytest.raises(ConformanceError, match=r"what is wired to 'features'\.$"):
        check_node(careless)


def test_only_the_baselines_have_ports_that_they_do_not_read():
    kinds = installed().types.values()
    idle = {kind.name for kind in kinds if not all(p.is_read for p in kind.inputs.values())}
    assert idle == {"select.average", "strokes.average"}
