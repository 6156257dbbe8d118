"""Aligning an edited photo with its original, and reading a graph's answers from the pair."""

import numpy as np
import PIL.Image
import pytest
from skimage.draw import disk

import photograft
from photograft.imaging.resample import blur
from photograft.io.photos.read import PhotoInMemory, read_photo
from photograft.samples import sample_photos
from photograft.teaching.edited import aligned_edit
from photograft.values import Image
from tests.support import iou

PHOTO = read_photo(sample_photos()["pagoda"], 320)


@pytest.mark.parametrize(
    "reframe",
    [
        lambda photo: photo.resize((200, 133), PIL.Image.LANCZOS),
        lambda photo: photo.rotate(4, PIL.Image.BICUBIC).crop((30, 25, 280, 190)),
        lambda photo: photo.transpose(PIL.Image.TRANSVERSE),
        lambda photo: photo.transform(
            photo.size, PIL.Image.PERSPECTIVE, (0.9, 0, 8, 0, 0.92, 4, 0, -2e-4), PIL.Image.BICUBIC
        ),
    ],
)
def test_an_edited_photo_is_laid_over_its_original(reframe):
    darker = Image(PHOTO.srgb() ** 1.8)
    edited = Image.from_array(np.asarray(reframe(PIL.Image.fromarray(darker.srgb_bytes()))))
    aligned = aligned_edit(PhotoInMemory(edited), PHOTO, "pagoda")
    known = np.full(aligned.shape, True) if aligned.alpha is None else aligned.alpha > 0.5
    wanted = darker.resized(aligned.shape).pixels
    error, off_by_one = (
        np.abs(blur((each - wanted) * known[..., None], 1))[known].mean()
        for each in (aligned.pixels, np.roll(wanted, 1, 1))
    )
    assert known.mean() > 0.55 and error < 0.4 * off_by_one


@pytest.mark.parametrize("inverted", [False, True])
def test_a_selection_and_its_slider_are_recovered_together(inverted):
    macro = photograft.new()
    photo = macro.add("photo", "load.photo")
    mask = macro.add("selection", "select.average", image=photo)
    mask = macro.add("rest", "mask.invert", mask=mask) if inverted else mask
    gamma = macro.add("gamma", "parameter.auto", image=photo, guess=1.0)
    edit = macro.add("levels", "adjust.levels", image=photo, gamma=gamma)
    macro.add("result", "composite.apply", image=photo, edit=edit, mask=mask)
    truth = np.zeros(PHOTO.shape, bool)
    truth[disk((140, 120), 60)] = True
    edited = np.where((truth != inverted)[..., None], PHOTO.srgb() ** 2, PHOTO.srgb())
    _, lesson = macro.lesson(PHOTO, None, Image(edited[:, :280]))
    assert iou(lesson.answers["selection"].unpack().at(PHOTO.shape) > 0.5, truth) > 0.93
    assert lesson.answers["gamma"].unpack() == pytest.approx(0.5, abs=0.04)
