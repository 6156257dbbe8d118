"""For worker processes, which must be able to import what they run."""

import os
import time


def square_or_crash(folder, item):
    if item == "always" or (item == "once" and not (folder / "crashed").exists()):
        (folder / ("crashed" if item == "once" else "other")).touch()
        os._exit(1)
    if item == "slow":  # It is still at work when its neighbour crashes.
        time.sleep(0.5)
        return 0
    return 0 if item == "once" else item**2


def threads_after(seconds, item):
    import cv2

    time.sleep(seconds)
    return cv2.getNumThreads()
