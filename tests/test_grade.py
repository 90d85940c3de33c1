"""The main job, through the real command."""

import json
import os
import pty
import subprocess
import sys

import pytest

from autograder.assignment.store import Store
from autograder.values.show import as_json
from tests.support import COMMAND, LOOPS, ROOT, SAMPLE, read_results, replace_in, run

POINTS = {
    "ml_hypothesis": 4,
    "map_hypothesis": 4,
    "posterior": 6,
    "combine_evidence": 8,
    "bernoulli_mle": 3,
    "multinomial_mle": 4,
    "log_likelihood": 5,
    "normal_mle": 4,
    "featurize": 8,
    "estimate_priors": 6,
    "estimate_likelihoods": 14,
    "log_joint": 12,
    "predict": 8,
    "predict_proba": 8,
    "classify_messages": 6,
}


@pytest.mark.parametrize(
    "path",
    [
        "reference/solutions/loops.py",
        "reference/solutions/guarded.py",
        "tests/solutions/containers.py",
    ],
)
def test_a_correct_solution_earns_every_point_and_no_name(grade, path):
    graded = grade((ROOT / path).read_text())
    assert graded.score == 100
    assert {function: graded.points(function) for function in POINTS} == POINTS
    assert not any(graded.mistakes(function) for function in POINTS)
    assert graded.results["extra_data"]["flags"] == []
    assert "Every check passed" in graded.stdout


def test_the_template_earns_nothing_on_the_same_checks(grade):
    template, full = grade(ROOT / "student_template"), grade(LOOPS)
    assert template.score == 0
    assert "not written yet" in template.text
    listed = [[(t["name"], t["number"], t["max_score"]) for t in g.tests] for g in (template, full)]
    assert listed[0] == listed[1]


def test_hard_coding_the_public_answers_earns_at_most_a_quarter(grade, assignment):
    store = Store.read(assignment / "reference/hidden/store")
    source = "import numpy as np\n"
    for function in POINTS:
        cases = [*store.cases(function, "public"), *store.cases(function, "search")]
        table = {repr(as_json(case.args)): as_json(case.answer) for case in cases}
        source += f"def {function}(*args):\n"
        source += f"    return {table}[repr([np.asarray(arg).tolist() for arg in args])]\n"
    graded = grade(source)
    assert {test["status"] for test in graded.tests if "public" in test["tags"]} == {"passed"}
    assert all(0 < graded.points(function) <= points / 4 for function, points in POINTS.items())


@pytest.mark.parametrize("guess", ["0", "1", "random.randrange(k)"])
def test_a_guess_earns_nothing(grade, guess):
    graded = grade(
        f"import random\ndef guess(k): return {guess}\n"
        "def ml_hypothesis(likelihoods): return guess(len(likelihoods))\n"
        "def map_hypothesis(likelihoods, priors): return guess(len(priors))\n"
        "def predict(X, priors, likelihoods): return [guess(len(priors)) for row in X]\n"
        "def classify_messages(a, b, c, messages): return [guess(2) for m in messages]\n"
    )
    assert graded.score == 0


def test_with_no_submission_the_sample_is_graded(assignment, tmp_path):
    done = run("grade", "--assignment", assignment, cwd=tmp_path)
    results = read_results(tmp_path / "results/results.json")
    assert results["score"] == 68
    assert "Fix first: estimate_likelihoods" in done.stdout
    assert results["extra_data"]["fingerprint"] in done.stdout


def test_exit_statuses(grade, assignment, tmp_path):
    grade(SAMPLE, "--min-score", 68, status=0)
    grade(SAMPLE, "--min-score", 68.5, status=1)
    missing = run("grade", "nowhere.py", "--assignment", assignment, cwd=tmp_path, status=2)
    assert missing.stderr == "autograder: There is no nowhere.py.\n"
    assert "not a number" in run("grade", "--min-score", "nan", status=2).stderr


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("graders/test_1_hypotheses.py", 'check("hidden")', "1 / 0"),
        ("graders/test_1_hypotheses.py", 'check("hidden")', 'check("hiden")'),
        ("graders/test_1_hypotheses.py", 'check("public")', 'check("hidden")'),
        ("graders/test_1_hypotheses.py", "import Check", "import Nothing"),
        ("graders/test_1_hypotheses.py", "@weight(1)", "@weight(-1)"),
        ("assignment.toml", "title =", "titel ="),
        ("nb.py", "counts + 1", "counts + 2"),
    ],
)
def test_a_fault_of_the_graders_leaves_results_that_say_so(grade, own_assignment, file, old, new):
    assignment = own_assignment()
    replace_in(assignment / "reference" / file, old, new)
    graded = grade(LOOPS, on=assignment, status=2)
    assert "not your fault" in graded.results["output"]
    assert graded.results["extra_data"]["grader_fault"]
    assert graded.stderr.startswith("autograder: ")


@pytest.mark.parametrize(("env", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_colour_is_for_terminals_that_want_it(assignment, tmp_path, grade, env, coloured):
    ours, theirs = pty.openpty()
    command = [*COMMAND, "grade", ROOT / "reference/nb.py", "--assignment", assignment]
    env = os.environ | {"TERM": "xterm", "NO_COLOR": ""} | env
    subprocess.run(command, stdout=theirs, cwd=tmp_path, env=env, check=True)
    assert (b"\x1b[32m" in os.read(ours, 10_000)) == coloured
    assert "\x1b" not in grade(SAMPLE).stdout


def test_staff_can_see_a_failing_hidden_case(grade, assignment, tmp_path):
    source = LOOPS + "\ndef bernoulli_mle(t): return 0.5 if len(t) == 31 else sum(t) / len(t)\n"
    (tmp_path / "nb.py").write_text(source)
    shown = run(
        "inspect", "nb.py", "bernoulli_mle", "--assignment", assignment, cwd=tmp_path
    ).stdout
    store = Store.read(assignment / "reference/hidden/store")
    [case] = [case for case in store.cases("bernoulli_mle", "hidden") if len(case.args[0]) == 31]
    tosses = json.dumps(case.args[0].tolist())
    assert tosses in shown
    assert f"Expected: {case.answer:.10g}" in shown
    assert [path.name for path in tmp_path.iterdir()] == ["nb.py"]

    graded = grade(source)
    assert graded.failing == {"bernoulli_mle"}
    assert tosses not in graded.text + graded.page + graded.stdout
    assert "right on all the small inputs" in graded.text


def test_inspect_shortens_a_large_case_and_saves_it_whole(assignment, tmp_path):
    wrong = "def predict(X, p, t): return np.argmax(log_joint(X, p, t), 1) * (X.size < 10_000)"
    (tmp_path / "nb.py").write_text(f"{LOOPS}\nimport numpy as np\n{wrong}\n")
    shown = run("inspect", "nb.py", "--save", "cases.py", "--assignment", assignment, cwd=tmp_path)
    assert len(shown.stdout) < 8000
    lines = subprocess.check_output([sys.executable, "cases.py"], cwd=tmp_path, text=True)
    assert lines.startswith("predict: Thousands of features\nExpected: np.array([")
    assert "Got:      [0 0" in lines
    run("inspect", "nb.py", "--save", "nb.py", "--assignment", assignment, cwd=tmp_path, status=2)
