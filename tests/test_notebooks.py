from pathlib import Path

import pytest

nbformat = pytest.importorskip("nbformat", reason="the jupyter extra is not installed")
nbclient = pytest.importorskip("nbclient", reason="the jupyter extra is not installed")

FOLDER = Path(__file__).parents[1] / "notebooks"
SHOWN = {
    "explore_corpus": "occur verbatim in training",
    "compare_experiments": "nearest_image",
    "caption_image": "Prediction: ",
}


def test_the_notebooks_are_committed_without_output():
    notebooks = {path.stem: nbformat.read(path, as_version=4) for path in FOLDER.glob("*.ipynb")}
    assert set(notebooks) >= set(SHOWN)
    for name in SHOWN:
        assert not any(cell.get("outputs") or cell.get("execution_count") for cell in notebooks[name].cells)


@pytest.mark.parametrize("name", SHOWN)
def test_a_notebook_runs_on_the_demo(name, demo_workspace):
    # Jupyter starts a kernel in the notebook's own folder, not in the project's.
    folder = demo_workspace / "notebooks"
    folder.mkdir(exist_ok=True)
    notebook = nbformat.read(FOLDER / f"{name}.ipynb", as_version=4)

    nbclient.execute(notebook, cwd=folder, kernel_name="python3", timeout=600, startup_timeout=300)

    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    text = "".join(output.get("text") or output["data"]["text/plain"] for output in outputs)
    assert SHOWN[name] in text
    assert "(synthetic)" in text
    assert any("image/png" in output.get("data", {}) for output in outputs)
