"""Saying which of a preset's settings are not in its graph."""

import re

from photograft_nodes.importers.lightroom._xmp import Entry, Settings

_IDLE = re.compile(
    # What describes the preset or the file.
    r"(Process|Compatible|AutoWhite)?Version|Preset.*|Cluster|UUID|Supports.*|Requires.*|Has.*"
    r"|.*Name(2012)?|Group|Description|Copyright|ContactInfo|.*Digest.*|AlreadyApplied|Show.*|Amount"
    r"|CameraModelRestriction|Enable.*|ToggleStyle.*|OverrideLookVignette|AsShot.*|WhiteBalance"
    r"|Temperature|Tint|CameraProfile|Crop.*|Stubbed|HDR.*|SDR.*|AllowFilters"
    # What only refines a slider that is carried over, or is listed under its own name.
    r"|SharpenDetail|.*NoiseReduction(Detail|Contrast|Smoothness)|Grain(Frequency|Seed)"
    r"|PostCropVignette(Style|HighlightContrast)|Defringe.*Hue(Lo|Hi)|LensProfile(?!Enable).*"
    r"|Upright.*|CurveRefineSaturation|ColorGradeBalance"
    # What Lightroom ignores too: the other process version's sliders, and the other treatment's.
    r"|ToneCurve.*|Exposure|Brightness|Contrast|Shadows|FillLight|HighlightRecovery|Clarity|.*2012"
    r"|GrayMixer.*|(Hue|Saturation|Luminance)Adjustment.*|Vibrance|Saturation|AutoGrayscaleMix"
)
_KINDS = {
    r".*Corrections|MaskGroup.*|Depth.*|RangeMask.*": "Masks and local adjustments",
    r"Retouch.*|RedEye.*": "Spot and red-eye removal",
    r"Lens(?!Blur).*|AutoLateralCA|ChromaticAberration.*|Defringe.*": "Lens corrections",
    r"Perspective.*": "Perspective corrections",
    r"Auto.*": "Automatic tone",
    r"(Look|RGB)Table.*|Table_.*": "The profile's colour table",
}
_NEUTRAL = re.compile(r"[-+]?0*\.?0*|false", re.IGNORECASE)


def left_over(preset: Settings) -> list[str]:
    """Call this after the steps were made, since it lists what they did not read."""
    lines = [f"{name}, whose value cannot be read" for name in preset.unreadable]
    if "Temperature" in preset.unread and preset.text("WhiteBalance") != "As Shot":
        kelvin = preset.text("Temperature")
        lines.append(f"The white balance of {kelvin} K, which only has a meaning for one RAW file")
    elif preset.text("WhiteBalance") not in ("", "As Shot", "Custom"):
        lines.append(f"The white balance '{preset.text('WhiteBalance')}'")
    for name in (preset.text("Look"), preset.text("CameraProfile")):
        if name not in ("", "Embedded", "Default Color", "Default Profile"):
            lines.append(f"The profile '{name}'")
    if preset.text("HasCrop").lower() == "true":
        lines.append("The crop, which belongs to one photo")
    for name, entry in preset.unread.items():
        if not _IDLE.fullmatch(name) and _is_set(name, entry):
            kinds = (kind for pattern, kind in _KINDS.items() if re.fullmatch(pattern, name))
            lines.append(next(kinds, name))
    return [*dict.fromkeys(lines)]


def _is_set(name: str, entry: Entry) -> bool:
    if not isinstance(entry, str):
        return bool(entry)
    return not _NEUTRAL.fullmatch(entry) and (name, entry) != ("PerspectiveScale", "100")
