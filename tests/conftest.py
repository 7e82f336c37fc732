import datetime as dt
import os
from pathlib import Path

import pytest
from hypothesis import settings

from hang_assets.cli.tuning import tune_process
from tests.support.processes import skip_syncing

tune_process()
skip_syncing()
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_ignore_collect(collection_path, config):
    """Do not import a folder of tests that is named for a mark which is left out."""
    is_left_out = f"not {collection_path.name}" in config.getoption("markexpr").split(" and ")
    return True if is_left_out and collection_path.parent == Path(__file__).parent else None


@pytest.fixture(autouse=True, scope="session")
def _own_environment():
    """A developer's own store, key and alert channels must not leak into tests."""
    for name in [name for name in os.environ if name.startswith("HANG_ASSETS_")]:
        del os.environ[name]
    os.environ["HANG_ASSETS_CLIENT_KEY"] = "a key for tests"
    # Midnight must not fall inside a test.
    os.environ["HANG_ASSETS_TODAY"] = str(dt.datetime.now(dt.UTC).date())
