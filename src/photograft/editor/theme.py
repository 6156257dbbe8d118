"""One dark theme. Its greys are neutral, so that they do not tint the photo."""

import zlib
from pathlib import Path
from typing import Any

from PySide6.QtCore import QDir
from PySide6.QtGui import QColor, QColorSpace, QFont, QPalette, QSurfaceFormat
from PySide6.QtWidgets import QApplication

from photograft.engine.ports import type_name

DEEP, PANEL, RAISED, HOVER, LINE = "#161618", "#202023", "#2b2b2f", "#37373c", "#45454b"
TEXT, MUTED, FAINT = "#e6e6e9", "#9c9ca5", "#686870"
ACCENT, GOOD, WARM, BAD, LEARNED = "#62aaff", "#5fd3a0", "#f3b85f", "#ff7373", "#b99aff"

STATE_COLOURS = {
    "default": FAINT,
    "set": ACCENT,
    "wired": MUTED,
    "guess": MUTED,
    "learned": LEARNED,
    "corrected": WARM,
    "taught": GOOD,
    "locked": GOOD,
}
GRADE_COLOURS = {"good": GOOD, "fair": WARM, "poor": BAD}
_TYPE_COLOURS = {
    "Image": "#e9c46a",
    "Mask": "#5fd3a0",
    "Trimap": "#a5d86e",
    "Labels": "#f08ab8",
    "Strokes": "#ff9a6b",
    "Features": "#b99aff",
    "number": "#86b3e0",
    "whole number": "#86b3e0",
}

_STYLE = f"""
QMainWindow::separator {{ background: {DEEP}; width: 3px; height: 3px; }}
QMainWindow::separator:hover {{ background: {ACCENT}; }}
QMenuBar {{ background: {PANEL}; padding: 3px 4px; }}
QMenuBar::item {{ padding: 4px 9px; border-radius: 4px; background: none; }}
QMenuBar::item:selected, QMenu::item:selected {{ background: {HOVER}; }}
QMenu {{ background: {RAISED}; border: 1px solid {LINE}; padding: 4px; }}
QMenu::item {{ padding: 5px 22px 5px 12px; border-radius: 4px; }}
QMenu::item:disabled {{ color: {FAINT}; }}
QMenu::separator {{ height: 1px; background: {LINE}; margin: 4px 6px; }}
QToolTip {{ background: {RAISED}; color: {TEXT}; border: 1px solid {LINE}; padding: 4px; }}
QToolBar {{ background: {PANEL}; border: none; spacing: 3px; padding: 4px; }}
QToolBar#main {{ border-bottom: 3px solid {DEEP}; padding: 2px 8px 6px; }}
QToolBar::separator {{ background: {HOVER}; width: 1px; height: 1px; margin: 5px; }}
QStatusBar {{ background: {DEEP}; }}
QStatusBar::item {{ border: none; }}
QToolButton {{ border: none; border-radius: 5px; padding: 4px 6px; background: none; }}
QToolButton:hover {{ background: {HOVER}; }}
QToolButton:checked {{ background: #2d435f; }}
QFileDialog QToolButton {{ background: {MUTED}; }}  /* Qt draws its arrows in black. */
QToolButton::menu-indicator {{ image: none; }}
QPushButton {{ background: {HOVER}; border: none; border-radius: 5px; padding: 6px 12px; }}
QPushButton:hover {{ background: {LINE}; }}
QPushButton:focus, QToolButton:focus, QComboBox:focus {{ background: #4a5568; }}
QPushButton:checked {{ background: #2d435f; }}
QPushButton[primary=true] {{ background: #3778d0; color: white; }}
QPushButton[primary=true]:hover, QPushButton[primary=true]:focus {{ background: #4688e0; }}
QPushButton:disabled {{ background: {RAISED}; color: {FAINT}; }}
QPushButton::menu-indicator {{ image: none; width: 0; }}
QLineEdit, QAbstractSpinBox {{
    background: {DEEP}; border: 1px solid {DEEP}; border-radius: 4px; padding: 3px 5px;
}}
QLineEdit:focus, QAbstractSpinBox:focus {{ border-color: {ACCENT}; }}
QLineEdit[role=title] {{ background: {PANEL}; border-color: {PANEL}; padding: 2px 0; }}
QComboBox {{ background: {HOVER}; border: none; border-radius: 5px; padding: 4px 8px; }}
QComboBox:hover {{ background: {LINE}; }}
QComboBox::drop-down {{ border: none; width: 20px; }}
QComboBox::down-arrow {{ image: url(photograft:chevron.svg); width: 14px; height: 14px; }}
QCheckBox::indicator, QListView::indicator {{
    width: 13px; height: 13px; border: 1px solid {FAINT}; border-radius: 3px; background: {DEEP};
}}
QCheckBox::indicator:checked, QListView::indicator:checked {{
    image: url(photograft:tick.svg); background: #3778d0; border-color: #3778d0;
}}
QSlider {{ min-height: 16px; }}
QSlider::groove {{ height: 3px; background: {LINE}; border-radius: 1px; }}
QSlider::handle {{ width: 11px; margin: -4px 0; border-radius: 5px; background: {TEXT}; }}
QSlider::handle:hover, QSlider::handle:focus {{ background: {ACCENT}; }}
QSlider::handle:disabled {{ background: {FAINT}; }}
QScrollArea, QAbstractItemView {{ border: none; background: {PANEL}; outline: none; }}
QListView::item {{ padding: 2px; }}
QListView::item:selected {{ background: #2d435f; color: {TEXT}; }}
QScrollBar {{ background: {PANEL}; border: none; }}
QScrollBar:vertical {{ width: 10px; }}
QScrollBar:horizontal {{ height: 10px; }}
QScrollBar::handle {{
    background: {LINE}; border-radius: 3px; margin: 2px; min-width: 6px; min-height: 6px;
}}
QScrollBar::handle:vertical {{ min-height: 30px; }}
QScrollBar::handle:horizontal {{ min-width: 30px; }}
QScrollBar::add-line, QScrollBar::sub-line {{ width: 0; height: 0; border: none; }}
QScrollBar::add-page, QScrollBar::sub-page {{ background: none; }}
QTabBar {{ qproperty-drawBase: 0; }}
QTabBar::tab {{
    color: {MUTED}; background: {PANEL}; padding: 6px 12px; border-bottom: 2px solid {PANEL};
}}
QTabBar::tab:selected {{ color: {TEXT}; border-color: {ACCENT}; }}
QProgressBar {{ background: {HOVER}; border: none; border-radius: 3px; max-height: 6px; }}
QProgressBar::chunk {{ background: {ACCENT}; border-radius: 3px; }}
*[role=title] {{ font-size: 15px; font-weight: 600; }}
QLabel[role=display] {{ font-size: 28px; font-weight: 600; }}
QLabel[role=heading] {{ color: {MUTED}; font-size: 11px; font-weight: 600; }}
QLabel[role=muted] {{ color: {MUTED}; }}
QLabel[role=error] {{ color: {BAD}; }}
QFrame#rule {{ background: {DEEP}; min-height: 3px; max-height: 3px; }}
QFrame#guide {{ background: #22354d; }}
QFrame#popup {{ background: {PANEL}; border: 1px solid {LINE}; }}
"""


def apply_theme(application: QApplication) -> None:
    _declare_srgb()
    application.setStyle("Fusion")
    role, palette = QPalette.ColorRole, QPalette(QColor(RAISED), QColor(PANEL))
    for roles, colour in {
        (role.WindowText, role.Text, role.ButtonText, role.ToolTipText): TEXT,
        (role.Base,): DEEP,
        (role.AlternateBase, role.ToolTipBase): RAISED,
        (role.Highlight, role.Accent): "#3778d0",
        (role.HighlightedText,): "white",
        (role.PlaceholderText,): FAINT,
    }.items():
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(FAINT))
    application.setPalette(palette)
    application.setFont(font(12))
    QDir.setSearchPaths("photograft", [str(Path(__file__).with_name("images"))])
    application.setStyleSheet(_STYLE)


def _declare_srgb() -> None:
    """Say that the windows made from now on are drawn in sRGB, as all previews are.

    macOS then converts them for each screen. Unless told, it takes the numbers for the screen's
    own, which on a P3 screen are too vivid. Tagging a QImage does nothing: QPainter ignores that.
    """
    surface = QSurfaceFormat.defaultFormat()
    surface.setColorSpace(QColorSpace(QColorSpace.NamedColorSpace.SRgb))
    QSurfaceFormat.setDefaultFormat(surface)


def font(size: int, bold: bool = False) -> QFont:
    made = QFont(QApplication.font())
    made.setPixelSize(size)
    made.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    return made


def type_colour(kind: Any) -> QColor:
    """A plug-in's type gets a colour from its name."""
    name = type_name(kind)
    if name in _TYPE_COLOURS:
        return QColor(_TYPE_COLOURS[name])
    return QColor.fromHsv(zlib.crc32(name.encode()) % 360, 105, 225)


def confidence_colour(confidence: float) -> QColor:
    return QColor(GOOD if confidence >= 0.75 else WARM if confidence >= 0.4 else BAD)


def faded(colour: str | QColor, opacity: float) -> QColor:
    result = QColor(colour)
    result.setAlphaF(opacity)
    return result
