import os

from screening.lake import copies


def test_a_copy_is_fetched_once_and_goes_when_long_unused(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    old, recent = (copies.fetched(copies.folder(name) / "index", lambda: b"first") for name in ("old", "recent"))
    os.utime(old.parent, (0, 0))
    copies.mark_used(copies.folder("new"))
    assert not old.exists()
    assert copies.fetched(recent, lambda: b"second").read_bytes() == b"first"
