"""A file's bytes, unpacked and decoded, in blocks of whole lines."""

import bz2
import codecs
import gzip
import lzma
import re
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from tinyevo.data import limits
from tinyevo.data.messages import quoted

_HEAD_BYTES = 1 << 18
_HEAD_LINES = 60
# Fixed-width exports pad with NUL, DOS ends a file with Ctrl-Z, joined files keep their BOMs.
_NO_TEXT = (b"\0", b"\x1a", codecs.BOM_UTF8)

_PACKINGS: dict[bytes, Callable[[Path, str], Any]] = {
    b"\x1f\x8b": gzip.open,
    rb"BZh\d1AY&SY": bz2.open,
    b"\xfd7zXZ\0": lzma.open,
}
# With more candidates, short French text is taken for Polish or Chinese.
_UNICODE = ("utf_8", "utf_16", "utf_32")
# What other code pages, or a mix with UTF-8, look like as cp1252. Western text does not.
_GARBLED = re.compile(r"[^\W\0-\x7f][^\0-\x7f]{3}|[^\0-\x7f]{3}[^\W\0-\x7f]|Ã[¡-¿]")


def count_byte(data: bytes, sign: str) -> int:
    """As `bytes.count`, but several times as fast."""
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord(sign)))


@dataclass
class TextFile:
    """`encoding` is found at the first byte that is not ASCII, however late, unless it is given.

    `code_page` is what a file is taken to be in when it is not Unicode.
    """

    path: Path
    encoding: str | None = None
    code_page: str = "cp1252"
    streaming: bool = False

    def head(self) -> str:
        """The first lines."""
        head = b""
        for lines in self.blocks(_HEAD_BYTES):
            head += lines
            if len(head) >= _HEAD_BYTES * (1 if head.count(b"\n") > _HEAD_LINES else 16):
                break
        return head.decode()

    def blocks(self, size: int) -> Iterator[bytes]:
        """UTF-8, as pandas parses it, in which every line ends in one newline."""
        rest = b""
        for data in self._as_utf8(size):
            data = rest + data
            for sign in _NO_TEXT:
                if sign[:1] in data:  # many times faster than replacing nothing
                    data = data.replace(sign, b"")
            held = b"\r" if data.endswith(b"\r") else b""  # its newline may be in the next block
            if b"\r" in data:
                data = data.removesuffix(held).replace(b"\r\n", b"\n").replace(b"\r", b"\n")
            end = data.rfind(b"\n") + 1
            rest = data[end:] + held
            if len(rest) > limits.MAX_LINE_BYTES:
                raise ValueError(f"A line is over the limit of {limits.MAX_LINE_BYTES:,} bytes.")
            if end:
                yield data[:end]
        if rest:
            yield rest.removesuffix(b"\r") + b"\n"

    def _as_utf8(self, size: int) -> Iterator[bytes]:
        decoder = None
        n_lines = 0
        for data in self._unpacked(size):
            if self.encoding is None and not data.isascii():
                self.encoding = self._detect(data)
            if self.encoding is not None:
                decoder = decoder or codecs.getincrementaldecoder(self.encoding)()
                try:
                    text = decoder.decode(data, final=not data)
                    data = data if self.encoding == "utf_8" else text.encode()
                except UnicodeError as error:
                    line = n_lines + data.count(b"\n", 0, getattr(error, "start", 0)) + 1
                    raise ValueError(
                        f"Line {line:,} is not {self.encoding} text. Give the file's encoding "
                        "with --encoding, or save it as UTF-8."
                    ) from None
            n_lines += count_byte(data, "\n")
            if not self.streaming:
                limits.check_shape(n_lines - limits.SPARE_LINES, 1)
            yield data

    def _detect(self, data: bytes) -> str:
        from charset_normalizer import from_bytes

        candidates = [*_UNICODE, self.code_page]
        matches = from_bytes(
            data, cp_isolation=candidates, threshold=1e9, preemptive_behaviour=False
        )
        best = min(matches, key=lambda m: (not m.bom, m.encoding != "utf_8"), default=None)
        if best is None:
            found = "is not UTF-8, UTF-16 or Western European text"
        elif best.encoding == "cp1252" and (garbled := _GARBLED.search(str(best))):
            found = f"is not UTF-8, and as Western European text it reads {quoted(garbled[0])}"
        else:
            return best.encoding
        raise ValueError(
            f"The file {found}. If it is a table, give its encoding with --encoding (such as "
            "cp1250, cp1251, gbk or shift_jis), or save it as UTF-8."
        )

    def _unpacked(self, size: int) -> Iterator[bytes]:
        """Blocks that split no 8-bit character sequence, and at last an empty one."""
        with self.path.open("rb") as file:
            start = file.read(10)
        packed = [opener for magic, opener in _PACKINGS.items() if re.match(magic, start)]
        with packed[0](self.path, "rb") if packed else self.path.open("rb") as file:
            while True:
                try:
                    data = file.read(size)
                    if b"\0" not in data[:1000]:
                        data += file.readline(limits.MAX_LINE_BYTES)
                except (EOFError, OSError, zlib.error, lzma.LZMAError) as error:
                    raise ValueError(f"The file is damaged or cut short: {error}.") from None
                if data.count(b"\0", 0, 1000) == 1000:
                    raise ValueError("The file holds empty bytes where text should be.")
                if not self.streaming and file.tell() > limits.MAX_TEXT_BYTES:
                    raise ValueError(
                        f"The text is over the limit of {limits.MAX_TEXT_BYTES:,} bytes."
                    )
                yield data
                if not data:
                    return
