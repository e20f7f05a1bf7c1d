"""Whole runs of the small demo: what is reused, what is retrained, and what is refused."""

import logging
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from filelock import ReadWriteLock

from radscribe.cli.export import export
from radscribe.core.errors import RadscribeError
from radscribe.core.storage import read_json
from radscribe.decoding.retrieval import index_of
from radscribe.models.artefact import Artefact
from tests.running import copy_workspace, logged, new_workspace, run

MODELS = ["demo_swin_gpt2", "demo_swin_gpt2_cui"]
KEDRO = Path(sys.executable).with_name("kedro")
QUICK = {"training": {"epochs": 1}}


@pytest.fixture
def workspace(demo_workspace, tmp_path):
    return copy_workspace(demo_workspace, tmp_path)


@pytest.fixture
def log():
    """Kedro replaces the root logger's handlers, pytest's among them."""
    lines, handler = [], logging.Handler()
    handler.emit = lambda record: lines.append(record.getMessage())
    handler.addFilter(lambda record: record.msg.startswith(("Training", "Reused")))
    logging.getLogger("radscribe.experiments.launching").addHandler(handler)
    yield lines
    logging.getLogger("radscribe.experiments.launching").removeHandler(handler)


def newest(workspace, layer, name):
    return max((workspace / "data" / layer / "demo" / name).glob(f"*/{Path(name).name}"))


def edit_studies(workspace, split, text):
    path = newest(workspace, "02_intermediate", "studies.parquet")
    studies = pd.read_parquet(path)
    studies.loc[studies["split"] == split, "text"] = text
    studies.to_parquet(path)


def test_the_leaderboard_holds_each_model_beside_its_baselines(demo_workspace):
    rows = pd.read_csv(demo_workspace / "data/08_reporting/demo/leaderboard.csv").query("metric == 'cider'")
    assert set(rows["system"]) == {
        *MODELS,
        *(f"{name}+shuffled" for name in MODELS),
        "constant",
        "tuned_constant",
        "nearest_image",
    }
    assert ((rows["low"] <= rows["value"]) & (rows["value"] <= rows["high"])).all()


def test_only_a_changed_or_forced_experiment_is_trained_again(workspace, log):
    run(workspace, "modeling", overrides={"decoding": {"method": "beam"}})
    assert [line.split(":")[0] for line in log] == [f"Reused the model of {name}" for name in MODELS]
    assert Artefact.open(workspace / "data/06_models/demo" / MODELS[0]).decoding.method == "beam"
    log.clear()
    for changes in ({}, {}, {"modeling": {"force": True}}, {"overrides": QUICK | {"seed": 1}}):
        run(workspace, "modeling", **{"suite": MODELS[0], "overrides": QUICK} | changes)
    assert [line.split()[0] for line in log] == ["Training", "Reused", "Training", "Training"]


def test_force_trains_shared_weights_once(workspace, log):
    beam = {"beam": {"extends": MODELS[0], "decoding": {"method": "beam"}}}
    both = {"suite": "both", "suites": {"both": f"{MODELS[0]}+beam"}, "experiments": beam}
    run(workspace, "modeling", **both, overrides=QUICK, modeling={"force": True})
    assert [line.split()[0] for line in log] == ["Training", "Reused"]
    # A job that runs on another machine finds the corpus's pinned checkpoints.
    job = max(workspace.glob("data/cache/demo/training/*/job.json"), key=lambda path: path.stat().st_mtime)
    assert (
        job.parent / read_json(job)["revisions"]
    ).resolve() == workspace / "data/01_raw/demo/revisions.json"


def test_other_test_references_retrain_nothing_and_change_no_prediction(workspace, log):
    before = pd.read_parquet(newest(workspace, "07_model_output", "predictions.parquet"))
    edit_studies(workspace, "test", "A nodule in the left lung.")
    with pytest.raises(RadscribeError, match="--pipelines concept_annotation,llm_cleaning"):
        run(workspace, "evaluation")
    run(workspace, "concept_annotation,llm_cleaning")
    with pytest.raises(RadscribeError, match=r"studies has changed.*\n.*evaluation"):
        run(workspace, "reporting")
    run(workspace, "modeling,evaluation")
    assert [line.split()[0] for line in log] == ["Reused", "Reused"]
    assert len(list((workspace / "data/cache/demo/predictions").iterdir())) == 4
    pd.testing.assert_frame_equal(
        pd.read_parquet(newest(workspace, "07_model_output", "predictions.parquet")), before
    )


def test_a_model_or_score_of_other_data_settings_or_suite_is_refused(workspace):
    with pytest.raises(
        RadscribeError, match=r"other settings.*\n  kedro run --pipelines modeling --params overrides.seed=1"
    ):
        run(workspace, "evaluation", overrides={"seed": 1})
    with pytest.raises(RadscribeError, match="not of demo_swin_gpt2 on the test split"):
        run(workspace, "reporting", suite=MODELS[0])
    with pytest.raises(RadscribeError, match="not of demo on the validation split"):
        run(workspace, "reporting", evaluation={"split": "validation"})
    edit_studies(workspace, "validation", "A nodule in the left lung.")
    run(workspace, "concept_annotation,llm_cleaning")
    with pytest.raises(RadscribeError, match="trained on other data"):
        run(workspace, "evaluation")
    with pytest.raises(RadscribeError, match=r"--pipelines \S*modeling,evaluation$"):
        run(workspace, "reporting")


def test_saved_predictions_are_scored_again_without_the_models(workspace):
    shutil.rmtree(workspace / "data/06_models")
    run(workspace, "evaluation", tags=["score"], evaluation={"metrics": "bleu2"})
    assert set(pd.read_parquet(newest(workspace, "07_model_output", "scores.parquet"))["metric"]) == {"bleu2"}
    with pytest.raises(RadscribeError, match="kedro run --pipelines modeling"):
        run(workspace, "evaluation")


def test_a_half_written_version_is_not_taken_for_the_newest(workspace):
    whole = newest(workspace, "06_models", MODELS[0])
    shutil.copytree(whole, whole.parents[1] / "2999-01-01T00.00.00.000Z" / f".partial-1-{MODELS[0]}")
    table = newest(workspace, "02_intermediate", "studies.parquet").parents[1] / "2999-01-01T00.00.00.000Z"
    table.mkdir()
    (table / ".partial-1-studies.parquet").write_bytes(b"PAR1")
    assert Artefact.open(whole.parents[1]).folder == whole
    run(workspace, "evaluation")


def test_a_bad_checkpoint_stops_the_run_before_any_training(workspace, log):
    broken = {MODELS[1]: {"model": {"encoder": {"architecture": None, "checkpoint": "/no/such/folder"}}}}
    with pytest.raises(RadscribeError, match=f"{MODELS[1]}: /no/such/folder cannot be loaded"):
        run(workspace, "modeling", experiments=broken, overrides=QUICK)
    assert not log


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"suit": "demo"}, "no parameter suit"),
        ({"suite": "laptp"}, "Did you mean laptop"),
        ({"corpus": {"name": "../up"}}, "cannot name a folder"),
    ],
)
def test_a_misspelt_parameter_is_named(demo_workspace, parameters, message):
    with pytest.raises(RadscribeError, match=message):
        run(demo_workspace, "modeling", **parameters)


def test_before_any_data_the_last_line_is_the_command_to_run(tmp_path):
    result = subprocess.run(
        [KEDRO, "run", "--pipeline", "modeling"],
        cwd=new_workspace(tmp_path),
        capture_output=True,
        text=True,
        check=False,
    )
    assert result.returncode == 1
    assert "Traceback" not in result.stdout + result.stderr
    assert result.stderr.endswith("kedro run --pipelines data_engineering,concept_annotation,llm_cleaning\n")


@pytest.mark.parametrize(
    ("options", "message"),
    [("--env rocov", "rocov"), ("--pipelines modelling", "modeling"), ("--params overrides=2", "take names")],
)
def test_a_mistyped_option_ends_in_a_message(demo_workspace, options, message):
    result = subprocess.run(
        [KEDRO, "run", *options.split()], cwd=demo_workspace, capture_output=True, text=True
    )
    assert result.returncode == 1 and "Traceback" not in result.stdout + result.stderr
    assert message in result.stderr.rpartition("Error: ")[2]


def test_a_second_run_is_turned_away_and_a_killed_one_leaves_no_lock(workspace):
    command = [
        KEDRO,
        "run",
        "--pipelines",
        "modeling",
        "--params",
        "overrides.training.epochs=999,overrides.training.patience=999",
    ]
    with subprocess.Popen(command, cwd=workspace, stderr=subprocess.PIPE, text=True) as first:
        try:
            assert any("Training demo_swin_gpt2" in line for line in first.stderr)
            with pytest.raises(RadscribeError, match="Another run is using the corpus demo"):
                run(workspace, "llm_cleaning")
        finally:
            first.kill()
    run(workspace, "llm_cleaning")


def test_kedro_viz_is_given_one_node_per_experiment_of_every_suite(demo_workspace):
    command = [KEDRO, "registry", "describe", "suite_iu_xray"]
    listed = subprocess.run(command, cwd=demo_workspace, capture_output=True, text=True, check=True).stdout
    assert [line.split()[1] for line in listed.splitlines() if line.startswith("- ")] == [
        "prepare_images_clahe",
        "train_vit_bert_gru",
        "train_vit_bert_gru_oracle",
    ]


def test_tuning_resumes_survives_divergence_shares_the_lock_and_feeds_modeling(workspace):
    name = MODELS[0]
    space = {"training": {"learning_rate": {"choices": [1e-3, 2e-3, 1e30]}, "batch_size": None}}
    tuned = {
        "suite": "best",
        "experiments": {"best": {"extends": name, "tuned_from": name}},
        "overrides": QUICK,
    }
    with pytest.raises(RadscribeError, match=f"--pipelines tuning --params suite={name}"):
        run(workspace, "modeling", **tuned)

    def search(trials):
        tuning = {"trials": trials, "epochs": 1, "space": space}
        with logged(logging.INFO) as lines:
            run(workspace, "tuning", suite=name, tuning=tuning, experiments=tuned["experiments"])
        assert "--pipelines modeling,evaluation,reporting --params suite=best," in lines[-1]
        return read_json(newest(workspace, "06_models", f"_tuning/{name}.json"))

    other_worker = ReadWriteLock(workspace / "data/cache/demo/run.lock", is_singleton=False)
    with other_worker.read_lock():
        first, second = search(3), search(6)
    assert second["trials"][:3] == first["trials"] and len(second["trials"]) == 6
    assert {
        (each["state"] == "DIVERGED", each["params"]["training.learning_rate"] > 1)
        for each in second["trials"]
    } == {(True, True), (False, False)}
    run(workspace, "modeling", **tuned)
    trained = Artefact.open(workspace / "data/06_models/demo/best").record["experiment"]["training"]
    assert trained["learning_rate"] == second["best_params"]["training.learning_rate"]
    edit_studies(workspace, "validation", "A nodule in the left lung.")
    with pytest.raises(RadscribeError, match="tuned on other training and validation studies"):
        run(workspace, "modeling", **tuned)


@pytest.mark.parametrize("method", ["consensus", "steered"])
def test_retrieval_needs_no_training_and_its_texts_stay_out_of_an_export(workspace, tmp_path, log, method):
    decoding = {"method": method, "candidates": 3, "neighbours": 5}
    run(workspace, "modeling,evaluation", suite=MODELS[0], overrides={"decoding": decoding})
    model = Artefact.open(workspace / "data/06_models/demo" / MODELS[0])
    studies = pd.read_parquet(newest(workspace, "02_intermediate", "studies.parquet"))
    assert log[0].startswith("Reused")
    assert len(index_of(model).texts) == (studies["split"] == "train").sum()
    export(model.folder, tmp_path / "public")
    assert not (tmp_path / "public/index").exists()
    assert index_of(Artefact.open(tmp_path / "public")) is None
    assert "decodes\nwithout them" in (tmp_path / "public/README.md").read_text()
