import json
from pathlib import Path

import numpy as np
import PIL.Image
import pytest

import photograft
from photograft.errors import FileError, GraphError
from photograft.sdk import Socket, WorkingImage, node
from tests.nodes.flow.scenes import TALL, WIDE, grey_photo, level, switched, with_condition

PHOTO = Socket("photo")
pytestmark = pytest.mark.usefixtures("scratch_folder")


@pytest.fixture
def shop(tmp_path):
    for name, shape in (("tall", TALL), ("wide", WIDE)):
        grey_photo(tmp_path / f"p/{name}.jpg", shape, iso=100)
    macro = photograft.new()
    negative = macro.add("negative", "adjust.invert", image=macro.add("photo", "load.photo"))
    mask = macro.add("mask", "mask.ellipse", image=PHOTO)
    macro.add("web", "save.image", image=negative, name="web/{stem}", size=30, location=False)
    macro.add("matte", "save.image", image=mask, name="{stem}-matte")
    macro.add("print", "save.image", image=negative, format="tif", depth=16)
    return macro


def files_in(folder):
    return sorted(f.relative_to(folder).as_posix() for f in folder.rglob("[!.]*.*"))


def has_gps(file):
    return bool(PIL.Image.open(file).getexif().get_ifd(0x8825))


def test_one_run_writes_each_file_in_its_own_way(shop, tmp_path, cli):
    shop.save("shop.graft")
    call = cli("run", "shop.graft", "p", "-o", "out", "--json")
    others = json.loads(call.out)["photos"][0]["others"]
    assert [*map(Path, others)] == [Path("out/web/tall.jpg"), Path("out/tall-matte.png")]
    out = tmp_path / "out"
    assert len(files_in(out)) == 6
    assert (PIL.Image.open(out / "web/wide.jpg").size, level(out / "web/wide.jpg")) == (
        (30, 20),
        155,
    )
    assert (has_gps(out / "wide.tif"), has_gps(out / "web/wide.jpg")) == (True, False)
    assert "2 unchanged" in cli("run", "shop.graft", "p", "-o", "out").out
    (out / "web/tall.jpg").unlink()
    assert "Wrote 3 files to out, 1 unchanged" in cli("run", "shop.graft", "p", "-o", "out").out


def test_the_options_of_the_run_fill_in_and_can_drop_the_location(shop, tmp_path):
    shop.run_all("p/wide.jpg", "out", size=45, location=False, name="x-{stem}")
    out = tmp_path / "out"
    assert files_in(out) == ["web/x-wide.jpg", "x-wide-matte.png", "x-wide.tif"]
    assert [PIL.Image.open(out / name).width for name in files_in(out)] == [30, 45, 45]
    assert not has_gps(out / "x-wide.tif")


def test_the_runs_depth_gives_way_to_a_nodes_format(shop, tmp_path):
    shop.set("web.format", "jpg").run_all("p/wide.jpg", "out", preset="print")
    assert files_in(tmp_path / "out") == ["web/wide.jpg", "wide-matte.tif", "wide.tif"]


def test_one_result_is_saved_with_its_nodes_options(shop):
    shop.run("p/wide.jpg", "web").save("one.jpg")
    assert PIL.Image.open("one.jpg").size == (30, 20) and not has_gps("one.jpg")


def test_an_ordinary_output_is_written_too_and_a_named_node_alone(shop, tmp_path):
    shop.add("dark", "adjust.exposure", image=PHOTO, stops=-1)
    shop.run_all("p/wide.jpg", "all")
    shop.run_all("p/wide.jpg", "one", node="web")
    assert [len(files_in(tmp_path / folder)) for folder in ("all", "one")] == [4, 1]


@pytest.mark.parametrize("name", ["../{stem}", "/tmp/{stem}", "a/../../{stem}", "C:{stem}"])
@pytest.mark.parametrize("wired", [False, True])
def test_no_name_leads_out_of_the_folder(shop, tmp_path, name, wired):
    shop.set("web.name", shop.add("text", "value.text", value=name) if wired else name)
    with pytest.raises(GraphError, match=r"Node 'web'.*Cannot name results"):
        shop.run_all("p", "out")
    assert not (tmp_path / "out").exists()


def test_no_file_replaces_an_original_or_a_strangers(shop, tmp_path):
    with pytest.raises(FileError, match="one of the originals"):
        shop.set("web.name", "p/{stem}").run_all("p", ".", overwrite=True)
    (tmp_path / "out").mkdir()
    (theirs := tmp_path / "out/tall-matte.png").write_text("mine")
    assert [each.state for each in shop.run_all("p", "out")] == ["failed", "written"]
    assert theirs.read_text() == "mine"


def test_two_nodes_cannot_share_a_name(shop):
    shop.add("again", "save.image", image=PHOTO, name="WEB/{stem}")
    with pytest.raises(GraphError, match="both write"):
        shop.run_all("p", "out")


def test_an_option_cannot_depend_on_the_photo(shop):
    shop.set("web.size", shop.add("facts", "measure.photo", image=PHOTO))
    with pytest.raises(GraphError, match="'size' must be known before"):
        shop.run_all("p", "out")


def test_a_change_in_any_file_is_flagged_after_approval(shop):
    shop.approve("p/wide.jpg")
    assert shop.run("p/wide.jpg").flags == ()
    assert len(shop.set("mask.width", 0.1).run("p/wide.jpg").flags) == 1


def test_a_branch_that_is_not_taken_writes_nothing_also_on_a_cluster(shop, tmp_path, cluster):
    macro = with_condition()
    stops = macro.add("stops", "parameter.auto", image=PHOTO, guess=0.0)
    light = macro.add("light", "adjust.exposure", image=PHOTO, stops=stops)
    upright = macro.add("upright", "save.image", image=light, name="portraits/{stem}")
    switched(macro, upright, macro.add("level", "save.image", image=PHOTO, name="others/{stem}"))
    macro.teach(np.full((*TALL, 3), 0.4), {"stops": 1.0})
    for state in ("written", "unchanged"):
        outcomes = macro.run_all("p", "out", scheduler=cluster.scheduler_address)
        assert [(each.state, len(each.job.files)) for each in outcomes] == [(state, 2)] * 2
    out = tmp_path / "out"
    assert files_in(out) == ["others/wide.jpg", "portraits/tall.jpg", "tall.jpg", "wide.jpg"]
    assert level(out / "portraits/tall.jpg") > 130


def test_a_photo_is_analysed_once_for_files_of_all_sizes(shop):
    @node("test.analyse")
    def analyse(image: WorkingImage) -> float:
        analyse.calls += 1
        return 1.0

    analyse.calls, stops = 0, shop.add("stops", analyse, image=PHOTO)
    shop.set("negative.image", shop.add("light", "adjust.exposure", image=PHOTO, stops=stops))
    [outcome] = shop.run_all("p/wide.jpg", "out", size=50)
    assert (len(outcome.job.files), analyse.calls) == (4, 1)
