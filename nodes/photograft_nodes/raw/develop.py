"""Going back to the light that the sensor recorded, and making a picture of it anew."""

from dataclasses import replace
from typing import Annotated, Literal

import numpy as np

from photograft.imaging.colour_space import LUMA
from photograft.imaging.raw.development import (
    DEVELOPMENT,
    KELVINS,
    WIDE_PROFILE,
    Development,
    mixed,
)
from photograft.imaging.raw.highlights import compressed
from photograft.imaging.raw.tone import MIDDLE_GREY, Tone
from photograft.sdk import PhotograftError, Range, WorkingImage, node
from photograft.values import Array, Image


@node("raw.develop")
def develop(
    image: Image,
    temperature: Annotated[float, Range(0, KELVINS[1], slider=(KELVINS[0], 12_000))] = 0.0,
    tint: Annotated[float, Range(-2, 2, slider=(-0.5, 0.5))] = 0.0,
    exposure: Annotated[float, Range(-8, 8, slider=(-3, 3))] = 0.0,
    recovery: Annotated[float, Range(0, 1)] = 0.0,
    curve: Literal["camera", "standard", "linear"] = "camera",
    correct_lens: bool = True,
    lens: str = "",
) -> Image:
    """Develop a RAW photo with your own white balance, exposure and tone curve.

    It belongs right after the photo. `temperature` is that of the light in kelvins, or 0 for as
    shot. A `tint` of 1 is one stop less green. `exposure` is in stops, and acts before the curve.
    `recovery` brings blown highlights back under white. The `standard` and `linear` curves are the
    same for every frame. A lens that Lensfun knows is corrected for distortion, colour fringes and
    vignetting: name it in `lens` if the file does not. Any other photo counts as lit by 6,500 K.
    """
    if 0 < temperature < KELVINS[0]:
        raise PhotograftError(
            f"The temperature is in kelvins, from {KELVINS[0]:,}, and not {temperature:g}. "
            "0 is as shot."
        )
    old = Development.of(image.metadata)
    tone = {"standard": Tone.standard(), "linear": Tone.linear()}.get(curve, old.tone)
    correction = None
    if correct_lens and DEVELOPMENT in image.metadata:
        from photograft_nodes.raw._lens import correction_for

        correction = correction_for(image, lens)
    if not (temperature or tint or exposure or recovery or correction) and tone == old.tone:
        return image

    gains = old.gains_for(temperature or old.temperature) * np.exp2([0, -tint, 0])
    gains /= LUMA @ old.to_srgb @ gains
    rebalance = old.to_wide @ np.diag(gains * 2**exposure) @ np.linalg.inv(old.to_wide)
    knee, white = tone.light_for(MIDDLE_GREY), tone.light_for(1)

    def to_tones(light: Array) -> Array:
        light = mixed(light, rebalance)
        return tone.tones(compressed(light, knee, white, recovery) if recovery else light)

    wide = image.changed(depth=32).in_profile(
        WIDE_PROFILE
    )  # In floating point, nothing is clipped.
    light = wide.mapped(old.tone.light)
    result = (correction(light) if correction else light).mapped(to_tones).in_working_space()
    metadata = dict(result.metadata)
    if DEVELOPMENT in metadata:
        illuminant = tuple((old.illuminant / gains).tolist())
        metadata[DEVELOPMENT] = replace(old, tone=tone, illuminant=illuminant).packed()
    own = image.in_working_space()
    return result.changed(
        depth=image.depth, metadata=metadata, profile=own.profile, file_profile=own.file_profile
    )


@node("raw.temperature")
def temperature_of(image: WorkingImage) -> float:
    """The colour temperature that a RAW photo was balanced for, in kelvins.

    It is a good guess for a learner of `raw.develop`'s temperature. Any other photo gives 6,500.
    """
    return round(Development.of(image.metadata).temperature, -1)
