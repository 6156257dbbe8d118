"""What is seen in a study's pairs. Networks run only on demand, and their results are cached."""

from functools import cache
from typing import Any

from photograft.learning import Study
from photograft_nodes.adjust.light_estimate import Light
from photograft_nodes.learn._graph import LIGHT, TILT, analysis_graph
from photograft_nodes.learn._samples import Pictures
from photograft_nodes.learn._scene import Scene


class Observer:
    """Pairs go by their places in the study."""

    def __init__(self, study: Study) -> None:
        self._study, self._graph = study, analysis_graph()
        self._values = cache(self._evaluated)

    def pictures(self, pair: int) -> Pictures:
        return Pictures.of(*self._study.pairs[pair].load())

    def scene(self, pair: int) -> Scene:
        labels, features = self._evaluated(pair, "labels", "features")
        return Scene(labels, features)

    def light(self, pair: int) -> Light:
        return Light(*self._values(pair, *(f"{LIGHT}.{output}" for output in Light._fields)))

    def tilt(self, pair: int) -> float:
        return float(*self._values(pair, TILT))

    def _evaluated(self, pair: int, *sockets: str) -> list[Any]:
        return self._study.evaluate(self._graph, sockets, self._study.pairs[pair])
