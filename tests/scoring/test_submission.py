import pytest

from radscribe import RadscribeError, score
from radscribe.scoring.submission import read_official_ids, write_caption_submission, write_concept_submission


def test_captions_are_written_in_the_official_order_one_to_a_line(tmp_path):
    path = tmp_path / "run.csv"
    write_caption_submission(
        path, ["b", "a", "c"], {"a": '2 × 3,\r\n\n"big"', "b": "CT", "c": "", "other": "x"}
    )
    assert path.read_bytes() == 'ID,Caption\nb,CT\na,"2 × 3, ""big"""\nc,\n'.encode()


def test_concepts_are_written_once_each_and_can_be_scored(tmp_path):
    path = tmp_path / "run.csv"
    write_concept_submission(path, ["b", "a"], {"a": ["C2", "C1", "C2", "local:opacity"], "b": []})
    assert path.read_bytes() == b"ID,CUIs\nb,\na,C2;C1\n"
    assert score(path, path)["scores"]["concept_f1"]["value"] == 1


def test_a_missing_prediction_leaves_the_earlier_file(tmp_path):
    path = tmp_path / "run.csv"
    path.write_text("earlier")
    with pytest.raises(RadscribeError, match=r"1 id \(b\)"):
        write_caption_submission(path, ["a", "b"], {"a": "CT"})
    assert path.read_text() == "earlier"


@pytest.mark.parametrize(
    "content",
    [
        "007\nb\n",
        "\ufeff007\r\n\r\nb ",
        "ID\n007\nb\n",
        "Caption,ID\nx,007\ny,b\n",
        "ID\tcuis\r\n007\t\r\nb\t\r\n",
    ],
)
def test_official_ids_are_read_from_a_list_or_a_table(tmp_path, content):
    (tmp_path / "ids.txt").write_bytes(content.encode())
    assert read_official_ids(tmp_path / "ids.txt") == ["007", "b"]


@pytest.mark.parametrize(
    ("content", "message"),
    [("a\nb\na\n", "repeats 1 id"), ("", "no ids"), ("image,text\na,b\n", "headed 'id'")],
)
def test_a_bad_list_of_ids_is_refused(tmp_path, content, message):
    (tmp_path / "ids.csv").write_text(content)
    with pytest.raises(RadscribeError, match=message):
        read_official_ids(tmp_path / "ids.csv")
