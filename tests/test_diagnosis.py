"""Mistakes get their names, however they are written. SEEDS=20 tries more hidden seeds."""

import ast
import os
from itertools import zip_longest

import numpy as np
import pytest

from autograder.build.mutants import mutants_of
from tests.support import LOOPS, REFERENCE, ROOT, Graded, run


def versions(path):
    """Each wrong version in a file, as (function, name, its ids, source that installs it)."""
    source = path.read_text()
    for node in ast.parse(source).body:
        if isinstance(node, ast.FunctionDef):
            code = f"{ast.get_source_segment(source, node)}\n{path.stem} = {node.name}\n"
            yield path.stem, node.name, set(ast.get_docstring(node).split()), code


WRONG = [list(versions(path)) for path in sorted((ROOT / "tests/mistakes").glob("*.py"))]


def grade_all(sources, assignment, folder):
    (folder / "class").mkdir()
    for number, source in enumerate(sources):
        (folder / f"class/s{number}.py").write_text(source)
    run("grade", "--batch", folder / "class", "--assignment", assignment, "--out", folder / "out")
    return [Graded(folder / f"out/s{number}") for number in range(len(sources))]


@pytest.mark.parametrize("seed", range(100, 100 + int(os.environ.get("SEEDS", 1))))
def test_each_mistake_loses_points_and_gets_exactly_its_name(seed, own_assignment, tmp_path):
    assignment = own_assignment()
    run("regenerate", "--seed", seed, "--assignment", assignment)
    # The versions call nothing else, so one submission can hold one for every function.
    mixes = [[version for version in mix if version] for mix in zip_longest(*WRONG)]
    prelude = f"{LOOPS}\nimport math, re\nimport numpy as np\n"
    sources = [prelude + "".join(code for *_, code in mix) for mix in mixes]
    misjudged = [
        (name, ids, graded.mistakes(function))
        for mix, graded in zip(mixes, grade_all(sources, assignment, tmp_path), strict=True)
        for function, name, ids, _ in mix
        if graded.mistakes(function) != ids
        or function not in graded.failing
        or not graded.counterexample(function)
        or (ids == {"underflow"} and 2 * graded.points(function) < maximum(graded, function))
    ]
    assert not misjudged, "\n".join(map(str, misjudged))


def maximum(graded, function):
    return sum(test["max_score"] for test in graded.of(function))


# The mechanical changes that amount to a listed mistake, by the start of what they change.
LISTED = {
    ("np.argmax →", "argmin"),
    ("log_joint(X, priors, likelihoods).argmax →", "argmin"),
    ("likelihoods * priors → likelihoods", "prior-ignored"),
    ("likelihoods * priors → priors", "likelihood-ignored"),
    ("joint / joint.sum() → joint", "not-normalised"),
    ("weights / weights.sum(axis=-1, keepdims=True) → weights", "not-normalised"),
    ("np.log(priors) + np.log(likelihoods).sum(axis=1) → np.log(likelihoods)", "prior-ignored"),
    ("np.log(priors) + present → present", "prior-ignored"),
    ("np.log(priors) + present + absent → np.log(priors) + present", "absent-ignored"),
    ("np.bincount(rolls, minlength=k) / len(rolls) → len(rolls)", "prior-ignored"),
    ("np.bincount(rolls, minlength=k) / len(rolls) → np.bincount", "count-not-fraction"),
    ("tosses.mean →", "count-not-fraction"),
    ("np.log(probabilities[rolls]).sum →", "mean-not-sum"),
    ("message.lower →", "case-kept"),
    ("counts + 1 → counts", "numerator-unsmoothed"),
    ("class_sizes + 2 → class_sizes", "denominator-n"),
    ("scores - scores.max(axis=-1, keepdims=True) → scores", "underflow"),
    ("scores.max →", "underflow"),
    ("1 → 0", "numerator-unsmoothed"),
    ("1 → 2", "smoothed-twice"),
    ("2 → 1", "denominator-n-plus-1"),
    ("1 → ", "wrong-axis"),
    ("1 → ", "transposed"),
}


@pytest.mark.slow
def test_mutants_get_an_example_that_fails_when_pasted_and_no_false_name(own_assignment, tmp_path):
    assignment = own_assignment("[feedback]\nfind_lines = false")
    mutants = mutants_of(REFERENCE)
    results = grade_all([mutant.source for mutant in mutants], assignment, tmp_path)
    unnamed = 0
    for (_, change, source), graded in zip(mutants, results, strict=True):
        for function in graded.failing:
            outputs = "\n".join(test["output"] for test in graded.of(function))
            call = outputs.split("Try this:\n")[1].splitlines()[0]
            assert not same(answer(source, call), answer(REFERENCE, call)), change
            true_names = {name for start, name in LISTED if change.startswith(start)}
            assert graded.mistakes(function) <= true_names, change
        unnamed += bool(graded.failing) and not any(map(graded.mistakes, graded.failing))
    assert unnamed >= 20


def answer(source, call):
    namespace = {}
    exec(source, namespace)
    try:
        with np.errstate(all="ignore"):
            return eval(call.strip(), namespace)
    except Exception:
        return None


def same(got, due):
    return got is not None and np.shape(got) == np.shape(due) and np.allclose(got, due, 1e-6, 1e-9)
