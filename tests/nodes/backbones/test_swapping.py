"""What arrives on a wire decides the result, or is refused with a reason."""

from dataclasses import replace

import numpy as np
import pytest

import photograft
from photograft.errors import PhotograftError
from photograft.macro import Macro
from photograft.sdk import Socket, WorkingImage, node, read_photo
from photograft.values import Features, Labels, Mask, Region
from photograft_nodes.features.deep import deep_features
from photograft_nodes.select.deep import Deep
from tests.kept.write_format_1 import KEPT, PHOTOS
from tests.nodes.select.stand_ins import ColourSegmenter, colour_backbone, colour_segmenter
from tests.support import iou


@node("features.noise")
def noise_features(image: WorkingImage) -> Features:
    return Features({"deep": np.random.default_rng(0).normal(size=(30, 30, 384)).astype("f4")})


@node("label.left")
def left_is_sky(image: WorkingImage) -> Labels:
    return Labels((Region("sky", np.float32([[1, 0]])),))


def wired(macro, target, kind, **inputs):
    source = macro.add(kind.__name__, kind, **inputs)
    graph = macro.document.graph.connect(source, target)
    return Macro(replace(macro.document, graph=graph))


def mask(macro, photo, name):
    return np.asarray(macro.run(PHOTOS / f"{photo}.jpg", name))


@pytest.mark.parametrize(
    ("port", "kind", "inputs"),
    [
        ("features", noise_features, {"image": "photo"}),
        ("extra", noise_features, {"image": "photo"}),
        ("backbone", colour_backbone, {}),
    ],
)
def test_a_plug_in_changes_the_close_up_of_the_lips(port, kind, inputs):
    macro = photograft.load(KEPT / "faces.graft")
    usual = mask(macro, "aside", "lips")
    inputs = {name: Socket(source) for name, source in inputs.items()}
    swapped = mask(wired(macro, f"lips.{port}", kind, **inputs), "aside", "lips")
    assert np.abs(swapped - usual).sum() > 0.01 * usual.sum() > 0


def test_a_plug_ins_labels_change_what_a_stored_selector_finds():
    macro = photograft.load(KEPT / "selections-export.graft")
    usual = mask(macro, "bridge", "deep")
    swapped = wired(macro, "deep.labels", left_is_sky, image=Socket("photo"))
    assert iou(mask(swapped, "bridge", "deep") > 0.5, usual > 0.5) < 0.99


@pytest.mark.parametrize(("file", "name"), [("selections", "deep"), ("faces", "lips")])
def test_a_released_export_refuses_another_backbone(file, name):
    macro = wired(
        photograft.load(KEPT / f"{file}-export.graft"), f"{name}.backbone", colour_backbone
    )
    with pytest.raises(PhotograftError, match=r"fitted on .*'dinov2-small'.*'mean colour'"):
        mask(macro, "aside", name)


def test_a_model_refuses_a_backbone_that_it_was_not_fitted_on():
    photo, colours = read_photo(PHOTOS / "meadow.jpg", 64), colour_backbone()
    other = replace(colours, identity="other colours")
    taught, new = (deep_features(photo, 64, backbone) for backbone in (colours, other))
    example = Deep.examples(Mask(np.float32([[1], [0]])), photo, taught, backbone=colours)
    model = Deep.fit([example], ColourSegmenter())
    with pytest.raises(PhotograftError, match=r"fitted on .*'mean colour'.*'other colours'"):
        Deep.predict(model, photo, new, backbone=other, segmenter=ColourSegmenter())


def test_the_shipped_heads_refuse_another_backbone():
    macro = photograft.new()
    photo, colours = macro.add("photo", "load.photo"), macro.add("colours", colour_backbone)
    features = macro.add("features", "features.deep", image=photo, backbone=colours)
    macro.add("scene", "label.scene", image=photo, features=features)
    labels = macro.add("labels", left_is_sky, image=photo)
    macro.add("car", "label.car", image=photo, labels=labels, backbone=colours)
    for name in ("scene", "car"):
        with pytest.raises(PhotograftError, match=f"{name} labeler was fitted on .*dinov2-small"):
            macro.run(PHOTOS / "cat.jpg", name)
    disc = np.where(np.hypot(*np.mgrid[-50:50, -50:50])[..., None] < 20, (1.0, 0, 0), (0, 0.2, 1))
    macro.add(
        "subject",
        "label.subject",
        image=photo,
        features=features,
        segmenter=macro.add("segmenter", colour_segmenter),
    )
    assert macro.run(disc, "subject").value.mask((5, 5), "subject").coverage[2, 2] > 0.9


def test_features_and_a_backbone_that_contradict_each_other_are_refused():
    macro = photograft.load(KEPT / "faces.graft")
    macro = wired(macro, "lips.features", noise_features, image=Socket("photo"))
    with pytest.raises(PhotograftError, match="Wire the same backbone to both"):
        mask(wired(macro, "lips.backbone", colour_backbone), "aside", "lips")
