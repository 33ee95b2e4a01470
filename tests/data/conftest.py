import pytest


@pytest.fixture
def save(tmp_path):
    """Writes text or bytes, exactly as given, and returns the path."""

    def write(content, name="table.csv", encoding="utf-8"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return write


@pytest.fixture(params=["one block", "many blocks"])
def any_length(request, monkeypatch):
    """Also sends a short file the ways that a long one goes."""
    if request.param == "many blocks":
        from pump_table import SMALL_BLOCKS

        for name, value in SMALL_BLOCKS.items():
            monkeypatch.setattr(name, value)
