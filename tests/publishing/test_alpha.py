"""The recipe in docs/instructors.md that gives the smoothing a parameter, `alpha`."""

import shutil

import pytest

from tests.support import REFERENCE, replace_in, run

pytestmark = pytest.mark.slow

CASES = """

@cases("public search hidden classes unseen", "estimate_likelihoods")
def with_alpha(rng: RandomState) -> Cases:
    yield Case(*EMAILS, 2, alpha=rng.randint(3, 10))
"""


@pytest.fixture
def changed(own_assignment):
    folder = own_assignment()
    solution = folder / "reference/nb.py"
    replace_in(solution, "X: Ints, y: Ints, k: int", "X: Ints, y: Ints, k: int, alpha: float = 1")
    replace_in(solution, "1) / (class_sizes + 2)", "alpha) / (class_sizes + 2 * alpha)")
    with open(folder / "reference/cases/tables.py", "a") as cases:
        cases.write(CASES)
    shutil.rmtree(folder / "reference/solutions")
    return folder


def test_the_recipe_defeats_the_bundled_solution_and_keeps_the_hints(changed, grade):
    run("build", cwd=changed)
    built, solution = changed / "dist/autograder.zip", (changed / "reference/nb.py").read_text()
    assert grade(REFERENCE, on=built).points("estimate_likelihoods") == 0
    for wrong, name in {
        "(class_sizes + alpha)": "denominator-n-plus-1",
        "(class_sizes + k * alpha)": "denominator-n-plus-k",
        "class_sizes + 2 * alpha": "missing-brackets",
    }.items():
        graded = grade(solution.replace("(class_sizes + 2 * alpha)", wrong), on=built)
        assert graded.mistakes("estimate_likelihoods") == {name}


@pytest.mark.parametrize("groups", ["search", "hidden"])
@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("bottoms), n + 2 * alpha)", "bottoms), n + 2)", "With no mistake switched on, it gives"),
        ("alpha", "a", "unexpected keyword argument 'alpha'"),
    ],
)
def test_a_formula_that_would_lose_hints_fails_the_audit(changed, groups, old, new, reason):
    replace_in(changed / "reference/cases/tables.py", "public search hidden classes unseen", groups)
    replace_in(changed / "reference/mistakes/estimation.py", old, new)
    table = run("audit", cwd=changed, status=1).stdout
    assert "The mistake formula estimate_likelihoods" in table
    assert reason in table
    assert ", 2, alpha=" in table
