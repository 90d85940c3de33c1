"""What the first release wrote, and what its docs show, still works. The release comes from git."""

import csv
import io
import json
import os
import re
import shutil
import subprocess
import sys
import textwrap
import zipfile

import pytest

from tests.support import ROOT, Graded, replace_in, run, write_files

RELEASE = "2813365"
TEMPLATES = "autograder/feedback/templates"

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.version_info >= (3, 14), reason="A built zip's NumPy has no wheel"),
]


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """The files of the release."""
    command = ["git", "archive", "--format=zip", RELEASE]
    done = shutil.which("git") and subprocess.run(command, cwd=ROOT, capture_output=True)
    if not done or done.returncode:
        pytest.skip(f"git has no commit {RELEASE} here, as in a shallow clone or an sdist")
    folder = tmp_path_factory.mktemp("release")
    zipfile.ZipFile(io.BytesIO(done.stdout)).extractall(folder)
    return folder


@pytest.fixture(scope="module")
def released(source):
    """Runs a command of the release, with this Python and its packages."""
    if not pytest.__version__.startswith("9.2."):
        pytest.skip("the release needs pytest 9.2")

    def released(*arguments, cwd=source):
        done = subprocess.run(
            [sys.executable, "-m", "autograder", *map(str, arguments)],
            cwd=cwd,
            env=os.environ | {"PYTHONPATH": str(source)},
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stdout + done.stderr

    return released


@pytest.fixture(scope="module")
def ridge(source, released, tmp_path_factory):
    """An assignment that the release started and built, and a class. Not for changing."""
    folder = tmp_path_factory.mktemp("ridge")
    released("init", folder, "--assignment", source / "examples/ridge")
    released("build", cwd=folder)
    right = (folder / "reference/ridge.py").read_text()
    students = {
        "right": right,
        "named": right.replace("self.alpha *", "len(X) * self.alpha *"),
        "raises": right.replace("X @ self.weights +", "X @ self.wieghts +"),
        "careless": right.replace("alpha < 0", "False"),
        "unwritten": (folder / "student_template/ridge.py").read_text(),
    }
    write_files(folder / "class", {f"{name}/ridge.py": text for name, text in students.items()})
    return folder


def hidden_files(folder):
    return {path.name: path.read_bytes() for path in (folder / "reference/hidden").iterdir()}


def verdicts(out):
    """Return what must not change in a graded submission's results."""
    results = json.loads((out / "results.json").read_text())
    checks = [(test["name"], test["score"], test["max_score"]) for test in results["tests"]]
    names = {name for test in results["tests"] for name in test["extra_data"]["mistakes"]}
    return results["extra_data"]["fingerprint"], results["score"], checks, names


def class_verdicts(out):
    rows = csv.DictReader((out / "grades.csv").read_text("utf-8-sig").splitlines())
    return {row["submission"]: (row["score"], verdicts(out / row["submission"])) for row in rows}


@pytest.mark.parametrize("assignment", [".", "dist/autograder.zip"])
def test_a_folder_a_zip_and_a_batch_output_open_whole(released, ridge, assignment, tmp_path):
    folder = shutil.copytree(ridge, tmp_path / "ridge")
    batch = "grade", "--batch", "class", "--assignment", assignment, "--out", "out"
    released(*batch, cwd=folder)
    before = class_verdicts(folder / "out")
    assert len({score for score, _ in before.values()}) > 2
    (folder / "out/named/comments.txt").write_text("Seen by a TA.")

    run(*batch, cwd=folder)
    assert class_verdicts(folder / "out") == before
    assert (folder / "out/named/comments.txt").read_text() == "Seen by a TA."
    assert hidden_files(folder) == hidden_files(ridge)
    assert "5 unchanged" in run(*batch, cwd=folder).stdout


def test_a_folder_is_built_again_and_its_seed_gives_the_same_data(ridge, tmp_path):
    folder = shutil.copytree(ridge, tmp_path / "ridge")
    header, _, cases = hidden_files(ridge)["store"].partition(b"\n")
    run("build", cwd=folder)
    built = zipfile.ZipFile(folder / "dist/autograder.zip").read("reference/hidden/store")
    assert built == hidden_files(ridge)["store"]
    run("regenerate", "--seed", json.loads(header)["seed"], cwd=folder)
    assert hidden_files(folder)["store"].partition(b"\n")[2] == cases


def test_naive_bayes_keeps_its_data_and_its_scores(released, tmp_path):
    released("init", tmp_path)
    hidden = hidden_files(tmp_path)
    released("grade", "--out", "before", cwd=tmp_path)
    run("grade", "--out", "after", cwd=tmp_path)
    assert verdicts(tmp_path / "after") == verdicts(tmp_path / "before")
    assert 0 < Graded(tmp_path / "after").score < 100
    assert hidden_files(tmp_path) == hidden

    (tmp_path / "reference/hidden/store").unlink()
    run("grade", "--out", "remade", cwd=tmp_path)
    assert verdicts(tmp_path / "remade") == verdicts(tmp_path / "before")


def blocks(path, language):
    """Return the code blocks of a page of the docs."""
    found = re.findall(rf"(?s)```{language}\n(.*?) *```", path.read_text())
    return [textwrap.dedent(block) for block in found]


def test_the_authors_guide_still_builds(source, tmp_path, grade):
    guide = source / "docs/writing-an-assignment.md"
    (cases, graders, mistakes), [settings] = blocks(guide, "python"), blocks(guide, "toml")
    solution = "import numpy as np\ndef median(values): return np.median(values)\n"
    solution += "def spread(values): return np.abs(values - median(values)).mean()\n"
    # The guide supposes that `spread` is graded too, and leaves that to the reader.
    cases += '@cases("public hidden", "spread")\ndef both(rng): yield from samples(rng)\n'
    files = {"stats.py": solution, "cases.py": cases, "mistakes.py": mistakes}
    files |= {"graders/test_median.py": graders, "assignment.toml": settings}
    files["graders/test_spread.py"] = graders.replace("median", "spread")
    write_files(tmp_path / "stats/reference", files)
    run("build", cwd=tmp_path / "stats")

    wrong = solution.replace("np.median(values)", "np.sort(values)[len(values) // 2]")
    graded = grade(wrong, on=tmp_path / "stats/dist/autograder.zip", filename="stats.py")
    assert (graded.mistakes("median"), graded.points("spread")) == ({"one-middle"}, 4)


def test_the_instructors_guide_still_builds(source, tmp_path, grade):
    """The release's Naive Bayes, with the course rules, a dropped function and `alpha`."""
    guide, folder = source / "docs/instructors.md", tmp_path / "homework"
    run("init", folder, "--assignment", source)
    reference = folder / "reference"
    rules, dropped = blocks(guide, "toml")
    replace_in(reference / "assignment.toml", "# leaderboard = true", f"{rules}\n{dropped}")

    signature = "y: Ints, k: int) -> Floats:", "y: Ints, k: int, alpha=1.0) -> Floats:"
    for file in "nb.py", "mistakes/estimation.py":
        text = (reference / file).read_text()
        start, name, rest = text.partition("def estimate_likelihoods(")
        (reference / file).write_text(start + name + rest.replace(*signature, 1))
    replace_in(reference / "nb.py", "1) / (class_sizes + 2)", "alpha) / (class_sizes + 2 * alpha)")
    replace_in(reference / "mistakes/estimation.py", "top = c + 1", "top = c + alpha")
    replace_in(reference / "mistakes/estimation.py", "bottoms), n + 2)", "bottoms), n + 2 * alpha)")
    for line in blocks(guide, "python")[0].splitlines():
        for generator in re.findall(r"\w+_\w+", line.partition("#")[2]):
            heading = f"def {generator}(rng: RandomState) -> Cases:\n"
            replace_in(reference / "cases/tables.py", heading, f"{heading}    {line}\n")
    shutil.rmtree(reference / "solutions")

    run("build", cwd=folder)
    graded = grade(source / "reference/nb.py", on=folder / "dist/autograder.zip")
    assert (graded.failing, graded.points("estimate_likelihoods")) == ({"estimate_likelihoods"}, 2)
    assert not graded.of("normal_mle")
    assert graded.results["leaderboard"]


@pytest.mark.parametrize(
    "name", ["terminal.txt", "gradescope.txt", "parts.txt", "feedback.html", "style.css", "*"]
)
def test_a_template_still_works_as_an_override(source, ridge, name, tmp_path):
    folder = shutil.copytree(ridge, tmp_path / "ridge")
    (folder / "reference/templates").mkdir()
    for path in (source / TEMPLATES).glob(name):
        shutil.copy(path, folder / "reference/templates")
    assert "pass  The feedback can be written" in run("audit", cwd=folder).stdout
    done = run("grade", "class/named", "--out", "out", cwd=folder)
    graded = Graded(folder / "out")
    assert all("alpha-times-n" in text for text in (done.stdout, graded.text, graded.page))
    assert ("Mend first" in done.stdout) == (name in ("parts.txt", "*"))


@pytest.mark.parametrize("name", ["report.html", "batch.txt"])
def test_an_old_class_report_gives_the_upgrade_step_and_costs_nothing(
    source, ridge, name, tmp_path
):
    folder = shutil.copytree(ridge, tmp_path / "ridge")
    (folder / "reference/templates").mkdir()
    shutil.copy(source / TEMPLATES / name, folder / "reference/templates")
    done = run("grade", "--batch", "class", "--out", "out", cwd=folder)
    assert f"reference/templates/{name}" in done.stderr
    assert "copy the new template" in done.stderr
    assert 'File "' not in done.stderr
    assert "graded 5 of 5" in done.stdout
    assert "alpha-times-n" in (folder / "out/report.html").read_text()
