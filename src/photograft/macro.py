"""The Python API: load a graph, set it, teach it, run it."""

import logging
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, Self

from photograft.arguments import PhotoLike, as_photo, each_photo, known_results, node_type, several
from photograft.batch.compare import compare_on_test_set
from photograft.batch.lut import Lut, bake
from photograft.batch.maker import Maker
from photograft.batch.run import Batch, Outcome
from photograft.batch.workers import Workers
from photograft.engine.evaluator import Evaluator, Listener
from photograft.engine.graph import Socket
from photograft.errors import FileError, GraphError
from photograft.io.atomic import write_atomically
from photograft.io.folders import default_evaluator
from photograft.io.graphs.answers import read_answers
from photograft.io.graphs.data_set import write_data_set
from photograft.io.graphs.demonstration import read_demonstration
from photograft.io.graphs.reader import load_document
from photograft.io.graphs.shipped import find_graph
from photograft.io.graphs.writer import export_document, save_document
from photograft.io.patterns import file_for
from photograft.io.photos.export_presets import delivery_of
from photograft.io.same_file import require_free
from photograft.result import Result, Run
from photograft.samples import sample_photos
from photograft.teaching.alternatives import alternatives
from photograft.teaching.check import Step, check
from photograft.teaching.clicks import clicked
from photograft.teaching.compare import Comparison, cross_validate
from photograft.teaching.damage import problems, require_undamaged
from photograft.teaching.document import Document
from photograft.teaching.lessons import Lesson, Verdict
from photograft.teaching.planner import DocumentPlanner
from photograft.teaching.teach import Demonstration, fit_all, freeze, require_one_for_each
from photograft.teaching.verdicts import judge_all
from photograft.values import Point


class Macro:
    """A graph and its lessons. Changes stay in memory until `save`.

    A photo is a path, an `Image`, or an array of uint8, uint16 or floats from 0 to 1. A node in a
    group is named by its path, "group/node". Methods that change the macro return it.

    Parameters
    ----------
    document
        The graph and its lessons. By default an empty one.
    evaluator
        What computes and caches results. By default it uses the shared disk cache.

    Examples
    --------
    >>> grey = np.full((8, 8, 3), 0.5)
    >>> macro = Macro.load("look").teach(grey, {"exposure": 1.0})
    >>> macro.run(grey * 0.5, node="exposure").value
    1.0
    """

    def __init__(
        self, document: Document | None = None, evaluator: Evaluator | None = None
    ) -> None:
        self.document = document or Document()
        self.evaluator = evaluator or default_evaluator()
        self.path: Path | None = None
        self._maker: Maker | None = None
        self._on_disk: Document | None = None
        self._last_run: Run | None = None

    @classmethod
    def load(cls, graph: str | Path, evaluator: Evaluator | None = None) -> Self:
        """Open a graph file, an exported macro, or a shipped graph by its name.

        Parameters
        ----------
        graph
            A path, or a name that `photograft graphs` lists.
        evaluator
            As for `Macro`.
        """
        macro = cls(load_document(graph), evaluator)
        macro.path, macro._on_disk = find_graph(graph).resolve(), macro.document
        macro._maker = Maker(macro.path.stem, macro.path)
        for problem in problems(macro.document):
            logging.getLogger(__name__).warning("%s: %s", graph, problem)
        return macro

    def add(self, name: str, kind: str | Callable[..., Any], /, **inputs: Any) -> Socket:
        """Add a node and make it the output. Pass what this returns as an input to wire it.

        Parameters
        ----------
        name
            The new node's name in this graph.
        kind
            A type's name, or your own declared function or class.
        inputs
            A value or a `Socket` for each input that should not keep its default.

        Examples
        --------
        >>> macro = Macro()
        >>> photo = macro.add("photo", "load.photo")
        >>> _ = macro.add("negative", "adjust.invert", image=photo)
        >>> float(np.asarray(macro.run(np.zeros((2, 2, 3)))).mean())
        1.0
        """
        self.document = self.document.edit(lambda g: g.add(name, node_type(kind)).with_output(name))
        for port, value in inputs.items():
            self.set(f"{name}.{port}", value)
        return Socket(name)

    def set_output(self, node: str) -> Self:
        """Choose the node whose value is the result.

        Parameters
        ----------
        node
            Its name.
        """
        self.document = self.document.edit(lambda graph: graph.with_output(node))
        return self

    def swap(self, name: str, kind: str | Callable[..., Any]) -> Self:
        """Give a node another type. It keeps its wires and, if of the same kind, its lessons.

        Parameters
        ----------
        name
            The node.
        kind
            A type's name, or your own declared function or class.

        Examples
        --------
        >>> macro = Macro.load("select").swap("selection", "select.bayes")
        >>> macro.document.learners["selection"].name
        'select.bayes'
        """
        self.document = self.document.swap(name, node_type(kind))
        return self

    def rename(self, node: str, name: str) -> Self:
        """Give a node another name. All that is stored for it follows.

        Parameters
        ----------
        node
            Its path.
        name
            Its new name, in the same group.

        Examples
        --------
        >>> list(Macro.load("select").rename("selection", "sky").document.learners)[-1]
        'sky'
        """
        self.document = self.document.rename(node, name)
        return self

    def set(self, target: str, value: Any) -> Self:
        """Set "node.input". "node" alone stands for its first setting. A Socket wires it.

        A taught slider that is named alone gives this value from now on. It keeps its lessons,
        and follows them again once it is taught or corrected.

        Parameters
        ----------
        target
            "node.input" or "node".
        value
            A Python value, its JSON, text such as "#aa3322", or a `Socket`.

        Examples
        --------
        >>> grey = np.full((8, 8, 3), 0.5)
        >>> Macro.load("look").set("exposure", 2).run(grey, "exposure").value
        2.0
        """
        if isinstance(value, Socket):
            self.document = self.document.edit(lambda graph: graph.connect(value, target))
        else:
            self.document = self.document.override(target, value)
        return self

    def correct(self, photo: PhotoLike, answers: Mapping[str, Any]) -> Self:
        """Override learners' answers for this photo alone. None lets a learner predict again.

        Parameters
        ----------
        photo
            It is known by its picture, so it may be moved, renamed or rated afterwards. A folder
            stands for each photo in it.
        answers
            By learner, as for `teach`.

        Examples
        --------
        >>> grey = np.full((8, 8, 3), 0.5)
        >>> macro = Macro.load("look").correct(grey, {"exposure": 1.0})
        >>> [macro.run(photo, "exposure").value for photo in (grey, grey / 2)]
        [1.0, 0.0]
        """
        document = self.document
        for source, given in each_photo(photo, answers):
            document = document.with_answers(source, read_answers(given, document, source))
            require_one_for_each(DocumentPlanner(document), source, given, self.evaluator)
        self.document = document
        return self

    def click(
        self, photo: PhotoLike, node: str, add: Iterable[Point] = (), erase: Iterable[Point] = ()
    ) -> Self:
        """Correct a selection for this photo alone, by clicks on the things to add or take away.

        Parameters
        ----------
        photo
            As for `correct`, but no folder.
        node
            The learner. Its present mask is the start.
        add, erase
            Each an x and a y in pixels, or as fractions of the picture if neither is above 1.
        """
        source = as_photo(photo)
        mask = clicked(self.document, source, node, add, erase, self.evaluator)
        self.document = self.document.correct(source, node, mask)
        return self

    def approve(self, photo: PhotoLike, undo: bool = False) -> Self:
        """Lock a photo's present result against later lessons. It is flagged if it changes anyway.

        Parameters
        ----------
        photo
            A photo, or a folder of them.
        undo
            Take the approval back instead.

        Examples
        --------
        >>> grey = np.full((8, 8, 3), 0.5)
        >>> macro = Macro.load("look").approve(grey).teach(grey / 2, {"exposure": 1.0})
        >>> macro.run(grey, "exposure").value
        0.0
        """
        return self._judge(photo, "approved", undo)

    def reject(self, photo: PhotoLike, undo: bool = False) -> Self:
        """Have a photo's result flagged in every run.

        Parameters
        ----------
        photo
            A photo, or a folder of them.
        undo
            Take the rejection back instead.

        Examples
        --------
        >>> grey = np.full((8, 8, 3), 0.5)
        >>> Macro.load("convert").reject(grey).run(grey).flags
        ('rejected in review',)
        """
        return self._judge(photo, "rejected", undo)

    def forget(self, photo: PhotoLike) -> Self:
        """Drop a photo's lesson and corrections, and with them any approval or rejection.

        Parameters
        ----------
        photo
            The photo. If it is gone, its lesson's copy, or its file's name without any folder.

        Examples
        --------
        >>> grey = np.full((8, 8, 3), 0.5)
        >>> Macro.load("look").teach(grey, {"exposure": 1.0}).forget(grey).document.lessons
        {}
        """
        if isinstance(photo, str | Path) and not Path(photo).exists():
            if str(photo) != (name := Path(photo).name):
                raise FileError(f"There is no file {photo}. If it is gone, give only {name}.")
            key = self.document.key_of_name(name)
        else:
            source, lessons = as_photo(photo), self.document.lessons.items()
            copied = (key for key, lesson in lessons if lesson.photo.digest == source.digest)
            key = next(copied, None) or self.document.key_for(source)
            if key not in dict(self.document.shown):
                raise FileError(f"There is no lesson or correction for {source.path}.")
        self.document = self.document.without_photo(key)
        return self

    def teach(
        self,
        photo: PhotoLike,
        answers: Mapping[str, Any] | None = None,
        after: PhotoLike | None = None,
    ) -> Self:
        """Make a photo a lesson. Without `answers` and `after`, the present result is approved.

        Parameters
        ----------
        photo
            The lesson keeps a copy of it at working size.
        answers
            By learner: a value, an array, or a file's name, in which `{stem}` stands for the
            photo's. Only these learners learn from the photo.
        after
            The photo as it was edited elsewhere. Sliders and selections are fitted to it.

        Examples
        --------
        >>> grey = np.full((8, 8, 3), 0.5)
        >>> len(Macro.load("look").teach(grey, {"exposure": 0.5}).document.lessons)
        1
        """
        self.document = self.demonstrate(photo, answers, after).teach(self.document)
        return self

    def demonstrate(
        self, photo: PhotoLike, answers: Mapping[str, Any] | None, after: PhotoLike | None = None
    ) -> Demonstration:
        """What `teach` would add. Its `teach(document)` adds it, so many can share one fit.

        Parameters
        ----------
        photo, answers, after
            As for `teach`.
        """
        source = as_photo(photo)
        after = file_for(after, source) if isinstance(after, str | Path) else after
        edited = None if after is None else as_photo(after)
        return read_demonstration(self.document, source, answers or {}, edited, self.evaluator)

    def lesson(
        self, photo: PhotoLike, answers: Mapping[str, Any] | None, after: PhotoLike | None = None
    ) -> tuple[str, Lesson]:
        """The lesson that `teach` would add, and the digest that it would be filed under.

        Parameters
        ----------
        photo, answers, after
            As for `teach`.
        """
        shown = self.demonstrate(photo, answers, after)
        return shown.photo.digest, shown.lesson

    def check(self, after_each_lesson: Callable[[], object] = lambda: None) -> list[Step]:
        """Predict each lesson from the others: a `Step` for each learner, then the whole macro.

        Parameters
        ----------
        after_each_lesson
            Called as the work goes on, for a progress bar.

        Examples
        --------
        >>> macro = Macro.load("look")
        >>> for tone in (0.3, 0.5):
        ...     _ = macro.teach(np.full((8, 8, 3), tone), {"exposure": 0.5})
        >>> [(each.name, each.verdict) for each in macro.check()]
        [('exposure', 'robust'), ('(whole macro)', 'robust')]
        """
        return check(self.document, self.evaluator, after_each_lesson=after_each_lesson)

    def compare(
        self,
        swaps: Mapping[str, Iterable[str | Callable[..., Any]]] | None = None,
        advance: Callable[..., object] = lambda *_, **__: None,
        *,
        sweeps: Mapping[str, Iterable[Any]] | None = None,
        test: str | Path | Iterable[str | Path | tuple[PhotoLike, Any]] = (),
        truth: str | Path | None = None,
        library: str | Path | Iterable[str | Path] = (),
        node: str | None = None,
    ) -> Comparison:
        """Score every combination of some node types and settings, with more and more lessons.

        Without a test set, the lessons are cross-validated in five folds. The macro is not changed.

        Parameters
        ----------
        swaps
            By node, the types to try: their names, or your own declared functions and classes.
            "node.input" tries them as what feeds that input, such as an unwired backbone.
        advance
            Called after each trial, and with `(0, more=N)` when N more have been planned.
        sweeps
            By "node.input", the values to try.
        test
            Photos and folders that are no lessons. Or pairs of a photo and its right result,
            which is a file, an array or a value, and for a search the photos that it should find.
        truth
            The right result for each photo in `test` that is not in a pair: a pattern with
            `{stem}`, or a folder. For a search it may be a CSV of `file,category`.
        library
            For a graph that searches, the photos and folders to index for each alternative.
        node
            The node whose value is scored, if not the output.

        Examples
        --------
        >>> macro, grey = Macro(), np.full((8, 8, 3), 0.5)
        >>> _ = macro.add("light", "adjust.exposure", image=macro.add("photo", "load.photo"))
        >>> found = macro.compare(sweeps={"light.stops": [0, 1]}, test=[(grey, grey + 0.18)])
        >>> min(found.curves, key=lambda name: found.curves[name][0].value)
        'light.stops=1'
        """
        require_undamaged(document := self.document)
        kinds = {name: [*map(node_type, types)] for name, types in (swaps or {}).items()}
        values = {target: [*each] for target, each in (sweeps or {}).items()}
        tried, output = alternatives(document, kinds, values), document.output(node)
        known, folders = known_results(test, truth), [*map(Path, several(library))]
        if not (known or folders):
            return cross_validate(document, tried, output, self.evaluator, advance)
        return compare_on_test_set(document, tried, output, known, folders, self.evaluator, advance)

    def drivers(self) -> dict[str, str]:
        """For each taught slider, the features that it follows."""
        planner = DocumentPlanner(self.document)
        tasks = {
            path: planner.prediction_in(path, lessons[0])
            for path in planner.learners_for(self.document.output())
            if self.document.is_slider(path) and (lessons := self.document.lessons_for(path))
        }
        return {path: self.evaluator.value(task).reason for path, task in tasks.items()}

    def fit(self, listener: Listener | None = None) -> Self:
        """Fit the learners now. Otherwise the next run does.

        Parameters
        ----------
        listener
            Called with each task's progress.
        """
        fit_all(self.document, self.evaluator, listener)
        return self

    def run(
        self, photo: PhotoLike | None = None, node: str | None = None, size: int | None = None
    ) -> Result:
        """The graph's result for one photo. Only what has changed since an earlier run is computed.

        A large picture is drawn only as the result is saved or read, and a fault in that is raised
        then.

        Parameters
        ----------
        photo
            None for a graph that needs no photo.
        node
            "node" or "node.output", to get that value instead of the output.
        size
            The most pixels that the longer side may have.

        Examples
        --------
        >>> Macro.load("lomo").run(np.zeros((40, 80, 3)), size=20).value.shape
        (10, 20)
        """
        require_undamaged(self.document)
        source = None if photo is None else as_photo(photo)
        if not (self._last_run and self._last_run.holds_for(self.document, source)):
            self._last_run = Run(self.document, source)
        return self._last_run.result(self.document.output(node), size, self.evaluator)

    def run_all(
        self,
        sources: Iterable[str | Path] | str | Path,
        folder: str | Path,
        workers: int | None = 0,
        scheduler: str | None = None,
        *,
        node: str | None = None,
        overwrite: bool = False,
        preset: str | None = None,
        **options: Any,
    ) -> list[Outcome]:
        """Run on many photos and write the results, like `photograft run`.

        Parameters
        ----------
        sources
            Photos, and folders of them.
        folder
            Where the results go.
        workers
            How many processes: 0 works in this one, and None suits the machine. They are spawned,
            so a script that uses any needs `if __name__ == "__main__":`.
        scheduler
            The address of a Dask scheduler, whose workers are then used.
        node
            "node" or "node.output", to write that value instead of the output.
        overwrite
            Whether files that are not this graph's results may be replaced. Originals never are.
        preset
            The name of an export preset, such as "web".
        options
            Those of `Delivery`, such as `format`, `size` and `name`. They override the preset.

        Examples
        --------
        >>> from photograft.samples import sample_photos
        >>> [outcome] = Macro.load("convert").run_all([sample_photos()["cat"]], "converted")
        >>> outcome.state
        'written'
        """
        self._maker = self._maker or Maker.of_wiring(self.document.flat)
        batch = Batch(
            self.document,
            [*map(Path, several(sources))],
            Path(folder),
            delivery_of(preset, **options),
            node=node,
            overwrite=overwrite,
            maker=self._maker,
        )
        return list(batch.run(self.evaluator, workers=Workers(workers, scheduler)))

    def save(self, path: str | Path | None = None) -> Self:
        """Save, keeping what another process has changed in the same file meanwhile.

        If both changed one thing, it raises FileError and saves nothing.

        Parameters
        ----------
        path
            A new file. By default, the one that it was loaded from or last saved to.

        Examples
        --------
        >>> Macro.load("lomo").save("mine.graft").path.name
        'mine.graft'
        """
        target = Path(path).resolve() if path else self.path
        if target is None:
            raise FileError("This macro has no file yet. Name one.")
        base = self._on_disk if target == self.path else None
        self.document = self._on_disk = save_document(
            self.document, target, base, exclusive=base is None
        )
        self.path, self._maker = target, (self._maker or Maker()).saved_as(target)
        return self

    def export(self, path: str | Path, listener: Listener | None = None) -> None:
        """Write one file to share, with fitted models and the files that it reads, and no lessons.

        Parameters
        ----------
        path
            An earlier export there is replaced, and nothing else is.
        listener
            Called with each task's progress while the learners are fitted.

        Examples
        --------
        >>> grey = np.full((8, 8, 3), 0.5)
        >>> Macro.load("look").teach(grey, {"exposure": 1.0}).export("shared.graft")
        >>> Macro.load("shared.graft").run(grey / 2, "exposure").value
        1.0
        """
        export_document(freeze(self.document, self.evaluator, listener), Path(path))

    def write_lessons(self, folder: str | Path) -> None:
        """Write the lessons as a data set: photos, answers, and the masks as `coco.json`.

        Parameters
        ----------
        folder
            A new or an empty one.

        Examples
        --------
        >>> Macro.load("look").teach(np.zeros((8, 8, 3)), {"exposure": 1.0}).write_lessons("set")
        >>> Path("set/answers/exposure/image.json").read_text()
        '1.0'
        """
        write_data_set(self.document, Path(folder))

    def export_lut(
        self,
        path: str | Path,
        photo: PhotoLike | None = None,
        size: int = 33,
        overwrite: bool = False,
    ) -> Lut:
        """Write the steps that go by a pixel's colour alone as a 3D LUT for sRGB, in a .cube file.

        What it returns names the steps that were left out, such as blurs and selections.

        Parameters
        ----------
        path
            The file to write.
        photo
            Learned sliders get the values that they have for this photo. By default, a sample.
        size
            The points along each side of the table, up to 65.
        overwrite
            Whether another .cube file of that name may be replaced.

        Examples
        --------
        >>> Macro.load("cross-process").export_lut("cross.cube", size=17).table.shape
        (17, 17, 17, 3)
        """
        require_undamaged(self.document)
        if (path := Path(path)).suffix.lower() != ".cube":
            raise FileError(f"Cannot write a LUT to {path}: its name must end in .cube.")
        require_free(path, self.document.flat.files(), overwrite)
        source = as_photo(sample_photos()["meadow"] if photo is None else photo)
        lut = bake(self.document, source, size, self.evaluator)
        write_atomically(path, lut.as_cube(path.stem))
        return lut

    def _judge(self, photo: PhotoLike, verdict: Verdict, undo: bool) -> Self:
        photos = [source for source, _ in each_photo(photo, {})]
        if undo:
            photos = [each for each in photos if self.document.record_of(each).verdict == verdict]
            if not photos:
                what = photo if isinstance(photo, str | Path) else "This photo"
                raise GraphError(f"{what} has not been {verdict}.")
        self.document = self.document.with_verdicts(
            judge_all(self.document, photos, "" if undo else verdict, self.evaluator)
        )
        return self
