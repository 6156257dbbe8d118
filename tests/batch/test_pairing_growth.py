"""Finding each photo's edited version."""

import sys

from photograft.batch.pairing import pair_photos


def shoot(folder, originals, edited):
    for side, names in (("before", originals), ("after", edited)):
        (folder / side).mkdir(parents=True)
        for name in names:
            (folder / side / name).touch()
    return lambda: pair_photos([folder / "before"], {}, folder / "after")


def test_an_addition_is_not_a_longer_number_and_must_be_the_only_one(tmp_path):
    edited = "A_1-Edit-2.tif", "A_12-Edit.tif", "A_1-2.tif", "b bw.png", "b warm.png"
    found = shoot(tmp_path, ["a_1.jpg", "b.jpg"], edited)()
    assert [each.after.name for each in found] == ["A_1-Edit-2.tif", "b.*"]


def test_ten_times_the_photos_take_ten_times_the_work(tmp_path):
    def calls_for(count):
        stems, calls = [f"IMG_{number}" for number in range(count)], 0
        pair = shoot(
            tmp_path / str(count), [f"{s}.jpg" for s in stems], [f"{s}-Edit.tif" for s in stems]
        )

        def note(*_):
            nonlocal calls
            calls += 1

        sys.setprofile(note)
        try:
            found = pair()
        finally:
            sys.setprofile(None)
        assert all(each.after.name == f"{each.photo.stem}-Edit.tif" for each in found)
        return calls

    assert calls_for(500) < 11 * calls_for(50)
