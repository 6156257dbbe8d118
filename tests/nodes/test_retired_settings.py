"""A saved node whose setting only kept an old algorithm opens as today's, with all else kept."""

import json

import pytest

import photograft

CASES = [
    ("cutout.matte", {"method": "closed_form", "softness": 0.02}, {"softness": 0.02}),
    ("mask.label", {"edges": "snapped", "names": "water"}, {"names": "water"}),
    ("label.face", {"thorough": False}, {}),
    ("adjust.complexion", {"spare_toned": False, "amount": 0.5}, {"amount": 0.5}),
    ("strokes.markov", {"align": "upright", "neaten": False}, {"neaten": False}),
    ("strokes.markov", {"align": "none"}, {"align": "none"}),
    (
        "strokes.transfer",
        {"keep_length": False, "snap_to_features": False, "guides": False, "hidden_parts": True},
        {"hidden_parts": True},
    ),
]


@pytest.mark.parametrize(("kind", "saved", "kept"), CASES)
def test_it_opens_without_the_setting_and_without_a_warning(kind, saved, kept, tmp_path, caplog):
    nodes = {
        "photo": {"type": "load.photo"},
        "step": {"type": kind, "wires": {"image": "photo"}, "settings": saved},
    }
    graph = {"photograft": 2, "output": "step", "nodes": nodes, "types": {kind: {"version": 2}}}
    (path := tmp_path / "old.graft").write_text(json.dumps(graph))
    step = photograft.load(path).document.graph["step"]
    changed = {n: v for n, v in step.settings.items() if v != step.type.inputs[n].default}
    assert changed == kept
    assert list(step.wires) == ["image"] and not caplog.records
