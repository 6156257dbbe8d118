"""The model store: pretrained files, fetched once, verified, and then used offline."""

import hashlib
import logging
import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from photograft.engine.cancel import checkpoint
from photograft.errors import PhotograftError
from photograft.io.atomic import remove_abandoned, replacing
from photograft.io.downloads import run_cancellably
from photograft.io.folders import models_folder

_SCRATCH = "tmp"


class ModelError(PhotograftError):
    """A model is not there and cannot be fetched."""


@dataclass(frozen=True)
class Model:
    """Pretrained files that nodes need. Declare one at the top level of a plug-in's module."""

    name: str
    purpose: str
    licence: str
    source: str
    """Where a person can get the files by hand."""
    files: Mapping[str, str]
    """Each file's name and SHA-256."""
    download: Callable[[Path], object]
    """Puts the files anywhere below the folder that it is given. It should call `checkpoint`."""
    megabytes: int = 0
    """The size of the download, which is announced before it starts. 0 if it is not known."""

    @property
    def folder(self) -> Path:
        return models_folder() / self.name

    @property
    def is_installed(self) -> bool:
        return all((self.folder / name).is_file() for name in self.files)

    def path(self, name: str) -> Path:
        """One of the files, fetched if need be, and verified."""
        self.fetch()
        if not self._is_intact(self.folder / name):
            raise ModelError(
                f"{self.folder / name} is damaged. Run `photograft models fetch` to replace it."
            )
        return self.folder / name

    def fetch(self, repair: bool = False) -> None:
        """Download the files unless they are there. With `repair`, also if they are damaged."""
        if self.is_installed and (
            not repair or all(self._is_intact(self.folder / name) for name in self.files)
        ):
            if repair and any(self.folder.glob(f"{_SCRATCH}*/")):
                with self._scratch():
                    pass
            return
        run_cancellably(lambda: self._fetch(repair))

    def _fetch(self, repair: bool) -> None:
        with self._scratch() as scratch:
            if self.is_installed and not repair:
                return  # Another process fetched it while we waited.
            size = f"{self.megabytes:,} MB" if self.megabytes else "of unknown size"
            logging.getLogger(__name__).warning(
                "Downloading the model %s, %s, from %s to %s.",
                *(self.name, size, self.source, self.folder),
            )
            try:
                checkpoint()
                self.download(scratch)
            except Exception as error:  # Each client has its own errors for "no network".
                cause = str(error).strip().partition("\n")[0] or type(error).__name__
                raise ModelError(
                    f"Cannot fetch the model {self.name}: {cause}\n"
                    f"Connect and run `photograft models fetch`. Or get {', '.join(self.files)} "
                    f"from {self.source} on another machine, and run "
                    "`photograft models add FOLDER` on the folder that holds the copy."
                ) from error
            if not (files := self._found_in(scratch)):
                raise ModelError(
                    f"The download of {self.name} from {self.source} does not have the expected "
                    "SHA-256, and was discarded. Run `photograft models fetch` to try again."
                )
            self._install(files)

    def add(self, folder: Path) -> bool:
        """Copy the files from anywhere below a folder, if all are there and intact."""
        if files := self._found_in(folder):
            with self._scratch() as scratch:
                self._install([Path(shutil.copyfile(file, scratch / file.name)) for file in files])
        return bool(files)

    def _found_in(self, folder: Path) -> list[Path]:
        """All of its files, intact, or none."""
        found = [next(filter(self._is_intact, folder.rglob(name)), None) for name in self.files]
        intact = [file for file in found if file is not None]
        return intact if len(intact) == len(self.files) else []

    def _install(self, files: list[Path]) -> None:
        """Move them out of the scratch folder. A link may lead into a cache, and is copied."""
        for file in files:
            with replacing(self.folder / file.name) as partial:
                (shutil.copyfile if file.is_symlink() else shutil.move)(file, partial)

    def _is_intact(self, path: Path) -> bool:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest() == self.files[path.name]

    @contextmanager
    def _scratch(self) -> Iterator[Path]:
        """The model's lock, and an empty folder. What a killed holder of the lock left is swept."""
        from filelock import FileLock

        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            with FileLock(self.folder / ".lock"):
                for abandoned in self.folder.glob(f"{_SCRATCH}*/"):
                    shutil.rmtree(abandoned, ignore_errors=True)
                remove_abandoned(self.folder)
                with tempfile.TemporaryDirectory(
                    prefix=_SCRATCH, dir=self.folder, ignore_cleanup_errors=True
                ) as scratch:
                    yield Path(scratch)
        except OSError as error:
            raise ModelError(
                f"Cannot store the model {self.name} in {self.folder}: {error.strerror}. "
                "Set PHOTOGRAFT_MODELS to a folder that you can write to."
            ) from error
