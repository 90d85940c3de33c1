"""gradescope-utils' decorators, on pytest functions and on unittest methods."""

import pytest

from tests.support import Graded, run, write_assignment

GRADERS = '''
import unittest
import pytest
from gradescope_utils.autograder_utils.decorators import *

@pytest.fixture(scope="session")
def seen():
    return []

@weight(1)
@number("9.9")
@tags("double", "public", "extra")
def test_plain(student, seen):
    """A plain assert"""
    seen.append(1)
    assert seen == [1] and student.double(2) == 4

@leaderboard("best", "asc")
@partial_credit(4)
@tags("share", "public")
def test_partial(student, set_score, set_leaderboard_value=None):
    value = student.share()
    set_leaderboard_value(value)
    set_score(value)

@weight(1)
@hide_errors("Something is off.")
@tags("double", "public")
def test_quiet(student, tmp_path, monkeypatch):
    assert student.double(777) == 1554

@weight(0.5)
@pytest.mark.parametrize("x", [3, 4])
@visibility("after_published")
@tags("double")
def test_each(student, x):
    assert student.double(x) == 2 * x

class Tests(unittest.TestCase):
    def setUp(self):
        self.counter = self.student.Counter(start=1)

    @weight(2)
    @tags("Counter", "public")
    def test_object(self):
        self.counter.add(self.student.Counter(start=2))
        self.assertEqual(self.counter.total, 3)
        with self.assertRaises(AttributeError):
            self.counter.add(None)

    @weight(1)
    @tags("Counter", "public", "hidden")
    def test_subtests(self):
        for start in 5, 6:
            with self.subTest(start):
                self.assertEqual(self.student.Counter(start).total, start, "a secret")

    @partial_credit(2)
    @leaderboard("other")
    @tags("share", "hidden")
    def test_partial(self, set_score=None, set_leaderboard_value=None):
        set_score(self.student.share() / 2)
        set_leaderboard_value(7)
'''
IMPORTS = GRADERS.partition("@")[0]
SOLUTION = """
def double(x): return 2 * x
def share(): return 4
class Counter:
    def __init__(self, start): self.total = start
    def add(self, other): self.total += other.total
"""
SUBMISSIONS = {
    "a_right": SOLUTION,
    "b_nothing": "def double(x): return None",
    "c_some": SOLUTION.replace("return 4", "return 1.5"),
    "d_too_much": SOLUTION.replace("return 4", "return 400"),
    "e_nan": SOLUTION.replace("return 4", "return float('nan')"),
    "f_negative": SOLUTION.replace("return 4", "return -1"),
    "g_text": SOLUTION.replace("return 4", "return 'text'"),
    "h_subtest": SOLUTION.replace("= start", "= start + (start == 5)"),
    "i_wrong": SOLUTION.replace("2 * x", "3 * x").replace("+=", "-="),
    "j_right": SOLUTION,
}


def grade_in_turn(root, graders, submissions):
    """In one process, one after another, so that anything left over would show."""
    for folder in "reference/graders", "class":
        (root / folder).mkdir(parents=True)
    (root / "reference/graders/test_all.py").write_text(graders)
    (root / "reference/work.py").write_text(SOLUTION)
    (root / "reference/assignment.toml").write_text("leaderboard = true")
    for name, source in submissions.items():
        (root / f"class/{name}.py").write_text(source)
    run("grade", "--batch", "class", "--jobs", 1, cwd=root)
    return {name: Graded(root / "results" / name) for name in submissions}


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    return grade_in_turn(tmp_path_factory.mktemp("decorators"), GRADERS, SUBMISSIONS)


def test_scores_are_finite_within_bounds_and_each_students_own(graded):
    assert {name: result.score for name, result in graded.items()} == {
        "a_right": 12,
        "b_nothing": 0,
        "c_some": 8.25,
        "d_too_much": 12,
        "e_nan": 6,
        "f_negative": 6,
        "g_text": 6,
        "h_subtest": 11,
        "i_wrong": 7,
        "j_right": 12,
    }


LEAVE_TRACES = {
    "an attribute of self": """
class TestPlain:
    wrong = 0
    @weight(1)
    @tags("double")
    def test_it(self, student):
        self.wrong += student.double(2) != 4
        assert not self.wrong
""",
    "more errors than pytest has phases to report in": """
class Tests(unittest.TestCase):
    @weight(1)
    @tags("double")
    def test_it(self):
        for x in 1, 2, 3:
            self.addCleanup(self.assertEqual, self.student.double(x), 2 * x)
""",
    "a mark added while running": """
@weight(1)
@tags("double")
def test_it(student, request):
    if student.double(2) != 4:
        request.applymarker(pytest.mark.skip)
        pytest.fail("wrong")
""",
    "a failed subtest": """
@weight(1)
@tags("double")
def test_it(student, subtests):
    for x in 2, 0:
        with subtests.test():
            assert student.double(x) == 2 * x
""",
    "a failed parametrised fixture": """
@pytest.fixture(params=[2])
def doubled(request, student):
    assert student.double(request.param) == 4
@weight(1)
@tags("double")
def test_it(doubled): ...
""",
}


@pytest.mark.parametrize("trace", LEAVE_TRACES)
def test_a_failure_leaves_nothing_for_the_next_student(tmp_path, trace):
    submissions = {"a": SOLUTION.replace("2 * x", "3 * x"), "b": SOLUTION}
    graded = grade_in_turn(tmp_path, IMPORTS + LEAVE_TRACES[trace], submissions)
    assert [result.score for result in graded.values()] == [0, 1]


def test_a_grader_file_can_override_our_fixtures(tmp_path):
    graders = """
@pytest.fixture
def student(student):
    return student.Counter(3)
@weight(1)
@tags("Counter")
def test_it(student):
    assert student.total == 3
"""
    assert grade_in_turn(tmp_path, IMPORTS + graders, {"a": SOLUTION})["a"].score == 1


def test_the_decorators_reach_the_results(graded):
    plain, _, *each = graded["a_right"].of("double")
    assert (plain["name"], plain["number"]) == ("double: A plain assert", "9.9")
    assert [test["number"] for test in each] == ["01.03", "01.04"]
    assert plain["tags"] == ["double", "extra", "public"]
    assert [(test["name"], test["visibility"]) for test in each] == [
        ("double: test_each [3]", "after_published"),
        ("double: test_each [4]", "after_published"),
    ]
    assert graded["c_some"].results["leaderboard"] == [
        {"name": "best", "value": 1.5, "order": "asc"},
        {"name": "other", "value": 7, "order": "desc"},
    ]
    assert [test["status"] for test in graded["c_some"].of("share")] == ["failed"] * 2
    assert "leaderboard" not in graded["b_nothing"].results


def test_only_public_checks_say_what_went_wrong(graded):
    plain, quiet, *_ = graded["i_wrong"].of("double")
    assert "double(2)" in plain["output"]
    assert "Yours: 6" in plain["output"]
    assert "small inputs" not in plain["output"]
    assert quiet["output"] == "Something is off."
    assert "777" not in graded["i_wrong"].page
    assert "-1 != 3" in graded["i_wrong"].text
    assert "secret" not in graded["h_subtest"].text + graded["h_subtest"].page


def test_the_filters_leaderboard_is_off_unless_set(grade, own_assignment):
    assignment = own_assignment()
    solution = assignment / "reference/solutions/loops.py"
    assert "leaderboard" not in grade(solution).results
    settings = assignment / "reference/assignment.toml"
    settings.write_text("leaderboard = true\n" + settings.read_text())
    graded = grade(solution, on=assignment)
    assert graded.score == 100
    assert 60 < graded.results["leaderboard"][0]["value"] < 100


def test_the_list_of_checks_is_never_stale(tmp_path):
    graders = """
    import os
    from gradescope_utils.autograder_utils.decorators import *
    @weight({})
    @tags("double", "public")
    def test_double(check):
        check("public")
    """
    cases = """
    @cases("public", "double")
    def some(rng):
        yield from map(Case, [1, 2])
    """
    weights = ["2", "2", "3", "int(os.environ['POINTS'])", "int(os.environ['POINTS'])"]
    scores = []
    for points, weight in enumerate(weights, 1):
        write_assignment(
            tmp_path, "def double(x):\n    return 2 * x\n", cases, graders.format(weight)
        )
        solution = tmp_path / "reference/m.py"
        run("grade", solution, cwd=tmp_path, env={"POINTS": str(points)})
        scores.append(Graded(tmp_path / "results").score)
    assert scores == [2, 2, 3, 4, 5]
