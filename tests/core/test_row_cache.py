import sqlite3
from contextlib import closing

import pytest

from radscribe.core.errors import RadscribeError
from radscribe.core.row_cache import reusing


@pytest.fixture
def worked_on(tmp_path):
    """Gives the texts that had to be worked on."""

    def run(texts, version=1):
        worked = []

        def shout(text):
            if text == "stop":
                raise KeyboardInterrupt
            worked.append(text)
            return [text.upper(), None]

        with reusing(shout, tmp_path, "shouting", version) as reused:
            assert list(map(reused, texts)) == [[text.upper(), None] for text in texts]
        return worked

    return run


def test_only_new_rows_are_worked_on_until_the_version_changes(worked_on, tmp_path):
    assert worked_on(["a", "é", "a"]) == ["a", "é"]
    assert worked_on(["c", "é"]) == ["c"]
    assert worked_on(["c"], version=2) == ["c"]
    assert len(list(tmp_path.glob("rows/*"))) == 1


def test_an_interrupted_run_keeps_its_rows(worked_on):
    with pytest.raises(KeyboardInterrupt):
        worked_on(["a", "stop", "b"])
    assert worked_on(["a", "b"]) == ["b"]


def test_a_damaged_row_is_made_again_and_a_damaged_file_is_named(worked_on, tmp_path):
    worked_on(["a", "b"])
    (file,) = tmp_path.glob("rows/*")
    with closing(sqlite3.connect(file)) as database, database:
        database.execute("UPDATE results SET value = x'7801' WHERE rowid = 2")
    assert worked_on(["a", "b"]) == ["b"]
    file.write_bytes(b"rubbish" * 999)
    with pytest.raises(RadscribeError, match=r"shouting-\w+\.sqlite.*delete it"):
        worked_on(["a"])
