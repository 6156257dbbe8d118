"""Every control that a pointer can use is within reach of the keyboard, and no keys clash."""

from collections import Counter

import pytest
from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QLineEdit,
    QSlider,
    QTabBar,
    QWidget,
)

from photograft.editor.graph.search import NodeSearch
from photograft.editor.workspace import WORKSPACES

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


class Presses(QObject):
    """Notes the keys that reach several commands, and keeps all keys from doing anything."""

    def __init__(self):
        super().__init__()
        self.clashes = set()

    def eventFilter(self, watched, event):  # noqa: N802
        if event.type() == QEvent.Type.Shortcut and event.isAmbiguous():
            self.clashes.add(event.key().toString())
        return event.type() in (QEvent.Type.Shortcut, QEvent.Type.KeyPress)


def test_no_key_means_two_things_at_once(user, photo):
    user.open("convert", photo)
    user.adjust("Invert")
    presses, commands = Presses(), user.window.findChildren(QAction)
    uses = Counter(key.toString() for each in commands for key in each.shortcuts())
    for each in commands:
        each.installEventFilter(presses)
    for workspace in WORKSPACES:
        user.switch_to(workspace)
        for dock in user.space.docks.values():  # The View menu offers each in every workspace.
            dock.show()
        QApplication.processEvents()
        for widget in user.window.findChildren(QWidget):
            if widget.isVisible() and widget.focusPolicy() & Qt.FocusPolicy.TabFocus:
                widget.setFocus()
                widget.installEventFilter(presses)
                for key in (key for key in uses if uses[key] > 1):
                    QTest.keySequence(user.window.windowHandle(), QKeySequence(key))
    assert presses.clashes == set()


def test_a_shared_key_goes_to_the_panel_under_the_pointer(user, photo):
    user.open("cross-process", photo)
    user.click_node("red")
    user.press(Qt.Key.Key_S, on=user.canvas)
    user.shown(NodeSearch).close()
    assert user.space.toolbox.name == "move"
    user.press(Qt.Key.Key_S)
    assert user.space.toolbox.name == "spot"
