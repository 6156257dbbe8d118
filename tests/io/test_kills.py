import subprocess

import PIL.Image

import photograft
from tests.benchmarks.measure import PHOTOGRAFT
from tests.benchmarks.soak import TOKEN, Teach, picture, soak


def test_the_old_or_the_new_state_opens_after_a_kill(tmp_path):
    assert [kills for _, kills, *_ in soak(tmp_path, 6)] == [2, 2, 2]


def test_two_processes_teaching_one_graph_lose_no_lesson(tmp_path):
    graph, teachers = Teach(tmp_path).file, []
    PIL.Image.fromarray(TOKEN).save(tmp_path / "mask.png")
    for number in range(6):
        PIL.Image.fromarray(picture(number)).save(tmp_path / f"{number}.png")
    for names in ("012", "345"):
        photos = [tmp_path / f"{name}.png" for name in names]
        answer = f"selection={tmp_path}/mask.png"
        teachers.append(
            subprocess.Popen([*PHOTOGRAFT, "teach", graph, *photos, "--answer", answer])
        )
    assert [teacher.wait() for teacher in teachers] == [0, 0]
    assert len(photograft.load(graph).document.lessons) == 6
