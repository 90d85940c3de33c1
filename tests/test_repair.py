"""The search for a student's wrong line finds real slips, and survives whatever its edits do."""

import ast
import subprocess
import sys
import tracemalloc
from copy import deepcopy
from random import Random
from textwrap import dedent
from types import ModuleType

import numpy as np
import pytest

from autograder.build.mutants import mutants_of
from autograder.worker.repair.edits import HINTS, edits_of
from autograder.worker.repair.search import Trial, find_repair
from tests.support import ROOT

RANDOM = Random(0)
LISTS = [[RANDOM.randint(-9, 20) for _ in range(n // 3)] for n in range(3, 24)]
TABLES = [np.random.default_rng(n).random((2 + n % 3, 2 + n // 3)) for n in range(9)]


def load(text, name="work"):
    module = ModuleType(name)
    exec(compile(text, f"{name}.py", "exec"), vars(module))
    return module


def trials(call, right, inputs):
    def trial(value):
        expected = right(deepcopy(value))

        def is_right(got):
            if isinstance(got, Exception) or got is None:
                return False
            return np.shape(got) == np.shape(expected) and np.allclose(got, expected)

        return Trial(lambda: call(deepcopy(value)), is_right)

    return [trial(value) for value in inputs]


def search(text, right, inputs=LISTS, **options):
    text = dedent(text).lstrip()
    module = load(text)
    cases = trials(lambda value: module.f(value), right, inputs)
    return find_repair({"work.py": (module, text)}, "f", cases, **options)


def places(repairs):
    return [(repair.line, repair.kind) for repair in repairs]


def positives(xs):
    return [x for x in xs if x > 0]


LOOP = """
def f(xs):
    kept = []
    for x in xs:
        if x > 0:
            kept.append(x)
    return kept
"""


@pytest.mark.parametrize(
    ("old", "new", "line", "kind"),
    [
        ("x > 0", "x < 0", 4, "comparison"),
        ("    return", "        return", 6, "over-indented"),
        ("return kept", "print(kept)", 6, "print"),
        ("    return kept", "", 5, "missing-return"),
        ("kept.append(x)", "kept = kept.append(x)", 5, "returns-none"),
        ("kept.append(x)", "kept += x", 5, "item-or-list"),
        ("kept.append(x)", "kept + [x]", 5, "discarded"),
        ("kept.append(x)", "kep.append(x)", 5, "undefined"),
        ("return kept", "return xs", 6, "variable"),
        ("in xs", "in xs[1:]", 3, "constant"),
        ("(xs):\n    kept = []", "(xs, kept=[]):\n    pass", 1, "default"),
    ],
)
def test_a_slip_is_found_on_its_line(old, new, line, kind):
    assert places(search(LOOP.replace(old, new), positives)) == [(line, kind)]


@pytest.mark.parametrize(
    ("line", "kind"),
    [
        ("return t / t.sum(axis=1)", "shape"),
        ("return t / t.sum(axis=0, keepdims=True)", "axis"),
        ("return (t / t.sum(axis=1, keepdims=True)).T", "shape"),
        ("return (t + 1e-3) / (t.sum(axis=1, keepdims=True) + 1e-3)", "constant"),
    ],
)
def test_a_numpy_slip_is_found(line, kind):
    text = f"import numpy as np\ndef f(t):\n    {line}"
    assert places(search(text, lambda t: t / t.sum(1)[:, None], TABLES)) == [(3, kind)]


def test_three_slips_are_found_together():
    text = LOOP.replace("x > 0", "x < 0").replace("kept.append", "kep.append")
    repairs = search(text.replace("return kept", "print(kept)"), positives)
    assert places(repairs) == [(4, "comparison"), (5, "undefined"), (6, "print")]
    assert "if x > 0:" in repairs[0].patch


@pytest.mark.parametrize(
    "text",
    [
        LOOP,
        "def f(xs):\n    return []",
        "def f(xs):\n    pass",
        "f = 3",
        "g = 3",
        "def f(xs):\n    raise SystemExit(xs)",
    ],
)
def test_a_right_or_unwritten_function_gets_no_line(text):
    assert search(text, positives) == []


def test_a_stub_is_not_written_for_the_student():
    assert search("def f(xs):\n    return 0", len) == []


HELPER = """
import functools

def logged(function):
    def wrapper(x):
        return function(x)
    return wrapper

@functools.cache
@logged
def square(x):
    return x * 2

def total(xs):
    return sum(square(x) for x in xs)

f = total
"""


def sum_of_squares(xs):
    return sum(x * x for x in xs)


def test_a_helper_is_found_through_aliases_and_decorators():
    assert [repair.line for repair in search(HELPER, sum_of_squares)] == [11]


def test_a_frozen_helper_is_never_blamed():
    repairs = search(HELPER, sum_of_squares, frozen=["square"])
    assert 11 not in [repair.line for repair in repairs]


def test_a_helper_in_another_file_is_found():
    texts = {"tools": "def top(xs):\n    return min(xs)", "work": "f = lambda: 0\n"}
    texts["work"] += "def f(xs):\n    return tools.top(xs)\n"
    tools, work = (load(text, name) for name, text in texts.items())
    work.tools = tools
    modules = {"work.py": (work, texts["work"] + "def (:"), "tools.py": (tools, texts["tools"])}
    (repair,) = find_repair(modules, "f", trials(work.f, max, LISTS))
    assert repair[:3] == ("tools.py", 2, "function")


def test_a_method_is_found():
    text = dedent("""\
        class Base:
            def __init__(self):
                self.total = 0
        class Mean(Base):
            def __init__(self):
                super().__init__()
                self.__count = 0
            def add(self, x):
                self.total = x
                self.__count += 1
            def value(self):
                return self.total / self.__count
        """)
    module = load(text)

    def run(xs):
        mean = module.Mean()
        for x in xs:
            mean.add(x)
        return mean.value()

    repairs = find_repair({"work.py": (module, text)}, "Mean.value", trials(run, np.mean, LISTS))
    assert places(repairs) == [(9, "assignment")]


def test_no_edit_adds_a_banned_name():
    text = "def f(xs):\n    return min(xs)"
    assert "max" in search(text, max)[0].patch
    assert search(text, max, banned=["max"]) == []


def test_no_edit_adds_a_banned_keyword():
    text = "def f(n):\n    if n > 2:\n        n -= 3\n    return n"
    for banned, is_used in ([], True), (["while"], False):
        repairs = search(text, lambda n: n % 3, range(20), banned=banned)
        assert any("while" in repair.patch for repair in repairs) == is_used


def test_each_candidate_starts_fresh_and_the_module_is_restored():
    text = dedent("""\
        memo = {}
        def f(n):
            if n not in memo:
                memo[n] = 1 if n == 0 else n + f(n - 1)
            return memo[n]
        """)
    module = load(text)
    module.f(3)
    before, memo, code = dict(vars(module)), dict(module.memo), module.f.__code__
    cases = trials(module.f, lambda n: np.prod(range(1, n + 1)), range(9))
    assert places(find_repair({"work.py": (module, text)}, "f", cases)) == [(4, "operator")]
    assert (vars(module), module.memo, module.f.__code__) == (before, memo, code)


def test_an_endless_original_is_repaired():
    text = """
        def f(xs):
            i = total = 0
            while i < len(xs):
                try:
                    total += xs[i]
                except:
                    pass
            return total
        """
    assert places(search(text, sum)) == [(3, "missing-update")]


def test_a_mistake_that_only_a_large_case_shows_is_found():
    text = (
        "def f(xs):\n    total = 0\n    for x in xs[:1000]:\n        total += x\n    return total"
    )
    assert [repair.line for repair in search(text, sum, [*LISTS, [*range(20_000)]])] == [3]


def test_right_code_with_much_work_to_do_gets_no_line():
    text = "def f(n):\n    total = 0\n    for i in range(n):\n        total += 1\n    return total"
    assert search(text, int, [*range(9), 100_000]) == []


def test_code_that_writes_files_is_left_alone(tmp_path):
    text = f"def f(xs):\n    open({str(tmp_path / 'log')!r}, 'w').write('x')\n    return min(xs)"
    assert search(text, max) == []
    assert not list(tmp_path.iterdir())


EXPLOSIONS = [
    "while xs: xs += xs",
    "while xs: xs[:0] = xs",
    "while xs: xs.extend(xs)",
    "while xs: xs = [*xs, *xs]",
    "while xs: xs = f'{xs}{xs}'",
    "while xs: xs = [xs, xs]; print(xs)",
    "for _ in range(99): xs = [xs, xs]",
    "while n: n *= n",
    "n = n ** n ** n ** n",
    "n = pow(n, 10 ** 12)",
    "n = 1 << 10 ** 11",
    "xs = xs * 10 ** 9",
    "n = sum(range(10 ** 12))",
    "xs = np.ones((10 ** 5, 10 ** 4))",
    "xs = np.bincount(np.abs(xs), minlength=10 ** 9) + 1",
    "xs = list(itertools.count())",
    "xs = f(xs) + f(xs)",
]


@pytest.mark.parametrize("line", EXPLOSIONS)
def test_code_that_explodes_is_stopped_while_it_is_small(line):
    text = f"import itertools, numpy as np\ndef f(xs, n=9):\n    {line}\n    return xs"
    module = load(text)
    runs = []

    def run():
        runs.append(None)
        if len(runs) > 40:  # the original and the first candidates are enough
            raise KeyboardInterrupt
        return module.f([1, 2])

    tracemalloc.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            find_repair({"work.py": (module, text)}, "f", [Trial(run, lambda got: False)] * 20)
        assert tracemalloc.get_traced_memory()[1] < 100e6
    finally:
        tracemalloc.stop()


def test_an_array_that_is_its_own_index_is_written_only_within_its_bounds():
    text = "import numpy as np\ndef f(a):\n    a[a] = a * 0 + 10**12\n    print(a)"
    inputs = [np.arange(n)[::-1].copy() for n in range(2, 9)]
    assert places(search(text, lambda a: a * 0 + 10**12, inputs)) == [(4, "print")]


def test_the_same_code_gets_the_same_repair_in_any_process():
    script = (
        "from tests.test_repair import *;"
        "print(search(LOOP.replace('x > 0', 'y < 0').replace('return kept', 'kept'), positives))"
    )
    outputs = {
        subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, env=environment)
        for environment in ({"PYTHONHASHSEED": "1"}, {"PYTHONHASHSEED": "2"})
    }
    assert len(outputs) == 1
    assert b"line=4" in outputs.pop()


def test_every_edit_of_real_code_has_a_hint_and_leaves_the_original_alone():
    tree = ast.parse((ROOT / "reference/nb.py").read_text() + LOOP + HELPER)
    before = ast.dump(tree)
    for function in tree.body:
        for edit in edits_of(function, numpy="np") if isinstance(function, ast.FunctionDef) else ():
            assert edit.change.kind in HINTS
            assert function.lineno <= edit.line <= function.end_lineno
            edit.apply()
    assert ast.dump(tree) == before


def test_mutants_are_blunt_and_change_only_their_own_text():
    source = "def f(é):\n    return é < 2  # θ\ndef g(x):\n    return -x\n"
    assert {mutant.source for mutant in mutants_of(source, ["g"])} == {
        source.replace("é < 2", new) for new in ("(é >= 2)", "é < (1)", "é < (3)")
    }


@pytest.mark.slow
def test_the_benchmark_grades_a_question_through_the_real_command(tmp_path):
    right = "def unique(xs):\n    return sum(x not in xs[:i] for i, x in enumerate(xs))\n"
    files = {
        "ans/input_001.txt": "unique([4, 2, 4])\n",
        "code/reference/reference.py": right,
        "code/correct/ada.py": right,
        "code/correct/ali.py": right.replace("xs", "items"),
        "code/wrong/bob.py": right.replace("not in", "in"),
        "code/wrong/eve.py": "def unique(xs):\n    pass\n",
    }
    for name, text in files.items():
        path = tmp_path / "question_3" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    command = [sys.executable, "-m", "benchmarks.repair", tmp_path, "--questions", "3"]
    output = subprocess.check_output(command, cwd=ROOT, text=True)
    assert "All: 4 of 4 get the course's verdict" in output
    assert "1 of 2 wrong programs get a line (50.0%), and 0 right ones" in output
