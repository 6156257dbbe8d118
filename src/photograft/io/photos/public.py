"""The metadata that is known not to say where a photo was taken, or whom it shows.

This lists what may stay. A list of what must go could never be whole: cameras and programs invent
their own tags, and XMP nests the properties of other files at any depth.
"""

import re
from typing import Any


def _names(words: str) -> str:
    return f"(?:{'|'.join(words.split())})"


_CREDITS = _names("Artist Copyright ImageDescription ImageTitle Photographer CameraOwnerName")
_EQUIPMENT = _names("Make Model Software Lens LensMake LensModel LensSpecification LensInfo")
_DATES = _names(r"(DateTime|SubSecTime|OffsetTime)(Original|Digitized)?")
_CAPTURE = _names("""
    ExposureTime FNumber ExposureProgram ISOSpeed(Ratings)? PhotographicSensitivity SensitivityType
    StandardOutputSensitivity RecommendedExposureIndex ExposureIndex ShutterSpeedValue ApertureValue
    BrightnessValue ExposureBiasValue MaxApertureValue SubjectDistance(Range)? MeteringMode Flash
    LightSource FlashEnergy FocalLength(In35mmFilm)? FocalPlane[XY]Resolution SubjectArea Contrast
    FocalPlaneResolutionUnit SubjectLocation SensingMethod FileSource SceneType CustomRendered
    ExposureMode WhiteBalance DigitalZoomRatio SceneCaptureType GainControl Saturation Sharpness
    CompositeImage ExifVersion FlashpixVersion
""")
_IN_EXIF = _names(f"""
    {_CREDITS} {_EQUIPMENT} {_DATES} {_CAPTURE} Rating(Percent)? XP(Title|Author|Keywords|Subject)
""")
_IN_IPTC = _names("""
    RecordVersion ObjectName Headline Caption Keywords Subject Category SuppCategory Urgency Writer
    Byline BylineTitle Credit Source Copyright SpecialInstructions (Date|Time)Created
    Digitization(Date|Time)
""")
_IN_XMP = {
    "dc": "title description subject creator contributor publisher rights date",
    "xmp": "Rating Label CreateDate ModifyDate MetadataDate CreatorTool",
    "xmpRights": "Marked Owner UsageTerms WebStatement Certificate",
    "photoshop": """
        Headline Credit Source AuthorsPosition CaptionWriter Instructions DateCreated Category
        SupplementalCategories Urgency
    """,
    "iptc": "CreatorContactInfo AltTextAccessibility ExtDescrAccessibility Scene SubjectCode",
    "iptcExt": "DigitalSourceType PersonInImage ImageRegion",
    "plus": "Licensor ImageCreator CopyrightOwner ImageSupplier DataMining",
    "cc": "license attributionName attributionURL morePermissions",
    "lr": "hierarchicalSubject",
    "digiKam": "TagsList ColorLabel PickLabel",
    "darktable": "colorlabels",
    "MicrosoftPhoto": "Rating LastKeywordXMP",
    "mwg-rs": "Regions",
    "MP": "RegionInfo",
    "GPano": r"""
        UsePanoramaViewer ProjectionType CroppedArea(Image(Width|Height)|Left|Top)Pixels
        FullPano(Width|Height)Pixels (Pose|InitialView)(Heading|Pitch|Roll)Degrees
        InitialHorizontalFOVDegrees
    """,
    "(tiff|exif|exifEX|aux)": _IN_EXIF,
}
_FIELDS = _names(r"""
    \?xml:lang
    exif:(Fired|Return|Mode|Function|RedEyeMode)
    (iptc|Iptc4xmpCore):Ci(Email|Tel|Url)Work
    plus:(Licensor(Name|URL|Email)|(ImageCreator|CopyrightOwner|ImageSupplier)Name)
    mwg-rs:(AppliedToDimensions|RegionList|Area|Name|Type|Rotation) st(Dim|Area):([xywhd]|unit)
    MPRI:Regions MPReg:(Rectangle|PersonDisplayName)
    (iptcExt|Iptc4xmpExt):(RegionBoundary|Name|rId|rb(Shape|Unit|[XYWH]|Rx|Vertices))
""")
"""What may stand inside a structure, at any depth."""

_PROPERTIES = "|".join(rf"{prefix}\.{_names(words)}" for prefix, words in _IN_XMP.items())
_PUBLIC = re.compile(
    rf"Exif\.(Image|Photo)\.{_IN_EXIF}"
    rf"|Iptc\.(Envelope\.CharacterSet|Application2\.{_IN_IPTC})"
    rf"|Xmp\.({_PROPERTIES})(\[\d+\]|/{_FIELDS})*"
)
_DESCRIPTIVE = re.compile(
    r"(?i)descr|title|headline|caption$|objectname|keyword|subject(?!area|location|distance)"
    r"|tagslist|categor|instructions|alttext|personinimage|region"
)
"""Of those tags, the ones that say what the photo shows."""


def is_public(datum: Any) -> bool:
    """Whether one of Exiv2's entries may stay in a result without location."""
    return bool(_PUBLIC.fullmatch(datum.key()))


def names_no_one_shown(datum: Any) -> bool:
    """Whether an entry may stay in a result whose people are hidden."""
    is_gps = datum.key().startswith(("Exif.GPSInfo.", "Xmp.exif.GPS"))
    return is_gps or (is_public(datum) and not _DESCRIPTIVE.search(datum.key()))
