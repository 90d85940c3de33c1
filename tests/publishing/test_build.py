"""`init`, `audit` and `build`."""

import shutil
import zipfile

import pytest

from tests.support import LOOPS, ROOT, replace_in, run, write_assignment, write_files


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


@pytest.fixture
def ridge(tmp_path):
    run("init", tmp_path / "ridge", "--assignment", ROOT / "examples/ridge")
    run("regenerate", "--seed", 1, cwd=tmp_path / "ridge")
    return tmp_path / "ridge"


def test_the_audit_passes_and_the_committed_template_has_not_drifted(own_assignment):
    assignment = own_assignment()
    before = contents(assignment / "student_template")
    done = run("build", cwd=assignment)
    assert "The audit passed" in done.stdout
    after = contents(assignment / "student_template")
    before["checks.pyz"] = after["checks.pyz"]  # which is built, and not committed
    assert after == before, "run `autograder build`, and commit"
    names = zipfile.ZipFile(assignment / "dist/autograder.zip").namelist()
    assert [name for name in names if "hidden/" in name] == ["reference/hidden/store"]
    assert not [name for name in names if name.startswith(("tests", "reference/solutions"))]
    assert set(zipfile.ZipFile(assignment / "dist/handout.zip").namelist()) == {
        name for name in before if not name.endswith(".bak")
    }


@pytest.mark.slow
def test_dropping_a_function_or_changing_its_points_is_one_edit(own_assignment, grade):
    settings = "[functions.multinomial_mle]\npoints = 0\n[functions.ml_hypothesis]\npoints = 7"
    assignment = own_assignment(settings)
    assert "multinomial_mle is dropped" in run("build", cwd=assignment).stdout
    handout = zipfile.ZipFile(assignment / "dist/handout.zip")
    assert b"multinomial_mle" not in handout.read("nb.py")
    table = handout.read("README.md").decode().partition("<!-- /points -->")[0]
    assert "| `ml_hypothesis` | 7 | 1.75 |" in table
    assert "| **Total** | 99 |" in table
    assert "multinomial_mle" not in table
    assert grade(LOOPS, on=assignment / "dist/autograder.zip").score == 99


def test_the_second_assignment_builds_the_same_bytes_twice(ridge):
    run("build", "--out", "first", cwd=ridge)
    shutil.rmtree(ridge / "reference/graders/__pycache__", ignore_errors=True)
    (ridge / "student_template/checks.pyz").unlink()
    run("build", "--out", "second", cwd=ridge)
    assert contents(ridge / "first") == contents(ridge / "second")


def test_the_second_assignment_gets_diagnosis_and_counterexamples(ridge, grade):
    source = (
        (ridge / "reference/ridge.py").read_text().replace("self.alpha *", "len(X) * self.alpha *")
    )
    graded = grade(source, on=ridge, filename="ridge.py")
    assert graded.mistakes("Ridge") == {"alpha-times-n"}
    assert "; model.fit(np.array(" in graded.text


@pytest.mark.slow
def test_other_seeds_are_as_fair(assignment):
    assert "pass  Other seeds are as fair" in run("audit", "--seeds", 2, cwd=assignment).stdout


@pytest.mark.parametrize(
    ("file", "old", "new", "complaint"),
    [
        (
            "cases.py",
            "(8, 1, 0), (30, 4, 0.5),",
            "(8, 1, 2),",
            "ridge.py:14: 0 → 1 makes Ridge wrong",
        ),
        ("cases.py", "0.5), (5, 9, rng.uniform(2, 5))", "0)", "miss the mistake"),
        ("graders/test_ridge.py", 'check("hidden")', 'check("public")', "no-intercept is missed"),
        ("assignment.toml", "title", "atol = 3\ntitle", "FAIL  Every listed mistake is caught"),
        ("ridge.py", "+ self.intercept", "- self.intercept", "fails the worked example 'a line'"),
        ("cases.py", '"search"', '"serach"', "no grader uses the 'serach' cases"),
        ("cases.py", '"hidden", "Ridge"', '"hidden", "Rigde"', "nearest valid name is Ridge"),
        ("graders/test_ridge.py", '"Ridge", "public"', '"Ridge", "pubilc"', "meant to be 'public'"),
        ("graders/test_ridge.py", "test_interface", "test_examples", "defines test_examples twice"),
        ("mistakes.py", "len(X) if", "0 if", "alpha-times-n is named alpha-ignored"),
        ("mistakes.py", "slips else 1\n", "slips else 1\n    y = y + 1\n", "isn't the reference"),
        ("graders/test_ridge.py", 'check("public")', "pass", "it earns 2 for Ridge"),
        ("graders/test_ridge.py", "import pytest", "import pytest, yaml", "Gradescope won't have"),
        ("graders/test_ridge.py", "[1.5]", "[2.5]", "ridge.weights"),
        ("graders/test_ridge.py", "[1.5]", "[2.5]", "reference/ridge.py fails Ridge"),
        (
            "../student_template/README.md",
            "Complete",
            "\ncentred = X - X.mean(axis=0)\n",
            "a line of the solution",
        ),
    ],
)
@pytest.mark.slow
def test_the_audit_fails_a_flawed_assignment(ridge, file, old, new, complaint):
    replace_in(ridge / "reference" / file, old, new)
    assert complaint in run("build", cwd=ridge, status=1).stdout
    assert not (ridge / "dist").exists()


@pytest.mark.parametrize("file", ["store", "history.tsv"])
def test_the_audit_finds_hidden_data_in_the_handout(ridge, file):
    run("regenerate", "--seed", 2**70, cwd=ridge)
    shutil.copy(ridge / "reference/hidden" / file, ridge / "student_template/extra.txt")
    assert "extra.txt has a value from the hidden data" in run("audit", cwd=ridge, status=1).stdout


@pytest.mark.parametrize(
    ("name", "complaint"),
    [("feedback.html", "scroe"), ("feedbak.html", "nothing uses the template")],
)
def test_the_audit_tries_the_instructors_templates(ridge, name, complaint):
    (ridge / "reference/templates").mkdir()
    (ridge / "reference/templates" / name).write_text("{{ result.to_fix and result.scroe }}")
    assert complaint in run("audit", cwd=ridge, status=1).stdout


def test_init_overwrites_nothing(ridge):
    assert "already has a reference folder" in run("init", ridge, status=2).stderr


def test_the_zip_holds_folders_of_any_name(ridge, grade):
    more = "from gradescope_utils.autograder_utils.decorators import weight\n@weight(5)\n"
    write_files(
        ridge,
        {"reference/graders/hidden/test_more.py": f"{more}def test_it(student): student.Ridge(1)"},
    )
    run("build", cwd=ridge)
    assert grade(ridge / "reference/ridge.py", on=ridge / "dist/autograder.zip").score == 15


def test_build_proves_the_zip_itself(ridge):
    (ridge / "reference/graders/.limit").write_text("1")
    reading = "open(__file__.replace('test_ridge.py', '.limit')).read()\n    model = "
    replace_in(ridge / "reference/graders/test_ridge.py", "model = ", reading)
    assert "FAIL  The zip grades as the folder does" in run("build", cwd=ridge, status=1).stdout


def test_no_backup_is_ever_overwritten(ridge):
    stub = ridge / "student_template/ridge.py"
    for text in "first = 1", "second = 2":
        stub.write_text(text)
        run("build", cwd=ridge)
    assert {path.read_text() for path in stub.parent.glob("*.bak")} == {"first = 1", "second = 2"}


def test_a_row_that_checked_nothing_does_not_pass(tmp_path):
    cases = "@cases('public hidden', 'f')\ndef some(rng): yield from map(Case, ['a', 'b'])"
    write_assignment(tmp_path, "def f(text): return text.upper()", cases)
    table = run("audit", cwd=tmp_path).stdout
    assert "----  Mutants of the reference" in table
    assert "----  Every listed mistake is caught" in table


def test_nan_is_never_expected_only_where_students_cannot_see_it(tmp_path):
    cases = """
        @cases("public hidden", "f")
        def some(rng): yield from map(Case, [1.0, 2.0])
        @cases("hidden", "f")
        def negative(rng): yield Case(-1.0)
    """
    write_assignment(tmp_path, "import numpy as np\ndef f(x): return np.sqrt(x)", cases)
    assert "f gives NaN for a hidden case" in run("audit", cwd=tmp_path, status=1).stdout
