"""The file in which a search keeps its state, so that the same call can continue it.

It holds a line with the format's name and version, a line of JSON with the run's key and seed, the
core's state, and the SHA-256 digest of all that.
"""

import hashlib
import json
import os
import re
import warnings
from pathlib import Path
from typing import Annotated, Any

import msgspec

from tinyevo.estimators.training import TrainingSet
from tinyevo.model.atomic import AnyPath, check_writable, remove_drafts, write_atomically

VERSION = 2

_FIRST_LINE = re.compile(rb"tinyevo checkpoint (\d{1,9})\n")
_DIGEST_BYTES = 32
_CELLS_A_BLOCK = 1 << 20


class _Header(msgspec.Struct, forbid_unknown_fields=True):
    key: str
    seed: Annotated[int, msgspec.Meta(ge=0)]


class Checkpoint:
    """One run's file in `folder`. `state` is None, and `seed` the one given, if the run is new."""

    def __init__(self, folder: AnyPath, method: str, key: str, seed: int) -> None:
        if not isinstance(folder, str | os.PathLike):
            raise ValueError(f"checkpoint must be the path of a folder; got {folder!r}")
        if Path(folder).is_file():
            raise ValueError(f"checkpoint must be a folder, but {os.fspath(folder)!r} is a file")
        Path(folder).mkdir(parents=True, exist_ok=True)
        self.path = Path(folder) / f"{method}-{key[:20]}.checkpoint"
        self.seed = seed
        self.state: bytes | None = None
        self._key = key
        self._warned = False
        remove_drafts(self.path)
        check_writable(self.path)
        if self.path.exists():
            self._read()

    def save(self, state: bytes) -> None:
        """A failure, such as a full disk, is no reason to give up the run: warn and go on."""
        header = msgspec.json.encode(_Header(self._key, self.seed))
        body = b"tinyevo checkpoint %d\n%b\n%b" % (VERSION, header, state)
        try:
            write_atomically(self.path, body + hashlib.sha256(body).digest())
        except OSError as error:
            if not self._warned:
                self._warned = True
                message = f"The checkpoint was not saved, and any earlier one stands: {error}"
                warnings.warn(message, RuntimeWarning, stacklevel=2)

    def damaged(self, reason: object) -> ValueError:
        return ValueError(
            f"the checkpoint {str(self.path)!r} is damaged: {reason}. Delete it to start again"
        )

    def _read(self) -> None:
        data = self.path.read_bytes()
        first_line = _FIRST_LINE.match(data)
        if first_line is None or (version := int(first_line[1])) == 0:
            raise self.damaged("it does not begin as a checkpoint does")
        if version > VERSION:
            raise ValueError(
                f"the checkpoint {str(self.path)!r} was written by a newer tinyevo, in format "
                f"version {version}; this one reads up to version {VERSION}. Upgrade tinyevo, or "
                "delete the file to start again"
            )
        body, digest = data[:-_DIGEST_BYTES], data[-_DIGEST_BYTES:]
        if hashlib.sha256(body).digest() != digest:
            raise self.damaged("its checksum is wrong")
        line, _, state = body[first_line.end() :].partition(b"\n")
        try:
            header = msgspec.json.decode(line, type=_Header)
        except (ValueError, msgspec.MsgspecError) as error:
            raise self.damaged(error) from None
        if header.key != self._key:
            raise self.damaged("it belongs to a run with other data or settings")
        if header.seed >= 2**64:
            raise self.damaged(f"its seed is {header.seed}")
        self.seed, self.state = header.seed, state


def run_key(settings: dict[str, Any], data: TrainingSet) -> str:
    """A digest of all that steers a search. The table's memory layout does not count."""
    description = {
        # 4 and 4.0 are one setting.
        "settings": json.loads(json.dumps(settings), parse_float=_whole_if_possible),
        "inputs": [(spec.name, spec.shift, spec.scale) for spec in data.encoding.inputs],
        "classes": [str(label) for label in data.classes],
        "rows": (len(data.labels), data.n_validation),
    }
    digest = hashlib.sha256(json.dumps(description, sort_keys=True).encode())
    digest.update(data.labels.astype("<u4").tobytes())
    digest.update(data.weights.astype("<f8").tobytes())
    for column in (data.counts, data.groups):
        digest.update(b"" if column is None else column.astype("<f8").tobytes())
    step = max(1, _CELLS_A_BLOCK // len(data.encoding.inputs))
    for start in range(0, len(data.labels), step):
        block = data.take(slice(start, start + step)).inputs()
        digest.update(block.astype("<f4").tobytes())
    return digest.hexdigest()


def _whole_if_possible(text: str) -> int | float:
    number = float(text)
    return int(number) if number.is_integer() else number
