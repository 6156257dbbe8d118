"""The learner protocol: a class of pure static functions, declared as a type of node."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar, get_args

from photograft.engine.declare import RESULT, FunctionType, NodeType, Stage, declared_type
from photograft.engine.migration import Lineage, Migration
from photograft.engine.ports import GUESS, Port
from photograft.teaching.estimators import with_stored_estimators
from photograft.values import Value
from photograft.values.assessment import as_confidence

A = TypeVar("A", covariant=True)
C = TypeVar("C", bound=type)

CONFIDENCE = "confidence"
_SUPPLIED = {"answer", "examples", "model", "prediction"}


@dataclass(frozen=True, eq=False)
class Prediction(Value, Generic[A], tag="photograft.prediction", formerly="Prediction"):
    """A learner's answer for one photo, and how sure it is of it.

    Examples
    --------
    >>> Prediction(0.6, confidence=0.2, flag="unlike any lesson").answer
    0.6
    """

    answer: A
    confidence: float | None = None
    """From 0 to 1: an estimate of how good the answer is. None unless one was really made."""
    flag: str = ""
    """Why a person should look at this photo, such as "nothing found"."""
    reason: str = ""
    """What led to the answer, for people."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "confidence", as_confidence(self.confidence))
        super().__post_init__()


@dataclass(frozen=True, eq=False)
class LearnerType(NodeType):
    answer_type: Any
    untaught: Stage
    examples: Stage | None
    fit: Stage | None
    predict: Stage | None
    deliver: Stage | None
    judge: Stage | None

    @property
    def learns(self) -> bool:
        """False for a node that only takes corrections, photo by photo."""
        return self.fit is not None


def learner(
    name: str,
    version: int = 1,
    migrations: Mapping[int, Migration] | None = None,
    formerly: str = "",
    advanced: bool = False,
) -> Callable[[C], C]:
    """Declare a class of static functions as a learner.

    - `ports(...)` is never called: it lists the ports that all learners of a kind share.
    - `untaught(...) -> Prediction[A]` answers before any lesson. These two are usually inherited.
    - `examples(answer, ...)` gives what one photo teaches.
    - `fit(examples, ...)` makes a model from the list of those.
    - `predict(model, ...) -> Prediction[A]` answers for another photo.
    - `judge(prediction, ...) -> Prediction[A]`, if present, flags what `predict` gave. A setting
      that only it names, such as a threshold, then changes without predicting again.
    - `deliver(answer, ...)`, if present, makes the node's output from an answer.

    Every other parameter is a port, and a function's results depend only on the ports it names.
    All but `deliver` see the photo at working size. Examples and models are values, arrays, or
    dicts and tuples of those. A model may also hold scikit-learn's estimators, and one of any other
    type is refused. Without `examples`, `fit` and `predict`, it only takes corrections.

    Parameters
    ----------
    name, version, migrations, formerly, advanced
        As for `node`.

    Examples
    --------
    >>> @learner("parameter.median")
    ... class Median:
    ...     @staticmethod
    ...     def untaught(guess: float = 0.0) -> Prediction[float]:
    ...         return Prediction(guess)
    ...
    ...     @staticmethod
    ...     def examples(answer: float) -> float:
    ...         return answer
    ...
    ...     @staticmethod
    ...     def fit(examples: list[float]) -> float:
    ...         return sorted(examples)[len(examples) // 2]
    ...
    ...     @staticmethod
    ...     def predict(model: float) -> Prediction[float]:
    ...         return Prediction(model)
    >>> Median.predict(Median.fit([1.0, 9.0, 2.0])).answer
    2.0
    """

    def declare(cls: C) -> C:
        stages = {
            part: Stage.of(f"{name} {version} {part}", getattr(cls, part))
            for part in ("ports", "untaught", "examples", "fit", "predict", "deliver", "judge")
            if hasattr(cls, part)
        }
        learning = {"examples", "fit", "predict"} & set(stages)
        if "untaught" not in stages or len(learning) not in (0, 3):
            raise TypeError(f"{cls.__name__} needs untaught, and examples, fit and predict or none")
        if learning:
            stages["fit"], stages["predict"] = with_stored_estimators(
                stages["fit"], stages["predict"]
            )
        inputs: dict[str, Port] = {}
        for stage in stages.values():
            for argument, port in stage.ports.items():
                if argument not in _SUPPLIED and port.is_input:
                    inputs.setdefault(argument, port)
        [answer_type] = get_args(stages["untaught"].returns)
        if guess := _guess_of(stages["untaught"], answer_type):
            inputs[guess] = replace(inputs[guess], role=GUESS.name)
        # A learner inherits `untaught` with its ports, so only the guess counts as read by that.
        inherited = ("ports", "untaught") if learning else ("ports",)
        read = {guess, *_inputs_read(s for part, s in stages.items() if part not in inherited)}
        inputs = {n: replace(port, is_read=n in read) for n, port in inputs.items()}
        result = stages["deliver"].returns if "deliver" in stages else answer_type
        cls.__node_type__ = LearnerType(  # type: ignore[attr-defined]
            name,
            inspect.getdoc(cls) or "",
            inputs,
            {RESULT: result, CONFIDENCE: float},
            answer_type,
            stages["untaught"],
            *map(stages.get, ("examples", "fit", "predict", "deliver", "judge")),
            lineage=Lineage(version, migrations or {}, formerly),
            advanced=advanced,
        )
        return cls

    return declare


def _inputs_read(stages: Iterable[Stage]) -> set[str]:
    """Those that the stages name, and those from which they are derived."""
    read: set[str] = set()
    for port in (port for stage in stages for port in stage.ports.values()):
        helper = declared_type(port.derived_by.node) if port.derived_by else None
        read.add(port.name)
        if isinstance(helper, FunctionType):
            read |= _inputs_read([helper.stage])
    return read


def _guess_of(untaught: Stage, answer_type: Any) -> str | None:
    """The input that is declared the guess, or else the only one that has the answer's type."""
    ports = untaught.ports.values()
    guesses = [port for port in ports if port.role == GUESS.name]
    guesses = guesses or [port for port in ports if port.type == answer_type and not port.role]
    return guesses[0].name if len(guesses) == 1 else None
