import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import photograft
from photograft.errors import GraphError, PhotograftError
from photograft.values import Image, Mask
from photograft_nodes.adjust.expression import expression as recolour
from photograft_nodes.flow.values import expression, format_text, matches
from tests.support import noise


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a + b * c - d / 2", 2 + 3 * 4 - 2.5),
        ("-a ** 2 + d % b + d // a", -4 + 2 + 2),
        ("(a < b) + (a > b) + (b <= 3 < c)", 2),
        ("-(a == 2)", -1),
        ("(a and 0) + (0 or b) + (not 0)", 2),
        ("a / 0 if 0 else b", 3),
        ("clamp(d, 0, 1) + min(a, b, c) + max(a) + mix(a, c, 0.5)", 8),
        ("log2(8) * cos(pi) + hypot(b, c)\n + sqrt(c)", 4),
        ("smoothstep(0, 4, 1)", 3 / 16 - 2 / 64),
        ("linear(0.5)", 0.21404),
    ],
)
def test_a_formula_gives_what_arithmetic_does(text, expected):
    assert expression(text, 2, 3, 4, 5) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("a + e", "character 5, in `a + [here]e`: There is no 'e'"),
        ("a + sqr(b)", "Did you mean 'sqrt'"),
        ("a + * b", "character 5"),
        ("clamp(a)", "takes 3, not 1"),
        ("a ^ 2", "Write **"),
        ("", "empty"),
        ("__import__('os')", "has no meaning"),
        ("eval(a)", "no function 'eval'"),
        ("a.real", "only numbers"),
        ("[a for a in b]", "only numbers"),
        ("(lambda: 1)()", "only numbers"),
        ("min(*a)", "only numbers"),
        ("9 ** 9 ** 9 ** 9", "no finite number"),
        ("1 / (a - a)", "no finite number"),
        ("-" * 900 + "a", "nested"),
        ("(" * 400 + "a" + ")" * 400, "nested"),
        ("a+" * 5000 + "a", "1,000 characters"),
    ],
    ids=lambda each: each[:20],
)
def test_what_is_no_formula_is_refused_at_its_place(text, said):
    with pytest.raises(PhotograftError) as refusal:
        expression(text)
    assert said in str(refusal.value)


@given(
    st.lists(st.sampled_from([*"ab019.+-*/%<>=(),[]:ej ", " if ", " else ", "min("]), max_size=9)
)
def test_any_text_gives_a_number_or_a_plain_error(parts):
    try:
        value = expression("".join(parts), 1, 2)
    except PhotograftError as error:
        assert "formula" in str(error) or "`" in str(error)
    else:
        assert math.isfinite(value)


def test_a_mistake_stops_a_run_before_any_photo(tmp_path):
    macro = photograft.new()
    macro.add("mine", "adjust.expression", image=macro.add("photo", "load.photo"), green="g *")
    with pytest.raises(GraphError, match=r"Node 'mine'.*'green'.*character 4"):
        macro.run_all(tmp_path, tmp_path / "out")


@pytest.mark.parametrize("shape", [(24, 32), (1600, 2000)])
def test_each_channel_follows_its_formula(shape):
    image, other = noise(shape), noise(shape, seed=1)
    r, g, b = image.pixels.transpose(2, 0, 1)
    mask = Mask(np.full((2, 2), 0.25))
    alone = recolour(image, "r ** 2.2", "1 - g", "b * u", u=0.5)
    np.testing.assert_allclose(alone.pixels, np.dstack([r**2.2, 1 - g, b / 2]), atol=1e-5)
    mixed = recolour(image, "mix(g, b2, mask)", "x", "luma > y", other, mask)
    across, down = ((np.arange(n) + 0.5) / n for n in shape[::-1])
    lighter = (0.2126 * r + 0.7152 * g + 0.0722 * b) > down[:, None]
    np.testing.assert_allclose(mixed.pixels[..., 0], 0.75 * g + other.pixels[..., 2] / 4, atol=1e-5)
    np.testing.assert_allclose(mixed.pixels[3, :, 1], across, atol=1e-5)
    assert (mixed.pixels[..., 2] == lighter).mean() > 0.999


def test_no_pixel_becomes_undefined():
    result = recolour(Image(np.zeros((2, 2, 3))), "r / g", "1 / g", "log(b)")
    assert np.isfinite(result.pixels).all()


def test_text_is_filled_in_and_matched():
    assert format_text("{a}, f/{c:.1f}, {d} {a.__class__}", "Z6", c=2.84, d=800) == (
        "Z6, f/2.8, 800 {a.__class__}"
    )
    assert [matches("Apple iPhone 12", pattern) for pattern in ("*IPHONE*", "Canon*")] == [1, 0]
