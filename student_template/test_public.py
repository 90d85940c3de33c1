"""The public checks. Run `python -m pytest` in this folder."""

import sys
import warnings
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
if sys.version_info < (3, 10):  # noqa: UP036
    pytest.exit("These checks need Python 3.10 or later, and this is " + sys.version.split()[0])
if not (HERE / "checks.pyz").exists():
    pytest.exit(
        "checks.pyz is missing. Students: download the handout again. Staff: run `autograder "
        "build`, or ./run_autograder in a clone of the grader."
    )
sys.path.insert(0, str(HERE / "checks.pyz"))

from autograder.local.checks import LocalChecks  # noqa: E402

checks = LocalChecks(HERE)
for difference in checks.differences():
    warnings.warn(difference, stacklevel=1)


@pytest.mark.parametrize("function", checks.functions)
def test_public(function):
    verdict, feedback = checks.check(function)
    if verdict == "failed":
        pytest.fail(feedback, pytrace=False)
    if verdict == "undecided":
        pytest.xfail(feedback)
