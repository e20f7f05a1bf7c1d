from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """The folder of real, non-redistributable data beside the checkout."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real data is not beside the checkout, in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def demo_workspace(tmp_path_factory):
    """A workspace in which a very small demo has run. A test that changes it works on a copy."""
    from tests.workspace import new_workspace, run

    workspace = new_workspace(tmp_path_factory.mktemp("demo"))
    run(workspace)
    return workspace
