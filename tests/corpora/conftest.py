import pytest


@pytest.fixture
def folder(tmp_path):
    """An empty folder for a corpus."""
    (tmp_path / "corpus").mkdir()
    return tmp_path / "corpus"
