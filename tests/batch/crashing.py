"""For worker processes, which must be able to import what they run."""

import os


def square_or_crash(folder, item):
    if item == "always" or (item == "once" and not (folder / "crashed").exists()):
        (folder / ("crashed" if item == "once" else "other")).touch()
        os._exit(1)
    return 0 if item == "once" else item**2
