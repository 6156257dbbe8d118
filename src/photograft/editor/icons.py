"""Line icons on a grid of 20, as SVG paths, so that they are sharp on any screen."""

from functools import cache

from PySide6.QtCore import QByteArray, Qt
from PySide6.QtGui import QIcon, QPainter, QPixmap
from PySide6.QtSvg import QSvgRenderer

from photograft.editor import theme


def _ring(x: float, y: float, across: float, down: float | None = None) -> str:
    arc = f"a{across} {down or across} 0 1 0"
    return f"M{x - across} {y}{arc} {2 * across} 0{arc} {-2 * across} 0"


_PATHS = {
    "logo": "M10 18V11C10 8 5 9 5 6M10 11C10 8 15 10 15 7" + _ring(5, 4, 2) + _ring(15, 5, 2),
    "home": "M3 10L10 3.5L17 10M5 8.5V16.5H15V8.5M8.5 16.5V12H11.5V16.5",
    "folder": "M2.5 5H8L9.5 7H17.5V15.5H2.5Z",
    "photo": "M2.5 4H17.5V16H2.5ZM3 14L7.5 9.5L11.5 13.5L13.5 11.5L17 15" + _ring(13.5, 7.5, 1),
    "save": "M3.5 3.5H14L16.5 6V16.5H3.5ZM6.5 3.5V7.5H12.5V3.5M6.5 16.5V11.5H13.5V16.5",
    "undo": "M7 4L3.5 7.5L7 11M3.5 7.5H12A4.2 4.2 0 0 1 12 16H8",
    "redo": "M13 4L16.5 7.5L13 11M16.5 7.5H8A4.2 4.2 0 0 0 8 16H12",
    "export": "M10 12.5V3M6.5 6.5L10 3L13.5 6.5M3.5 11.5V16.5H16.5V11.5",
    "add": "M10 4V16M4 10H16",
    "close": "M5.5 5.5L14.5 14.5M14.5 5.5L5.5 14.5",
    "reset": "M4 4V8H8M4.3 8A6 6 0 1 1 4.5 12.5",
    "learn": "M9 4Q10 10 15 11Q10 12 9 18Q8 12 3 11Q8 10 9 4M15.5 2.5V6.5M13.5 4.5H17.5",
    "record": _ring(10, 10, 6.5) + _ring(10, 10, 2.2) + _ring(10, 10, 0.8),
    "adjust": "M3 6H11M15 6H17M3 14H5M9 14H17" + _ring(13, 6, 2) + _ring(7, 14, 2),
    "arrange": "M2.5 8H7V12H2.5ZM13 3H17.5V7H13ZM13 13H17.5V17H13ZM7 10H10M13 5H10V15H13",
    "fit": "M3 7V3H7M13 3H17V7M17 13V17H13M7 17H3V13",
    "maximise": "M11.5 3.5H16.5V8.5M16.5 3.5L11.5 8.5M8.5 16.5H3.5V11.5M3.5 16.5L8.5 11.5",
    "pin": "M7 3H13M8 3V8L5 12H15L12 8V3M10 12V17.5",
    "previous": "M12.5 4.5L7 10L12.5 15.5",
    "next": "M7.5 4.5L13 10L7.5 15.5",
    "open": "M4.5 7.5L10 13L15.5 7.5",
    "loupe": _ring(8.5, 8.5, 5.5) + "M12.5 12.5L17.5 17.5",
    "clipping": "M10 3.5L17.5 16.5H2.5ZM10 8.5V12M10 14.2V14.3",
    "tick": "M4 10.5L8.5 15L16 5.5",
    "crop": "M5.5 2V14.5H18M2 5.5H14.5V18",
    "heal": "M3 13L13 3L17 7L7 17ZM6 10L10 14M10 6L14 10",
    "clone": "M4 16.5H16M4 14V11.5H8.5V8A2.8 2.8 0 1 1 11.5 8V11.5H16V14Z",
    "click": "M9 9L17 12L13.5 13.5L12 17ZM8 2.5V5M2.5 8H5M4 4L5.7 5.7M12 4L11 5M4 12L5 11",
    "group": "M10 16V5M6 9L10 5L14 9M4 2.5H16",
    "eye": "M2 10Q10 1 18 10Q10 19 2 10Z" + _ring(10, 10, 2.2),
    "hidden": "M2 8Q10 17 18 8M5 11L3.5 13.5M10 12.5V15.5M15 11L16.5 13.5",
    "wipe": "M3 4.5H17V15.5H3ZM10 2V18M10 9L14.5 4.5M10 14L17 7M14 15L17 12",
    "move": "M5 3L15.5 10.5L10.5 11.5L8 16.5Z",
    "brush": "M17 3L8.5 9.5L10.5 11.5ZM7 11C4 11 5 15 2.5 16.5C7 17.5 9.5 15.5 9 13",
    "eraser": "M11.5 3.5L17 9L10 16H6.5L3 12ZM7 8L12.5 13.5M10 16H17",
    "lasso": _ring(10.5, 7.5, 7, 4.5) + "M6 11C3.5 13 8.5 14 5.5 17.5",
    "polygon": "M3 8L10 3L17 6L14.5 16.5L10 12.5L5 15.5Z",
    "rectangle": "M3 4.5H17V15.5H3Z",
    "ellipse": _ring(10, 10, 7.5, 5.8),
    "scribble": "M3 11C8 2 11 3 7.5 9S9 14 12 9.5S16 8 13.5 12.5S15 17 17.5 14",
    "pencil": "M3.5 16.5L4.5 12.5L13.5 3.5L16.5 6.5L7.5 15.5ZM11.5 5.5L14.5 8.5",
    "dot": _ring(10, 10, 3.2) + _ring(10, 10, 2) + _ring(10, 10, 0.8),
}


@cache
def icon(name: str, colour: str = theme.TEXT) -> QIcon:
    """By its name here, or from a path of its own."""
    made, path = QIcon(), _PATHS.get(name, name)
    for mode, stroke in ((QIcon.Mode.Normal, colour), (QIcon.Mode.Disabled, theme.FAINT)):
        renderer = QSvgRenderer(
            QByteArray(
                f'<svg viewBox="0 0 20 20"><path d="{path}" fill="none" stroke="{stroke}" '
                'stroke-width="1.4" stroke-linecap="round" stroke-linejoin="round"/></svg>'.encode()
            )
        )
        for size in (16, 20, 32, 40, 60, 128):
            pixmap = QPixmap(size, size)
            pixmap.fill(Qt.GlobalColor.transparent)
            with QPainter(pixmap) as painter:
                renderer.render(painter)
            made.addPixmap(pixmap, mode)
    return made


def dot(colour: str) -> QIcon:
    return icon("dot", colour)
