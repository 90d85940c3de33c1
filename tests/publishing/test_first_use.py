"""What a new instructor and their students run into."""

import re
import zipfile

import pytest

from autograder.assignment.folder import Assignment
from tests.support import ROOT, Graded, local_checks, run, write_assignment, write_files

DOUBLE = "def double(x):\n    return 2 * x\n"
CASES = """
    @cases({groups!r}, "double")
    def numbers(rng):
        yield from (Case({source}.randint(10**6)) for _ in range(3))
"""


def doubling(folder, groups="public hidden", source="rng", **options):
    return write_assignment(folder, DOUBLE, CASES.format(groups=groups, source=source), **options)


def test_the_guides_examples_work_together(tmp_path):
    guide = (ROOT / "docs/writing-an-assignment.md").read_text()
    blocks = [b for b in re.findall(r"(?s)```python\n(.*?)```", guide) if '"median' in b]
    files = {"mistakes.py": blocks[-2], "graders/test_m.py": blocks[-1]}
    solution = "import numpy as np\ndef median(values):\n    return np.median(values)\n"
    settings = '[functions."median.untouched"]\npoints = 2'
    write_assignment(tmp_path, solution, "\n".join(blocks[:-2]), settings=settings, **files)
    assert "1 solution, 6 points" in run("audit", cwd=tmp_path).stdout


def test_a_misspelt_group_fails_the_audit(tmp_path):
    doubling(tmp_path, "Public, hidden serach")
    said = run("audit", cwd=tmp_path, status=1).stdout
    assert "If you mean 'public'" in said
    assert "If you mean 'search'" in said


def test_a_function_with_no_input_can_be_graded(tmp_path):
    cases = '@cases("public", "load")\ndef once(rng):\n    yield Case()\n'
    write_assignment(tmp_path, "def load():\n    return [3, 4]\n", cases)
    assert "its answer can be copied" in run("audit", cwd=tmp_path).stdout


def test_a_seed_brings_back_cases_that_use_numpys_own_generator(tmp_path):
    doubling(tmp_path, source="np.random")
    stores = []
    for seed in 1, 2, 1:
        run("regenerate", "--seed", seed, cwd=tmp_path)
        stores.append((tmp_path / "reference/hidden/store").read_bytes().partition(b"\n")[2])
    assert stores[0] == stores[2] != stores[1]


def test_commands_work_from_inside_reference_and_a_missing_file_is_named(tmp_path):
    run("handout", cwd=doubling(tmp_path) / "reference")
    (tmp_path / "student_template/m.py").unlink()
    assert "There is no m.py here" in local_checks(tmp_path / "student_template", {})


def test_a_line_that_is_not_toml_is_quoted(tmp_path):
    doubling(tmp_path, settings="title = “Week 1”")
    said = run("audit", cwd=tmp_path, status=2).stderr
    assert "title = “Week 1”" in said
    assert "Straight quotes" in said


@pytest.mark.slow
def test_pandas_homework_is_shown_as_tables_and_imported_off_the_clock(tmp_path, monkeypatch):
    solution = "import pandas as pd\ndef double(x):\n    return pd.DataFrame({'a': [x, 2 * x]})\n"
    cases = '@cases("public", "double")\ndef some(rng):\n    yield from map(Case, (3, 4))\n'
    settings = 'packages = ["pandas", "scikit-learn"]\n[limits]\nload_seconds = 0.1'
    write_assignment(tmp_path, solution, cases, settings=settings)
    write_files(tmp_path / "ada", {"m.py": solution.replace("2 * x", "2 + x")})
    run("grade", "ada", cwd=tmp_path)
    graded = Graded(tmp_path / "results")
    assert "A DataFrame of size 2 × 1: | 'a' | 0 3 | 1 6" in graded.text
    assert graded.extra("double", "lines") == [3]

    run("handout", cwd=tmp_path)
    monkeypatch.setenv("PYTHONPATH", Assignment(tmp_path).environment.folder)
    assert "1 passed" in local_checks(tmp_path / "student_template", {"m.py": solution})


def test_a_failing_line_of_the_reference_fails_the_audit(tmp_path):
    solution = "RATE = 1\nRATE = int('two')\ndef double(x):\n    return RATE * x\n"
    write_files(doubling(tmp_path), {"reference/m.py": solution})
    assert "`RATE = int('two')`, was skipped" in run("audit", cwd=tmp_path, status=1).stdout


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("reference/m.py", "cp1252"),
        ("reference/m.py", "utf-16"),
        ("reference/cases.py", "utf-16"),
        ("packages.lock", "utf-16"),
    ],
)
def test_a_file_in_another_encoding_is_named(name, encoding, tmp_path):
    path = doubling(tmp_path) / name
    text = path.read_text() if path.exists() else "numpy==2.2.6\n"
    path.write_text(f"{text}# café\n", encoding)
    said = run("handout", cwd=tmp_path, status=2).stderr
    assert name in said
    assert "UTF-8" in said


def test_output_goes_to_the_current_folder_with_graders_and_provided_files(tmp_path):
    graders = '@weight(1)\n@tags("double")\ndef test(student):\n    assert student.double(2) == 4'
    write_assignment(tmp_path, DOUBLE, graders=graders, **{"provided/data.csv": "a"})
    run("build", cwd=tmp_path)
    assert (tmp_path / "dist/autograder.zip").exists()
    assert [path.name for path in (tmp_path / "reference/provided").iterdir()] == ["data.csv"]


def test_a_file_that_is_no_longer_provided_leaves_the_handout(tmp_path):
    doubling(tmp_path, **{"provided/labels.csv": "1", "provided/data.csv": "2"})
    run("handout", cwd=tmp_path)
    (tmp_path / "reference/provided/labels.csv").unlink()
    run("handout", cwd=tmp_path)
    assert [path.name for path in tmp_path.glob("student_template/*.csv")] == ["data.csv"]


def test_what_a_system_leaves_in_a_folder_stays_out_of_the_handout(tmp_path):
    names = "data.csv", "Thumbs.db", "images/desktop.ini", "~$data.xlsx", "__MACOSX/data.csv"
    doubling(tmp_path, **{f"provided/{name}": "1" for name in names})
    write_files(tmp_path, {"student_template/Thumbs.db": "1"})
    run("build", cwd=tmp_path)
    with zipfile.ZipFile(tmp_path / "dist/handout.zip") as handout:
        given = set(handout.namelist())
        handout.extractall(tmp_path / "student")
    assert given == {"m.py", "data.csv", "checks.pyz", "requirements.txt", "test_public.py"}
    said = local_checks(tmp_path / "student", {"m.py": DOUBLE})
    assert ("1 passed" in said, "is missing" in said) == (True, False)
