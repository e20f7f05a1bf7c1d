import pytest

from radscribe.reports.results import KIND_HEADINGS
from radscribe.reports.score_tables import score_tables

MODELS, ORACLES = KIND_HEADINGS["model"], KIND_HEADINGS["oracle"]


def test_an_oracle_shows_only_under_the_oracles_heading(results):
    places = {
        heading
        for table in score_tables(results).values()
        for heading, rows in table.sections.items()
        for row in rows
        if any(str(cell).startswith("told") for cell in row)
    }
    assert places == {ORACLES}


def test_an_ablation_is_the_experiment_minus_the_one_it_names(results):
    ((experiment, against, cider, *_),) = score_tables(results)["ablations"].sections[""]
    assert (experiment, against) == ("fused", "unfused")
    assert cider.value == pytest.approx(
        results.score("fused", "cider").value - results.score("unfused", "cider").value
    )
    assert cider.low < cider.value < cider.high


def test_a_paired_test_reads_both_ways(results):
    forth, back = results.difference("fused", "stuck", "cider"), results.difference("stuck", "fused", "cider")
    assert (forth.direction, back.direction) == (1, -1)
    assert (back.low, back.high) == (-forth.high, -forth.low)


def test_subgroups_and_seeds_hold_the_stored_scores(results):
    tables = score_tables(results)
    stored = results.subgroup_scores.query(
        "system == 'fused' and subgroup == 'CT' and metric == 'cider' and references == 'raw'"
    )
    assert tables["by_modality"].columns == ["System", "X-ray (n = 30)", "CT (n = 10)"]
    assert tables["by_modality"].sections[MODELS][0][2].value == stored["value"].item()

    assert "fewer than 30 studies" in tables["by_modality"].note
    assert "unknown body part (13)" in tables["by_body_part"].note

    (seeds,) = [row for row in tables["seeds"].rows if row[:3] == ["unfused", "raw", "CIDEr"]]
    values = [results.score(system, "cider").value for system in ("unfused", "unfused_seed1")]
    assert (seeds[3], seeds[4].value) == (2, pytest.approx(sum(values) / 2))
