"""The only place where the editor names particular nodes and graphs: those that it builds with.

It sets their inputs by name, as any graph file does. Other nodes it knows by types and roles.
"""

from typing import Any

from photograft.engine.declare import FunctionType, NodeType, Stage
from photograft.engine.registry import installed
from photograft.values import Colour, Curve, Mask, Strokes

PHOTO, REROUTE = "load.photo", "flow.reroute"
VERBS = "measure.", "save."
"""A new node of these categories keeps it in its name, since "photo" or "image" would mislead."""
APPLY = "composite.apply"
APPLY_IMAGE, APPLY_EDIT, APPLY_MASK = "image", "edit", "mask"
"""Its inputs."""
CAUTION = "composite.caution"
"""It sets the strength of the edit at its input `APPLY_EDIT`."""

LEARNERS: dict[Any, str] = {
    Mask: "select.deep",
    Strokes: "strokes.transfer",
    **dict.fromkeys((float, Colour, Curve), "parameter.auto"),
}
FACE_LABELER, SCENE_LABELER, LABEL_CORRECTIONS = "label.face", "label.scene", "label.merge"

FILL_OUTLINE, PAINT_MASK, COMBINE_MASKS = "mask.polygon", "paint.mask", "mask.combine"
GRADIENT, COLOUR_RANGE, LUMINANCE_RANGE = (
    "mask.gradient",
    "mask.colour_range",
    "mask.luminance_range",
)
RESHAPING = "mask.feather", "mask.grow"
"""These leave a selection the same one, so that a brush on their result paints the selection."""
PROMPT = "cutout.prompt"
BRUSHES = {
    "paint": "paint.colour",
    "dodge": "paint.dodge",
    "burn": "paint.burn",
    "blur": "paint.blur",
}
HEAL, CLONE, SPOT_HEAL = "paint.heal", "paint.clone", "paint.spot_heal"
REMOVE = "paint.remove"
CROP, STRAIGHTEN, TILT = "geometry.crop", "geometry.straighten", "measure.tilt"
REFRAMING = "geometry."
"""After a node of this category, things are no longer where they were in the photo."""
SELECTION_CHANGES = "mask."

DEVELOPING = "raw."
"""Nodes of this category need the photo as it was read, so they come before all other steps."""
AS_SHOT = "raw.develop", "temperature"
"""At this input, 0 stands for the photo's own temperature."""
WHITE_BALANCE = "adjust.white_balance"
BASIC = {
    "White balance": {
        "Temperature": (WHITE_BALANCE, "temperature"),
        "Tint": (WHITE_BALANCE, "tint"),
    },
    "Tone": {
        "Exposure": ("adjust.exposure", "stops"),
        "Contrast": ("adjust.brightness_contrast", "contrast"),
        "Highlights": ("adjust.shadows_highlights", "highlights"),
        "Shadows": ("adjust.shadows_highlights", "shadows"),
        "Whites": ("adjust.whites_blacks", "whites"),
        "Blacks": ("adjust.whites_blacks", "blacks"),
    },
    "Presence": {
        "Clarity": ("adjust.clarity", "amount"),
        "Dehaze": ("adjust.dehaze", "amount"),
        "Vibrance": ("adjust.vibrance", "amount"),
        "Saturation": ("adjust.saturation", "amount"),
    },
}
"""The Basic panel: by section and title, the type and the input of each slider."""

SKETCH, SEARCH, PICK, PART = "sketch.draw", "search.deep", "search.pick", "parts/part"
BLEND, BLEND_PART, BLEND_UNGRADED = "composite.blend", "part", "ungraded"
"""The node in a part that lays it on the canvas, and two of its inputs."""
CLICK_MODELS = ("sam2.1-hiera-tiny",)
WORD_MODELS = SKETCH_MODELS = "siglip-base", *CLICK_MODELS
INDEXERS = "photograft.indexers"

_MERGING = "composite.over", APPLY, "composite.blend", "mask.combine"
_REMOVING = REMOVE, SPOT_HEAL, HEAL, CLONE, "paint.conceal"
OTHER_WORDS: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(("merge", "mix", "layer", "overlay", "comp"), _MERGING),
    **dict.fromkeys(("erase", "inpaint", "spot", "retouch", "blemish", "stamp"), _REMOVING),
    "remove": (*_REMOVING, PROMPT),
    **dict.fromkeys(("mask", "selection", "roto"), (LEARNERS[Mask], APPLY, FILL_OUTLINE)),
    **dict.fromkeys(
        ("matte", "key"), ("cutout.matte", "mask.colour_range", "mask.luminance_range")
    ),
    **dict.fromkeys(("denoise", "noise reduction", "smooth", "despeckle"), ("filter.denoise",)),
    **dict.fromkeys(("sharpen", "clarity"), ("filter.unsharp_mask", "adjust.tone_map")),
    **dict.fromkeys(("blur", "soften", "defocus"), ("filter.gaussian_blur",)),
    **dict.fromkeys(("content aware", "content-aware fill", "patchmatch"), (REMOVE,)),
    "grain": ("filter.noise",),
    **dict.fromkeys(("rotate", "straighten"), (STRAIGHTEN, "geometry.affine", "geometry.turn")),
    **dict.fromkeys(("transform", "resize", "move", "zoom"), ("geometry.affine",)),
    **dict.fromkeys(("perspective", "corner pin", "keystone"), ("geometry.corner_warp",)),
    "mirror": ("geometry.flip",),
    **dict.fromkeys(("pad", "border", "canvas"), ("geometry.extend",)),
    **dict.fromkeys(("brighten", "darken", "gain"), ("adjust.exposure", "adjust.levels")),
    **dict.fromkeys(("grade", "color correct"), ("adjust.curves", "adjust.colour_balance")),
    **dict.fromkeys(("warm", "cool", "temperature"), ("adjust.white_balance", "raw.develop")),
    **dict.fromkeys(("kelvin", "lens correction", "distortion"), ("raw.develop",)),
    **dict.fromkeys(("black and white", "greyscale", "grayscale"), ("adjust.monochrome",)),
    **dict.fromkeys(("hsl", "desaturate"), ("adjust.hue_saturation",)),
    **dict.fromkeys(("hdr", "shadows", "highlights"), ("adjust.tone_map",)),
    **dict.fromkeys(("dilate", "erode", "shrink", "expand"), ("mask.grow",)),
    **dict.fromkeys(("solid", "constant"), ("generate.fill",)),
    **dict.fromkeys(("watermark", "signature"), ("composite.watermark", "generate.text")),
    "caption": ("generate.text", "value.format"),
    **dict.fromkeys(("if", "branch", "condition"), ("flow.switch", "value.expression")),
    **dict.fromkeys(("loop", "for each", "iterate"), ("flow.each", "flow.gather")),
    **dict.fromkeys(("math", "formula"), ("value.expression", "adjust.expression")),
    **dict.fromkeys(("exif", "iso", "metadata"), ("measure.photo",)),
    **dict.fromkeys(("write", "export", "output"), ("save.image",)),
    **dict.fromkeys(("upscale", "network", "model"), ("filter.onnx",)),
    **dict.fromkeys(("read", "import", "logo"), ("load.image",)),
}
"""What other programs call our nodes, for the node search."""


def kind(name: str) -> NodeType:
    return installed()[name]


def stage(name: str) -> Stage:
    found = kind(name)
    assert isinstance(found, FunctionType)
    return found.stage


def call(name: str, **inputs: Any) -> Any:
    """A node's plain function, outside any graph."""
    return stage(name).function(**inputs)
