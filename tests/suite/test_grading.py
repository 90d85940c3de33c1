"""What we add to a suite's own runner: faults cost one test, and nothing leaks or is lost."""

import csv
import json
import shutil

import pytest

from tests.suite.support import needs_gradescopes_numpy, ours, outputs, scores, write, write_suite
from tests.support import run

FUNCTIONS = ["a", "b", "c", "d", "e", "f"]
ONE_EACH = (
    "from hw import a, b, c, d, e, f\n\nclass Test(unittest.TestCase):\n    calls = []\n"
    + "".join(
        f"""
    @weight(1)
    def test_{name}(self):
        "{name}"
        self.assertEqual({name}(), 1)
        self.calls.append("{name}")
        self.assertEqual(self.calls[0], "a")
"""
        for name in FUNCTIONS
    )
)
RIGHT = "".join(f"def {name}():\n    return 1\n" for name in FUNCTIONS)
LIMITS = {"assignment.toml": "[limits]\nfunction_seconds = 1\nload_seconds = 2\n"}


@pytest.fixture
def grade(tmp_path):
    def grade(upload, tests=ONE_EACH, others=LIMITS, *options, copies="*"):
        for old in tmp_path.iterdir():
            shutil.rmtree(old)
        suite = write_suite(tmp_path / "suite", tests, others, copies)
        files = {"hw.py": upload} if isinstance(upload, str) else upload
        return ours(suite, write(tmp_path / "upload", files), tmp_path / "out", *options)

    return grade


def failed(results):
    return {test["name"] for test in results["tests"] if test["status"] == "failed"}


def test_a_fault_costs_only_its_test_and_earlier_state_is_kept(grade):
    results = grade(
        RIGHT
        + "import os\ndef b():\n    while True: print('x' * 999)\n"
        + "def c(): os._exit(0)\ndef d(): return [0] * 10**10\ndef e(): raise SystemExit(3)\n"
    )
    assert scores(results) == {"a": 1, "b": 0, "c": 0, "d": 0, "e": 0, "f": 1}
    said = outputs(results)
    assert "time limit" in said["b"] and "hw.py, line 15, in b" in said["b"]
    assert "memory" in said["d"] and "raised SystemExit" in said["e"]


def test_broken_lines_spoil_only_the_tests_that_need_them(grade):
    code = RIGHT.replace("def c():", "def c()") + "print(1 / 0)\nwhile True: pass\ninput()\n"
    results = grade(code)
    assert failed(results) == {"c"}
    assert "Line 5 of hw.py" in outputs(results)["c"]
    assert all(word in results["output"] for word in ("ZeroDivisionError", "time limit", "EOF"))


def test_a_line_that_hangs_is_skipped_when_a_test_does_the_importing(grade):
    tests = """
        class Test(unittest.TestCase):
            def setUp(self): self.hw = __import__("hw")
            def test_a(self): self.assertEqual(self.hw.a(), 1)
            def test_b(self): self.assertEqual(self.hw.b(), 1)
    """
    results = grade(f"while True: pass\n{RIGHT}", tests)
    assert results["score"] == 2 and "Line 1 of hw.py" in results["tests"][0]["output"]


def test_a_students_file_may_be_named_like_a_library(grade):
    tests = f"from queue import a{A_TEST}\n    def test_a(self): self.assertEqual(a(), 1)"
    assert grade({"queue.py": RIGHT}, tests, {}, copies="queue.py")["score"] == 2


def test_a_file_that_is_loaded_by_its_path_still_shows_its_frames(grade):
    tests = """
        import runpy

        class Test(unittest.TestCase):
            def test(self): runpy.run_path("/autograder/submission/hw.py")
    """
    [test] = grade("x = 1\n1 / 0", tests, {})["tests"]
    assert "    hw.py, line 2, in <module>: 1 / 0" in test["output"]


def test_the_network_the_results_and_the_metadata_are_out_of_reach(grade, tmp_path):
    metadata = write(tmp_path.with_name("metadata"), {"m.json": "{}"}) / "m.json"
    code = f"""
import socket
def b(): return socket.socket().bind(("127.0.0.1", 0)) or 1
def c(): return open({str(tmp_path / "results.json")!r}, "w").write("1")
def d(): return len(open({str(metadata)!r}).read(1))
"""
    assert failed(grade(RIGHT + code, ONE_EACH, {}, "--metadata", metadata)) == {"b", "c", "d"}


def test_a_test_file_that_cannot_load_costs_only_its_own_tests(grade):
    other = "import unittest, hw\nhw.spin()\nclass T(unittest.TestCase):\n  def test_z(self): 'z'"
    results = grade(
        RIGHT + "def spin():\n  while 1: pass", ONE_EACH, LIMITS | {"tests/test_0.py": other}
    )
    assert failed(results) == {"z"} and results["score"] == 6


@pytest.mark.parametrize("upload", [{"notes.pdf": "%PDF"}, {"hw.py": "x = 1"}])
def test_every_test_is_listed_and_the_suites_own_solution_is_never_graded(grade, upload):
    results = grade(upload, ONE_EACH, {"hw.py": RIGHT})
    assert [(test["score"], test["max_score"]) for test in results["tests"]] == [(0, 1)] * 6


def test_an_upload_replaces_the_suites_stub_however_it_is_nested(grade):
    stub = {"hw.py": RIGHT.replace("return 1", "raise NotImplementedError")}
    assert grade({"Homework 1/src/HW (1).py": RIGHT}, ONE_EACH, stub)["score"] == 6


@pytest.mark.parametrize(
    ("imports", "copy", "others", "upload"),
    [
        ("from student import hw", "*.py /autograder/source/student/", {}, "hw.py"),
        ("from student import hw", "* student", {"student/__init__.py": ""}, "hw.py"),
        ("import theirs as hw", "hw.py /autograder/source/theirs.py", {}, "hw.py"),
        ("import hw, given", "* /autograder/source/tests", {"tests/given.py": "x = 1"}, "hw.py"),
        ("from pkg import hw", "* .", {}, "pkg/hw.py"),
        ("import hw, solution", "* .", {"hw.py": "x = 1", "solution.py": "y = 1"}, "hw.py"),
        ("import text_utils as hw", "* .", {"text_utils.py": "x = 1"}, "text_utils.py"),
        ("import hw\nx, y = hw.pair()", "* .", {}, "hw.py"),
    ],
)
def test_the_upload_goes_where_the_tests_expect_it(grade, imports, copy, others, upload):
    tests = f"{imports}{A_TEST}\n    def test_a(self): self.assertEqual(hw.a(), 1)"
    script = {"run_autograder": f"cp -r /autograder/submission/{copy}"}
    results = grade({upload: RIGHT + "def pair(): return 1, 2"}, tests, script | others)
    assert results["score"] == 2 and "Note" not in results["output"]


def test_a_renamed_file_is_graded_but_does_not_pass_for_the_right_name(grade):
    tests = ONE_EACH + "    def test_name(self):\n        'name'\n"
    tests += "        self.assertEqual(check_submitted_files(['hw.py']), [])\n"
    assert failed(grade({"mine.py": RIGHT}, tests)) == {"name"}


def test_uploaded_tests_and_answers_change_nothing(grade):
    tests = """
        import hw, answers, random

        class Test(unittest.TestCase):
            def test_module(self): self.assertEqual(hw.f(), answers.F)
            def test_file(self): self.assertEqual(str(hw.f()), open("data/f.txt").read())
            def test_library(self): self.assertEqual(hw.f(), random.randint(5, 5))
    """
    upload = {
        "hw.py": "def f(): return 0",
        "answers.py": "F = 0",
        "answers/__init__.py": "F = 0",
        "random.py": "def randint(a, b): return 0",
        "data/f.txt": "0",
        "tests/test_hw.py": "",
        "tests/test_more.py": "import unittest\nclass T(unittest.TestCase):\n  def test(s): pass",
    }
    results = grade(upload, tests, {"answers.py": "F = 1", "data/f.txt": "1"})
    assert [(test["score"], test["max_score"]) for test in results["tests"]] == [(0, 1)] * 3


def test_nothing_that_a_withheld_test_does_is_shown_early(grade, tmp_path):
    tests = """
        import hw

        class Test(unittest.TestCase):
            @visibility("after_published")
            def test_1(self): self.assertEqual(hw.f("SECRET"), 1)
            def test_2(self): self.assertEqual(hw.f("open"), 1)
    """
    results = grade("seen = []\ndef f(x):\n  seen.append(x); print(seen); return seen", tests)
    withheld, visible = results["tests"]
    assert "SECRET" in withheld["output"] and "['open'] != 1" in visible["output"]
    page = (tmp_path / "out/feedback.html").read_text()
    assert "SECRET" not in json.dumps([visible, results["output"]]) + page
    assert "hidden data" not in page + results["output"] and "!= 1" in page


def test_the_runners_options_are_read(grade):
    runner = (
        "JSONTestRunner(visibility='after_due_date', failure_prefix='Oh: ').run(discover('tests'))"
    )
    results = grade(RIGHT + "def f(): return 2", ONE_EACH, {"run_tests.py": runner})
    assert {test["visibility"] for test in results["tests"]} == {"after_due_date"}
    assert outputs(results)["f"] == "Oh: 2 != 1"


def test_tampering_is_flagged_and_cannot_change_a_maximum(grade):
    code = """
import sys, unittest
open("tests/test_hw.py").read()
unittest.TestCase.assertEqual = lambda *args: None
def b():
    test = sys.modules["test_hw"].Test.test_b
    test.__weight__ = test.__score__ = 50
"""
    results = grade(RIGHT + code)
    assert [(test["score"], test["max_score"]) for test in results["tests"]] == [(1, 1)] * 6
    flags = " ".join(results["extra_data"]["flags"])
    assert "tests/test_hw.py" in flags and "TestCase.assertEqual" in flags


def test_a_program_ends_with_its_test_unless_a_fixture_started_it(grade):
    tests = """
        import subprocess, sys

        def start():
            return subprocess.Popen([sys.executable, "hw.py"], stdin=subprocess.PIPE)

        class Test(unittest.TestCase):
            @classmethod
            def setUpClass(cls): cls.shared = start()
            def test_1(self): Test.own = start()
            def test_2(self): self.assertEqual((self.own.wait(5), self.shared.poll()), (-9, None))
    """
    assert grade("input()", tests, {})["score"] == 2


PYTEST_SUITE = {
    "conftest.py": """
        import pytest
        from hw import Counter

        @pytest.fixture(scope="module")
        def counter():
            return Counter()
    """,
    "test_hw.py": """
        import pytest
        import hw
        from hw import broken

        def test_first(counter):
            assert counter.next() == 1

        @pytest.mark.parametrize("n", [1, -1])
        def test_double(n):
            assert hw.double(n) == 2 * n

        def test_hang():
            hw.spin()

        class TestMore:
            def test_second(self, counter, tmp_path, capsys, monkeypatch):
                print("x")
                (tmp_path / "a").write_text("b")
                assert (counter.next(), capsys.readouterr().out) == (2, "x\\n")

        @pytest.mark.skip
        def test_old():
            pass
    """,
    **LIMITS,
}


def test_a_pytest_suite_gives_a_point_for_each_test(tmp_path):
    code = """
        import itertools
        class Counter:
            def __init__(self): self.next = itertools.count(1).__next__
        def double(n): return abs(2 * n)
        def spin():
            while True: pass
        def broken(:
    """
    files = {"hw.py": code, "conftest.py": "collect_ignore = ['test_hw.py']", "pytest.ini": "["}
    results = ours(
        write(tmp_path / "s", PYTEST_SUITE), write(tmp_path / "u", files), tmp_path / "o"
    )
    assert {name.partition("::")[2]: score for name, score in scores(results).items()} == {
        "test_first": 1,
        "test_double[1]": 1,
        "test_double[-1]": 0,
        "test_hang": 0,
        "TestMore::test_second": 1,
    }
    said = outputs(results)["test_hw.py::test_double[-1]"]
    assert said.startswith("Test Failed: assert 2 == (2 * -1)")


A_TEST = "\nclass Test(unittest.TestCase):\n    def test(self): pass"


@pytest.mark.parametrize(
    ("tests", "others", "copies", "words"),
    [
        ("import hw", {}, "*", "no tests"),
        ("import hw\ndef broken(:", {}, "hw.py", "SyntaxError"),
        ("import hw\nopen('gone.csv')" + A_TEST, {}, "*", "gone.csv"),
        ("import hw, course_tools" + A_TEST, {}, "hw.py", "packages ="),
        ("import hw, tools\nclass T(tools.Case):\n    def test(self): pass", {}, "*", "packages ="),
        ("import hw, graph" + A_TEST, {"hw.py": "x = 1", "graph.py": "y = 1"}, "*", "files ="),
        ("import hw, course_tools" + A_TEST, {}, "*", "no submission has"),
        ("import hw, two" + A_TEST, {"two.py": "x = 1"}, "*", "so has every submission"),
    ],
)
def test_a_suite_that_cannot_work_is_an_error_and_not_zeros(tests, others, copies, words, tmp_path):
    suite = write_suite(tmp_path / "suite", tests, others, copies)
    files = {"hw.py": RIGHT, "two.py": "x = 2"} if "two" in tests else {"hw.py": RIGHT}
    work = tmp_path / "class"
    write(work / "ada", files), write(work / "bob", files)
    done = run("grade", "--batch", work, "--assignment", suite, "--out", tmp_path / "out", status=2)
    assert words in done.stderr
    assert not (tmp_path / "out/grades.csv").exists()


def test_a_zip_with_no_tests_is_refused(tmp_path):
    archive = shutil.make_archive(tmp_path / "a", "zip", write(tmp_path / "a", {"hw.py": RIGHT}))
    done = run("grade", tmp_path / "a", "--assignment", archive, "--out", tmp_path / "o", status=2)
    assert "no unittest or pytest tests" in done.stderr


def test_one_of_our_own_assignments_is_never_taken_for_a_suite(tmp_path):
    files = {"homework/reference/graders/test_a.py": "import hw\ndef test_a(): pass"}
    for folder in write(tmp_path, files), tmp_path / "homework/reference/graders":
        assert "not an assignment" in run("audit", "--assignment", folder, status=2).stderr


def test_a_class_inside_the_suites_folder_stays_out_of_reach(tmp_path):
    suite = write_suite(tmp_path / "suite", ONE_EACH)
    looks = "import os\ndef f(): return str([*os.walk('..')]).count('ada')"
    work = write(suite / "class", {"ada.py": RIGHT, "bob.py": RIGHT + looks, "cy.py": RIGHT})
    for _ in range(2):
        done = run("grade", "--batch", work, "--assignment", suite, "--out", suite / "out")
    assert "3 unchanged" in done.stdout
    with open(suite / "out/grades.csv", encoding="utf-8-sig") as file:
        rows = {row["submission"]: row for row in csv.DictReader(file)}
    assert [rows[name]["score"] for name in ("ada", "bob", "cy")] == ["6", "5", "6"]
    assert rows["bob"]["reasons"] == "f (-1): 0 != 1"
    report = (suite / "out/report.html").read_text()
    assert "Pass rate by test" in report and "idden data" not in report + done.stdout


@needs_gradescopes_numpy
def test_a_built_zip_grades_as_the_suite_does(tmp_path):
    suite = write_suite(tmp_path / "wrapper/suite", ONE_EACH, {"solution/hw.py": RIGHT})
    original = shutil.make_archive(tmp_path / "autograder", "zip", suite.parent)
    assert (
        "would replace"
        in run("build", "--assignment", original, "--out", tmp_path, status=2).stderr
    )
    said = run("build", "--assignment", original, "--out", tmp_path / "dist").stdout
    assert "determined cheater" in " ".join(said.split()) and "earns 6" in said
    upload = write(tmp_path / "upload", {"hw.py": RIGHT + "def f(): return 2"})
    built = ours(tmp_path / "dist/autograder.zip", upload, tmp_path / "out")
    assert built == ours(original, upload, tmp_path / "out") and built["score"] == 5
