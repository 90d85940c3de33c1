"""A program gets the grade that plain Python would give it, and so do the functions beside it."""

import textwrap

import pytest

from tests.support import grade_each, local_checks, run, write_assignment

PRICES = "def cost(n): return 3 * n\n"
SHOP = "import prices\ndef tax(n): return n + 1\nprint(tax(prices.cost(int(input()))))\n"
CASES = """
    @cases("public hidden", "m.py", "cost", "tax")
    def numbers(rng):
        yield from map(Case, [3, 4, 7])
"""
SETTINGS = 'files = ["m.py", "prices.py"]\nfunctions."m.py".prerequisites = ["cost"]'
LOGGED = """import logging, sys
log = logging.getLogger("shop")
log.addHandler(logging.StreamHandler(sys.stdout))
"""
RETRY = """while "n" not in globals():
    try:
        n = int(input())
    except:
        pass
"""
WRONG_COST = PRICES.replace("3 * n", "3 + n")
STUDENTS = {
    "set up": SHOP.replace(
        "def tax(n): return n + 1", "R = []\nR.append(1)\ndef tax(n): return n + R[0]"
    ),
    "retries": RETRY * 3 + SHOP.replace("int(input())", "n"),
    "in a helper": ("def tax(n): return n + 1\nimport game\nprint('too far')", PRICES),
    "variable": f"cost = 0\n{SHOP}",
    "namesake": f"def cost(text): return len(text)\n{SHOP}",
    "chdir": f"import os\nos.chdir(os.path.dirname(__file__))\n{SHOP}",
    "logging": LOGGED + SHOP.replace("print(", "log.error("),
    "file": f"assert open('runs', 'a+').tell() == 0\nopen('runs', 'a').write('.')\n{SHOP}",
    "broken helper": (SHOP, f"{PRICES}assert cost(1) == 99"),
    "credited": (f"cost = 0\n{SHOP}print(end=prices.seen.pop())", f"seen = ['']\n{WRONG_COST}"),
    "stray print": (SHOP, f"{WRONG_COST}print('testing')"),
}


def files_of(name):
    code = STUDENTS[name]
    return dict(
        zip(["m.py", "prices.py"], (code, PRICES) if isinstance(code, str) else code, strict=True)
    )


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    return write_assignment(folder, SHOP, CASES, settings=SETTINGS, **{"prices.py": PRICES})


def test_each_part_loses_points_only_for_its_own_mistake(shop):
    graded = grade_each(
        shop, {name: files_of(name) | {"game.py": f"{SHOP}exit()"} for name in STUDENTS}
    )
    failing = {name: own.failing for name, own in graded.items() if own.failing}
    assert failing == {"credited": {"cost"}, "stray print": {"cost", "m.py"}}
    assert (
        "Line 2 of prices.py, `assert cost(1) == 99`, was skipped" in graded["broken helper"].text
    )
    assert not any("skipped" in graded[name].text for name in ["set up", "retries", "in a helper"])


def test_the_references_runs_leave_nothing_for_one_another(tmp_path):
    cases = CASES.replace(', "cost", "tax"', "")
    write_assignment(tmp_path, f"{LOGGED}log.error(input())", cases)
    assert grade_each(tmp_path, {"a": "print(input())"})["a"].score == 4


def test_the_local_checks_agree(shop):
    run("handout", cwd=shop)
    configured = "import logging, sys\nlogging.basicConfig(stream=sys.stdout, format='%(msg)s')\n"
    pickled = "import pickle\nclass A: pass\npickle.dumps(A())\n"
    for code in (
        STUDENTS["logging"],
        configured + SHOP.replace("print(", "logging.error("),
        pickled + SHOP,
    ):
        files = {"m.py": code, "prices.py": PRICES}
        assert "3 passed" in local_checks(shop / "student_template", files)


def test_the_local_checks_stop_a_loop_that_catches_everything(tmp_path):
    cases = CASES.replace(', "cost", "tax"', "")
    write_assignment(tmp_path, "print(input())", cases, settings="limits.function_seconds = 0.5")
    run("handout", cwd=tmp_path)
    loop = "while True:\n    try:\n        print(int(input()))\n    except:\n        pass\n"
    nested = f"while True:\n    try:\n{textwrap.indent(loop, ' ' * 8)}    except:\n        pass\n"
    for code in loop, nested:
        assert "time limit" in local_checks(tmp_path / "student_template", {"m.py": code})
