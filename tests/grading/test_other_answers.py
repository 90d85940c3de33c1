"""An assignment whose answers aren't floats: long integers, words and fractions."""

import subprocess
import sys

import pytest

from tests.support import run

SOLUTION = '''
import math

def factorial(n):
    """The product of 1 to n."""
    product = 1
    for factor in range(2, n + 1):
        product *= factor
    return product

def quotient(a, b):
    """How many times b goes into a."""
    return a // b

def choose(n, k):
    """The binomial coefficient."""
    return quotient(factorial(n), factorial(k) * factorial(n - k))

def signs(values):
    """'plus' for each value that is 0 or more, and 'minus' for the rest."""
    return ["plus" if value >= 0 else "minus" for value in values]

def share(k, n):
    """k as a share of n."""
    return k / n
'''
CASES = """
from autograder import Case, cases

@cases("public hidden search", "factorial")
def counts(rng):
    yield from (Case(n) for n in (0, 3, 25, 200 + rng.randint(50)))

@cases("public hidden search", "quotient")
def pairs(rng):
    yield from (Case(6, 2), Case(7, 2), Case(3 * (10**30 + 1), 3))

@cases("public hidden search", "choose")
def subsets(rng):
    yield from (Case(4, 2), Case(101 + rng.randint(50), 50))

@cases("public hidden search", "signs")
def lists(rng):
    yield from (Case([0]), Case([-1, 2, 0]))

@cases("public hidden search", "share")
def parts(rng):
    yield from (Case(1, 3), Case(2, 7))
"""
MISTAKES = """
from fractions import Fraction
import numpy as np
from autograder import Mistake, mistakes

@mistakes("quotient", Mistake("through-floats", "Use //, since / rounds to a float."))
def quotient(slips, a, b):
    return int(a / b) if slips else a // b

@mistakes("signs", Mistake("zero", "0 counts as plus."))
def signs(slips, values):
    return np.where(np.array(values) >= len(slips), "plus", "minus")

@mistakes("share", Mistake("odds", "Divide by all n."))
def share(slips, k, n):
    return Fraction(k, n - k if slips else n)
"""
GRADER = """
@weight(1)
@tags("{0}", "{1}")
def test_{0}_{1}(check):
    check("{1}")
"""
FUNCTIONS = "factorial", "quotient", "choose", "signs", "share"


@pytest.fixture(scope="module")
def counting(tmp_path_factory):
    root = tmp_path_factory.mktemp("counting")
    (root / "reference/graders").mkdir(parents=True)
    graders = [GRADER.format(name, group) for name in FUNCTIONS for group in ("public", "hidden")]
    files = {
        "work.py": SOLUTION,
        "cases.py": CASES,
        "mistakes.py": MISTAKES,
        "assignment.toml": '[functions.choose]\nprerequisites = ["quotient"]',
        "graders/test_all.py": "from gradescope_utils.autograder_utils.decorators import *\n"
        + "".join(graders),
    }
    for name, text in files.items():
        (root / "reference" / name).write_text(text)
    run("regenerate", "--seed", 1, cwd=root)
    run("build", cwd=root)
    return root


@pytest.mark.parametrize(
    ("old", "new", "failing", "named"),
    [
        ("return product", "return math.factorial(n)", set(), set()),
        ("return product", "return product + (n > 20)", {"factorial", "choose"}, set()),
        ("return product", "return product * (1 + (n > 190))", {"factorial"}, set()),
        ("return product", "return 10**5000 if n > 190 else product", {"factorial"}, set()),
        ("a // b", "int(a / b)", {"quotient"}, {"through-floats"}),
        ("value >= 0", "value > 0", {"signs"}, {"zero"}),
        ("k / n", "k / (n - k)", {"share"}, {"odds"}),
    ],
)
def test_they_are_graded_exactly_and_their_mistakes_named(
    counting, grade, old, new, failing, named
):
    assert old in SOLUTION
    graded = grade(SOLUTION.replace(old, new), on=counting, filename="work.py")
    assert graded.failing == failing
    assert graded.score == 10 - 2 * len(failing)
    assert set().union(*map(graded.mistakes, FUNCTIONS)) == named


def test_local_checks_explain_an_integer_too_long_to_send(counting):
    folder = counting / "student_template"
    source = SOLUTION.replace("return product", "return 10**5000 if n > 190 else product")
    (folder / "work.py").write_text(source)
    done = subprocess.run(
        [sys.executable, "-m", "pytest"], cwd=folder, capture_output=True, text=True, check=False
    )
    assert "1 failed, 4 passed" in done.stdout
    assert "It returned a very large int, but an int is expected." in done.stdout
