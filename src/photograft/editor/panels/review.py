"""The Review workspace: a grid of every photo's result."""

from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import (
    QEvent,
    QItemSelectionModel,
    QObject,
    QSignalBlocker,
    QSize,
    Qt,
    QTimer,
    Signal,
)
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QComboBox, QSpinBox, QWidget

from photograft.console import count
from photograft.editor import theme
from photograft.editor.inspector.fields import Slider
from photograft.editor.model.state.session import Change
from photograft.editor.model.workflows.reviewing import CHANGED, Reviewing
from photograft.editor.panels.cards import Card, CardList
from photograft.editor.panels.loupe import Loupe
from photograft.editor.panels.photo_cards import photo_card
from photograft.editor.widgets import (
    action,
    add_menu,
    column,
    holding,
    label,
    row,
    shrinking,
    tip,
    tool_button,
)
from photograft.teaching.lessons import Verdict

_CARD_WIDTHS = 130, 460
_TEXT_HEIGHT = 18


class ReviewPanel(QWidget):
    opened: Any = Signal(object)
    """A photo that the user wants to look at closely, or to correct."""

    def __init__(self, reviewing: Reviewing) -> None:
        super().__init__()
        self.reviewing, self.session = reviewing, reviewing.session
        self._is_sorted = False
        self.grid = grid = CardList(self._card, "grid", QSize(220, 180), _TEXT_HEIGHT)
        grid.setSelectionMode(CardList.SelectionMode.ExtendedSelection)
        grid.picked.connect(self.opened)
        grid.in_view.connect(reviewing.results.prioritise)
        self.filter, self.order = QComboBox(), QComboBox()
        self.filter.addItems(list(reviewing.filters))
        self.order.addItems(list(reviewing.orders))
        for box in (self.filter, self.order):
            box.currentIndexChanged.connect(self._rearrange)
            box.activated.connect(grid.setFocus)
        self.threshold = QSpinBox(maximum=100, singleStep=5, suffix="%", keyboardTracking=False)
        self.threshold.setButtonSymbols(QSpinBox.ButtonSymbols.NoButtons)
        self.threshold.setToolTip(tip("A result that the macro is less sure of is marked 'check'."))
        self.threshold.valueChanged.connect(lambda percent: reviewing.set_threshold(percent / 100))
        self._flagging = holding(row(label("Flag under", "muted"), self.threshold))
        self.size_slider = Slider(_CARD_WIDTHS[1] - _CARD_WIDTHS[0])
        self.size_slider.setFixedWidth(80)
        self.size_slider.valueChanged.connect(self._resize_cards)
        self.size_slider.setValue(220 - _CARD_WIDTHS[0])
        self.before = action(self, "Before / after", grid.viewport().update, "\\", "wipe")
        self.before.setCheckable(True)
        self.loupe = Loupe(reviewing.controller)
        self.loupe.hide()
        self.loupe.moved.connect(grid.viewport().update)
        hint = "See the result at 100%. Point at its card, or drag it, to look around"
        self.magnify = action(self, "Loupe", self._toggle_loupe, "Z", "loupe", hint)
        self.magnify.setCheckable(True)
        grid.viewport().installEventFilter(self)
        grid.selectionModel().currentChanged.connect(self._aim_loupe)
        self.before.toggled.connect(self._aim_loupe)
        hint = "It is right. Later lessons will leave it as it is"
        self.verdicts = [
            action(self, "Approve", partial(self._judge, "approved"), "A", "tick", hint),
            action(
                self,
                "Reject",
                partial(self._judge, "rejected"),
                "X",
                "close",
                "Leave it out of the export",
            ),
            action(
                self,
                "Undecided",
                partial(self._judge, ""),
                "Shift+A",
                "reset",
                "Take the verdict back",
            ),
        ]
        self.commands = {
            "open": action(self, "Open", self._open, hint="Look closely, and correct (Return)"),
            "before": self.before,
            "loupe": self.magnify,
            "all": action(self, "Select all", grid.selectAll, "Ctrl+A"),
            "larger": action(self, "Larger", partial(self._grow, 50), "Ctrl++; Ctrl+=; +; ="),
            "smaller": action(self, "Smaller", partial(self._grow, -50), "Ctrl+-; -"),
        }
        add_menu(grid, [*self.verdicts, *self.commands.values()])
        for each in grid.actions():  # They are out of reach while the grid is hidden.
            each.setShortcutContext(Qt.ShortcutContext.WindowShortcut)
        self.tally = shrinking(role="muted")
        left = label("Show", "muted"), self.filter, self.order, self._flagging
        buttons = (tool_button(each, True) for each in (*self.verdicts, self.before, self.magnify))
        bar = row(*left, None, *buttons, margin=8, spacing=8)
        footer = row(self.tally, self.size_slider, margin=8)
        footer.setStretch(0, 1)
        stage = row(grid, self.loupe, spacing=0)
        stage.setStretch(0, 2)
        stage.setStretch(1, 3)
        self.setLayout(column(bar, stage, footer, spacing=0))
        self.setFocusProxy(grid)
        self.setMinimumWidth(600)
        self._pause = QTimer(self, singleShot=True, interval=250)
        self._pause.timeout.connect(self._follow_results)
        self.session.subscribe(Change.PHOTOS | Change.OPENED, self._rearrange)
        self.session.subscribe(Change.RESULTS | Change.DOCUMENT, self._results_changed)
        self.session.subscribe(Change.THUMBNAILS | Change.RESULTS, grid.viewport().update)
        self.session.subscribe(Change.DOCUMENT, grid.update_soon)
        grid.selectionModel().selectionChanged.connect(self._count)

    def showEvent(self, _event: object) -> None:
        self._rearrange()
        if (
            self.grid.index_of(self.session.photo_path).isValid()
            and len(self.grid.selected_keys) < 2
        ):
            self.grid.setCurrentIndex(self.grid.index_of(self.session.photo_path))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """The loupe follows the pointer over the current card."""
        if event.type() == QEvent.Type.MouseMove and isinstance(event, QMouseEvent):
            grid = self.grid
            room = grid.picture_box(grid.visualRect(grid.currentIndex()))
            self.loupe.point_at(event.position(), room)
        return False

    def _toggle_loupe(self) -> None:
        grid = self.grid
        self.loupe.setVisible(self.magnify.isChecked())
        self._aim_loupe()
        QTimer.singleShot(0, grid, lambda: grid.scrollTo(grid.currentIndex()))

    def _aim_loupe(self, *_: object) -> None:
        path = self.grid.current_key if self.magnify.isChecked() else None
        self.loupe.show_photo(path, self.before.isChecked())

    def _card(self, path: Path) -> Card:
        controller, before = self.reviewing.controller, self.before.isChecked()
        card = photo_card(controller, path, before)
        if path == self.loupe.path:
            card = replace(card, marked=self.loupe.part)
        if before and self.filter.currentText() == CHANGED:
            return replace(
                card,
                picture=controller.results[path].earlier,
                badge=("before the lesson", theme.TEXT),
            )
        return replace(card, badge=("before", theme.TEXT)) if before else card

    def _wanted(self) -> list[Path]:
        return self.reviewing.photos(self.filter.currentText(), self.order.currentText())

    def _rearrange(self, *_: object) -> None:
        if self.isVisible():
            self._is_sorted = not self.reviewing.results.remaining
            self._show(self._wanted())

    def _results_changed(self) -> None:
        if self.isVisible() and not self._pause.isActive():
            self._pause.start()

    def _follow_results(self) -> None:
        """Cards are sorted once, when all results are in. Otherwise they keep their places."""
        wanted = self._wanted()
        if self.reviewing.results.remaining or self._is_sorted:
            staying = set(wanted).intersection(self.grid.keys)
            wanted = [p for p in self.grid.keys if p in staying] + [
                p for p in wanted if p not in staying
            ]
        self._is_sorted |= not self.reviewing.results.remaining
        self._show(wanted)

    def _show(self, photos: list[Path]) -> None:
        """If the current card goes, the nearest takes over, so that a verdict has a photo."""
        grid, row = self.grid, self.grid.currentIndex().row()
        grid.set_keys(photos)
        if photos and not (grid.current_key or grid.selected_keys):
            in_viewer = row < 0 and self.session.photo_path in photos
            nearest = photos[min(max(row, 0), len(photos) - 1)]
            grid.setCurrentIndex(grid.index_of(self.session.photo_path if in_viewer else nearest))
        self._count()

    def _count(self, *_: object) -> None:
        grid, photos, remaining = self.grid, self.session.photos, self.reviewing.results.remaining
        shown = f"{len(grid.keys):,} of " if len(grid.keys) < len(photos) else ""
        parts = [shown + count(len(photos), "photo")]
        if (selected := len(grid.selected_keys)) > 1:
            parts.append(f"{selected:,} selected")
        verdicts = Counter(map(self.reviewing.verdict, photos))
        parts += [
            f"{verdicts[each]:,} {each}" for each in ("approved", "rejected") if verdicts[each]
        ]
        if remaining:
            parts.append(f"{remaining:,} still to come")
        self._aim_loupe()  # A filter may have taken its photo away.
        threshold = self.reviewing.threshold
        self._flagging.setVisible(threshold is not None)
        if not self.threshold.hasFocus():
            with QSignalBlocker(self.threshold):
                self.threshold.setValue(round(100 * (threshold or 0)))
        self.tally.setText("  ·  ".join(parts))
        grid.placeholder = (
            "No photo is of this kind." if photos else "Add photos or a folder, or drop them here."
        )

    def _judge(self, verdict: Verdict) -> None:
        """The selected photos, or outside this workspace the one in the viewer."""
        session, grid = self.session, self.grid
        if self.isVisible():
            self.reviewing.judge(chosen := grid.selected_keys, verdict)
            following = grid.currentIndex().siblingAtRow(grid.currentIndex().row() + 1)
            if len(chosen) == 1 and verdict and following.isValid():
                grid.selectionModel().setCurrentIndex(
                    following, QItemSelectionModel.SelectionFlag.ClearAndSelect
                )
        elif (
            session.photo_path
            and session.photo
            and not self.reviewing.controller.previews.frame.is_pending
        ):
            self.reviewing.judge([session.photo_path], verdict, are_shown=True)

    def _open(self) -> None:
        if path := self.grid.current_key:
            self.opened.emit(path)

    def _grow(self, by: int) -> None:
        self.size_slider.setValue(self.size_slider.value() + by)

    def _resize_cards(self, step: int) -> None:
        width = _CARD_WIDTHS[0] + step
        self.grid.set_card_size(QSize(width, round(0.74 * width) + _TEXT_HEIGHT))
