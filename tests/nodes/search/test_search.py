import json
import shutil
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
import pytest

from photograft.samples import sample_photos
from photograft.sdk import FileError, file_digest, read_photo
from photograft.values import Edges, Image, Match, Matches, Sketch
from photograft_nodes.index import _postings
from photograft_nodes.search.choose import pick
from photograft_nodes.search.descriptors import shog
from photograft_nodes.search.lines import orientation_map
from photograft_nodes.search.rank import smooth
from photograft_nodes.search.rerank import rerank
from photograft_nodes.search.sketches import load_sketch
from tests.support import DATA, needs_data, photos


def matches(call):
    return [json.loads(line)["matches"] for line in call.out.splitlines()]


def test_a_line_counts_by_its_length_at_its_angle():
    lines = np.zeros((64, 64), bool)
    lines[10, 4:28], lines[36:60, 50] = True, True
    lengths = orientation_map(lines, (32, 32), 8)
    assert lengths[0, 0, 4] == pytest.approx(24) and lengths[1, 1, 0] == pytest.approx(24)
    assert lengths.sum() == pytest.approx(48)


def test_descriptors_are_the_papers_and_empty_ones_are_dropped():
    lines = np.zeros((256, 256), np.uint8)
    assert shog(Edges(lines)).rows.shape == (0, 4 * 4 * 8)
    rows = shog(Edges(cv2.circle(lines, (40, 40), 25, 1))).rows
    assert 50 < len(rows) < 250 and np.allclose(np.linalg.norm(rows, axis=1), 1, atol=1e-5)
    assert len(shog(Edges(cv2.circle(lines, (128, 128), 100, 1))).rows) == 500


def test_the_inverted_index_gives_the_cosines_of_a_plain_scan():
    random = np.random.default_rng(0)
    weights = random.random((41, 1000)) * (random.random((41, 1000)) < 0.2)
    weights /= np.linalg.norm(weights, axis=1, keepdims=True)
    block = _postings.updated(_postings.EMPTY, np.arange(0), enumerate(weights[:30]))
    block = _postings.updated(block, np.arange(10, 30), enumerate(weights[30:40], 30))
    expected = weights[:40] @ weights[40] * (np.arange(40) >= 10)
    assert np.allclose(_postings.cosines(block, weights[40])[:40], expected, atol=1e-4)


def test_like_photos_share_their_scores_and_a_lone_one_keeps_its_own():
    scores = smooth(np.array([0.4, 0.0, 0.3]), np.eye(2)[[0, 0, 1]], 10, 10, 0.3)
    assert scores[2] == pytest.approx(0.3) and 0.18 < scores[1] < scores[0] < 0.22


@pytest.mark.parametrize("method", ["deep", "shog"])
def test_it_matters_neither_where_nor_how_large_nor_in_what_company(
    cli, library, tmp_path, tracing, method
):
    index, options = tmp_path / "index", ("--json", "--method", method)
    assert cli("index", library, "-o", index, "--method", method).status == 0
    cup = library / "coffee.jpg"
    sketches = tracing(cup), tracing(cup, 3.0, 300), tracing(library / "rocket.jpg")
    together = matches(cli("search", index, *sketches, *options))
    assert [Path(found[0]["path"]).stem for found in together] == ["coffee", "coffee", "rocket"]
    assert matches(cli("search", index, sketches[2], *options)) == together[2:]


def test_an_empty_sketch_is_named_and_the_others_go_on_a_sheet(cli, library, tmp_path, tracing):
    PIL.Image.new("L", (50, 50), 255).save(tmp_path / "blank.png")
    cli("index", library, "-o", tmp_path / "index", "--method", "shog")
    sketches, sheet = (tmp_path / "blank.png", tracing(library / "cat.jpg")), tmp_path / "sheet.jpg"
    call = cli("search", tmp_path / "index", *sketches, "--method", "shog", "--sheet", sheet)
    assert call.status == 1 and "blank.png is empty" in call.err
    assert "cat.jpg" in call.out.splitlines()[1] and read_photo(sheet).shape[1] > 1000


@pytest.mark.parametrize("mode", ["1", "RGB", "I;16", "clear", "white on black", "blue on grey"])
def test_a_sketch_is_read_however_it_was_saved(tmp_path, mode):
    ink = cv2.circle(np.zeros((80, 80), np.uint8), (40, 40), 30, 1, 2) > 0
    pixels = {
        "I;16": np.uint16(65535) * ~ink,
        "clear": np.where(ink[..., None], (0, 0, 0, 255), 0).astype(np.uint8),
        "white on black": ink,
        "blue on grey": np.where(ink[..., None], (20, 40, 230), 200).astype(np.uint8),
    }.get(mode)
    drawing = PIL.Image.fromarray(~ink if pixels is None else pixels)
    (drawing.convert(mode) if pixels is None else drawing).save(tmp_path / "sketch.png")
    assert (load_sketch(tmp_path / "sketch.png").lines == ink).all()


@needs_data
def test_a_drawing_finds_an_elephant_that_is_a_small_part_of_a_photo(cli, tmp_path):
    rows = (DATA / "sketch_search/photos.csv").read_text().splitlines()
    files = {c: [r.split(",")[0] for r in rows if f",{c}" in r] for c in ("elephant", "helicopter")}
    (folder := tmp_path / "photos").mkdir()
    for number, landscape in enumerate(photos("landscapes/images")[:8]):
        scene = PIL.Image.open(landscape).convert("RGB").resize((900, 600))
        if number < 4:
            kind = "elephant" if number < 2 else "helicopter"
            thing = PIL.Image.open(DATA / "sketch_search" / files[kind][number])
            scene.paste(thing.resize((270, 200)), (540, 330))
        scene.save(folder / f"{number}.jpg")
    cli("index", folder, "-o", tmp_path / "index", "--workers", 0)
    drawings = [p for p in photos("sketch_search/sketches") if "elephant" in p.name][:6]
    best = [found[0] for found in matches(cli("search", tmp_path / "index", *drawings, "--json"))]
    right = [match for match in best if Path(match["path"]).stem in "01"]
    located = [np.allclose(match["box"], (0.6, 0.55, 0.9, 0.88), atol=0.13) for match in right]
    assert sum(located) >= 5  # The network runs in 8 bits, and its rounding can tip one.


def test_reranking_prefers_the_photo_whose_surroundings_suit_the_canvas(tmp_path):
    found = []
    for name, ground, score in (("snow", (240, 240, 250), 0.5), ("grass", (60, 140, 50), 0.4)):
        photo = PIL.Image.new("RGB", (100, 100), ground)
        photo.paste((200, 30, 30), (30, 30, 70, 70))
        photo.save(tmp_path / f"{name}.png")
        found.append(Match(name, str(tmp_path / f"{name}.png"), score, (0.3, 0.3, 0.7, 0.7)))
    canvas = np.full((100, 200, 3), 0.95)
    canvas[:, 100:] = 0.25, 0.55, 0.2

    def order(x, weight):
        sketch = Sketch(cv2.circle(np.zeros((100, 200)), (x, 50), 20, 1))
        return rerank(Matches(tuple(found)), Image(canvas), sketch, weight).found[0].digest

    assert (order(50, 0.7), order(150, 0.7), order(150, 0)) == ("snow", "grass", "snow")


def test_a_chosen_photo_is_followed_to_where_the_index_knows_it(cli, library, tmp_path):
    chosen = Match(file_digest(library / "cat.jpg"), str(library / "cat.jpg"))
    moved = Path(shutil.move(library, tmp_path / "moved"))
    shutil.copy(sample_photos()["rocket"], library.mkdir() or library / "cat.jpg")
    with pytest.raises(FileError, match="has changed or is gone"):
        pick(chosen=chosen)
    cli("index", moved, "-o", tmp_path / "index", "--method", "shog")
    photo = pick(chosen=chosen, index=tmp_path / "index")
    assert (photo.pixels == read_photo(moved / "cat.jpg").pixels).all()
