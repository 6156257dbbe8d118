"""A plug-in that goes wrong in every way. Tests copy it into a folder of its own."""

import ctypes
import os
import signal
import time
from contextlib import suppress

import numpy as np

from photograft.sdk import Prediction, learner, node
from photograft.values import Image

print("loading")


def fourth_channel(pixels):
    return np.take(pixels, [3, 3, 3], axis=2)  # the faulty line


@node("faulty.at_once")
def at_once(image: Image) -> Image:
    return image.with_pixels(fourth_channel(image.pixels))


@node("faulty.in_bands")
def in_bands(image: Image) -> Image:
    return image.mapped(fourth_channel)


@node("faulty.two_channels")
def two_channels(image: Image) -> Image:
    return image.mapped(lambda pixels: pixels[..., :2])


@node("faulty.talkative")
def talkative(image: Image) -> Image:
    print("from Python")
    os.write(1, b"from the system\n")
    if os.name == "posix":
        ctypes.CDLL(None).printf(b"from C\n")
    return image


@learner("faulty.interrupted")
class Interrupted:
    """Ctrl-C is pressed while it is fitted. Like scikit-learn's networks, it may swallow that."""

    @staticmethod
    def untaught(image: Image) -> Prediction[float]:
        return Prediction(0.0, 0.0)

    @staticmethod
    def examples(answer: float) -> float:
        return answer

    @staticmethod
    def fit(examples: list[float], swallows: bool = False) -> float:
        with suppress(KeyboardInterrupt if swallows else ()):
            signal.raise_signal(signal.SIGINT)
            time.sleep(5)
        return 0.5

    @staticmethod
    def predict(model: float) -> Prediction[float]:
        return Prediction(model, 1.0)
