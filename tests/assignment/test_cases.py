"""Each kind of case, on Gradescope's side and in the students' local checks."""

import subprocess
import sys

import pytest

import autograder
from tests.support import grade_each, local_checks, run, scores, write_assignment, write_files

SOLUTION = '''
import asyncio
import numpy as np
from units import SCALE

def apply_twice(function, x):
    return function(function(x))

def median(values, default=None):
    if not values and default is None:
        raise ValueError("no values")
    return sorted(values)[len(values) // 2] if values else default

def split(n):
    """Any two numbers that add up to n."""
    return [1, n - 1]

def ask_age():
    print("Next year you are", int(input("Age? ")) + 1)

async def later(x):
    await asyncio.sleep(0)
    return x + 1

def word(n):
    return open("words.txt").read().split()[n] * SCALE

def roots(n):
    return [np.sqrt(complex(-n)), float("nan"), n * 10**8]
'''
CASES = """
    import io
    from unittest import mock

    STEP = 3

    def add_step(x):
        return x + STEP

    def with_callback(hw, x):
        return hw.apply_twice(add_step, x)

    def leaves_alone(hw, values):
        return hw.median(values), values

    def typed(hw, age):
        out = io.StringIO()
        with mock.patch("builtins.input", lambda _: age), mock.patch("sys.stdout", out):
            hw.ask_age()
        return out.getvalue()

    def awaited(hw, x):
        import asyncio
        return asyncio.run(hw.later(x))

    def numbers(rng):
        return [1, 2, int(rng.randint(3, 7))]

    @cases("public hidden search", "apply_twice")
    def callbacks(rng):
        yield from (Case.script(with_callback, n) for n in numbers(rng))

    @cases("public hidden search", "median")
    def medians(rng):
        yield Case([], raises=ValueError)
        yield Case([], default=7)
        yield Case.script(leaves_alone, [9, 1, 4])
        yield Case([5, 1, 7, 2, 8])

    @cases("public hidden search", "split")
    def splits(rng):
        for n in numbers(rng):
            yield Case(n, compare=lambda got, expected, n: len(got) == 2 and np.sum(got) == n)

    @cases("public hidden", "ask_age")
    def ages(rng):
        yield from (Case.script(typed, str(n)) for n in numbers(rng))

    @cases("public hidden", "later")
    def waits(rng):
        yield from (Case.script(awaited, n) for n in numbers(rng))

    @cases("public hidden", "word", "roots")
    def plain(rng):
        yield from map(Case, numbers(rng))

    @explains("The words are", "word")
    def all_words(n):
        return open("words.txt").read().split()[:2]
"""
PROVIDED = {"provided/words.txt": "a b c d e f g", "provided/units.py": "SCALE = 2"}
WRONG = {
    "callback": ("apply_twice", "function(function(x))", "function(x)"),
    "no_exception": ("median", 'raise ValueError("no values")', "return 0"),
    "other_exception": ("median", "raise ValueError", "raise KeyError"),
    "keyword": ("median", "if values else default", "if values else None"),
    "in_place": ("median", "return sorted(values)[", "values.sort()\n    return values["),
    "invalid": ("split", "[1, n - 1]", "[0, n] if n < 2 else [0, 0]"),
    "text": ("ask_age", "+ 1)", "+ 2)"),
    "waits": ("later", "return x + 1", "return x"),
    "data": ("word", "split()[n]", "split()[n - 1]"),
    "nan": ("roots", 'float("nan")', "0.0"),
    "complex": ("roots", "complex(-n)", "complex(n)"),
    "integer": ("roots", "n * 10**8", "n * 10**8 + 7"),
}


@pytest.fixture(scope="module")
def homework(tmp_path_factory):
    folder = write_assignment(tmp_path_factory.mktemp("cases"), SOLUTION, CASES, **PROVIDED)
    run("build", cwd=folder)
    return folder


@pytest.fixture(scope="module")
def graded(homework):
    assert all(old in SOLUTION for _, old, _ in WRONG.values())
    submissions = {name: SOLUTION.replace(old, new) for name, (_, old, new) in WRONG.items()}
    submissions["other_answer"] = SOLUTION.replace("[1, n - 1]", "(n, 0)")
    submissions["own_copies"] = {"m.py": SOLUTION, "words.txt": "x " * 9, "units.py": "SCALE = 9"}
    return grade_each(homework, submissions, "--assignment", homework / "dist/autograder.zip")


def test_each_kind_of_case_fails_just_the_wrong_function(graded):
    assert {name: graded[name].failing for name in WRONG} == {
        name: {function} for name, (function, *_) in WRONG.items()
    }
    assert graded["other_answer"].score == graded["own_copies"].score == 28


@pytest.mark.parametrize(
    ("name", "phrase"),
    [
        ("no_exception", "It should raise ValueError, but it raised nothing"),
        ("keyword", "median([], default=7)"),
        ("in_place", "It changes the value that it was given as values"),
        ("invalid", "split(2) One right answer: [1, 1] Yours: [0, 0]"),
        ("data", "The words are: ['a', 'b']"),
        ("data", "Line 25 of m.py"),
    ],
)
def test_the_feedback_fits_the_case(graded, name, phrase):
    assert phrase in graded[name].text


def test_a_scripted_counterexample_can_be_pasted(graded, homework, tmp_path):
    output = graded["callback"].of("apply_twice")[0]["output"]
    code = output.partition("Try this:\n")[2].partition("\n  Expected: 7\n  Yours: 4")[0]
    *lines, call = (line[4:] for line in code.splitlines())
    wrong = SOLUTION.replace(*WRONG["callback"][1:])
    write_files(tmp_path, {"m.py": wrong, "units.py": "SCALE = 2"})
    script = "\n".join([*lines, f"print({call})"])
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path) == b"4\n"


def test_the_local_checks_run_every_kind_of_case(homework):
    folder = homework / "student_template"
    assert "7 passed" in local_checks(folder, {"m.py": SOLUTION})
    source = SOLUTION
    for name in "callback", "no_exception", "invalid", "data":
        source = source.replace(*WRONG[name][1:])
    text = local_checks(folder, {"m.py": source, "units.py": "SCALE = 2 # mine"})
    assert "4 failed, 3 passed" in text
    assert "Line 25 of m.py" in text
    assert "units.py is missing or changed" in text


def test_the_python_api_returns_what_the_command_prints(homework, tmp_path, grade):
    source = SOLUTION.replace(*WRONG["keyword"][1:])
    result = autograder.grade(write_files(tmp_path / "ada", {"m.py": source}), assignment=homework)
    assert [function.name for function in result.to_fix] == ["median"]
    written = grade(source, on=homework, filename="m.py")
    assert f"{result.score} / 28" in written.stdout
    assert result.score == written.score
    assert result.fingerprint == written.results["extra_data"]["fingerprint"]
    assert [(check.function, check.score, check.max_score) for check in result.checks] == [
        (test["tags"][0], test["score"], test["max_score"]) for test in written.tests
    ]
    assert result.to_fix[0].diagnosis.example.call in written.text


def test_a_script_cannot_carry_the_reference_to_the_student(tmp_path):
    cases = """
        from reference.m import f
        @cases("public", "f")
        def some(rng):
            yield Case.script(lambda hw: hw.f(1) - f(1))
    """
    write_assignment(tmp_path, "def f(x): return x", cases)
    assert "part of the assignment's own code" in run("audit", cwd=tmp_path, status=1).stdout


def test_a_program_is_graded_on_what_it_prints(tmp_path):
    program = 'name = input("Name? ")\nfor n in range(int(input())):\n    print("Hi", name)\n'
    cases = """
        @cases("public hidden", "m.py")
        def typed(rng):
            yield from (Case("Ada", 1), Case("Bo", rng.randint(2, 5)))
    """
    write_assignment(tmp_path, program, cases)
    run("build", cwd=tmp_path)
    guarded = (
        "def main():\n    "
        + program.replace("\n", "\n    ")
        + "\nif __name__ == '__main__': main()"
    )
    submissions = {
        "guarded": guarded,
        "spaces": program.replace("name)", 'name, "")') + "exit()",
        "wrong": program.replace('"Hi"', '"Hello"'),
        "greedy": program + "input()",
        "broken": program.replace("):", ")"),
    }
    graded = grade_each(tmp_path, submissions)
    assert scores(graded) == {"guarded": 4, "spaces": 4, "wrong": 0, "greedy": 0, "broken": 0}
    assert "Note" not in graded["guarded"].text + graded["spaces"].text
    assert "Expected: Name? Hi Ada Yours: Name? Hello Ada" in graded["wrong"].text
    assert "nothing more to read" in graded["greedy"].text
    assert "1 passed" in local_checks(tmp_path / "student_template", {"m.py": guarded})


def test_several_files_and_a_package(tmp_path):
    files = {
        "m.py": "from shapes.square import area\ndef total(sides): return sum(map(area, sides))\n",
        "shapes/__init__.py": "",
        "shapes/square.py": "def area(side):\n    return side * side\n",
    }
    cases = """
        @cases("public hidden search", "area")
        def sides(rng):
            yield from map(Case, [1, 3, 5])
        @cases("public hidden search", "total")
        def lists(rng):
            yield from map(Case, [[1], [3, 5]])
    """
    settings = 'files = ["m.py", "shapes"]\n[functions.total]\nprerequisites = ["area"]'
    write_assignment(tmp_path, files["m.py"], cases, settings=settings, **files)
    run("build", cwd=tmp_path)
    wrong = files | {"shapes/square.py": "def area(side):\n    return side + side\n"}
    without_main = {name: text for name, text in files.items() if name != "m.py"}
    graded = grade_each(tmp_path, {"right": files, "wrong": wrong, "half": without_main})
    assert scores(graded) == {"right": 8, "wrong": 4, "half": 4}
    assert "Line 2 of shapes/square.py" in graded["wrong"].text
    assert "side * side" not in (tmp_path / "student_template/shapes/square.py").read_text()
    assert "1 failed, 1 passed" in local_checks(tmp_path / "student_template", wrong)


def test_large_answers_are_ordinary(tmp_path):
    solution = """
        import numpy as np
        def image(n): return np.sqrt(np.arange(400 * 784).reshape(400, 784) + n)
        def counts(n): return {f"w{i}": i + n for i in range(20_000)}
    """
    cases = """
        @cases("public", "image", "counts")
        def some(rng):
            yield from map(Case, [1, 2])
    """
    write_assignment(tmp_path, solution, cases)
    submissions = {
        "lists": solution.replace("+ n)", "+ n).tolist()"),
        "wrong": solution.replace("i + n", "i + n + (i == 19_999)").replace("+ n)", "+ n) * 2"),
    }
    graded = grade_each(tmp_path, submissions)
    assert scores(graded) == {"lists": 2, "wrong": 0}
    assert "At ['w19999'], yours is 20001 and 20000 is expected" in graded["wrong"].text
    assert graded["wrong"].extra("image", "patterns") == ["scaled"]


def test_rules_fail_the_functions_that_break_them(tmp_path):
    solution = "def top(xs): return [max(xs)]\ndef size(xs): return len(xs)\n"
    cases = """
        @cases("public hidden", "top", "size")
        def some(rng):
            yield from map(Case, [[1], [2, 5]])
    """
    settings = 'forbid = ["sorted"]\n[functions.top]\nexact_types = true'
    write_assignment(tmp_path, solution, cases, settings=settings)
    run("build", cwd=tmp_path)
    helper = solution.replace("max(xs)", "last(xs)") + "def last(xs): return sorted(xs)[-1]\n"
    submissions = {
        "helper": helper,
        "comment": solution + "# sorted\n'sorted'",
        "tuple": solution.replace("[max(xs)]", "(max(xs),)"),
        "range": solution.replace("[max(xs)]", "range(max(xs), max(xs) + 1)"),
    }
    graded = grade_each(tmp_path, submissions)
    assert scores(graded) == {"helper": 4, "comment": 8, "tuple": 4, "range": 4}
    assert "Line 3 of m.py" in graded["helper"].text
    assert "It returned a tuple, but a list is expected" in graded["tuple"].text
    assert "uses `sorted`" in local_checks(tmp_path / "student_template", {"m.py": helper})


def test_too_much_provided_data_is_refused_and_changes_nothing(tmp_path):
    big = {"provided/big.txt": "x" * 2**21}
    write_assignment(tmp_path, "def f(x): return x", settings="limits.disk_mb = 1", **big)
    before = sorted(tmp_path.rglob("*"))
    assert "past the limit of 1 MB" in run("build", cwd=tmp_path, status=2).stderr
    assert sorted(tmp_path.rglob("*")) == before


@pytest.mark.slow
def test_tables_and_sparse_matrices_name_the_wrong_cell(tmp_path):
    solution = """
        import pandas as pd, scipy.sparse
        def means(table): return table.groupby("town")["age"].mean()
        def older(table): return table.assign(age=table.age + 1, day=table.day + pd.Timedelta("1D"))
        def identity(n): return scipy.sparse.eye_array(n).tocsr()
    """
    cases = """
        import pandas as pd
        @cases("public hidden search", "means", "older")
        def tables(rng):
            for n in 2, 3:
                ages = [*rng.randint(20, 60, n), None]
                days = pd.date_range("2026-01-01", periods=n + 1)
                towns = pd.Categorical(["a", "b", "a", "b"][: n + 1])
                columns = {"town": towns, "age": ages, "day": days}
                yield Case(pd.DataFrame(columns, list("wxyz")[: n + 1]))
        @cases("public hidden search", "identity")
        def sizes(rng):
            yield from map(Case, [2, 3])
    """
    packages = 'packages = ["scipy", "pandas", "scikit-learn", "matplotlib"]'
    write_assignment(tmp_path, solution, cases, settings=packages)
    wrong = solution.replace(".mean()", ".mean() + [0, 1]").replace(
        "age + 1", "age + [1, 2, 1, 1][: len(table)]"
    )
    submissions = {
        "dense": solution.replace(".tocsr()", ".toarray()"),
        "wrong": wrong.replace("eye_array(n)", "eye_array(n, k=1)"),
        "day": solution.replace("1D", "2D"),
    }
    graded = grade_each(tmp_path, submissions)
    assert scores(graded) == {"dense": 12, "wrong": 0, "day": 8}
    for place in "the values, row 'b'", "column 'age', row 'x'", "[0, 0]":
        assert f"At {place}, yours is" in graded["wrong"].text
    assert "import pandas as pd" in graded["wrong"].text
