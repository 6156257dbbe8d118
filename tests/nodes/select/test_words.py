"""Selecting by words, with the real networks."""

from unittest.mock import patch

import numpy as np
import pytest

import photograft
from photograft.errors import PhotograftError
from photograft.samples import sample_photos
from photograft.sdk import read_photo
from photograft.values import Box, Mask
from photograft_nodes.backbones import siglip
from tests.nodes.select.stand_ins import colour_backbone
from tests.nodes.select.test_things import red_discs, taught
from tests.support import DATA, iou, needs_data

ASTRONAUT, COFFEE = (read_photo(sample_photos()[name]) for name in ("astronaut", "coffee"))


def told(text):
    macro = photograft.new()
    macro.add("thing", "select.deep", image=macro.add("photo", "load.photo"), text=text)
    return macro


def bounds(result):
    return Box.around(result.value.coverage > 0.5)


def test_words_select_what_they_name_with_no_lesson():
    result = told("the spoon").run(COFFEE)
    # Its bowl, on the saucer. The handle shows again beyond the cup, and may be taken too.
    assert result.value.coverage[285, 360] > 0.9 and result.value.coverage.mean() < 0.04
    assert result.confidence > 0.5


@needs_data
def test_words_select_all_of_an_animal_that_fills_the_frame():
    result = told("dog").run(DATA / "products/dog6_01.jpg", size=640)
    assert bounds(result).corners[:, 1].max() > 0.9 and not result.flags  # Down to its paws.


def test_words_select_nothing_where_there_is_no_such_thing():
    result = told("dog").run(ASTRONAUT)
    assert result.value.is_empty and result.flags == ("thing: nothing found",)


def test_a_lesson_that_shows_nothing_does_not_undo_the_words():
    macro = told("the spoon").teach(ASTRONAUT, {"thing": Mask.empty(ASTRONAUT.shape)})
    assert bounds(macro.run(COFFEE)) == bounds(told("the spoon").run(COFFEE))


@needs_data
def test_one_lesson_on_another_dog_does_not_lose_what_the_words_find():
    images, masks = DATA / "things/dog/images", DATA / "things/dog/masks"
    macro = told("the dog").teach(
        images / "000000022892.jpg", {"thing": masks / "000000022892.png"}
    )
    found = np.asarray(macro.run(images / "000000000307.jpg")) > 0.5
    assert iou(found, read_photo(masks / "000000000307.png").pixels[..., 0] > 0.9) > 0.7


@pytest.mark.parametrize("text", ["", "  "])
def test_siglip_is_not_loaded_without_words(text):
    photo, ball = red_discs((0.45, 0.55))[0]
    with patch.object(siglip, "_run", side_effect=AssertionError):
        assert taught(text=text).run(photo).flags == ("thing: not taught yet",)
        assert np.asarray(taught((photo, ball), text=text).run(red_discs((0.6, 0.4))[0][0])).any()


def test_a_network_that_reads_no_words_is_refused():
    macro = told("dog")
    macro.set("thing.language", macro.add("colours", colour_backbone))
    with pytest.raises(PhotograftError, match="'mean colour' reads none"):
        macro.run(COFFEE, "thing")


@needs_data
def test_words_that_name_the_subject_are_as_sure_as_it_and_still_count_after_a_lesson():
    dog, cat = (read_photo(DATA / f"products/{name}_00.jpg", 512) for name in ("dog6", "cat"))
    macro = photograft.load("blur-background").set("selection.text", "the dog")
    assert macro.run(dog, "selection").flags == ()
    assert macro.teach(dog).run(cat, "selection").flags
