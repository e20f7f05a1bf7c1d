import dataclasses

import pytest

from radscribe.core.errors import RadscribeError
from radscribe.experiments.suites import merge, read_suite, with_values
from radscribe.reports.papers import check_paper_rows
from radscribe.training.settings import Experiment
from tests.configured import CONFIGURED


def experiment(name, **changes):
    return read_suite(merge(CONFIGURED, changes), name).experiments[name]


@pytest.mark.parametrize("name", CONFIGURED["experiments"])
def test_every_experiment_is_valid_and_survives_storage(name):
    found = experiment(name)
    assert Experiment.from_dict(dataclasses.asdict(found)) == found
    assert found.description
    assert {found.compare_with, found.tuned_from} <= {None, *CONFIGURED["experiments"]}
    assert (found.kind == "oracle") == name.endswith("oracle")
    check_paper_rows(name, found.paper_rows)


@pytest.mark.parametrize("name", CONFIGURED["suites"])
def test_every_suite_names_experiments(name):
    assert list(read_suite(CONFIGURED, name).experiments) == CONFIGURED["suites"][name]


@pytest.mark.parametrize(("table", "rows", "text"), [(4, 6, "raw"), (5, 6, "cleaned"), (7, 7, "cleaned")])
def test_each_table_of_the_first_paper_has_a_suite_with_one_experiment_a_row(table, rows, text):
    members = read_suite(CONFIGURED, f"rocov2_table{table}").experiments.values()
    assert len({row["row"] for each in members for row in each.paper_rows if row["table"] == table}) == rows
    assert {each.text for each in members} == {text}


def test_overrides_reach_every_experiment_and_seeds_share_a_family():
    suite = read_suite(merge(CONFIGURED, {"overrides": {"seeds": 2, "training": {"epochs": 1}}}), "demo")
    assert [(name, each.family, each.seed, each.training.epochs) for name, each in suite.experiments.items()][
        :2
    ] == [
        ("demo_swin_gpt2", "demo_swin_gpt2", 0, 1),
        ("demo_swin_gpt2_seed1", "demo_swin_gpt2", 1, 1),
    ]


def test_only_what_shapes_the_weights_counts_for_them():
    plain = experiment("swin_gpt2").what_shapes_weights()
    relabelled = {"description": "Other.", "decoding": {"beams": 2}, "training": {"micro_batch_size": 1}}
    assert experiment("swin_gpt2", overrides=relabelled).what_shapes_weights() == plain
    for change in ({"seed": 1}, {"training": {"epochs": 9}}, {"model": {"concepts": {"append": True}}}):
        assert experiment("swin_gpt2", overrides=change).what_shapes_weights() != plain


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"training": {"epoch": 2}}, r"experiments\.mine\.training\.epoch: there is no such setting"),
        ({"extends": "swin_gpt2", "training": {"epochs": 0}}, "epochs: 0 needs a vision_language model"),
        ({"model": {"concepts": {"fusion": "sum"}}}, "'none', 'add', 'concat'"),
        ({"extends": "mine"}, "extends itself"),
        ({"extends": "swin_gpt"}, "Did you mean swin_gpt2"),
        ({"model": {"encoder": {"architecture": "vit", "checkpoint": "a/b"}}}, "set the other to null"),
        ({"seeds": [1, 2]}, "how many seeds"),
    ],
)
def test_a_mistake_is_named(entry, message):
    with pytest.raises(RadscribeError, match=message):
        experiment("mine", experiments={"mine": entry})


@pytest.mark.parametrize("by", ["extends", "overrides"])
def test_a_checkpoint_replaces_the_inherited_architecture_and_its_config(by):
    change = {"model": {"decoder": {"checkpoint": "distilbert/distilgpt2"}}}
    entry = {"extends": "laptop_greedy"} | (change if by == "extends" else {})
    model = experiment(
        "mine", experiments={"mine": entry}, overrides=change if by == "overrides" else {}
    ).model
    assert model.decoder.changes() == change["model"]["decoder"]
    assert model.encoder == experiment("laptop_greedy").model.encoder


def test_a_tuned_checkpoint_replaces_the_architecture_too():
    tried = with_values(experiment("laptop_greedy"), {"model.decoder.checkpoint": "distilbert/distilgpt2"})
    assert tried.model.decoder.changes() == {"checkpoint": "distilbert/distilgpt2"}


def test_the_nearest_image_is_found_by_features_that_an_experiment_has_made():
    def encoder(**overrides):
        suite = read_suite(merge(CONFIGURED, {"overrides": overrides}), "laptop_greedy")
        return suite.encoder("facebook/dinov2-small")

    finer = {"model": {"encoder": {"grid": 8}}}
    assert encoder(**finer) == experiment("laptop_greedy", overrides=finer).model.encoder
    assert encoder(**finer, images="clahe") == encoder()


def test_a_corpus_without_texts_keeps_only_the_models_without_a_decoder():
    suite = read_suite(merge(CONFIGURED, {"overrides": {"seeds": 2}}), "laptop").without_texts()
    assert list(suite.systems) == ["laptop_careful", "laptop_careful_seed1"]
    assert suite.left_out == ("laptop_steered", "laptop_greedy")
    with pytest.raises(RadscribeError, match=r"no texts.*suite=laptop_careful"):
        read_suite(CONFIGURED, "demo").without_texts()


def test_overrides_train_no_zero_shot_row_and_give_no_oracle_a_threshold():
    changed = merge(
        CONFIGURED, {"overrides": {"training": {"epochs": 7}, "decoding": {"min_confidence": 0.3}}}
    )
    found = read_suite(changed, "smol").experiments | read_suite(changed, "iu_xray").experiments
    assert [found[name].training.epochs for name in ("smolvlm", "smolvlm_zero_shot")] == [7, 0]
    thresholds = [found[name].decoding.min_confidence for name in ("vit_bert_gru", "vit_bert_gru_oracle")]
    assert thresholds == [0.3, None]
