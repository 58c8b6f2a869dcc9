from pathlib import Path

import pytest

import oddsmith

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def pig_class():
    return type(oddsmith.load(EXAMPLES / "pig.py"))


@pytest.fixture
def shipped():
    return lambda name: str(EXAMPLES / "strategies" / name)
