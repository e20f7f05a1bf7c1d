"""What `make install` would run. Nothing is installed."""

import shutil
import subprocess
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(not shutil.which("make"), reason="make is not installed")


@pytest.fixture
def installed(tmp_path):
    for name in ("Makefile", "pyproject.toml", "constraints.txt"):
        shutil.copy2(Path(__file__).parents[1] / name, tmp_path)
    (tmp_path / ".venv").mkdir()
    (tmp_path / ".venv/installed").touch()
    return tmp_path


def commands(folder, build):
    dry_run = ["make", "--dry-run", "install", f"TORCH={build}"]
    return subprocess.run(dry_run, cwd=folder, check=True, capture_output=True, text=True).stdout


def test_another_build_of_torch_replaces_the_installed_one(installed):
    assert "pip install" not in commands(installed, "")
    assert "--torch-backend cu126 --reinstall-package torch " in commands(installed, "cu126")


def test_no_pin_ties_torch_to_one_version_of_cuda(installed):
    pins = (installed / "constraints.txt").read_text().splitlines()
    assert any(pin.startswith("torch==") for pin in pins)
    assert not [pin for pin in pins if pin.startswith(("cuda-", "nvidia-")) or "+cu" in pin]
