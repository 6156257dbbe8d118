import numpy as np
import PIL.Image
import pytest

import photograft
from photograft.arguments import as_photo
from photograft.errors import PhotograftError
from photograft.sdk import Socket
from tests.nodes.flow.scenes import levels_in, squares

PHOTO, EACH = Socket("photo"), Socket("each")


def looping():
    macro = photograft.new()
    macro.add("photo", "load.photo")
    macro.add("lit", "mask.luminance_range", image=PHOTO, low=0.05, high=1, softness=0)
    macro.add("each", "flow.each", image=PHOTO, mask=Socket("lit"))
    return macro


def adding(macro, amount):
    """Ends the loop, in which the amount is added to each thing."""
    edit = macro.add("edit", "adjust.expression", image=PHOTO, red="r + u", u=amount)
    macro.add("result", "flow.gather", image=PHOTO, edit=edit, mask=EACH)
    return macro


@pytest.fixture
def learning():
    macro = looping()
    return adding(macro, macro.add("lift", "parameter.auto", image=PHOTO, mask=EACH, guess=0.0))


@pytest.mark.parametrize("tones", [(0.2, 0.7, 0.4), (0.3,), (0,)])
def test_each_thing_is_measured_and_edited_by_itself(tones):
    macro = looping()
    seen = macro.add("seen", "measure.tones", image=PHOTO, mask=EACH)
    adding(macro, macro.add("lack", "value.expression", text="0.5 - a", a=seen))
    result = macro.run(squares(*tones))
    np.testing.assert_allclose(levels_in(result), [0.5 * bool(t) for t in tones], atol=1e-3)
    assert np.asarray(result)[:8].max() == 0
    assert result.flags == (() if any(tones) else ("result: nothing found",))


def test_turns_count_from_the_left_and_one_can_be_looked_at():
    macro = adding(looping(), Socket("each", "number")).set("each.number", 2)
    photo = squares(0.5, 0.5, 0.5)
    np.testing.assert_allclose(levels_in(macro.run(photo)), [1.5, 2.5, 3.5])
    np.testing.assert_allclose(levels_in(macro.run(photo, "edit")), 2.5)


def test_a_switch_and_a_loop_may_lie_in_a_loop_in_a_group():
    macro = looping()
    halves = macro.add("gap", "mask.rectangle", image=PHOTO, width=2, height=0.1, y=0.4)
    cut = macro.add("cut", "mask.combine", mask=EACH, other=halves, operation="subtract")
    half = macro.add("half", "flow.each", image=PHOTO, mask=cut)
    outer = Socket("each", "number")
    step = macro.add(
        "step", "value.expression", text="a + 10 * b", a=outer, b=Socket("half", "turns")
    )
    edit = macro.add("edit", "adjust.expression", image=PHOTO, red="u", u=step)
    inner = macro.add("inner", "flow.gather", image=PHOTO, edit=edit, mask=half)
    odd = macro.add("odd", "value.expression", text="a % 2", a=outer)
    chosen = macro.add("chosen", "flow.switch", condition=odd, then=inner, otherwise=PHOTO)
    macro.add("result", "flow.gather", image=PHOTO, edit=chosen, mask=EACH)
    macro.document = macro.document.group([*macro.document.graph.nodes][2:], "per thing")
    np.testing.assert_allclose(levels_in(macro.run(squares(0.5, 0.5, 0.5))), [21, 0.5, 23])


def test_a_slider_in_a_loop_learns_from_each_thing_and_predicts_for_each(learning, tmp_path):
    for tones in ((0.2, 0.6, 0.3), (0.7, 0.25, 0.45), (0.55, 0.35, 0.15)):
        learning.teach(squares(*tones), {"lift": [0.5 - tone for tone in tones]})
    learning.save(tmp_path / "mine.graft").export(tmp_path / "shared.graft")
    for file in ("mine.graft", "shared.graft"):
        result = photograft.load(tmp_path / file).run(squares(0.62, 0.22, 0.4))
        np.testing.assert_allclose(levels_in(result), 0.5, atol=0.05)
    step = learning.check()[0]
    assert step.learned.value < step.averaged.value / 2


def test_an_approval_locks_each_answer(learning):
    learning.teach(squares(0.2, 0.6, 0.3, 0.4, 0.7), {"lift": "[0.3, -0.1, 0.2, 0.1, -0.2]"})
    photo = squares(0.25, 0.65)
    before = levels_in(learning.run(photo))
    assert before[0] - 0.25 > before[1] - 0.65
    after = learning.approve(photo).teach(squares(0.25, 0.5), {"lift": 0.9}).run(photo)
    np.testing.assert_allclose(levels_in(after), before)
    assert after.flags == ()


def test_answers_that_do_not_fit_the_things_are_refused(learning):
    photo = squares(0.2, 0.6, 0.3)
    before = learning.document
    for give in (learning.correct, learning.teach):
        with pytest.raises(PhotograftError, match=r"2 answers .* has 3"):
            give(photo, {"lift": [0.1, 0.2]})
    assert learning.document is before


def test_the_mask_of_a_loop_is_written_whole(learning, tmp_path):
    PIL.Image.fromarray(np.uint8(255 * squares(0.2, 0.6))).save(photo := tmp_path / "a.png")
    [outcome] = learning.run_all(photo, tmp_path / "out", masks=True)
    assert np.asarray(PIL.Image.open(outcome.job.masks[0]))[20, 20::40].tolist() == [255, 255]


def test_one_thing_is_corrected_while_the_others_are_still_predicted(learning):
    photo = as_photo(pixels := squares(0.2, 0.4, 0.6))

    def correct(number, answer):
        learning.set("each.number", number)
        learning.document = learning.document.correct_shown(photo, "lift", answer)
        assert learning.document.shown_answer(photo, "lift") == answer
        return levels_in(learning.run(pixels)) - (0.2, 0.4, 0.6)

    np.testing.assert_allclose(correct(2, 0.3), [0, 0.3, 0], atol=1e-6)
    learning.set("lift.guess", 0.1)
    np.testing.assert_allclose(correct(1, 0.0), [0, 0.3, 0.1], atol=1e-6)
    [lesson] = learning.teach(pixels).document.lessons.values()
    assert lesson.answers["lift"].unpack().answers == (0, 0.3, 0.1)
    np.testing.assert_allclose(correct(3, -0.1), [0, 0.3, -0.1], atol=1e-6)


def test_an_approval_holds_the_things_that_were_not_corrected(learning):
    photo = as_photo(pixels := squares(0.2, 0.4))
    learning.teach(squares(0.5), {"lift": 0.1})
    learning.document = learning.document.correct_shown(photo, "lift", 0.3)
    result = learning.approve(pixels).teach(squares(0.45), {"lift": 0.9}).run(pixels)
    assert (levels_in(result), result.flags) == (pytest.approx([0.5, 0.5]), ())
