"""Any of scikit-learn's estimators, chosen by name and never stored.

A fitted estimator can be read only by the release of scikit-learn that made it. So a model keeps
its training rows, and each process fits the estimator once, with a fixed seed.
"""

import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from photograft.errors import PhotograftError, suggestion
from photograft.values import Array, Value


@dataclass(frozen=True, eq=False)
class Refitted(Value, tag="photograft.features.refitted", formerly="Refitted"):
    kind: str
    """"classifier" or "regressor"."""
    name: str
    options: str
    """The constructor's arguments, as a JSON object."""
    rows: Array
    targets: Array

    @cached_property
    def estimators(self) -> list[Any]:
        """One fitted estimator for each column of the targets."""
        return [self._unfitted().fit(self.rows, column) for column in self.targets.T]

    def _unfitted(self) -> Any:
        from sklearn.utils import all_estimators

        known = dict(all_estimators(self.kind))
        if self.name not in known:
            hint = suggestion(self.name, known)
            raise PhotograftError(f"scikit-learn has no {self.kind} '{self.name}'.{hint}")
        try:
            estimator = known[self.name](**json.loads(self.options or "{}"))
        except (TypeError, ValueError) as error:
            raise PhotograftError(f"The options do not suit {self.name}: {error}.") from error
        if estimator.get_params().get("random_state", 0) is None:
            estimator.set_params(random_state=0)
        return estimator
