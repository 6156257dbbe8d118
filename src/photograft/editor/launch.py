"""Starting the editor."""

import gc
import os
import signal
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from types import TracebackType

import platformdirs

from photograft.editor.model.jobs.previews import PreviewCache
from photograft.engine.evaluator import Evaluator
from photograft.errors import FileError, PhotograftError
from photograft.io.folders import shared_disk_cache
from photograft.io.graphs.shipped import find_graph, shipped_graphs
from photograft.io.photos.decode import PHOTO_SUFFIXES

_QT_PROBE = "from PySide6.QtGui import QGuiApplication; import PySide6.QtWidgets; QGuiApplication()"
_QT_LIBRARIES = (
    "libegl1 libgl1 libglib2.0-0 libfontconfig1 libdbus-1-3 libxkbcommon0 libxkbcommon-x11-0 "
    "libxcb-cursor0 libxcb-icccm4 libxcb-keysyms1 libxcb-shape0"
)


def launch(graph: str | None, photos: Sequence[Path]) -> int:
    if graph and _is_photos(Path(graph)):
        photos = [Path(graph), *photos]
        graph = None
    if graph:
        find_graph(graph)
    if missing := [path for path in photos if not path.exists()]:
        raise FileError(f"There is no file or folder {missing[0]}.")
    check_display()

    from PySide6.QtWidgets import QApplication

    from photograft.editor.theme import apply_theme
    from photograft.editor.window import Window

    application = QApplication(["photograft"])
    apply_theme(application)
    window = Window(editor_evaluator(), platformdirs.user_state_path("photograft"))

    def report(
        kind: type[BaseException], error: BaseException, trace: TracebackType | None
    ) -> None:
        if not isinstance(error, PhotograftError):
            sys.__excepthook__(kind, error, trace)
        window.session.show_error(error)

    sys.excepthook = report
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Autosave has what Ctrl-C would lose.
    keep_responsive()
    window.show()
    if graph:
        window.files.open(graph, photos)
    elif photos:
        window.files.open_paths(photos)
    window.files.offer_recovery()
    return application.exec()


def editor_evaluator() -> Evaluator:
    return Evaluator(PreviewCache(shared_disk_cache()), min(os.cpu_count() or 1, 4))


def keep_responsive() -> None:
    """Workers hand the interpreter over sooner, and garbage collections skip the libraries.

    A collection stops every thread. The libraries that nodes import as they first run have so many
    objects that looking through them takes a tenth of a second.
    """
    modules = 0

    def set_libraries_aside(phase: str, _details: object) -> None:
        nonlocal modules
        if phase == "stop" and len(sys.modules) > modules:
            modules = len(sys.modules)
            gc.freeze()

    sys.setswitchinterval(0.0005)
    gc.freeze()
    gc.callbacks.append(set_libraries_aside)


def check_display() -> None:
    """Qt aborts the process if it cannot open a window, so another process tries first."""
    if sys.platform != "linux":
        return
    if not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))):
        raise PhotograftError(
            "The editor needs a display, and there is none here. "
            "Everything else works without one: see `photograft --help`."
        )
    probe = subprocess.run(
        [sys.executable, "-P", "-c", _QT_PROBE], capture_output=True, text=True, errors="replace"
    )
    if probe.returncode:
        lines = probe.stderr.strip().splitlines() or ["Qt gave no reason"]
        raise PhotograftError(
            f"The editor cannot open a window: {lines[-1 if 'Traceback' in lines[0] else 0]}\n"
            "Check that the display is reachable. On Debian or Ubuntu, Qt also needs:\n"
            f"  sudo apt-get install {_QT_LIBRARIES}"
        )


def _is_photos(path: Path) -> bool:
    """Whether the first argument is a photo, or a folder that no shipped graph is named like."""
    return path.suffix.lower() in PHOTO_SUFFIXES or (
        path.is_dir() and str(path) not in shipped_graphs()
    )
