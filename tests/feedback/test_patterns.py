"""What is said of a wrong function when the assignment has no catalogue."""

import pytest

from tests.support import grade_each, run, write_assignment, write_files

SOLUTION = """
import numpy as np
def table(xs, ys):
    return np.outer(xs, ys) / 3
def spread(xs, ys):
    return min(xs), max(ys) + 10
"""
CASES = """
    @cases("public hidden search", "table", "spread")
    def some(rng):
        for n in 2, 3, 4:
            yield Case([int(x) for x in rng.permutation(9)[:n] + 1], [1, 5, 8][: n])
"""
PATTERNS = {
    "transposed": "np.outer(ys, xs) / 3",
    "scaled": "np.outer(xs, ys) * 100 / 3",
    "shifted": "np.outer(xs, ys) / 3 + 1",
    "truncated": "np.outer(xs, ys) // 3",
    "nearly-right": "np.sqrt(np.outer(xs, ys) ** 2 + 1e-4) / 3",
    "same-rows": "np.outer([xs[0]] * len(xs), ys) / 3",
    "ignores-argument": "np.outer(xs, xs) / 3",
    "reversed": "np.outer(xs[::-1], ys) / 3",
}
OTHERS = {
    "swapped": SOLUTION.replace("min(xs), max(ys) + 10", "max(ys) + 10, min(xs)"),
    "state": SOLUTION.replace(
        "ys):\n    return min(xs)",
        "ys, seen=[]):\n    seen += xs\n    return len(seen) > 4 or min(xs)",
    ),
    "operator": SOLUTION.replace("+ 10", "- 10"),
    "stub_below": SOLUTION + "def table(xs, ys):\n    raise NotImplementedError\n",
    "float_index": SOLUTION.replace("min(xs)", "np.array(xs)[len(xs) / 2]"),
    "own_error": SOLUTION.replace("return min", "raise IndexError('list index out of range'); min"),
    "syntax": SOLUTION.replace("/ 3", "/ / 3"),
    "template": "def table(xs, ys): raise NotImplementedError\n"
    "def spread(xs, ys): raise NotImplementedError",
    "input": "name = input()\n" + SOLUTION,
}


@pytest.fixture(scope="module")
def homework(tmp_path_factory):
    return write_assignment(tmp_path_factory.mktemp("patterns"), SOLUTION, CASES)


@pytest.fixture(scope="module")
def graded(homework):
    wrong = {name: SOLUTION.replace("np.outer(xs, ys) / 3", new) for name, new in PATTERNS.items()}
    return grade_each(homework, wrong | OTHERS)


def test_each_pattern_is_noticed_and_only_in_the_wrong_function(graded):
    assert {name: graded[name].extra("table", "patterns") for name in PATTERNS} == {
        name: [name] for name in PATTERNS
    }
    assert not any(
        graded[name].extra("spread", key) for name in PATTERNS for key in ("patterns", "lines")
    )
    assert graded["swapped"].extra("spread", "patterns") == ["swapped"]


def test_an_example_of_kept_state_fails_when_it_is_pasted(graded):
    assert graded["state"].extra("spread", "patterns") == ["keeps-state"]
    output = graded["state"].of("spread")[0]["output"]
    *before, last = output.split("Try this:\n")[1].splitlines()[0].strip().split("; ")
    names = {}
    exec("\n".join([OTHERS["state"], *before]), names)
    assert before
    assert f"Yours: {eval(last, names)}" in output


def test_the_line_is_shown_to_students_and_the_patch_only_to_staff(graded, homework, tmp_path):
    own = graded["operator"]
    assert own.extra("spread", "lines") == [5]
    assert "<mark>  5      return min(xs), max(ys) - 10</mark>" in own.page
    assert "+ 10" not in own.text + own.page
    write_files(tmp_path, {"m.py": OTHERS["operator"]})
    assert "max(ys) + 10" in run("inspect", tmp_path / "m.py", cwd=homework).stdout


def test_a_setting_turns_the_search_for_lines_off(tmp_path):
    write_assignment(tmp_path, SOLUTION, CASES, settings="feedback.find_lines = false")
    assert grade_each(tmp_path, {"a": OTHERS["operator"]})["a"].extra("spread", "lines") == []


def test_advice_is_given_only_where_it_is_true(graded):
    assert "not a whole number" in graded["float_index"].text
    assert "outside its list" not in graded["float_index"].text + graded["own_error"].text
    assert graded["stub_below"].score == 8
    assert "defined twice" in graded["stub_below"].text
    assert "__main__" in graded["input"].text


def test_one_cause_is_told_once(graded):
    assert graded["template"].text.count("written") == 1
    assert graded["syntax"].page.count("invalid syntax") == 1
    assert "return np.outer(xs, ys) / / 3\n" + " " * 26 + "^" in graded["syntax"].page
    assert "Feedback for syntax" in graded["syntax"].page


def test_an_empty_list_beside_other_answers_is_compared_like_any_other(tmp_path):
    cases = """
    @cases("public hidden search", "halves")
    def some(rng):
        yield from (Case(xs) for xs in ([], [1], [2, 5]))
    """
    write_assignment(tmp_path, "def halves(xs):\n    return [x / 2 for x in xs]\n", cases)
    wrong = grade_each(tmp_path, {"a": "def halves(xs):\n    return [x / 4 for x in xs]\n"})["a"]
    assert wrong.extra("halves", "patterns") == ["scaled"]
