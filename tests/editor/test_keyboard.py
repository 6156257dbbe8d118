"""Every control that a pointer can use is also within reach of the keyboard."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSpinBox,
    QComboBox,
    QLineEdit,
    QSlider,
    QTabBar,
)

CONTROLS = (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSpinBox,
    QComboBox,
    QLineEdit,
    QSlider,
    QTabBar,
)


@pytest.mark.parametrize("workspace", ["Start", "Graph", "Macro", "Sketch", "Review"])
def test_every_control_takes_the_focus(user, photo, workspace):
    if workspace != "Start":
        user.open("cross-process", photo)
        user.switch_to(workspace)
    user.wait()
    shown = [w for kind in CONTROLS for w in user.window.findChildren(kind) if w.isVisible()]
    ours = [w for w in shown if not w.objectName().startswith("qt_")]  # Not Qt's overflow button.
    unreachable = [w for w in ours if not w.focusPolicy() & Qt.FocusPolicy.TabFocus]
    assert len(shown) > 5
    assert [(type(w).__name__, w.toolTip() or w.objectName()) for w in unreachable] == []
