"""A plug-in's scikit-learn model travels without pickle, or is refused with the reason."""

import shutil
import subprocess
import sys
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import PIL.Image
import pytest
import skops.io
from sklearn.linear_model import Ridge
from sklearn.preprocessing import FunctionTransformer

import photograft
from photograft.errors import PhotograftError
from photograft.sdk import Prediction, Socket, learner
from photograft.teaching.estimators import StoredEstimator
from photograft.values import Array, Image, Mask, codec
from tests.support import iou, noise
from tests.teaching import estimator_plugin
from tests.teaching.estimator_plugin import ByPixel, Forest, Nested, fitted


def reddish(seed):
    return noise(seed=seed).pixels[..., 0] > 0.5


def taught(*kinds):
    macro = photograft.new()
    photo = macro.add("photo", "load.photo")
    for number, kind in enumerate(kinds):
        macro.add(f"m{number}", kind, image=photo)
    return macro.teach(noise(seed=1), {f"m{number}": reddish(1) for number in range(len(kinds))})


def test_an_export_gives_the_same_result_in_a_worker(tmp_path):
    macro = taught(Forest, Nested)
    macro.add("both", "mask.combine", mask=Socket("m0"), other=Socket("m1"))
    macro.export(tmp_path / "shared.graft")
    (tmp_path / "plugins").mkdir()
    shutil.copy(estimator_plugin.__file__, tmp_path / "plugins")
    PIL.Image.fromarray(noise(seed=2).srgb_bytes()).save(tmp_path / "new.png")
    call = ["--plugins", "plugins", "run", "shared.graft", "new.png", "-o", "out", "--workers", "1"]
    subprocess.run([sys.executable, "-m", "photograft", *call], cwd=tmp_path, check=True)
    found = np.asarray(PIL.Image.open(tmp_path / "out/new.png")) / 255
    np.testing.assert_allclose(found, np.asarray(macro.run(noise(seed=2))), atol=1 / 255)
    assert iou(found > 0.5, reddish(2)) > 0.9


def test_equal_fits_are_stored_as_equal_bytes():
    examples = [ByPixel.examples(Mask(reddish(1)), noise(seed=1))]
    first, second = (StoredEstimator.of(Forest.fit(examples)) for _ in range(2))
    assert codec.digest(first) == codec.digest(second)


def test_a_file_of_another_release_or_with_code_is_not_built():
    ridge = StoredEstimator.of(fitted(Ridge(), [np.eye(4)]))
    with pytest.raises(PhotograftError, match=r"scikit-learn 0\.24"):
        _ = replace(ridge, release="0.24").estimator
    with pytest.raises(PhotograftError, match="reddish"):
        _ = replace(ridge, archive=skops.io.dumps(FunctionTransformer(reddish))).estimator


@dataclass
class Foreign:
    weight: float = 1.0


class Named(NamedTuple):
    weight: float = 1.0


def declared(hint, model):
    class Holding(ByPixel):
        @staticmethod
        def fit(examples: list[Array]) -> hint:
            return model

        @staticmethod
        def predict(model: hint, image: Image) -> Prediction[Mask]:
            return ByPixel.untaught(image)

    return learner("toy.holding")(Holding)


@pytest.mark.parametrize(
    "hint", [Foreign, Named, tuple[Ridge, Foreign], dict[str, Foreign | None], set[int]], ids=str
)
def test_a_model_that_cannot_be_stored_is_refused_when_it_is_declared(hint):
    with pytest.raises(TypeError, match=r"Holding\.fit returns a \w+, which cannot be stored"):
        declared(hint, None)


@pytest.mark.parametrize(
    ("model", "named"),
    [({"a": Foreign()}, "Foreign"), (Named(), "Named"), (FunctionTransformer(reddish), "reddish")],
    ids=range(3),
)
def test_what_the_declaration_hides_is_refused_at_the_first_fit(model, named):
    with pytest.raises(PhotograftError, match=f"Node 'm0'.*{named}"):
        taught(declared(Any, model)).fit()
