"""Opens a text file however it was saved."""

import codecs
import gzip
import io
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, TextIO

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

STDIN = Path("-")
UNREADABLE = (OSError, EOFError, zlib.error, zstd.ZstdError)
_GZIP, _ZSTD = b"\x1f\x8b", b"\x28\xb5\x2f\xfd"
_OR_WINDOWS = "scorekeeper-or-cp1252"


@contextmanager
def open_text(path: Path, on_read: Callable[[int], None] | None = None) -> Iterator[TextIO]:
    """`on_read` hears how many bytes of the file, as it is on disk, each read took."""
    with open(sys.stdin.fileno() if path == STDIN else path, "rb", closefd=path != STDIN) as file:
        data: io.BufferedReader[_Metered] | gzip.GzipFile | zstd.ZstdFile = io.BufferedReader(_Metered(file, on_read))
        if data.peek(2).startswith(_GZIP):
            data = gzip.GzipFile(fileobj=data)
        elif data.peek(4).startswith(_ZSTD):
            data = zstd.ZstdFile(data)
        encoding = _encoding(data.peek(4)[:4])
        yield io.TextIOWrapper(data, encoding, errors=_OR_WINDOWS if encoding == "utf-8" else "replace")


class _Metered(io.RawIOBase):
    name = ""

    def __init__(self, file: BinaryIO, on_read: Callable[[int], None] | None) -> None:
        self._file, self._on_read = file, on_read

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: "WriteableBuffer") -> int:
        view = memoryview(buffer)
        data = self._file.read(len(view))
        view[: len(data)] = data
        if self._on_read:
            self._on_read(len(data))
        return len(data)


def _encoding(start: bytes) -> str:
    if start.startswith(codecs.BOM_UTF16_LE) or start[1:4:2] == b"\0\0" != start[0:3:2]:
        return "utf-16-le"  # What `>` writes in Windows PowerShell.
    if start.startswith(codecs.BOM_UTF16_BE) or start[0:3:2] == b"\0\0" != start[1:4:2]:
        return "utf-16-be"
    return "utf-8"


def _as_windows_text(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return bytes(error.object[error.start : error.end]).decode("cp1252", errors="replace"), error.end


codecs.register_error(_OR_WINDOWS, _as_windows_text)
