"""Setting the white balance with a click."""

from PySide6.QtCore import Qt

from photograft.editor.model.workflows import white_balance
from photograft.editor.viewer.tool import Tool
from photograft.editor.viewer.view import PointerEvent


class WhiteBalance(Tool):
    name, title, key, place = "white balance", "White balance picker", "I", 35
    icon = "M3 17L3.5 14L11 6.5M3 17L6 16.5L13.5 9M9.5 5L15 10.5M12 5.5L14.5 3L17 5.5L14.5 8"
    help = "Click something that should be grey or white."
    cursor = Qt.CursorShape.CrossCursor

    def hint(self) -> str:
        return self.scope_hint + self.help

    def begin(self) -> None:
        self.session.view(None)

    def press(self, event: PointerEvent) -> bool:
        [(x, y)] = self.view.frame.photo_map.inverse.points([event.position]).tolist()
        self.session.view(None)
        white_balance.pick(self.controller, (x, y))
        return True
