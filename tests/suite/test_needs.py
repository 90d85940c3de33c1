"""What real suites need. Each suite here is also run by gradescope-utils' own runner."""

from typing import NamedTuple

import pytest

from autograder.assignment.suite.folder import Suite
from tests.suite.support import needs_gradescopes_numpy, ours, outputs, theirs, write, write_suite


class Need(NamedTuple):
    tests: str
    upload: dict  # it passes some of the tests, and fails others
    others: dict = {}  # noqa: RUF012
    copies: str = "*"


NEEDS = {
    "decorators": Need(
        '''
        from hw import double

        class Test(unittest.TestCase):
            @weight(1 / 3)
            @number("1.10")
            @tags("easy", "numbers")
            def test_a(self):
                """Doubles one

                More words."""
                print("out")
                self.assertEqual(double(1), 2)

            @weight(2)
            @visibility("after_published")
            def test_b(self):
                print("before")
                self.assertEqual(double(-1), -2, "negative")

            @weight(2)
            @hide_errors("Try again")
            def test_c(self):
                self.assertEqual(double(-2), -4)

            @partial_credit(4)
            def test_d(self, set_score=None):
                set_score(double(1) + 0.5)
                self.fail("and yet")

            @partial_credit(0)
            def test_extra_credit(self, set_score=None):
                set_score(1)

            def test_unweighted(self):
                pass

            @weight(5)
            @unittest.skip("not this year")
            def test_skipped(self):
                pass

            @leaderboard("speed", "asc")
            def test_speed(self, set_leaderboard_value=None):
                set_leaderboard_value(double(21))

            @leaderboard("stars")
            def test_stars(self, set_leaderboard_value=None):
                set_leaderboard_value("*" * double(2))
        ''',
        {"hw.py": "def double(x): return abs(2 * x)"},
    ),
    "fixtures and order": Need(
        """
        from hw import *
        log = []

        def setUpModule():
            log.append("module")

        class TestA(unittest.TestCase):
            stack = Stack()

            @classmethod
            def setUpClass(cls):
                log.append("class")

            @classmethod
            def tearDownClass(cls):
                log.append("down")

            @weight(1)
            @visibility("hidden")
            def test_1(self):
                self.stack.push(7)

            @weight(2)
            def test_2(self):
                self.assertEqual(self.stack.items, [7])

        class TestB(unittest.TestCase):
            @weight(4)
            def test_log(self):
                self.assertEqual(log, ["module", "class", "down"])

            @weight(8)
            def test_new(self):
                self.assertEqual(Stack().push(1), 1)
        """,
        {"hw.py": "class Stack:\n  items = []\n  def push(self, x): self.items.append(x)"},
    ),
    "data, answers and a solution": Need(
        """
        import json, hw, solution

        class Test(unittest.TestCase):
            @weight(1)
            def test_data(self):
                with open("/autograder/source/data/answers.json") as file:
                    self.assertEqual(hw.total("data/in.txt"), json.load(file))

            @weight(2)
            def test_solution(self):
                self.assertEqual(hw.total("data/minus.txt"), solution.total("data/minus.txt"))

            @weight(4)
            def test_writes(self):
                hw.save("out.txt")
                self.assertEqual(open("out.txt").read(), "saved")
        """,
        {
            "hw.py": """
                def total(path): return sum(abs(int(line)) for line in open(path))
                def save(path):
                    with open(path, "w") as file: file.write("saved")
            """
        },
        {
            "data/in.txt": "1\n2\n",
            "data/minus.txt": "-1\n",
            "data/answers.json": "3",
            "solution.py": "def total(path): return sum(map(int, open(path)))",
        },
    ),
    "a package, objects, callbacks and changes in place": Need(
        """
        from course import Point
        from shapes.lines import Bad, each, length
        from shapes.order import sort

        class Test(unittest.TestCase):
            @weight(1)
            def test_objects(self):
                self.assertEqual(length(Point(3, 4)), 5)

            @weight(2)
            def test_callback(self):
                seen = []
                each([1, 2], seen.append)
                self.assertEqual(seen, [1, 2])

            @weight(4)
            def test_in_place(self):
                sort(items := [2, 1])
                self.assertEqual(items, [1, 2])

            @weight(8)
            def test_exception(self):
                self.assertRaises(Bad, length, None)
        """,
        {
            "shapes/__init__.py": "",
            "shapes/base.py": "class Bad(Exception): pass",
            "shapes/order.py": "def sort(items): items = sorted(items)",
            "shapes/lines.py": """
                from .base import Bad
                def length(p):
                    if p is None: raise Bad
                    return (p.x**2 + p.y**2) ** 0.5
                def each(items, f): [*map(f, items)]
            """,
        },
        {"course.py": "from collections import namedtuple\nPoint = namedtuple('Point', 'x y')"},
        "shapes",
    ),
    "patches, prints, seeds and the source": Need(
        """
        import importlib, inspect, io, random, sys
        from unittest import mock
        import numpy as np
        import hw

        class Test(unittest.TestCase):
            @weight(1)
            @mock.patch("builtins.input", return_value="Ada")
            def test_prints(self, _):
                hw.greet()
                self.assertEqual(sys.stdout.getvalue(), "Hi Ada\\n")

            @weight(2)
            def test_patch(self):
                with mock.patch("hw.roll", return_value=9):
                    self.assertEqual(hw.twice(), 18)

            @weight(4)
            def test_seed(self):
                random.seed(5), np.random.seed(5)
                self.assertEqual((hw.roll(), np.random.randint(99)), (5, 78))

            @weight(8)
            def test_source(self):
                self.assertNotIn("sorted", inspect.getsource(hw.least))

            @weight(16)
            def test_text(self):
                self.assertIn("def roll", open("/autograder/submission/hw.py").read())

            @weight(32)
            def test_script(self):
                with mock.patch("sys.stdout", io.StringIO()) as out, self.assertRaises(SystemExit):
                    importlib.import_module("script")
                self.assertEqual(out.getvalue(), "one\\n")
        """,
        {
            "script.py": "print('one')\nraise SystemExit\nprint('two')",
            "hw.py": """
                import random
                def greet(): print("Hi", input())
                def roll(): return random.randint(1, 6)
                def twice(): return roll() + roll()
                def least(items): return sorted(items)[0]
            """,
        },
    ),
    "programs, timeouts and submitted files": Need(
        """
        import functools, signal, subprocess

        def timeout(seconds):
            def decorate(test):
                @functools.wraps(test)
                def limited(self):
                    signal.signal(signal.SIGALRM, lambda *_: self.fail("too slow"))
                    signal.setitimer(signal.ITIMER_REAL, seconds)
                    try:
                        test(self)
                    finally:
                        signal.alarm(0)
                return limited
            return decorate

        class Test(unittest.TestCase):
            @weight(1)
            def test_files(self):
                self.assertEqual(check_submitted_files(["echo.py"]), [])

            @weight(2)
            def test_readme(self):
                self.assertEqual(check_submitted_files(["README.md"]), [])

            @weight(4)
            def test_program(self):
                said = subprocess.check_output("python3 echo.py", shell=True, input=b"hi")
                self.assertEqual(said, b"HI\\n")

            @weight(8)
            @timeout(0.2)
            def test_slow(self):
                import echo
                echo.spin()
        """,
        {
            "echo.py": """
                def spin():
                    while True: pass
                if __name__ == "__main__": print(input().upper())
            """
        },
        copies="*.py",
    ),
}


def compare(need, tmp_path, packages=lambda suite: None):
    suite = write_suite(tmp_path / "suite", need.tests, need.others, need.copies)
    upload = write(tmp_path / "upload", need.upload)
    got = ours(suite, upload, tmp_path / "out")
    expected = theirs(suite, upload, tmp_path / "home", packages(suite))
    defaults = {"name": "", "score": 0, "max_score": 0, "status": "", "number": None, "tags": None}
    defaults["visibility"] = "visible"
    ours_listed, theirs_listed = (
        [{key: test.get(key, default) for key, default in defaults.items()} for test in r["tests"]]
        for r in (got, expected)
    )
    assert ours_listed == theirs_listed
    assert {test["status"] for test in got["tests"]} == {"passed", "failed"}
    assert got["score"] == pytest.approx(expected["score"], abs=1e-4)
    assert got.get("leaderboard", []) == expected["leaderboard"]
    for name, text in outputs(expected).items():
        assert outputs(got)[name].startswith(text.strip("\n"))
    return got


@pytest.mark.parametrize("name", NEEDS)
def test_a_suite_gives_what_its_own_runner_gives(name, tmp_path):
    flags = compare(NEEDS[name], tmp_path)["extra_data"]["flags"]
    assert [flag for flag in flags if "maximum" not in flag] == []


@pytest.mark.slow
@needs_gradescopes_numpy
def test_packages_come_from_the_requirements_and_from_setup_sh(tmp_path):
    tests = """
        import six, timeout_decorator, hw

        class Test(unittest.TestCase):
            @weight(1)
            def test_package(self):
                self.assertEqual(hw.text(b"a"), six.u("a"))

            @weight(2)
            @timeout_decorator.timeout(0.2)
            def test_slow(self):
                hw.spin()
    """
    upload = {"hw.py": "from six import ensure_str as text\ndef spin():\n  while 1: pass"}
    others = {
        "requirements.txt": "\ufeffgradescope_utils==0.2.7\r\nsubprocess32\r\nsix==1.0.0 # old\r\n",
        "setup.sh": "apt-get install -y python3-pip\npip3 install -U timeout-decorator\n",
    }
    compare(Need(tests, upload, others), tmp_path, lambda suite: Suite(suite).environment.folder)
    assert not (tmp_path / "suite/packages.lock").exists()
