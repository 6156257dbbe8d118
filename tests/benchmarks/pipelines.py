"""Formulas, networks and hiding faces.

Formulas and `filter.onnx` draw a 24-megapixel photo band by band; the times are CPU seconds, the
best of three. The network is a 9 x 9 blur, so its figures are those of the tiling alone.
`blur-faces` is scored on every second of 47 photos of AFW and Helen; its thresholds were chosen on
the others. A marked face counts as hidden if all of its 68 landmarks are covered. For small faces,
each photo is shrunk until its smallest marked face has that width, and laid on grey of
2,048 x 2,048 pixels. Only `mask.faces` is run on those.
"""

import json
import time

import numpy as np

import photograft
from photograft.imaging.threads import in_runs
from photograft.sdk import read_photo
from photograft.values import Image, Window
from photograft_nodes.adjust.channels import saturation
from photograft_nodes.adjust.expression import expression
from photograft_nodes.adjust.tone import levels
from photograft_nodes.features.deep import deep_features
from photograft_nodes.filter.network import onnx_filter
from photograft_nodes.privacy import Faces
from tests.benchmarks.measure import alone, peak_gigabytes, scratch, table
from tests.nodes.label.test_own_model import chain
from tests.nodes.test_own_networks import BOX_BLUR, DOUBLE, FREE
from tests.support import DATA, photos


def large():
    return Image.from_array(np.random.default_rng(0).integers(0, 256, (4000, 6000, 3), np.uint8))


def cpu_seconds(edit, image, rounds=3):
    def once():
        start, result = time.process_time(), edit(image)
        in_runs(lambda band: result.region(band).shape, [*Window.whole(result.shape).bands()])
        return time.process_time() - start

    return min(once() for _ in range(rounds))


def formulas():
    image = large()
    for text, name, built_in in (
        ("{} ** 0.8", "adjust.levels", lambda photo: levels(photo, gamma=1.25)),
        ("mix(luma, {}, 1.5)", "adjust.saturation", lambda photo: saturation(photo, 0.5)),
    ):
        ours = cpu_seconds(lambda p, t=text: expression(p, *map(t.format, "rgb")), image)
        peer = cpu_seconds(built_in, image)
        yield f"`{text.format('r')}`", f"{ours:.2f}", f"`{name}`, {peer:.2f}", f"{ours / peer:.1f}x"


def upscaled(model):
    seconds = cpu_seconds(lambda photo: onnx_filter(photo, model), large(), rounds=1)
    return f"{seconds:.0f}", f"{peak_gigabytes():.2f} GB"


def hidden(mask, faces, shape):
    points = (np.array(faces) / shape[::-1]).clip(0, 0.9999) * mask.shape[::-1]
    x, y = points.astype(int).transpose(2, 0, 1)
    return (mask.coverage[y, x] > 0.5).all(axis=1).tolist()


def faces():
    marked = json.loads((DATA / "people/landmarks.json").read_text())
    macro, found = photograft.load("blur-faces"), {"As they are": [], "32 px": [], "16 px": []}
    flagged = 0
    for file in (portraits := photos("people/images")[1::2]):
        image, own = read_photo(file), marked[f"images/{file.name}"]
        result = macro.run(file, "selection")
        found["As they are"] += hidden(result.value, own, image.shape)
        flagged += bool(result.flags)
        smallest = np.ptp(np.array(own)[..., 0], axis=1).min()
        for width in (32, 16):
            small = image.within(round(max(image.shape) * width / smallest))
            canvas = np.full((2048, 2048, 3), 0.5, np.float32)
            canvas[700:, 500:][Window.whole(small.shape)] = small.pixels
            placed = np.multiply(own, small.shape[0] / image.shape[0]) + np.array([500, 700])
            found[f"{width} px"] += hidden(
                Faces.untaught(
                    Image(canvas), features=deep_features(Image(canvas).within(1024))
                ).answer,
                placed,
                (2048, 2048),
            )
    table(("Faces", "Hidden"), [(name, f"{sum(v)} of {len(v)}") for name, v in found.items()])
    scenery = [macro.run(file, "selection") for file in photos("landscapes/images")[3::6]]
    blurred, doubted = (
        sum(not r.value.is_empty for r in scenery),
        sum(bool(r.flags) for r in scenery),
    )
    print(
        f"It flags {flagged} of the {len(portraits)} photos. Of {len(scenery)} landscapes, "
        f"it blurs something in {blurred} and flags {doubted}."
    )


if __name__ == "__main__":
    with scratch() as folder:
        (model := folder / "up.onnx").write_bytes(chain(FREE, BOX_BLUR, DOUBLE).SerializeToString())
        row = "24 to 96 megapixels, which are 1.15 GB as floats", *alone(upscaled, model)
        table(("Formula", "Seconds", "Built-in node", "Ratio"), formulas())
        table(("`filter.onnx`", "Seconds", "Peak memory"), [row])
        faces()
