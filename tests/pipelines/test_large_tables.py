import pandas as pd
import pytest
from kedro.io import Version

from radscribe.core.errors import RadscribeError
from radscribe.datasets.table import TableDataset

STUDIES = 12_000


@pytest.fixture
def table():
    """Two rows for each study. `side` is empty throughout all parts but the last."""
    rows = [(f"s{n // 2}", n, [], None) for n in range(2 * STUDIES - 1)] + [("last", 0, ["C1"], "left")]
    table = pd.DataFrame(rows, columns=["id", "start", "cuis", "side"])
    table.attrs["warnings"] = ["A warning."]
    return table


def saved(table, folder, day):
    dataset = TableDataset(str(folder / "table.parquet"), Version(None, f"2026-01-0{day}"))
    dataset.save(table)
    return dataset


def test_a_large_table_reads_back_as_a_small_one_does_and_an_edit_rewrites_one_part(table, tmp_path):
    first = saved(table, tmp_path, 1).path()
    edited = table[table["id"] != "s5000"].reset_index(drop=True)
    dataset, whole = saved(edited, tmp_path, 2), TableDataset(str(tmp_path / "whole.parquet"))
    whole.save(edited)
    for loaded in (dataset.load(), pd.read_parquet(dataset.path())):
        assert loaded.drop(columns="cuis").equals(whole.load().drop(columns="cuis"))
        assert list(map(list, loaded["cuis"])) == list(edited["cuis"])
    assert dataset.load().attrs == table.attrs
    before, after = (
        {part.stat().st_ino for part in each.glob("*.parquet")} for each in (first, dataset.path())
    )
    assert len(after) > 5 and len(after - before) == 1


def test_a_missing_part_is_named_and_never_passed_over(table, tmp_path):
    dataset = saved(table, tmp_path, 1)
    max(dataset.path().glob("*.parquet")).unlink()
    with pytest.raises(Exception, match=r"table\.parquet is damaged") as caught:
        dataset.load()
    assert isinstance(caught.value.__cause__, RadscribeError)
