"""What log files hold, by offset, whether or not they are compressed."""

import os
import sys
import zlib
from contextlib import ExitStack
from importlib import import_module
from io import BufferedIOBase, BytesIO
from types import ModuleType
from typing import BinaryIO

from alertd.logs.listing import LogFile
from alertd.logs.opening import PathCheck, open_regular
from alertd.logs.position import WINDOW, Stamp
from alertd.logs.rotation import is_compressed

_ZSTD = "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"
# For each extension, the module that unpacks it, and that module's own error for bad data.
_FORMATS = {
    ".gz": ("gzip", "BadGzipFile"),
    ".xz": ("lzma", "LZMAError"),
    ".bz2": ("bz2", ""),
    ".zst": (_ZSTD, "ZstdError"),
    ".zip": ("zipfile", "BadZipFile"),
}
_STEP = 256 * 1024
_MOST_MEASURED = 1_000


class FileChanged(Exception):
    """The file is no longer as it was found. The next look will tell what has become of it."""


def can_unpack(name: str) -> bool:
    return os.path.splitext(name)[1] in _FORMATS


class Contents:
    """Keeps at most one file open: the compressed one that it is in the middle of."""

    def __init__(self, path_check: PathCheck) -> None:
        self._path_check = path_check
        self._measured: dict[Stamp, tuple[int, bool]] = {}
        self._unpacking: _Unpacking | None = None

    def read(self, file: LogFile, offset: int, size: int) -> bytes:
        if is_compressed(file.path):
            return self._unpack(file, offset).read(offset, size)
        return self.read_packed(file, offset, size)

    def read_packed(self, file: LogFile, offset: int, size: int) -> bytes:
        """The bytes as they are on disk, also of a compressed file."""
        with self._open(file) as opened:
            return os.pread(opened.fileno(), size, offset)

    def read_all(self, file: LogFile, offset: int, size: int) -> bytes:
        if len(data := self.read(file, offset, size)) < size:
            raise FileChanged
        return data

    def measure(self, file: LogFile) -> tuple[int, bool]:
        """Its length, and whether it is whole. A compressed file is not while it is being made."""
        if not is_compressed(file.path):
            return file.stamp.size, True
        if file.stamp not in self._measured:
            if len(self._measured) >= _MOST_MEASURED:
                self._measured.clear()
            self._measured[file.stamp] = self._unpack(file, 2**63).measure()
        return self._measured[file.stamp]

    def close(self) -> None:
        if self._unpacking:
            self._unpacking.close()
        self._unpacking = None

    def _unpack(self, file: LogFile, offset: int) -> "_Unpacking":
        last = self._unpacking
        if not (last and last.stamp == file.stamp and offset >= last.start):
            self.close()
            last = self._unpacking = _Unpacking(file, self._open(file))
        return last

    def _open(self, file: LogFile) -> BinaryIO:
        try:
            opened = open_regular(file.path, self._path_check)
        except FileNotFoundError:
            raise FileChanged from None
        status = os.fstat(opened.fileno())
        if status.st_ino != file.stamp.inode or status.st_size < file.stamp.size:
            opened.close()
            raise FileChanged
        return opened


class _Unpacking:
    """Goes forward only, but remembers a little of what it has passed."""

    def __init__(self, file: LogFile, opened: BinaryIO) -> None:
        self.stamp = file.stamp
        self.start = 0  # of the buffer
        self._buffer = bytearray()
        self._is_whole = True
        name, error = _FORMATS[os.path.splitext(file.path)[1]]
        module = import_module(name)
        self._faults = (EOFError, OSError, zlib.error, getattr(module, error, EOFError))
        files = ExitStack()
        self.close = files.close
        files.enter_context(opened)
        try:
            stream = _only_member(module, opened) if name == "zipfile" else module.open(opened)
        # The last two are zipfile's for a name or an offset, and for a password or a method.
        except (*self._faults, ValueError, RuntimeError):
            stream, self._is_whole = BytesIO(), False
        self._stream: BufferedIOBase = files.enter_context(stream)

    def read(self, offset: int, size: int) -> bytes:
        while self.start + len(self._buffer) < offset + size and (more := self._more()):
            self._buffer += more
            passed = max(min(offset - self.start, len(self._buffer) - WINDOW), 0)
            del self._buffer[:passed]
            self.start += passed
        return bytes(self._buffer[offset - self.start :][:size])

    def measure(self) -> tuple[int, bool]:
        self.read(2**62, 0)
        return self.start + len(self._buffer), self._is_whole

    def _more(self) -> bytes:
        try:
            return self._stream.read1(_STEP) if self._is_whole else b""
        except self._faults:
            self._is_whole = False
            return b""


def _only_member(zipfile: ModuleType, opened: BinaryIO) -> BufferedIOBase:
    """The one file in a zip archive. One with several is no rotated log, and reads as empty."""
    archive = zipfile.ZipFile(opened)
    members = [member for member in archive.infolist() if not member.filename.endswith("/")]
    if len(members) != 1:
        return BytesIO()
    if members[0].compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise NotImplementedError  # zipfile unpacks the others with no bound on its memory
    stream: BufferedIOBase = archive.open(members[0])
    return stream
