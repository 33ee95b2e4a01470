"""Writing a file so that a failure or a kill leaves the earlier one whole."""

import errno
import glob
import os
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, TypeAlias

AnyPath: TypeAlias = str | os.PathLike[str]

_ABANDONED_SECONDS = 60


@contextmanager
def open_atomically(path: AnyPath) -> Iterator[BinaryIO]:
    """A binary file that takes the place of `path` when the block ends without an error."""
    if _is_stream(Path(path)):
        with Path(path).open("wb") as file:
            yield file
        return
    with _draft_of(path) as (draft, target):
        with draft.open("wb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)


def write_atomically(path: AnyPath, data: bytes | str) -> None:
    """Replace `path` with `data`. Text is written as UTF-8."""
    with open_atomically(path) as file:
        file.write(data.encode() if isinstance(data, str) else data)


def check_writable(path: AnyPath) -> None:
    """Raise now the OSError that writing `path` would raise after a long run."""
    if not _is_stream(Path(path)):
        with _draft_of(path):
            pass


def remove_drafts(path: Path) -> None:
    """Delete what writers of `path` left beside it when they were killed."""
    for draft in path.parent.glob(f"{glob.escape(_draft_prefix(path))}*.part"):
        with suppress(FileNotFoundError):
            # A young draft may belong to a writer that is still at work.
            if time.time() - draft.stat().st_mtime > _ABANDONED_SECONDS:
                draft.unlink()


def _draft_prefix(target: Path) -> str:
    return f".{target.name[:50]}."


def _is_stream(path: Path) -> bool:
    """A device or a pipe, such as /dev/stdout, must be written to and never replaced."""
    return path.is_char_device() or path.is_fifo()


@contextmanager
def _draft_of(path: AnyPath) -> Iterator[tuple[Path, Path]]:
    """A new empty file beside the real target. Errors name `path`, which the user knows."""
    target = Path(os.path.realpath(path))
    if target.is_dir():
        raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), os.fspath(path))
    draft = target.with_name(f"{_draft_prefix(target)}{secrets.token_hex(4)}.part")
    try:
        draft.touch(exist_ok=False)
        yield draft, target
    except OSError as error:
        if error.errno is None or error.filename not in (None, str(draft)):
            raise
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        if os.path.lexists(draft):
            draft.unlink()
