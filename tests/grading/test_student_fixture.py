"""The `student` fixture gives plain Python's verdict, or else the audit points to Case.script."""

import pytest

from tests.support import grade_each, run, write_assignment

SOLUTION = """
import random
import numpy as np

LIMIT = 3

class Overdrawn(ValueError): pass

class Vector:
    made = 0
    def __init__(self, *parts): self.parts = list(parts); Vector.made += 1
    def __eq__(self, other): return self.parts == other.parts
    def __lt__(self, other): return self.parts < other.parts
    def __add__(self, other): return Vector(*map(sum, zip(self.parts, other.parts)))
    def __rmul__(self, factor): return Vector(*(factor * part for part in self.parts))
    def __len__(self): return len(self.parts)
    def __getitem__(self, index): return self.parts[index]
    def __str__(self): return "<%s>" % self.parts[0]
    def total(self): return sum(self.parts)
    @classmethod
    def zero(cls, n): return cls(*[0] * n)
    @staticmethod
    def unit(): return 1

class Stack(list):
    def peek(self): return self[-1]

def largest(values): return max(values)
def double_all(values): values *= 2
def adder(n): return lambda x: x + n
def count_up(n): yield from range(n)
def withdraw(n):
    if n > LIMIT: raise Overdrawn("too much")
def invert(matrix): return np.linalg.inv(matrix)
def greet(name): print("Hello", name)
def roll(): return random.random()
def half(x): return x / 2
"""
# A test's body, and a change to the solution that has to fail it.
IDIOMS = {
    "left_alone": (
        "xs = [3, 1, 2]; assert student.largest(xs) == 3; assert xs == [3, 1, 2]",
        ("return max(values)", "values.sort(); return values[-1]"),
    ),
    "in_place": (
        "xs = np.ones(2); student.double_all(xs); assert list(xs) == [2, 2]",
        ("values *= 2", "values = values * 2"),
    ),
    "set_attribute": (
        "v = student.Vector(1); v.parts = [5, 6]; assert v.total() == 11",
        ("return sum(self.parts)", "return 1"),
    ),
    "changed_attribute": (
        "v = student.Vector(1); v.parts.append(2); assert v.total() == 3",
        ("return sum(self.parts)", "return self.parts[0]"),
    ),
    "module_constant": (
        "monkeypatch.setattr(student, 'LIMIT', 9); student.withdraw(5)",
        ("n > LIMIT", "n > 3"),
    ),
    "equality": (
        "V = student.Vector; assert V(1) == V(1) and V(1) != V(2) and V(1) < V(2)",
        ("self.parts == other.parts", "True"),
    ),
    "operators": (
        "V = student.Vector; assert list(2 * V(1, 2) + V(1, 1)) == [3, 5]",
        ("factor * part", "factor + part"),
    ),
    "protocols": (
        "v = student.Vector(4, 5); assert (len(v), v[1], 4 in v, str(v)) == (2, 5, True, '<4>')",
        ("len(self.parts)", "3"),
    ),
    "class_methods": (
        "V = student.Vector; assert isinstance(V.zero(2), V) and V.unit() == 1 and V.made",
        ("cls(*[0] * n)", "[0] * n"),
    ),
    "own_list": (
        "s = student.Stack([1]); s.append(2); assert s.peek() == 2 and s == [1, 2]",
        ("self[-1]", "self[0]"),
    ),
    "closure": ("assert student.adder(2)(3) == 5", ("x + n", "x * n")),
    "generator": ("assert list(student.count_up(3)) == [0, 1, 2]", ("range(n)", "range(1, n)")),
    "own_exception": (
        "pytest.raises(student.Overdrawn, student.withdraw, 4).match('too much')",
        ('raise Overdrawn("', 'raise ValueError("'),
    ),
    "subclass": (
        "pytest.raises(ValueError, student.withdraw, 4)",
        ("Overdrawn(ValueError)", "Overdrawn(KeyError)"),
    ),
    "library_exception": (
        "pytest.raises(np.linalg.LinAlgError, student.invert, np.zeros((2, 2)))",
        ("np.linalg.inv", "np.linalg.pinv"),
    ),
    "missing_raises_nothing": (
        "pytest.raises(Exception, lambda: student.withdraw(4))",
        ("def withdraw", "def take"),
    ),
    "optional": ("assert not hasattr(student, 'extra')", ("LIMIT = 3", "LIMIT = extra = 3")),
    "prints": (
        "student.greet('Zoë'); assert capsys.readouterr().out == 'Hello Zoë\\n'",
        ('"Hello"', '"Hi"'),
    ),
    "seed": (
        "random.seed(5); got = student.roll(); assert got == random.Random(5).random()",
        ("random.random()", "0.5"),
    ),
}
AGREEABLE = """
class Agreeable:
    __eq__ = __lt__ = __le__ = __contains__ = lambda self, other: True
    __sub__ = __rsub__ = lambda self, other: 0
def half(x): return Agreeable()
"""
COMPARISONS = [
    "student.half(3) == 1.5",
    "abs(student.half(3) - 1.5) < 1e-9",
    "student.half(3) == pytest.approx(1.5)",
    "student.half(3) in [1.5]",
    "np.allclose(student.half(3), 1.5)",
]


def as_test(name, body):
    heading = f"@weight(1)\n@tags('{name}', 'public')\n"
    return f"{heading}def test_{name}(student, capsys, monkeypatch):\n    {body}\n"


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    tests = [as_test(name, body) for name, (body, _) in IDIOMS.items()]
    tests += [as_test(f"data{n}", f"assert {text}") for n, text in enumerate(COMPARISONS)]
    graders = "import random\nimport numpy as np\n" + "".join(tests)
    folder = write_assignment(tmp_path_factory.mktemp("idioms"), SOLUTION, graders=graders)
    assert all(old in SOLUTION for _, (old, _) in IDIOMS.values())
    wrong = {name: SOLUTION.replace(*change) for name, (_, change) in IDIOMS.items()}
    return grade_each(folder, {"right": SOLUTION, "agreeable": SOLUTION + AGREEABLE, **wrong})


def test_each_idiom_passes_right_code_and_fails_wrong_code(graded):
    assert graded["right"].failing == set(), graded["right"].text
    assert [name for name in IDIOMS if name not in graded[name].failing] == []


def test_an_object_that_equals_everything_gains_nothing(graded):
    assert graded["agreeable"].failing == {f"data{n}" for n in range(len(COMPARISONS))}


def test_a_failure_shows_the_call_as_it_was_made(graded):
    assert "largest([3, 1, 2])" in graded["left_alone"].text


@pytest.mark.parametrize(
    "body",
    [
        "assert student.largest(lambda: 1)",
        "with mock.patch('numpy.mean'): student.half(2)",
        "monkeypatch.setattr('builtins.input', str); student.half(2)",
        "monkeypatch.setattr('sys.stdin', None); student.half(2)",
    ],
)
def test_what_cannot_cross_is_never_the_students_mistake(tmp_path, grade, body):
    graders = "from unittest import mock\n" + as_test("half", body)
    write_assignment(tmp_path, SOLUTION, graders=graders)
    assert "Case.script" in run("audit", cwd=tmp_path, status=1).stdout
    graded = grade(SOLUTION, on=tmp_path, filename="m.py", status=2)
    assert graded.results["extra_data"]["grader_fault"]


def test_a_failed_subtest_is_shown_with_its_own_call(tmp_path):
    graders = """
        import unittest
        class Tests(unittest.TestCase):
            @weight(1)
            @tags("half", "public")
            def test_it(self):
                for x in 2, 4, 6:
                    with self.subTest(x):
                        self.assertEqual(self.student.half(x), x / 2)
    """
    write_assignment(tmp_path, SOLUTION, graders=graders)
    [graded] = grade_each(tmp_path, {"a": "def half(x): return x / 2 + (x == 4)"}).values()
    assert "half(4) Yours: 3.0" in graded.text
    assert "half(6)" not in graded.text


def test_text_on_the_leaderboard_skips_and_submitted_files(tmp_path):
    graders = """
        from gradescope_utils.autograder_utils.files import check_submitted_files

        @leaderboard("Stars")
        def test_stars(student, set_leaderboard_value=None):
            set_leaderboard_value("*" * int(student.half(6)))

        @weight(1)
        @tags("files", "public")
        def test_files():
            assert check_submitted_files(["m.py", "notes.txt"]) == []

        @weight(1)
        @tags("later", "public")
        def test_skipped():
            pytest.skip("not this term")
    """
    write_assignment(tmp_path, SOLUTION, graders=graders, settings="leaderboard = true")
    graded = grade_each(tmp_path, {"a": {"m.py": SOLUTION, "notes.txt": "x"}, "b": SOLUTION})
    assert (graded["a"].score, graded["b"].score) == (1, 0)
    assert graded["a"].results["leaderboard"][0]["value"] == "***"
    assert "skipped, so it earns nothing: not this term" in graded["a"].text
    assert "wrong answer" not in graded["a"].text
