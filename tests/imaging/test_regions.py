"""The primitives on regions, against SciPy's."""

import numpy as np
import pytest
from scipy import ndimage

from photograft.imaging import regions
from photograft.imaging.regions import Components


@pytest.fixture(params=range(3))
def region(request):
    noise = np.random.default_rng(request.param).random((60, 81))
    return ndimage.gaussian_filter(noise, 1.2) > 0.49


@pytest.mark.parametrize("connectivity", [4, 8])
def test_components_are_measured_as_scipy_measures_them(region, connectivity):
    labels, count = ndimage.label(region, np.ones((3, 3)) if connectivity == 8 else None)
    parts, weights = Components(region, connectivity), np.random.default_rng(0).random(region.shape)
    assert len(parts) == count
    for number, part in enumerate(parts):
        (label,) = np.unique(labels[part])
        assert parts.areas[number] == (labels == label).sum()
        assert parts.window(number) == ndimage.find_objects(labels)[label - 1]
        assert parts.sums(weights)[number] == pytest.approx(weights[part].sum())
        assert parts.on_border()[number] == (part.sum() > part[1:-1, 1:-1].sum())
    assert [part.sum() for part in parts.by_area()] == sorted(parts.areas, reverse=True)
    assert parts.largest().sum() == parts.areas.max()


def test_components_that_touch_seeds_are_those_that_the_seeds_spread_to(region):
    seeds = np.zeros_like(region)
    seeds[30] = True
    spread = ndimage.binary_propagation(seeds & region, mask=region)
    assert np.array_equal(Components(region, 4).touching(seeds), spread)


def test_an_empty_region_has_no_components():
    parts = Components(nothing := np.zeros((4, 5), bool))
    assert parts.by_area() == []
    assert not (parts.largest() | parts.touching(~nothing)).any()


def test_holes_are_what_filling_adds(region):
    assert np.array_equal(regions.holes(region), ndimage.binary_fill_holes(region) & ~region)
    assert regions.holes(region, 4).sum() < regions.holes(region).sum()


def test_distances_are_euclidean(region):
    outside, inside = (ndimage.distance_transform_edt(side) for side in (~region, region))
    assert np.allclose(regions.distance_from(region, exact=True), outside, atol=1e-4)
    assert np.allclose(regions.signed_distance(region), inside - outside, rtol=0.05)
    assert regions.deepest_point(np.ones((5, 5), bool)) == (0.5, 0.5)


def test_morphology_leaves_the_border_alone(region):
    disc = regions.disc(2)
    assert np.array_equal(regions.dilated(region, 2), ndimage.binary_dilation(region, disc))
    shrunk = ndimage.binary_erosion(region, disc, border_value=1)
    assert np.array_equal(regions.eroded(region, 2), shrunk)
    assert regions.iou(regions.opened(region, 2), regions.closed(region, 2)) < 1
