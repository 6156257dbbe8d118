"""How the photos of one space are described: the nodes behind one named output of a graph."""

from functools import cache, cached_property

import cv2
import numpy as np

from photograft.errors import GraphError
from photograft.sdk import (
    Document,
    Photo,
    PhotoInMemory,
    Socket,
    Subgraph,
    evaluate,
)
from photograft.values import (
    Array,
    Backbone,
    Description,
    Descriptors,
    Edges,
    Image,
    Vectors,
    Vocabulary,
    Words,
)
from photograft.values.vectors import normalised
from photograft_nodes.index._encoding import Stored

_FINGERPRINT_LENGTH = 128
SAME_FEATURES = 0.97
"""The cosine above which two results count as one. Processors round differently."""


class Recipe(Subgraph):
    """A space holds either `Vectors` or `Words`.

    Words depend on a vocabulary, which is learned anew as the collection grows. So what is stored
    of a photo lies upstream of it: the edges, or the descriptors if they need more than those.
    """

    @cached_property
    def has_words(self) -> bool:
        return self.graph.output_type(self.output) is Words

    @cached_property
    def is_deep(self) -> bool:
        ports = (port for node in self.graph.nodes.values() for port in node.type.inputs.values())
        return any(port.type is Backbone for port in ports)

    @cached_property
    def vocabulary(self) -> Socket:
        found = self.sockets(Vocabulary)
        if len(found) != 1:
            raise GraphError(f"The words of '{self.output}' need one vocabulary wired upstream.")
        return found[0]

    @cached_property
    def samples(self) -> Socket:
        """The descriptors that the vocabulary is learned from."""
        wires = self.graph[self.vocabulary.node].wires.values()
        for socket in (each for each in wires if self.graph.output_type(each) is Descriptors):
            return socket
        raise GraphError(f"The vocabulary '{self.vocabulary}' needs descriptors to learn from.")

    @cached_property
    def edges(self) -> Socket | None:
        """The edges through which alone the photo reaches the output, if there are such."""
        return next(filter(self._is_cut, self.sockets(Edges)), None)

    @cached_property
    def stored(self) -> Socket:
        if not self.has_words:
            return self.output
        if self.edges and self.edges.node in self.graph.upstream(self.samples.node):
            return self.edges
        if not self._is_cut(self.samples):
            raise GraphError(f"The words of '{self.output}' may depend only on '{self.samples}'.")
        return self.samples

    @cached_property
    def stored_type(self) -> type[Stored]:
        kind: type[Stored] = self.graph.output_type(self.stored)
        return kind

    def sockets(self, kind: type) -> list[Socket]:
        """The wired outputs of a type, the nearest to the recipe's own output first."""
        names = reversed(self.graph.upstream(self.output.node))
        wires = (wire for name in names for wire in self.graph[name].wires.values())
        return [*dict.fromkeys(wire for wire in wires if self.graph.output_type(wire) is kind)]

    def key(self, output: Socket | None = None) -> str:
        """The same for recipes that do the same, whatever their nodes are called."""
        return self.task(_probe(), output).key

    def fingerprint(self, cached: bool = False) -> tuple[list[float], str]:
        """A few numbers of what it stores of a fixed picture, and their basis.

        They change with any code or weights that matter, but not with every upgrade.
        """
        [value] = evaluate([self.task(_probe(), self.stored)], cached)
        numbers = value.lines if isinstance(value, Edges) else value.rows
        # Whether a further view is kept can hang on rounding.
        numbers = np.ravel(numbers[:1] if isinstance(value, Vectors) else numbers).astype(float)
        numbers -= numbers.mean() if len(numbers) > _FINGERPRINT_LENGTH else 0
        # A count sketch keeps cosines. RandomState's numbers are the same in every NumPy.
        bins = np.random.RandomState(0).randint(2 * _FINGERPRINT_LENGTH, size=len(numbers))
        plus, minus = np.bincount(bins, numbers, 2 * _FINGERPRINT_LENGTH).reshape(2, -1)
        return normalised(plus - minus).round(3).tolist(), getattr(value, "basis", "")

    def descriptors(self, stored: Stored) -> Descriptors:
        found: Descriptors = evaluate([self.task(None, self.samples, {self.stored: stored})])[0]
        return found

    def learn(self, sample: Descriptors) -> Vocabulary:
        found: Vocabulary = evaluate([self.task(None, self.vocabulary, {self.samples: sample})])[0]
        return found

    def words(self, stored: Stored, vocabulary: Vocabulary) -> Words:
        given = {self.stored: stored, self.vocabulary: vocabulary}
        found: Words = evaluate([self.task(given=given)])[0]
        return found

    def describe(self, picture: Edges | Image, vocabulary: Vocabulary | None) -> Description:
        """A query as if it were a photo. A recipe that takes no edges sees them as a drawing."""
        given: dict[Socket, Edges | Vocabulary] = (
            {self.vocabulary: vocabulary} if vocabulary else {}
        )
        photo: Photo | None = None
        if isinstance(picture, Image):
            photo = PhotoInMemory(picture)
        elif self.edges:
            given[self.edges] = picture
        else:
            photo = PhotoInMemory(Image.from_array(1 - picture.lines.astype(np.float32)))
        found: Description = evaluate([self.task(photo, given=given)])[0]
        return found

    def _is_cut(self, socket: Socket) -> bool:
        """Whether every path from the photo to the output passes through a socket."""
        above = self.graph.upstream(self.output.node, known={socket.node})
        return all(self.graph.output_type(Socket(name)) is not Image for name in above)


def recipes_in(document: Document) -> dict[str, Recipe]:
    """A recipe for each of a graph's named outputs that describes a photo."""
    spaces = {
        name: Recipe.of(document, socket)
        for name, socket in document.graph.outputs.items()
        if document.graph.output_type(socket) in (Vectors, Words)
    }
    if not spaces:
        raise GraphError("To index with a graph, give it named `outputs` of Vectors or Words.")
    return spaces


def agree(first: list[float], second: list[float]) -> bool:
    """Whether two fingerprints are of the same features."""
    return first == second or (len(first) == len(second) and np.dot(first, second) > SAME_FEATURES)


@cache
def _probe() -> Photo:
    """Coloured tiles and discs. Indexes store what is made of it, so it must never change."""
    random = np.random.RandomState(0)
    pixels: Array = np.kron(random.randint(0, 256, (6, 8, 3)), np.ones((32, 32, 1)))
    y, x = np.indices(pixels.shape[:2])
    for _ in range(12):
        row, column, radius = random.randint(192), random.randint(256), random.randint(8, 40)
        pixels[(y - row) ** 2 + (x - column) ** 2 < radius**2] = random.randint(0, 256, 3)
    return PhotoInMemory(Image.from_array(cv2.blur(pixels.astype(np.uint8), (3, 3))))
