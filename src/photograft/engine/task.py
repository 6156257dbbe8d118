"""Tasks: pure calls, named by keys that are known before anything is computed."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path
from typing import Any, NoReturn

import xxhash

from photograft.errors import FileError

_MOST_HASHED = 4 * 2**30
"""In bytes. A larger picture is refused, which should not wait for all of it to be read."""


class Keep(Enum):
    NEVER = auto()
    """It only passes on or picks from other results."""
    IF_SLOW = auto()
    """In memory, and on disk if reading it back beats computing it."""
    ALWAYS = auto()


@dataclass(frozen=True, eq=False, slots=True)
class Task:
    key: str
    node: str
    run: Callable[..., Any]
    """Takes the values of `inputs` as keywords."""
    inputs: Mapping[str, "Task"] = field(default_factory=dict, repr=False)
    keep: Keep = Keep.NEVER
    stage: str = ""
    """What it does, for people. Empty for mere plumbing, which is not reported."""
    fault: Exception | None = None
    """Why it is bound to fail, if that was known in planning."""
    branches: Mapping[str, "Task"] = field(default_factory=dict, repr=False)
    """Passed to `run` uncomputed. It may return a task, whose value then becomes this one's."""
    loops: frozenset[str] = frozenset()
    """The loops whose turn it depends on, by the nodes that begin them. Those of `inputs` count."""

    def __post_init__(self) -> None:
        if inherited := [source.loops for source in self.inputs.values() if source.loops]:
            object.__setattr__(self, "loops", self.loops.union(*inherited))

    def pick(self, attribute: str) -> "Task":
        return Task(
            key_of(self.key, attribute),
            self.node,
            lambda whole: getattr(whole, attribute),
            {"whole": self},
        )

    def then(self, function: Callable[[Any], Any]) -> "Task":
        """A quick function of its value. The function's name goes into the key."""
        key = key_of(function.__qualname__, self.key)
        return Task(key, self.node, lambda value: function(value), {"value": self})

    @staticmethod
    def gathering(node: str, tasks: list["Task"]) -> "Task":
        """The values of the tasks, as a list."""
        inputs = {str(index): task for index, task in enumerate(tasks)}
        key = key_of("list", *(task.key for task in tasks))
        return Task(key, node, lambda **values: list(values.values()), inputs)

    @staticmethod
    def failing(node: str, error: Exception) -> "Task":
        """What could not be planned fails when it is needed, so that the rest still runs."""

        def fail() -> NoReturn:
            raise error

        return Task(key_of("failure", node, str(error)), node, fail, stage="compute", fault=error)


def reachable(tasks: Iterable[Task]) -> Iterator[Task]:
    """Each of the tasks and of those that they may need, in any branch, once."""
    pending = [*dict.fromkeys(tasks)]
    seen = set(pending)
    while pending:
        yield (task := pending.pop())
        unseen = {*task.inputs.values(), *task.branches.values()} - seen
        seen |= unseen
        pending += unseen


def key_of(*parts: str) -> str:
    return xxhash.xxh3_128_hexdigest("\0".join(parts).encode(errors="surrogatepass"))


def content_digest(content: bytes) -> str:
    return xxhash.xxh3_128_hexdigest(content)


def _listing(folder: Path) -> Iterator[str]:
    """Without hidden files, which are locks and half-written ones, and those that vanish."""
    for child in sorted(folder.glob("[!.]*")):
        with suppress(FileNotFoundError):
            status = child.stat()
            yield f"{child.name} {status.st_size} {status.st_mtime_ns}"


def file_digest(path: Path) -> str:
    """A file enters a key by its content. A folder, or a file over 4 GB, does by sizes and times.

    Parameters
    ----------
    path
        A file or a folder. One that cannot be read raises FileError.
    """
    try:
        if path.is_dir():
            return key_of(str(path), *_listing(path))
        if path.exists() and not path.is_file():
            raise FileError(f"Cannot read {path}: it is not an ordinary file.")
        if (status := path.stat()).st_size > _MOST_HASHED:
            return key_of(str(path), str(status.st_size), str(status.st_mtime_ns))
        hasher = xxhash.xxh3_128()
        with path.open("rb") as file:
            while block := file.read(1 << 20):
                hasher.update(block)
        return hasher.hexdigest()
    except OSError as error:
        raise FileError(f"Cannot read {path}: {error.strerror}.") from error
