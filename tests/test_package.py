"""The wheel, installed outside the checkout. The libraries are borrowed from this environment."""

import site
import subprocess
import sys
import venv
import zipfile
from pathlib import Path

import pandas as pd
import pytest

from radscribe.cli.init import init
from radscribe.core.errors import RadscribeError

CHECKOUT = Path(__file__).parents[1]


def call(*command, cwd=None):
    return subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


def test_the_installed_wheel_makes_a_workspace_that_runs_the_demo(tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    call(
        sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path, cwd=CHECKOUT
    )
    (wheel,) = tmp_path.glob("*.whl")
    assert not [name for name in zipfile.ZipFile(wheel).namelist() if "conf/local" in name]
    venv.create(tmp_path / "venv")
    python, workspace = tmp_path / "venv/bin/python", tmp_path / "workspace"
    call(sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", "--no-index", wheel)
    # A path in a .pth file brings its packages but not its own .pth files, so not the editable checkout.
    (packages,) = (tmp_path / "venv/lib").glob("*/site-packages")
    (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    assert call(python, "-c", "import radscribe; print(radscribe.__file__)", cwd=tmp_path).startswith(
        str(packages)
    )

    call(python.with_name("radscribe"), "init", workspace)
    small = "corpus.demo_studies=60,overrides.training.epochs=1,suite=demo_swin_gpt2"
    call(python, "-m", "kedro", "run", "--params", small, cwd=workspace)

    results = workspace / "data/08_reporting/demo"
    assert {"demo_swin_gpt2", "constant"} <= set(pd.read_csv(results / "leaderboard.csv")["system"])
    assert "synthetic" in (results / "report.html").read_text()
    assert len(list((workspace / "notebooks").glob("*.ipynb"))) == 3


def test_init_overwrites_nothing(tmp_path):
    (tmp_path / "pyproject.toml").write_text("mine")
    with pytest.raises(RadscribeError, match=r"already holds pyproject\.toml"):
        init(tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_help_lists_every_command_without_importing_a_heavy_library():
    code = "import sys; from radscribe.cli.app import app; "
    code += "app(['--help'], standalone_mode=False); print(*sys.modules)"
    words = set(call(sys.executable, "-c", code).split())
    assert {"init", "download", "convert", "plan", "annotate", "caption", "score", "export", "prune"} <= words
    assert not {"torch", "pandas", "numpy", "kedro", "transformers"} & words
