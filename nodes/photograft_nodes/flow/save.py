"""Writing several files in one run. The node only describes a file, and the run writes it."""

from pathlib import Path
from typing import Annotated, Literal, TypeVar

from photograft.sdk import Checked, Range, Role, check_template, node
from photograft.values import Image, Mask

Picture = TypeVar("Picture", Image, Mask)


@node("save.image")
def save(
    image: Annotated[Picture, Role("saved")],
    name: Annotated[str, Checked(check_template)] = "{stem}",
    format: Literal["auto", "jpg", "png", "tif", "webp", "avif", "exr", "psd", "ora"] = "auto",
    size: Annotated[int | None, Range(1, 100_000, slider=(100, 8000))] = None,
    quality: Annotated[int | None, Range(1, 100)] = None,
    depth: Literal["auto", 8, 16, 32] = "auto",
    profile: Literal["auto", "srgb", "display-p3", "adobe-rgb", "prophoto"] = "auto",
    profile_file: Path | None = None,
    sharpen: Literal["auto", "none", "screen", "print"] = "auto",
    location: bool = True,
    keep_date: bool = False,
) -> Picture:
    """Have a run write this picture or mask too, into its output folder, and pass it on.

    The options are those of `photograft run`, whose own hold for what is left unset here.
    """
    return image
