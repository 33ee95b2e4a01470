import os
import signal
import stat

import pytest

from quick import in_fork, limit_file_size, posix_only, start_fork
from tinyevo.model.atomic import check_writable, open_atomically, remove_drafts, write_atomically


@pytest.fixture
def file(tmp_path):
    write_atomically(tmp_path / "file", "earlier é\n")
    return tmp_path / "file"


def assert_untouched(file):
    assert file.read_bytes() == "earlier é\n".encode()
    assert list(file.parent.iterdir()) == [file]


def test_an_interruption_leaves_the_earlier_file(file):
    with pytest.raises(KeyboardInterrupt), open_atomically(file) as draft:
        draft.write(b"half")
        raise KeyboardInterrupt
    assert_untouched(file)


@posix_only
def test_a_full_disk_leaves_the_earlier_file_and_is_reported_by_its_name(file):
    def child():
        limit_file_size(4096)
        with pytest.raises(OSError) as failure:
            write_atomically(file, b"x" * 5000)
        assert failure.value.filename == str(file)

    in_fork(child)
    assert_untouched(file)


@posix_only
def test_a_kill_leaves_the_earlier_file_and_a_draft_that_is_cleared_once_old(file):
    def child():
        with open_atomically(file) as draft:
            draft.write(b"x" * 100_000)
            os.kill(os.getpid(), signal.SIGKILL)

    start_fork(child).join()
    remove_drafts(file)
    (draft,) = set(file.parent.iterdir()) - {file}
    os.utime(draft, (0, 0))
    remove_drafts(file)
    assert_untouched(file)


@posix_only
def test_links_and_permissions_survive(file):
    file.chmod(0o600)
    link = file.with_name("link")
    link.symlink_to(file)
    write_atomically(link, b"later")
    assert link.is_symlink()
    assert (file.read_bytes(), stat.S_IMODE(file.stat().st_mode)) == (b"later", 0o600)


@posix_only
def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    reader = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    write_atomically(tmp_path / "pipe", b"through")
    assert os.read(reader, 100) == b"through"
    os.close(reader)


def test_checking_a_path_changes_nothing_and_names_a_bad_one(file):
    check_writable(file)
    check_writable(file.with_name("x" * 250))
    for bad in (file.parent, file.parent / "absent" / "file", file / "below"):
        with pytest.raises(OSError) as failure:
            check_writable(bad)
        assert failure.value.filename == str(bad)
    assert_untouched(file)
