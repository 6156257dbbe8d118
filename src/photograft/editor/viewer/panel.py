"""The viewer: the picture, the choice of what it shows, and what lies under the pointer."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QWidget

from photograft.editor.model.display.pictures import MASK_STYLES, Style, readout
from photograft.editor.model.display.wording import step_title, title_of, words_of
from photograft.editor.model.jobs.controller import Controller
from photograft.editor.model.state.paths import node_at
from photograft.editor.model.state.session import Change
from photograft.editor.model.workflows.sketching import Sketching
from photograft.editor.viewer.toolbox import Toolbox
from photograft.editor.viewer.view import PictureView
from photograft.editor.widgets import action, column, label, row, shrinking, tip, tool_button
from photograft.engine.graph import Socket
from photograft.engine.groups import GroupType
from photograft.values import Features, Mask, Point

_WIDE = 700
"""From this width on, the bar has room for every button's words."""


class ViewerPanel(QWidget):
    def __init__(self, controller: Controller, sketching: Sketching) -> None:
        super().__init__()
        self.session, self.previews, self.view = (
            controller.session,
            controller.previews,
            PictureView(),
        )
        view = self.view
        self._sources: dict[str, Socket | None] = {}
        self.source, self.channel = QComboBox(), QComboBox()
        self.source.setToolTip(tip("What to show: the result, or any port of the selected node."))
        self.channel.hide()
        self.mask_style = QComboBox()
        self.mask_style.addItems(MASK_STYLES)
        self.mask_style.setToolTip(tip("How to show a selection.  (Q)"))
        self.mask_style.hide()
        for box in (self.source, self.channel, self.mask_style):
            box.setSizeAdjustPolicy(box.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
            box.setMinimumContentsLength(11)
            box.setMinimumWidth(60)
        hint = "Keep this in the viewer, whatever is selected"
        self.pin = action(self, "Pin", self._toggle_pin, picture="pin", hint=hint)
        self.pin.setCheckable(True)
        session = self.session
        self.photo_steps = [
            action(self, "Previous photo", lambda: session.step_photo(-1), "PgUp; ,", "previous"),
            action(self, "Next photo", lambda: session.step_photo(1), "PgDown; .", "next"),
        ]
        self.wipe = action(self, "Before / after", self._toggle_wipe, "\\", "wipe")
        self.wipe.setCheckable(True)
        hint = "Show burnt-out highlights in red, and blocked shadows in blue"
        self.clipping = action(self, "Clipping", self._restyle, "Shift+I", "clipping", hint)
        self.clipping.setCheckable(True)
        fit = action(self, "Fit", view.zoom_to_fit, "Ctrl+0")
        real = action(self, "1:1", view.zoom_to_real_pixels, "Ctrl+1", hint="Real pixels")
        self.addActions(
            [
                action(self, "Result or selected node", self._toggle_result, "`"),
                self.wipe,
                self.clipping,
                action(self, "Show a selection another way", self._next_mask_style, "Q"),
                fit,
                real,
                action(self, "Zoom in", lambda: view.zoom_by(1.5), "Ctrl++; Ctrl+="),
                action(self, "Zoom out", lambda: view.zoom_by(1 / 1.5), "Ctrl+-"),
            ]
        )
        self.readout, self.zoom = shrinking(role="muted"), label(role="muted")
        self.readout.setContentsMargins(6, 0, 10, 0)
        self._wipe_button = tool_button(self.wipe)
        buttons = tool_button(fit), tool_button(real), self._wipe_button
        left = self.source, tool_button(self.pin), self.channel, self.mask_style
        steps = map(tool_button, self.photo_steps)
        bar = row(*left, self.readout, self.zoom, *buttons, *steps, margin=2, spacing=3)
        bar.setStretch(len(left), 1)
        self.toolbox = Toolbox(view, sketching)
        stage = row(self.toolbox, view, spacing=0)
        stage.setStretch(1, 1)
        self.setLayout(column(self.toolbox.options, stage, bar, spacing=0))
        self.setMinimumWidth(400)  # What appears in the bar must not push the docks aside.
        self.source.textActivated.connect(lambda text: session.pin(self._sources[text]))
        self.mask_style.currentTextChanged.connect(self._restyle)
        self.channel.textActivated.connect(self._restyle)
        view.hovered.connect(self._read_out)
        view.zoomed.connect(self._show_zoom)
        self.session.subscribe(Change.DOCUMENT | Change.FOCUS, self._list_sources)
        self.session.subscribe(Change.FRAME, self._show_frame)
        self.session.subscribe(Change.PHOTO | Change.OPENED, self._photo_changed)

    def resizeEvent(self, _event: object) -> None:
        styles, is_wide = Qt.ToolButtonStyle, self.width() >= _WIDE
        self._wipe_button.setToolButtonStyle(
            styles.ToolButtonTextBesideIcon if is_wide else styles.ToolButtonIconOnly
        )

    def _list_sources(self) -> None:
        document, path, viewed = self.session.document, self.session.selected, self.session.viewed
        sources: dict[str, Socket | None] = {"Result": None}
        if path:
            node = node_at(document, path)
            sources[f"Step: {step_title(document, path)}"] = Socket(path)
            sources |= {
                f"Output: {words_of(p)}": Socket(path, p) for p in list(node.type.outputs)[1:]
            }
            if not isinstance(node.type, GroupType):
                wires = document.flat[path].wires
                sources |= {f"Input: {words_of(port)}": source for port, source in wires.items()}
        if viewed and viewed not in sources.values():
            sources[f"{title_of(viewed.node)} {words_of(viewed.port)}".strip()] = viewed
        if sources != self._sources:
            self._sources = sources
            self.source.clear()
            self.source.addItems(list(sources))
        self.source.setCurrentIndex(list(sources.values()).index(viewed))
        self.pin.setChecked(bool(self.session.pinned))
        self.pin.setEnabled(bool(viewed or path))

    def _show_frame(self) -> None:
        frame = self.previews.frame
        self.view.show_frame(frame)
        maps = list(frame.value.maps) if isinstance(frame.value, Features) else []
        self.channel.setVisible(len(maps) > 1)
        self.channel.clear()
        self.channel.addItems(maps)
        self.channel.setCurrentText(self.previews.style.channel)
        self.mask_style.setVisible(isinstance(frame.value, Mask))

    def _photo_changed(self) -> None:
        self.view.full_width = None
        self.view.tool.cancel()
        self.view.zoom_to_fit()

    def _show_zoom(self) -> None:
        frame, scale = self.view.frame, self.view.magnification
        parts = ["" if frame.is_full_size else "preview", f"{scale:.0%}" if scale else ""]
        self.zoom.setText("  ·  ".join(filter(None, parts)) if frame.picture.shape else "")

    def _read_out(self, position: Point | None) -> None:
        frame, text = self.view.frame, ""
        if position and (shape := frame.picture.shape):
            scale = (self.view.full_width or shape[1]) / shape[1]
            x, y = int(position[0] * shape[1] * scale), int(position[1] * shape[0] * scale)
            text = f"{x}, {y}     {readout(frame.value, position)}"
        self.readout.setText(text)

    def _restyle(self, *_: object) -> None:
        self.previews.style = Style(
            self.channel.currentText(), self.mask_style.currentText(), self.clipping.isChecked()
        )
        self.previews.refresh()

    def _next_mask_style(self) -> None:
        self.mask_style.setCurrentIndex((self.mask_style.currentIndex() + 1) % len(MASK_STYLES))

    def _toggle_pin(self) -> None:
        session = self.session
        session.pin(None if session.pinned else session.viewed or Socket(session.selected or ""))

    def _toggle_wipe(self) -> None:
        self.previews.compare = self.wipe.isChecked()
        self.view.wipe = 0.5 if self.previews.compare else None
        self.previews.refresh()

    def _toggle_result(self) -> None:
        selected = self.session.selected
        self.session.view(Socket(selected) if selected and not self.session.viewed else None)
