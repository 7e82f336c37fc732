import pytest

from tests.support.collector import collecting


@pytest.fixture
def collector(tmp_path):
    with collecting(tmp_path / "out") as collector:
        yield collector
