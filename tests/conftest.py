import gc
import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50)
settings.load_profile("seeded")


def pytest_collection_finish():
    """Every training ends with a full collection, which would otherwise walk all that torch has imported."""
    gc.collect()
    gc.freeze()


@pytest.fixture(scope="session")
def real_data():
    """The real corpora, which may not be redistributed."""
    if not os.environ.get("RADSCRIBE_TEST_DATA"):
        pytest.skip("RADSCRIBE_TEST_DATA names no folder of real data")
    return Path(os.environ["RADSCRIBE_TEST_DATA"]).resolve()


@pytest.fixture(scope="session")
def demo_workspace(tmp_path_factory):
    """A workspace in which a very small demo has run. A test that changes it works on a copy."""
    from tests.running import new_workspace, run

    workspace = new_workspace(tmp_path_factory.mktemp("demo"))
    run(workspace)
    return workspace
