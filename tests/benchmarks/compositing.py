"""Cut-outs and blending.

The best of five rounds at 1024 x 768, with a region of 250,000 pixels, in turn with the peer.
"""

import cv2
import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from photograft.imaging.colour_space import quantise
from photograft.samples import sample_photos
from photograft.sdk import read_photo
from photograft.values import Image, Mask, Stroke, Strokes
from photograft_nodes.composite import poisson
from photograft_nodes.composite.paste import blend
from photograft_nodes.cutout.colours import colour_models
from photograft_nodes.cutout.cut import gmm_cut
from photograft_nodes.cutout.marks import BACKGROUND, OBJECT, lasso
from tests.benchmarks.measure import best_times

SHAPE = (768, 1024)


def sample(name):
    return Image(read_photo(sample_photos()[name]).resized(SHAPE).pixels)


def ellipse(x, y, across, down, diameter):
    turn = np.linspace(0, 2 * np.pi, 60)
    points = np.c_[x + across * np.cos(turn), y + down * np.sin(turn)]
    return Strokes((Stroke(tuple(map(tuple, points.tolist())), diameter),))


def row(times, step, peer):
    ours, theirs = times[step], times[peer]
    print(f"| {step} | {ours:.0f} | {peer} | {theirs:.0f} | {theirs / ours:.1f}x |")


def cutting():
    photo, canvas, loop = sample("coffee"), sample("peaks"), ellipse(0.48, 0.55, 0.29, 0.33, 0.035)
    trimap, pixels = lasso(photo, loop), quantise(photo.pixels)
    colours = colour_models(photo, trimap)
    scribble = Strokes((Stroke(((0.19, 0.45), (0.19, 0.65)), 0.01),))
    marks = [trimap.marks == BACKGROUND, trimap.marks == OBJECT]
    hints = np.select(marks, [cv2.GC_BGD, cv2.GC_FGD], cv2.GC_PR_FGD).astype(np.uint8)

    def from_lasso(**rest):
        trimap = lasso(photo, loop)
        return gmm_cut(photo, trimap, colours=colour_models(photo, trimap), **rest)

    def grab_cut():
        cv2.grabCut(pixels, hints.copy(), None, None, None, 1, cv2.GC_INIT_WITH_MASK)

    steps = {
        "GMM and cut from a lasso": from_lasso,
        "The same with the seam term": lambda: from_lasso(canvas=canvas),
        "One more scribble": lambda: gmm_cut(photo, trimap, scribble, colours=colours),
    }
    times = best_times({"`cv2.grabCut`": grab_cut} | steps)
    for name in steps:
        row(times, name, "`cv2.grabCut`")
    return f"The cut-out has {from_lasso().coverage.sum():,.0f} pixels."


def blending():
    canvas, part = sample("peaks"), sample("leaves")
    y, x = np.indices(SHAPE) - np.array(SHAPE)[:, None, None] / 2
    region = np.hypot(x / 1.2, y) < 256.1 * (1 + 0.15 * np.sin(5 * np.arctan2(y, x)))
    mask, inside = Mask(region), np.flatnonzero(region)
    lines = [sparse.diags_array([-1.0, 2, -1], offsets=[-1, 0, 1], shape=(n, n)) for n in SHAPE]
    laplacian = sparse.kronsum(*lines[::-1]).tocsr()[inside]
    matrix, rim = laplacian[:, inside].tocsc(), canvas.pixels * ~region[..., None]
    demand = laplacian @ (part.pixels - rim).reshape(-1, 3)
    levels, results = [quantise(each) for each in (part.pixels, canvas.pixels, mask.coverage)], {}

    def ours(solver):
        poisson._factorised.cache_clear()
        results[solver] = blend(canvas, part, mask, method="poisson", keep_colour=0, solver=solver)

    times = best_times(
        {
            "Poisson, cold": lambda: ours("multigrid"),
            "Poisson, the paper's solver": lambda: ours("factorised"),
            "`splu`": lambda: results.update(splu=splu(matrix).solve(demand)),
            "`cv2.seamlessClone`": lambda: cv2.seamlessClone(
                *levels[:2], levels[2].copy(), (512, 384), cv2.NORMAL_CLONE
            ),
        }
    )
    row(times, "Poisson, cold", "`splu`")
    row(times, "Poisson, cold", "`cv2.seamlessClone`")
    row(times, "Poisson, the paper's solver", "`splu`")
    error = np.abs(results["multigrid"].pixels[region] - results["splu"].clip(0, 1)).max()
    return f"The region has {len(inside):,} pixels; we are within {255 * error:.2f}/255 of `splu`."


if __name__ == "__main__":
    print("| Step | ms | Peer | ms | Speed |\n|---|---|---|---|---|")
    print("", cutting(), blending(), sep="\n")
