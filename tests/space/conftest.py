import pytest

from tests import levels


@pytest.fixture
def space():
    return levels.space()
