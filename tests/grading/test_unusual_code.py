"""Right code in an unusual form keeps its points, and code that only looks right loses them."""

import pytest

from tests.support import grade_each, local_checks, run, scores, write_assignment

SOLUTION = """
import numpy as np
def flatten(rows):
    return [x for row in rows for x in row]
def unit(v):
    return v / np.linalg.norm(v)
def halves(n):
    return 1, n - 1
def tenths(xs):
    return {x / 10 for x in xs}
def split(xs):
    return xs[:1], xs[1:]
class Stack:
    def __init__(self):
        self.items = []
    def push(self, x):
        self.items.append(x)
    def pop(self):
        if len(self.items) < 1:
            raise IndexError("empty")
        return self.items.pop()
"""
CASES = """
    @cases("public", "flatten")
    def rows(rng):
        yield from map(Case, [[[1, 2]], [[3], [4, 5]], [[], [7, 6]]])
    @cases("public", "unit")
    def vectors(rng):
        yield Case(np.array([3.0, 4.0]), compare=lambda got, v: np.allclose(abs(got), abs(v)))
    @cases("public", "halves")
    def numbers(rng):
        yield Case(5, compare=lambda got, expected: sum(got) == sum(expected))
    @cases("public", "tenths", "split")
    def lists(rng):
        yield Case([3, 7, 9])
    @cases("public", "Stack")
    def stacks(rng):
        yield Case().then("push", 1).then("push", 2).then("pop")
        yield Case(raises=IndexError).then("push", 1).then("pop").then("pop")
"""
CHANGES = {
    "list": ("v / np.linalg.norm(v)", "list(-v / np.linalg.norm(v))"),
    "nested": ("[x for", "[[x] for"),
    "inexact": ("1, n - 1", "[1, n - 1]"),
    "rounding": ("x / 10", "x * 0.1"),
    "fewer": ("x / 10 for x in xs", "x * 0.1 for x in xs[:-1]"),
    "star": ("class Stack", "from numpy import *\nclass Stack"),
    "early": ("< 1", "<= 1"),
}


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unusual")
    write_assignment(folder, SOLUTION, CASES, settings="functions.halves.exact_types = true")
    return grade_each(folder, {name: SOLUTION.replace(*pair) for name, pair in CHANGES.items()})


def test_a_comparison_gets_the_references_container_unless_types_are_exact(graded):
    assert graded["list"].failing == set()
    assert graded["inexact"].failing == {"halves"}
    assert "It returned a list, but a tuple is expected." in graded["inexact"].text


def test_a_list_of_lists_is_not_a_flat_list(graded):
    assert graded["nested"].failing == {"flatten"}
    assert "a table of shape (2, 1), but a list of length 2" in graded["nested"].text


def test_only_the_last_call_may_raise_the_expected_exception(graded):
    assert graded["early"].failing == {"Stack"}
    assert "Only the last one should raise IndexError." in graded["early"].text
    assert graded["early"].extra("Stack", "lines") == [18]


def test_the_floats_in_a_set_get_the_tolerance(graded):
    assert graded["rounding"].failing == set()
    assert graded["fewer"].failing == {"tenths"}
    assert "It lacks 0.9." in graded["fewer"].text


def test_a_star_import_does_not_take_the_place_of_a_graded_function(graded):
    assert graded["star"].failing == set()
    assert "replaces the function split with one that it imports" in graded["star"].text


def test_each_run_of_a_program_starts_afresh(tmp_path):
    program = "def double(x):\n    return 2 * x\nprint(double(int(input())))\n"
    cases = """
        @cases("public", "m.py", "double")
        def numbers(rng):
            yield from map(Case, [3, 4, 7])
    """
    write_assignment(tmp_path, program, cases, settings='functions."m.py".prerequisites=["double"]')
    logged = "import log\nlog.seen.append(int(input()))\nprint(double(sum(log.seen)))"
    submissions = {
        "state": {
            "m.py": program.replace("print(double(int(input())))", logged),
            "log.py": "seen = []",
        },
        "bytes": "import sys\n" + program.replace("input()", "sys.stdin.buffer.read()"),
        "reused": "def double(x):\n    return 3 * x\ndouble = double(int(input()))\nprint(double)",
    }
    failing = {name: own.failing for name, own in grade_each(tmp_path, submissions).items()}
    assert failing == {"state": set(), "bytes": set(), "reused": {"double"}}


def test_a_program_may_read_and_print_in_any_of_the_usual_ways(tmp_path):
    cases = """
        @cases("public hidden", "m.py")
        def numbers(rng):
            yield from (Case(n, 1, 0) for n in range(20))
    """
    write_assignment(tmp_path, "print(int(input()) + int(input()))", cases)
    ways = {
        "descriptor": "open(0).read()",
        "kept open": "(kept := open(0)).read()",
        "kept by us": "open(0, closefd=False).read()",
        "device": "open('/dev/stdin').read()",
        "path": "pathlib.Path('/dev/stdin').read_text()",
        "raw": "os.read(0, os.fstat(0).st_size)",
        "fdopen": "os.fdopen(sys.stdin.fileno()).read()",
        "fileinput": "''.join(fileinput.input())",
        "part of fileinput": "''.join(itertools.islice(fileinput.input(), 2))",
        "original": "(sys.__stdin__.readline() + sys.__stdin__.readline())",
    }
    start = "import fileinput, io, itertools, os, pathlib, sys\n"
    start += "def total(words): return sum(map(int, words))\n"
    programs = {name: f"{start}print(total({way}.split()))" for name, way in ways.items()}
    main = f"{start}def main(): print(total(DATA.split()))\n"
    programs["global"] = f"DATA = open(0).read()\n{main}main()"
    main += "sys.stdin = io.TextIOWrapper(sys.stdin.buffer)\nDATA = sys.stdin.read()\n"
    programs["wrapped"] = f"{main}sys.stdout = io.TextIOWrapper(sys.stdout.buffer)\nmain()"
    own = "out = io.TextIOWrapper(sys.stdout.buffer)\nprint(total(DATA.split()), file=out)"
    programs["own wrapper"] = main + own
    programs["restored"] = f"{main}sys.stdout = sys.__stdout__\nmain()"
    programs["thread"] = f"{main}import threading\nthreading.Timer(0.001, main).start()\nexit()"
    assert scores(grade_each(tmp_path, programs)) == dict.fromkeys(programs, 4)
    run("handout", cwd=tmp_path)
    for program in map(programs.get, ["kept open", "raw", "global", "wrapped"]):
        assert "1 passed" in local_checks(tmp_path / "student_template", {"m.py": program})


def test_the_student_fixture_sees_which_inner_lists_are_the_same(tmp_path):
    solution = """
        def copy(grid): return [row[:] for row in grid]
        def blank(n): return {"rows": [[0] for _ in range(n)]}, n
        def bump(grid): grid[0][0] += 1
    """
    graders = """
        @weight(1)
        @tags("copy", "public")
        def test_copy(student):
            grid = [[1], [2]]
            student.copy(grid)[0][0] = 9
            assert grid == [[1], [2]]
        @weight(2)
        @tags("blank", "public")
        def test_blank(student):
            rows = student.blank(2)[0]["rows"]
            rows[0][0] = 1
            assert rows == [[1], [0]]
        @weight(4)
        @tags("bump", "public")
        def test_bump(student):
            row = [1]
            grid = [row]
            for _ in range(3):
                student.bump(grid)
            assert row == [4] and grid[0] is row
    """
    write_assignment(tmp_path, solution, graders=graders)
    submissions = {
        "right": solution,
        "shallow": solution.replace("row[:]", "row"),
        "shared": solution.replace("[[0] for _ in range(n)]", "[[0]] * n"),
    }
    assert scores(grade_each(tmp_path, submissions)) == {"right": 7, "shallow": 6, "shared": 5}


def test_no_pattern_is_claimed_that_is_not_there(tmp_path):
    solution = """
        import math
        def factorial(n): return math.factorial(n)
        def label(n): return f"<{n}>"
    """
    cases = """
        @cases("public", "factorial", "label")
        def numbers(rng):
            yield from map(Case, [1, 5, 9, 12])
    """
    write_assignment(tmp_path, solution, cases)
    wrong = """
        import math
        def factorial(n): return math.factorial(n) * (1 + 2**-52)
        kept = []
        def label(n): return kept.append(object()) or str(kept[-1])
    """
    own = grade_each(tmp_path, {"wrong": wrong})["wrong"]
    assert own.extra("factorial", "patterns") == []
    assert "Expected: 1 Yours: 1.0000000000000002" in own.text
    assert "keeps-state" not in own.extra("label", "patterns")


@pytest.mark.slow
def test_a_table_keeps_its_names_and_categories_also_when_it_is_pasted(tmp_path):
    solution = """
        def largest(sizes): return [sizes.max(), sizes.name, *sizes.index.names]
        def words(sizes): return sizes.tolist()
    """
    cases = """
        import pandas as pd
        @cases("public", "largest", "words")
        def sizes(rng):
            sizes = pd.Categorical(["S", "L", "M"], ["S", "M", "L"], ordered=True)
            yield Case(pd.Series(sizes, pd.Index([4, 5, 6], name="id"), name="size"))
    """
    packages = 'packages = ["scipy", "pandas", "scikit-learn", "matplotlib"]'
    write_assignment(tmp_path, solution, cases, settings=packages)
    changed = solution.replace("max", "min").replace(".tolist()", "")
    own = grade_each(tmp_path, {"a": changed})["a"]
    assert own.failing == {"largest"}
    assert (
        "largest(pd.Series(pd.Categorical(['S', 'L', 'M'], ['S', 'M', 'L'], ordered=True), "
        "index=pd.Index([4, 5, 6], name='id'), name='size')) Expected: ['L', 'size', 'id']"
    ) in own.text


def test_sets_of_sets_and_a_dictionarys_keys_are_data(tmp_path):
    solution = """
    def singles(xs): return {frozenset([x]) for x in xs}
    def unique(xs): return list(dict.fromkeys(xs))
    """
    cases = """
    @cases("public hidden search", "singles", "unique")
    def some(rng):
        yield from map(Case, [[1], [3, 2, 3]])
    """
    write_assignment(tmp_path, solution, cases)
    wrong = solution.replace("[x]", "[x + 1]").replace("list(dict.fromkeys(xs))", "set(xs)")
    views = solution.replace("list(dict.fromkeys(xs))", "dict.fromkeys(xs).keys()")
    graded = grade_each(tmp_path, {"wrong": wrong, "views": views})
    assert (graded["wrong"].score, graded["views"].score) == (0, 8)
    assert "Expected: {frozenset({1})}" in graded["wrong"].text
