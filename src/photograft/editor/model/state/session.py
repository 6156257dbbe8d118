"""What is open: one document with its history, the photos, and where the user is looking."""

from collections.abc import Callable, Iterable
from enum import Flag, auto
from pathlib import Path
from typing import Literal, NamedTuple

from photograft.batch.maker import Maker
from photograft.editor.model.state.history import History
from photograft.editor.model.state.paths import join, split
from photograft.editor.model.state.recording import recording_of, with_renamed
from photograft.engine.context import Photo
from photograft.engine.graph import Graph, Socket
from photograft.engine.groups import GroupType, inner_graph
from photograft.errors import PhotograftError
from photograft.teaching.document import Document

Edit = Callable[[Document], Document]


class Change(Flag):
    """What a view can ask to be told of."""

    DOCUMENT = auto()
    OPENED = auto()
    """It is another document altogether."""
    FILE = auto()
    FOCUS = auto()
    PHOTO = auto()
    PHOTOS = auto()
    FRAME = auto()
    RUNS = auto()
    SUMMARIES = auto()
    THUMBNAILS = auto()
    RESULTS = auto()
    TEACHING = auto()
    SKETCH = auto()
    WORK = auto()
    MESSAGE = auto()


class Message(NamedTuple):
    text: str = ""
    level: Literal["news", "hint", "error"] = "news"

    @property
    def is_error(self) -> bool:
        return self.level == "error"


class NotYetError(PhotograftError):
    """Nothing went wrong: another step comes first. It is shown as a hint."""


class Session:
    """Only the UI thread touches it. Workers get its immutable document."""

    def __init__(self) -> None:
        self.history = History(Document())
        self.maker = Maker("Untitled")
        self.saved = self.document
        """The document as it was last read or written."""
        self.saved_place = self.saved.editor
        """The place that was written with it. It is no part of the history."""
        self.photos: list[Path] = []
        self.sources: list[Path] = []
        """The files and folders that the photos were found in."""
        self.photo_path: Path | None = None
        self.photo: Photo | None = None
        """The photo at `photo_path`, once a worker has read its digest."""
        self.lesson: str | None = None
        """The digest of a lesson that is being looked at in place of a photo."""
        self.inside = ""
        """The group that the canvas shows."""
        self.selected: str | None = None
        self.viewed: Socket | None = None
        """What the viewer shows. None is the result."""
        self.pinned: Socket | None = None
        """What the viewer returns to in place of the result."""
        self.workspace = ""
        self.shows_details = False
        """Whether node types and scores are shown beside the plain words."""
        self.chosen_scope: bool | None = None
        """What the user has set `this_photo_only` to, if anything."""
        self.own_selection = ""
        """The selection that limits the next step, unless that is recorded."""
        self.taken_out: set[Path] = set()
        """Photos that the user has removed from the filmstrip."""
        self.dragging = False
        self.message = Message()
        self._subscribers: list[tuple[int, Callable[[], object]]] = []

    def subscribe(self, changes: Change, slot: Callable[[], object]) -> None:
        self._subscribers.append((changes.value, slot))

    def notify(self, change: Change) -> None:
        bits = change.value  # Arithmetic on a Flag is slow, and this runs for every job.
        for wanted, slot in self._subscribers:
            if wanted & bits:
                slot()

    def show_message(self, text: str, is_error: bool = False) -> None:
        self.message = Message(text, "error" if is_error else "news")
        self.notify(Change.MESSAGE)

    def show_hint(self, text: str) -> None:
        self.message = Message(text, "hint")
        self.notify(Change.MESSAGE)

    def show_error(self, error: BaseException) -> None:
        if isinstance(error, NotYetError):
            return self.show_hint(str(error))
        plain = isinstance(error, PhotograftError)
        return self.show_message(str(error) if plain else f"{type(error).__name__}: {error}", True)

    def show_details(self, shown: bool) -> None:
        self.shows_details = shown
        self.notify(Change.FOCUS | Change.THUMBNAILS)

    @property
    def name(self) -> str:
        return self.maker.name

    @property
    def path(self) -> Path | None:
        return self.maker.file

    @property
    def document(self) -> Document:
        return self.history.document

    @property
    def graph(self) -> Graph:
        """The graph that the canvas shows."""
        return inner_graph(self.document.graph, self.inside)

    @property
    def is_modified(self) -> bool:
        return self.document is not self.saved

    def open(
        self, document: Document, name: str, path: Path | None, saved: Document | None = None
    ) -> None:
        self.history, self.maker = History(document), Maker(name, path)
        self.saved = saved or document
        self.saved_place = self.saved.editor
        self.inside, self.selected, self.viewed, self.lesson = "", None, None, None
        self.pinned, self.own_selection, self.chosen_scope = None, "", None
        self._turn_steps()
        self.notify(Change.OPENED | Change.DOCUMENT | Change.FILE | Change.FOCUS)

    def apply(self, label: str, edit: Edit, gesture: object = None) -> bool:
        """Make an undoable change. If it is refused, say why and return False."""
        try:
            document = edit(self.document)
        except PhotograftError as error:
            self.show_error(error)
            self.notify(Change.DOCUMENT)  # A view may be showing what was attempted.
            return False
        if document is not self.document:
            self.history.push(document, label, gesture)
        self._document_changed(dragging=gesture is not None)
        return True

    def edit_graph(self, label: str, edit: Callable[[Graph], Graph]) -> bool:
        """Change the graph that the canvas shows."""
        return self.apply(label, lambda document: document.edit(edit, self.inside))

    def rename(
        self, path: str, name: str, label: str = "Rename", first: Edit = lambda document: document
    ) -> bool:
        """Rename a node, in one step with the edit `first`. What attends to the node follows it."""
        new = join(split(path)[0], name := name.strip())

        def edit(document: Document) -> Document:
            return first(document).rename(path, name).edit(lambda g: with_renamed(g, path, new))

        selected = new if self.selected == path else self.selected
        own_selection = new if self.own_selection == path else self.own_selection
        viewed, pinned = (
            Socket(new, each.port) if each and each.node == path else each
            for each in (self.viewed, self.pinned)
        )
        if not self.apply(label, edit):
            return False
        self.selected, self.own_selection = selected, own_selection
        self.viewed, self.pinned = viewed, pinned
        self._document_changed()
        self.notify(Change.FOCUS)
        return True

    def undo(self) -> None:
        if label := self.history.undo_label:  # What changes may be out of sight, on another photo.
            self.show_message(f"Undone: {label}.")
        self.history.undo()
        self._document_changed()

    def redo(self) -> None:
        if label := self.history.redo_label:
            self.show_message(f"Redone: {label}.")
        self.history.redo()
        self._document_changed()

    def select(self, path: str | None, view: bool = False) -> None:
        """Inspect a node. With `view` the viewer shows it until another one is selected."""
        viewed = Socket(path) if path and view else self.pinned
        if (path, viewed) != (self.selected, self.viewed):
            self.selected, self.viewed = path, viewed
            self.notify(Change.FOCUS)

    def select_member(self, name: str | None) -> None:
        self.select(name and join(self.inside, name))

    def view(self, source: Socket | None) -> None:
        if source != self.viewed:
            self.viewed = source
            self.notify(Change.FOCUS)

    def pin(self, source: Socket | None) -> None:
        """Keep an output in the viewer whatever is selected. None goes back to the result."""
        self.pinned = self.viewed = source
        self.notify(Change.FOCUS)

    def enter(self, inside: str) -> None:
        self.inside, self.selected, self.viewed = inside, None, self.pinned
        self.notify(Change.FOCUS)

    def step_photo(self, by: int) -> None:
        """Go to the next photo, or with -1 to the previous one."""
        if self.photo_path in self.photos:
            index = self.photos.index(self.photo_path) + by
            self.show_photo(self.photos[index % len(self.photos)])

    def add_photos(self, paths: Iterable[Path]) -> None:
        """Put photos in the filmstrip, and show the first of them."""
        paths = list(paths)
        self.set_photos(list(dict.fromkeys([*self.photos, *paths])))
        if paths:
            self.show_photo(paths[0])

    def set_photos(self, paths: list[Path]) -> None:
        self.taken_out = (self.taken_out | set(self.photos)) - set(paths)
        self.photos = paths
        self.notify(Change.PHOTOS)
        if self.photo_path not in paths:
            self.show_photo(paths[0] if paths else None)

    def show_photo(self, path: Path | None) -> None:
        if path != self.photo_path or self.lesson:
            self.photo_path, self.photo, self.lesson = path, None, None
            if self.own_selection in self.document.private_nodes:
                self.own_selection = ""
            if self.selected in self.document.private_nodes:
                self.selected, self.viewed = None, self.pinned
            self.notify(Change.PHOTO | Change.FOCUS)

    def photo_read(self, photo: Photo | None) -> None:
        self.photo = photo
        if self._turn_steps():
            self._document_changed()
        self.notify(Change.SUMMARIES)

    def show_lesson(self, digest: str) -> None:
        self.lesson, self.photo = digest, None
        self.notify(Change.PHOTO)

    @property
    def this_photo_only(self) -> bool:
        """Whether new steps and corrections belong to the present photo, and not to the macro.

        Unless the user has chosen, they do while there is no macro: no step that all photos share.
        """
        if self.chosen_scope is not None:
            return self.chosen_scope
        document = self.document
        is_blank = len(document.flat.nodes.keys() - document.private_nodes) == 1
        return bool(is_blank and self.photo_path and not recording_of(document.graph))

    @property
    def selection(self) -> str:
        """The node of the selection that limits the next step."""
        ongoing = recording_of(self.document.graph)
        return ongoing.selection if ongoing and not self.this_photo_only else self.own_selection

    def set_scope(self, this_photo_only: bool | None) -> None:
        self.chosen_scope, self.own_selection = this_photo_only, ""
        self.notify(Change.FOCUS)

    @property
    def identity(self) -> str:
        """That of the photo or lesson in the viewer. It is empty while that is loading."""
        if self.lesson:
            return self.document.lessons[self.lesson].identity
        return self.photo.identity if self.photo else ""

    def require_photo(self) -> Photo:
        if self.photo_path and not (self.photo or self.lesson):
            raise NotYetError("The photo is still loading.")
        return correctable(self.photo, self.lesson)

    def _turn_steps(self) -> bool:
        """Tools read and write settings as they lie in the viewer, so these must turn with it."""
        if (turned := self.document.with_steps_turned(self.photo)) is self.document:
            return False
        self.history.amend(turned)
        self.show_hint("A sidecar has turned this photo, and its own steps with it. Check them.")
        return True

    def _document_changed(self, dragging: bool = False) -> None:
        """Let go of what is no longer in the document, then tell the views."""
        self._turn_steps()
        nodes, change = self.document.flat.nodes, Change.DOCUMENT
        focus = self.inside, self.selected, self.viewed
        if self.inside not in nodes or not isinstance(nodes[self.inside].type, GroupType):
            self.inside = ""
        if self.own_selection not in nodes:
            self.own_selection = ""
        if self.selected not in nodes:
            self.selected = None

        def exists(source: Socket) -> bool:
            return source.node in nodes and source.port in ("", *nodes[source.node].type.outputs)

        if self.pinned and not exists(self.pinned):
            self.pinned = None
        if self.viewed and not exists(self.viewed):
            self.viewed = self.pinned
        if focus != (self.inside, self.selected, self.viewed):
            change |= Change.FOCUS
        if self.lesson and self.lesson not in self.document.lessons:
            self.lesson, change = None, change | Change.PHOTO
        self.dragging = dragging
        self.notify(change)
        self.dragging = False


def correctable(photo: Photo | None, lesson: str | None) -> Photo:
    if lesson:
        raise NotYetError("This is a lesson's copy. Open its photo to correct it.")
    if photo is None:
        raise NotYetError("Corrections are kept with a photo, and none is open.")
    return photo
