"""The public checks. Run `python -m pytest` in this folder."""

import sys
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE / "checks.pyz"))

from autograder.local.checks import Practice  # noqa: E402

practice = Practice(HERE)


@pytest.mark.parametrize("function", practice.functions)
def test_public(function: str) -> None:
    verdict, feedback = practice.check(function)
    if verdict == "failed":
        pytest.fail(feedback, pytrace=False)
    if verdict == "undecided":
        pytest.xfail(feedback)
