import pytest

from tests.support.monitored import Program


@pytest.fixture
def program(tmp_path):
    return Program(tmp_path)
