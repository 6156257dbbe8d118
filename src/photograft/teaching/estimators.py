"""Fitted scikit-learn estimators in a learner's model, stored by skops and never by pickle.

They are packed as `fit` returns and unpacked for `predict`, so the cache, workers and exports see
only plain values. A file can get an estimator built only for a learner that declares one.
"""

import io
import json
import sys
import zipfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property, wraps
from typing import Any, get_args, get_origin, get_type_hints

import numpy as np

from photograft.engine.declare import Stage
from photograft.errors import FileError, PhotograftError
from photograft.imaging.deferred import WholeOnRead
from photograft.values import Setting, Value, codec

_PLAIN = type(None), bool, int, float, str, bytes, np.ndarray, np.generic, Setting, WholeOnRead
_CONTAINERS = tuple, list, dict, Sequence, Mapping
_STORABLE = (
    "A model is made of numbers, text, arrays, scikit-learn's own estimators, subclasses of "
    "photograft.values.Value, and plain tuples, lists and dicts of those."
)


@dataclass(frozen=True, eq=False)
class StoredEstimator(Value, tag="photograft.estimator"):
    archive: bytes
    release: str
    """Of scikit-learn, such as "1.6". It does not promise that another reads the same state."""

    @classmethod
    def of(cls, estimator: Any) -> "StoredEstimator":
        import skops.io

        stored = cls(_renumbered(skops.io.dumps(estimator)), _release())
        _own_classes(stored.archive)
        vars(stored)["estimator"] = estimator  # This process need not read it back.
        return stored

    @cached_property
    def estimator(self) -> Any:
        import skops.io

        if self.release != _release():
            raise FileError(
                f"Its model was fitted with scikit-learn {self.release}, and this is {_release()}. "
                "Install that release, or export the taught graph again."
            )
        return skops.io.loads(self.archive, trusted=_own_classes(self.archive))


def with_stored_estimators(fit: Stage, predict: Stage) -> tuple[Stage, Stage]:
    """The two stages of a learner, made to pass its model in a form that can be stored.

    Raises TypeError if `fit` declares a model that has no such form.
    """
    if not _may_hold_estimators(fit.returns, fit.function.__qualname__, set()):
        return fit, predict

    @wraps(fit.function)
    def fit_and_pack(**inputs: Any) -> Any:
        model = _converted(fit.function(**inputs), _packed)
        try:
            codec.flatten(model, [])
        except TypeError as error:
            raise PhotograftError(f"Its model is refused: {error}. {_STORABLE}") from error
        return model

    @wraps(predict.function)
    def unpack_and_predict(model: Any, **inputs: Any) -> Any:
        return predict.function(model=_converted(model, _unpacked), **inputs)

    return replace(fit, function=fit_and_pack), replace(predict, function=unpack_and_predict)


def _may_hold_estimators(hint: Any, owner: str, seen: set[type]) -> bool:
    kind, parts = get_origin(hint) or hint, list(get_args(hint))
    if alias := getattr(kind, "__value__", None):  # From a `type` statement.
        return _may_hold_estimators(alias, owner, seen)
    if kind in (Any, object) or (kind in _CONTAINERS and not parts):
        return True
    if not isinstance(kind, type) or kind.__module__ in ("types", "typing"):
        # A union, an annotation or a literal. Only its arguments that are types matter.
        parts = [part for part in parts if isinstance(part, type) or get_origin(part)]
    elif issubclass(kind, _PLAIN) or kind in seen:
        return False
    elif kind.__module__.startswith("sklearn."):
        return True
    elif issubclass(kind, Value):
        seen.add(kind)
        hints = get_type_hints(kind)
        parts = [hints[field.name] for field in fields(kind)]
    elif kind not in _CONTAINERS:
        raise TypeError(f"{owner} returns a {kind.__name__}, which cannot be stored. {_STORABLE}")
    holding = [_may_hold_estimators(part, owner, seen) for part in parts]
    return any(holding)  # Only now, since a later part may be one to refuse.


def _converted(model: Any, convert: Callable[[Any], Any]) -> Any:
    """The model with each of its leaves passed through a function."""
    if type(model) in (tuple, list):
        return tuple(_converted(part, convert) for part in model)
    if isinstance(model, Mapping):
        return {name: _converted(part, convert) for name, part in model.items()}
    if not isinstance(model, Value) or isinstance(model, Setting | StoredEstimator):
        return convert(model)
    parts = {field.name: getattr(model, field.name) for field in fields(model) if field.init}
    return replace(model, **_converted(parts, convert))


def _packed(part: Any) -> Any:
    if isinstance(part, tuple):  # It would come back as a plain one, without its names.
        raise PhotograftError(f"Its model holds a {type(part).__name__}. {_STORABLE}")
    return StoredEstimator.of(part) if type(part).__module__.startswith("sklearn.") else part


def _unpacked(part: Any) -> Any:
    return part.estimator if isinstance(part, StoredEstimator) else part


def _own_classes(archive: bytes) -> list[str]:
    """What an archive needs beyond skops' defaults. Raises unless it is all scikit-learn's."""
    import skops.io

    names: list[str] = skops.io.get_untrusted_types(data=archive)
    for name in names:
        module, _, attribute = name.rpartition(".")
        found = getattr(sys.modules.get(module), attribute, None)  # Nothing is imported for it.
        if not (isinstance(found, type) and found.__module__.startswith("sklearn.")):
            raise PhotograftError(
                f"Its estimator holds {name}, which is not one of scikit-learn's classes. "
                "Code cannot be stored: call it in `fit` and `predict` instead."
            )
    return names


def _renumbered(archive: bytes) -> bytes:
    """skops names each part by its address in memory. Counted instead, equal models are equal."""
    source, buffer = zipfile.ZipFile(io.BytesIO(archive)), io.BytesIO()
    numbers: dict[int, int] = {}
    files: dict[str, str] = {}

    def renumber(part: dict[str, Any]) -> dict[str, Any]:
        if isinstance(part.get("__id__"), int):
            part["__id__"] = numbers.setdefault(part["__id__"], len(numbers) + 1)
        if "__loader__" in part and isinstance(file := part.get("file"), str):
            part["file"] = files.setdefault(file, f"{len(files)}.{file.rpartition('.')[2]}")
        return part

    schema = json.loads(source.read("schema.json"), object_hook=renumber)
    with zipfile.ZipFile(buffer, "w") as target:
        target.writestr(zipfile.ZipInfo("schema.json"), json.dumps(schema))
        for old, new in files.items():
            target.writestr(zipfile.ZipInfo(new), source.read(old))
    return buffer.getvalue()


def _release() -> str:
    import sklearn

    return ".".join(sklearn.__version__.split(".")[:2])
