"""Names and findings in an artist's words. Types and figures are for those who ask."""

import re
from typing import Any, Literal, NamedTuple

from photograft.editor.model.state.paths import split
from photograft.engine.declare import NodeType
from photograft.teaching.check import Step
from photograft.teaching.document import Document
from photograft.teaching.learner import Prediction

_SHORT_MEASURES = {"colour difference": "ΔE", "miss in brush widths": "miss"}
_SPELLINGS = {
    **{word: word.upper() for word in ("hdr", "hog", "lut", "raw", "rgb", "bgr", "sam", "x", "y")},
    **{word: word.upper() for word in ("avif", "exr", "p3", "png", "psd")},
    "srgb": "sRGB",
    "prophoto": "ProPhoto",
    "jpg": "JPEG",
    "tif": "TIFF",
    "webp": "WebP",
    "ora": "OpenRaster",
    "dinov2": "DINOv2",
    "siglip": "SigLIP",
    "imagenet": "ImageNet",
    "bayes": "Bayes",
    "markov": "Markov",
    "poisson": "Poisson",
    "gmm": "colour mixtures",
    "lars": "least angle regression",
    "sklearn": "custom learner",
    "onnx": "custom network",
    "min": "least",
}
"""For the words in names that are abbreviations, or the names of people and libraries."""
_TYPE_TITLES = {
    "brightness_contrast": "Brightness and contrast",
    "hue_saturation": "Hue and saturation",
    "shadows_highlights": "Shadows and highlights",
    "monochrome": "Black and white",
    "meter": "Meter exposure",
    "whites_blacks": "Whites and blacks",
}


def words_of(name: str) -> str:
    """A name or a choice as it reads in a sentence: "made for sRGB" for "made_for_srgb"."""
    return " ".join(_SPELLINGS.get(word, word) for word in name.replace("_", " ").split(" "))


def title_of(path: str) -> str:
    """The title of a node or a setting: "Heal 4" for "group/heal_4"."""
    stem, number = _numbered(split(path)[1])
    title = _TYPE_TITLES.get(stem) or _capitalised(words_of(stem))
    return f"{title} {number}" if number else title


def step_title(document: Document, path: str) -> str:
    """One photo's own step is numbered among the steps that this photo gets.

    Or the first exposure of the fortieth photo would be "Exposure 40".
    """
    owners, stem = document.owners, stem_of(path)
    if path not in owners:
        return title_of(path)
    alike = [name for name in document.flat.nodes if stem_of(name) == stem]
    shared = [int(_numbered(name)[1] or 1) for name in alike if name not in owners]
    own = [name for name in alike if owners.get(name) == owners[path]]
    number = max(shared, default=0) + own.index(path) + 1
    return title_of(f"{stem}_{number}" if number > 1 else stem)


def stem_of(name: str) -> str:
    return _numbered(name)[0]


def _numbered(name: str) -> tuple[str, str]:
    """Its stem, and the number that was added to make it unique, if any."""
    found = re.fullmatch("(.+)_([1-9][0-9]{0,2})", name)
    return (found[1], found[2]) if found else (name, "")


def choice_title(choice: object) -> str:
    """For what is typed with hyphens on the command line: "Adobe RGB" for "adobe-rgb"."""
    return _capitalised(words_of(re.sub("(?<=[a-z])-(?=[a-z])", " ", str(choice))))


def _capitalised(words: str) -> str:
    return words if words[1:2].isupper() else words[:1].upper() + words[1:]


def type_title(kind: NodeType) -> str:
    """ "Gaussian blur" for "filter.gaussian_blur". A new node of the type has the same title."""
    return title_of(kind.name.rpartition(".")[2])


def help_of(kind: NodeType, whole: bool = False) -> str:
    """A type's summary or whole docstring. A setting in backticks goes by the title that it has."""

    def quoted(found: re.Match[str]) -> str:
        return f"'{title_of(found[1]) if found[1] in kind.inputs else found[1]}'"

    return re.sub("`+([^`]+)`+", quoted, kind.doc if whole else kind.summary)


class Finding(NamedTuple):
    text: str
    grade: Literal["good", "fair", "poor"]


def reliability(step: Step, details: bool, if_poor: str = "Needs more lessons") -> Finding:
    """How well a step does on lessons that it has not seen."""
    known = {"robust": Finding("Reliable", "good"), "usable": Finding("Mostly right", "fair")}
    found = known.get(step.verdict, Finding(if_poor, "poor"))
    if not details:
        return found
    measure = _SHORT_MEASURES.get(step.measure.name, step.measure.name)
    return found._replace(text=f"{measure} {step.learned.value:.2f} · {found.text.lower()}")


def confidence_in_words(confidence: float | None) -> str:
    return "Confidence not estimated" if confidence is None else f"{confidence:.0%} confident"


def prediction_in_words(prediction: Prediction[Any], state: str) -> str:
    """Where a learner's answer comes from. One that is settled needs no confidence."""
    if state in ("corrected", "taught", "locked"):
        return STATES[state]
    confidence = "" if prediction.confidence is None else confidence_in_words(prediction.confidence)
    found_nothing = prediction.flag and getattr(prediction.answer, "is_empty", False)
    parts = confidence, prediction.flag, "" if found_nothing else prediction.reason
    return _capitalised("  ·  ".join(filter(None, parts)))


def explanation(step: Step, details: bool) -> str:
    tried = f"Each of {len(step.trials)} lessons was predicted from the others"
    if not details:
        return f"{tried}, and compared with what you did."
    return (
        f"{tried}: {step.measure.name} {step.learned.value:.2f}, MSE {step.learned.mse:.4f}. "
        f"The averaged macro gets {step.averaged.value:.2f}."
    )


STATES = {
    "guess": "A first guess",
    "learned": "From the lessons",
    "corrected": "Corrected by you",
    "locked": "Approved, and locked",
    "taught": "Taught here",
}
