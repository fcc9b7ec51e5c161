import os
import threading

import pytest

from screening.errors import ScreeningError
from screening.formats.output import output


def write(path, content, meanwhile=lambda: None, **options):
    with output(path, **options) as stream:
        stream.write(content)
        meanwhile()


def test_an_existing_file_is_replaced_only_when_asked(tmp_path):
    path = tmp_path / "a.csv"
    write(path, b"old")
    path.chmod(0o600)
    with pytest.raises(ScreeningError, match="--overwrite"):
        write(path, b"new")
    assert path.read_bytes() == b"old"
    write(path, b"new", overwrite=True)
    assert path.read_bytes() == b"new"
    assert path.stat().st_mode & 0o777 == 0o600


def test_a_file_that_appears_meanwhile_is_kept(tmp_path):
    path = tmp_path / "a.csv"
    with pytest.raises(ScreeningError, match="exists already"):
        write(path, b"mine", lambda: path.write_bytes(b"theirs"))
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"theirs"]


@pytest.mark.parametrize("before", [[], [b"old"]])
def test_an_interruption_changes_nothing(tmp_path, before):
    def interrupt():
        raise KeyboardInterrupt

    for content in before:
        write(tmp_path / "a.csv", content)
    with pytest.raises(KeyboardInterrupt):
        write(tmp_path / "a.csv", b"half", interrupt, overwrite=True)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == before


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    writer = threading.Thread(target=write, args=(pipe, b"rows"))
    writer.start()
    assert pipe.read_bytes() == b"rows"
    writer.join()
    assert pipe.is_fifo()


def test_standard_output(capfdbinary):
    write("-", b"rows")
    assert capfdbinary.readouterr().out == b"rows"


@pytest.mark.parametrize(("name", "cause"), [(".", "is a folder"), ("missing/a.csv", "no folder")])
def test_bad_places(tmp_path, name, cause):
    with pytest.raises(ScreeningError, match=cause):
        write(tmp_path / name, b"", overwrite=True)
