"""Where keys go: to the picture or the graph under the pointer, unless text is being typed."""

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QAction, QKeyEvent
from PySide6.QtWidgets import QAbstractSpinBox, QApplication, QLineEdit, QWidget

_Key = Qt.Key
_FOR_TEXT = {
    *(_Key.Key_A, _Key.Key_C, _Key.Key_V, _Key.Key_X),
    *(_Key.Key_Left, _Key.Key_Right, _Key.Key_Home, _Key.Key_End),
    *(_Key.Key_Backspace, _Key.Key_Delete, _Key.Key_Insert),
    *(_Key.Key_Control, _Key.Key_Shift, _Key.Key_Alt, _Key.Key_AltGr),
}
"""With Ctrl, a text field keeps these. On X11 it would also take Ctrl+E, Ctrl+K and others."""
_ENTERED = "entered"
_FINISHING = {_Key.Key_Return, _Key.Key_Enter, _Key.Key_Escape}
_UNDOING = {_Key.Key_Z, _Key.Key_Y}
_WINDOW_WIDE = Qt.ShortcutContext.WindowShortcut


def take_keys(widget: QWidget) -> None:
    """Call it when the pointer moves over a widget. A text field keeps the keys until Return."""
    focus = QApplication.focusWidget()
    is_typing = focus and _text_field(focus) and not focus.property(_ENTERED)
    if not (is_typing or widget.hasFocus()) and widget.isActiveWindow():
        widget.setFocus(Qt.FocusReason.MouseFocusReason)


class KeyRouter(QObject):
    """A window's shortcuts pass through text fields, and give way to a panel's own."""

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._window, self._silenced = window, list[QAction]()
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        application.focusChanged.connect(self._focus_changed)

    def _focus_changed(self, _old: QWidget | None, new: QWidget | None) -> None:
        if new and new.window() is self._window:
            self._give_way_to(new)
            if _text_field(new):
                new.setProperty(_ENTERED, False)
                new.installEventFilter(self)

    def _give_way_to(self, focus: QWidget) -> None:
        """Of two commands with one key Qt runs neither, however near the focus one of them is."""
        for each in self._silenced:
            each.setShortcutContext(_WINDOW_WIDE)
        own: set[str] = set()
        panel: QWidget | None = focus
        while panel:
            own.update(*(_keys(a) for a in panel.actions() if a.shortcutContext() != _WINDOW_WIDE))
            panel = panel.parentWidget()
        others = self._window.findChildren(QAction) if own else []
        self._silenced = [
            each for each in others if each.shortcutContext() == _WINDOW_WIDE and own & _keys(each)
        ]
        for each in self._silenced:  # Its owner decides whether it is enabled, so that stays.
            each.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress:
            watched.setProperty(_ENTERED, event.key() in _FINISHING)
        if not (isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride):
            return False
        field, held = _text_field(watched), event.modifiers()
        # Windows reports AltGr, which types characters, as Ctrl and Alt.
        is_command = held & held.ControlModifier and not held & held.AltModifier
        if not (field and is_command) or event.key() in _FOR_TEXT:
            return False
        if event.key() in _UNDOING and field.isModified():
            return False
        assert isinstance(watched, QWidget)
        watched.clearFocus()  # That enters what was typed, so the command acts on it.
        event.ignore()
        return True


def _keys(command: QAction) -> set[str]:
    return {key.toString() for key in command.shortcuts()}


def _text_field(widget: QObject | None) -> QLineEdit | None:
    if isinstance(widget, QAbstractSpinBox):
        return widget.findChild(QLineEdit)
    return widget if isinstance(widget, QLineEdit) else None
