"""Telling that a file has changed, without reading it."""

import sys
from pathlib import Path
from typing import NamedTuple, Self


class Stamp(NamedTuple):
    """What changes when a file does, even if a copy keeps its size and sets its date back.

    Examples
    --------
    >>> _ = (file := Path("note.txt")).write_text("one")
    >>> before = Stamp.of(file)
    >>> _ = file.write_text("three")
    >>> Stamp.of(file) == before
    False
    """

    size: int
    """In bytes."""
    times: str
    """Its date, which programs can set, and the time of its last change, which the system keeps."""

    @property
    def date(self) -> str:
        """The part of `times` that stays when the file is moved."""
        return self.times.partition(" ")[0]

    @classmethod
    def of(cls, path: Path) -> Self:
        """A file's stamp as it is now.

        Parameters
        ----------
        path
            The file. One that is out of reach raises OSError.
        """
        status = path.stat()
        if sys.platform == "win32":  # There `st_ctime` is the time of creation.
            changed = _change_time(path)
        else:
            changed = status.st_ctime_ns
        return cls(status.st_size, f"{status.st_mtime_ns} {changed}")


if sys.platform == "win32":
    import ctypes
    from ctypes import wintypes

    _kernel = ctypes.WinDLL("kernel32", use_last_error=True)
    _kernel.CreateFileW.restype = wintypes.HANDLE
    _READ_ATTRIBUTES, _SHARE_ALL, _OPEN_EXISTING, _FILE_BASIC_INFO = 0x80, 7, 3, 0

    def _change_time(path: Path) -> int:
        """The file is opened for its attributes alone, so that a cloud drive does not fetch it."""
        handle = wintypes.HANDLE(
            _kernel.CreateFileW(
                str(path), _READ_ATTRIBUTES, _SHARE_ALL, None, _OPEN_EXISTING, 0, None
            )
        )
        if handle.value == wintypes.HANDLE(-1).value:
            raise ctypes.WinError(ctypes.get_last_error())
        # FILE_BASIC_INFO: the times of creation, access, writing and change, then the attributes.
        # They stay 0 on a drive that does not give them, and the date alone then counts.
        info = (ctypes.c_int64 * 5)()
        _kernel.GetFileInformationByHandleEx(handle, _FILE_BASIC_INFO, info, ctypes.sizeof(info))
        _kernel.CloseHandle(handle)
        return int(info[3])
