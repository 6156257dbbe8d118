"""Strokes in a scene follow what explains the lessons, and doubt grows where that is unclear."""

import numpy as np
import pytest

from photograft.values import Features, Image, Labels, Region, Stroke, Strokes
from photograft_nodes.strokes.transfer import Transfer

ROWS = (np.arange(60)[:, None] + 0.5) / 60 + np.zeros(90)


def scene(horizon, seed):
    """Sky over land with a streak in it, which lies anywhere and is all that features show."""
    streak = np.exp(-(((ROWS - np.random.default_rng(seed).uniform(0.6, 0.9)) / 0.05) ** 2))
    sky = (horizon > ROWS).astype(np.float32)
    return {
        "image": Image.from_array(np.full((120, 180, 3), 0.5)),
        "labels": Labels((Region("sky", sky),)),
        "features": Features({"streak": streak[..., None].astype(np.float32)}),
    }


def predicted(height_for, horizons, horizon, **settings):
    def band(y):
        return Strokes((Stroke(((0.1, y), (0.9, y)), 0.03),))

    lessons = [
        Transfer.examples(band(height_for(h)), **scene(h, n)) for n, h in enumerate(horizons)
    ]
    prediction = Transfer.predict(Transfer.fit(lessons), **scene(horizon, 9), **settings)
    heights = [y for stroke in prediction.answer.strokes for _, y in stroke.points]
    return prediction, np.mean(heights or [9])


@pytest.mark.parametrize(
    ("height_for", "reason"),
    [(lambda _: 0.7, "the frame"), (lambda horizon: horizon + 0.35, "the bottom of the sky")],
)
def test_a_band_keeps_to_what_the_lessons_agree_on(height_for, reason):
    prediction, height = predicted(height_for, (0.2, 0.5, 0.35), 0.1)
    assert height == pytest.approx(height_for(0.1), abs=0.015)
    assert (prediction.reason, prediction.flag) == (f"placed by {reason}", "")


def test_lessons_that_fit_two_explanations_are_trusted_only_where_those_agree():
    alike, _ = predicted(lambda _: 0.55, (0.2, 0.2, 0.2), 0.2)
    unlike, _ = predicted(lambda _: 0.55, (0.2, 0.2, 0.2), 0.5)
    assert (alike.flag, unlike.flag) == ("", "unsure")


def test_a_band_is_flagged_where_its_edge_is_missing():
    assert predicted(lambda horizon: horizon + 0.35, (0.2, 0.5, 0.35), 0)[0].flag
