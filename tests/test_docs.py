"""The docs' `sh` and `python` blocks run, in order. `console` blocks install or open things."""

import re
import shlex
from pathlib import Path

import cv2
import numpy as np
import pytest

import photograft
from photograft.samples import FOLDER, sample_photos
from scripts.write_reference import PAGE, reference

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    return re.findall(r"^```(sh|python|json)\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.M)


@pytest.fixture
def desk(tmp_path, monkeypatch):
    """The files that the examples name."""
    monkeypatch.chdir(tmp_path)
    for name in ("meadow", "peaks"):
        photo, sky = (
            cv2.resize(cv2.imread(str(path)), (192, 128), interpolation=cv2.INTER_AREA)
            for path in (sample_photos()[name], FOLDER / "sky" / f"{name}.png")
        )
        trimap = np.where(np.isin(blurred := cv2.blur(sky, (9, 9)), (0, 255)), blurred, 128)
        for file, pixels in {
            f"photos/{name}.jpg": photo,
            f"lessons/{name}.jpg": photo,
            f"edited/{name}.jpg": photo // 4 * 3,
            f"masks/{name}.png": sky,
            f"trimaps/{name}.png": trimap,
            "sketch.png": 255 - cv2.Canny(sky, 50, 100),
        }.items():
            Path(file).parent.mkdir(exist_ok=True)
            cv2.imwrite(file, pixels)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda p: p.name)
def test_the_examples_run(page, desk, cli):
    names = {}
    for language, code in blocks(page):
        if language == "python":
            exec(compile(code, "<example>", "exec"), names)
        elif language == "sh":
            for program, *arguments in filter(
                None, (shlex.split(n, True) for n in code.split("\n"))
            ):
                call = cli(*arguments)
                assert (program, call.status) == ("photograft", 0), call.err
        elif '"photograft"' in code:
            Path("example.graft").write_text(code)
            assert photograft.load("example.graft").run("photos/peaks.jpg").value.shape == (
                128,
                192,
            )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / (file or page.name)
        assert target.exists(), file
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w-]", "", t.lower().replace(" ", "-")) for t in titles]


def test_the_node_reference_is_up_to_date():
    assert PAGE.read_text("utf-8") == "\n\n".join(reference()) + "\n", (
        "run scripts/write_reference.py"
    )
