"""Drives the window as a person does, with mouse and key events."""

import time

import numpy as np
from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QMouseEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit, QMenu, QMessageBox, QPushButton

from photograft.editor.graph.search import NodeSearch
from photograft.editor.painting import place
from photograft.editor.panels.export import ExportDialog
from photograft.editor.window import Window

LEFT = Qt.MouseButton.LeftButton
NO_KEYS = Qt.KeyboardModifier.NoModifier
CTRL, SHIFT, ALT = (
    getattr(Qt.KeyboardModifier, f"{k}Modifier") for k in ("Control", "Shift", "Alt")
)


class User:
    def __init__(self, evaluator, state_folder):
        self.window = Window(evaluator, state_folder)
        self.window.showNormal()
        self.window.resize(1600, 1000)
        self.window.activateWindow()
        self.session, self.controller = self.window.session, self.window.controller
        self.space, self.previews = self.window.workspace, self.controller.previews
        self.canvas, self.view = self.space.graph.canvas, self.space.viewer.view

    def leave(self):
        self.window.close_now()
        QApplication.processEvents()
        self.window.deleteLater()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)

    @property
    def graph(self):
        return self.session.document.graph

    def wait_until(self, condition, seconds=90):
        deadline = time.monotonic() + seconds
        QApplication.processEvents()
        while not condition():
            assert time.monotonic() < deadline, f"waited in vain; last said: {self.session.message}"
            time.sleep(0.002)
            QApplication.processEvents()

    def wait(self):
        """Until all work is done."""
        self.wait_until(lambda: not self.controller.is_busy)

    def wait_for_preview(self):
        self.wait_until(lambda: self.controller.is_up_to_date)

    def open(self, graph, *photos):
        self.window.files.open(str(graph), photos)
        self.wait_for_preview()

    def click(self, widget, at=None, keys=NO_KEYS):
        assert widget.isVisible()
        QTest.mouseClick(widget, LEFT, keys, at or widget.rect().center())
        QApplication.processEvents()

    def hover(self, widget):
        at = QPointF(widget.rect().center())
        nothing = Qt.MouseButton.NoButton
        move = QMouseEvent(
            QEvent.Type.MouseMove, at, widget.mapToGlobal(at), nothing, nothing, NO_KEYS
        )
        QApplication.sendEvent(widget, move)

    def double_click(self, widget, at):
        """Through the window system, which makes the whole sequence of events."""
        QTest.mouseDClick(self.window.windowHandle(), LEFT, pos=widget.mapTo(self.window, at))
        self.wait_for_preview()

    def drag(self, widget, points, keys=NO_KEYS, between=lambda: None):
        points = [point.toPoint() if isinstance(point, QPointF) else point for point in points]
        QTest.mousePress(widget, LEFT, keys, points[0])
        for point in points[1:]:
            QTest.mouseMove(widget, point)
            between()
        QTest.mouseRelease(widget, LEFT, keys, points[-1])
        QApplication.processEvents()

    def press(self, key, keys=NO_KEYS, on=None):
        self.window.activateWindow()
        QApplication.processEvents()
        (on or self.view).setFocus()
        QTest.keyClick(on or self.view, key, keys)
        QApplication.processEvents()

    def shown(self, kind):
        """The one dialog or pop-up of a kind that is open."""
        QApplication.processEvents()
        [found] = [widget for widget in self.window.findChildren(kind) if widget.isVisible()]
        return found

    def answer(self, choice):
        buttons = self.shown(QMessageBox).findChildren(QPushButton)
        self.click(next(button for button in buttons if button.text() == choice))

    def name_file(self, path):
        line = self.shown(QFileDialog).findChild(QLineEdit, "fileNameEdit")
        line.setText(str(path))
        QTest.keyClick(line, Qt.Key.Key_Return)
        self.wait_for_preview()

    def choose(self, menu, text):
        """Click an entry of a menu that is open."""
        self.wait_until(menu.isVisible)
        entry = next(action for action in menu.actions() if action.iconText() == text)
        self.click(menu, menu.actionGeometry(entry).center())

    def pick(self, cards, key):
        cards.scrollTo(cards.index_of(key))
        self.click(cards.viewport(), cards.visualRect(cards.index_of(key)).center())
        self.wait_for_preview()

    def slide(self, name, *shares, between=lambda: None):
        """Drag a slider of the inspector through shares of its length."""
        QApplication.processEvents()
        slider = self.space.inspector.rows[name].field.slider
        points = [QPoint(5 + round(share * (slider.width() - 11)), 8) for share in shares]
        self.drag(slider, points, between=between)

    def record(self):
        self.click(self.window.recorder.record_button)

    def take_tool(self, name):
        self.click(self.space.toolbox.buttons[name])
        self.wait_for_preview()

    def adjust(self, *entries):
        """Go down the Adjust menu. An entry alone is looked for in each submenu in turn."""
        menu = self.window.recorder.menu
        if entries[0] not in (each.iconText() for each in menu.actions()):
            [first, *_] = (
                each
                for each in menu.findChildren(QMenu)
                if entries[0] in (entry.iconText() for entry in each.actions())
            )
            entries = first.menuAction().iconText(), *entries
        menu.popup(self.window.pos())
        for text in entries:
            self.choose(menu, text)
            # Before PySide 6.12, `QAction.menu` hands the menu to Python, which deletes it.
            submenus = menu.findChildren(QMenu)
            menu = next((m for m in submenus if m.menuAction().iconText() == text), None)
        self.window.activateWindow()  # Without a screen, nothing does so after a submenu.
        self.wait_for_preview()

    def export(self, folder):
        self.press(Qt.Key.Key_E, CTRL)
        dialog = self.shown(ExportDialog)
        dialog.folder.setText(str(folder))
        self.click(dialog.start)
        self.wait_until(lambda: not self.controller.operation)

    def save_as(self, path):
        self.press(Qt.Key.Key_S, CTRL | SHIFT)
        self.name_file(path)

    def on_picture(self, position):
        return place(position, self.view.picture_rect)

    def draw(self, positions, keys=NO_KEYS):
        self.drag(self.view, [self.on_picture(p) for p in np.asarray(positions).tolist()], keys)
        self.wait_for_preview()

    def on_node(self, name):
        return self.canvas.mapFromScene(self.canvas.boxes[name].pos() + QPointF(90, 20))

    def on_port(self, name, port, side):
        plug = self.canvas.boxes[name].plug(port, side)
        return self.canvas.mapFromScene(plug.sceneBoundingRect().center())

    def switch_to(self, workspace):
        self.window.commands[workspace].trigger()
        self.wait_for_preview()

    def pin(self):
        """Keep the selected node in the viewer."""
        self.press(Qt.Key.Key_1, on=self.canvas)
        self.wait_for_preview()

    def click_node(self, name, keys=NO_KEYS):
        self.switch_to("Graph")
        self.click(self.canvas.viewport(), self.on_node(name), keys)
        self.wait_for_preview()

    def drag_on_canvas(self, start, end, **options):
        self.drag(self.canvas.viewport(), [start, (start + end) / 2, end], **options)

    def search(self, words):
        search = self.shown(NodeSearch)
        QTest.keyClicks(search.query, words)
        QTest.keyClick(search.query, Qt.Key.Key_Return)
        self.wait_for_preview()

    def add_node(self, words):
        self.switch_to("Graph")
        self.press(Qt.Key.Key_Tab, on=self.canvas)
        self.search(words)
