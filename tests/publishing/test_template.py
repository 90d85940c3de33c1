"""The student's folder: in step with the reference, and useful on a student's own machine."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import LOOPS, ROOT, SAMPLE, local_checks, write_files

# With everything but NumPy and pytest made unimportable, and what Windows lacks too.
BARE = (
    "import sys, pytest\n"
    "sys.modules.update(dict.fromkeys(['jinja2', 'gradescope_utils', 'psutil', 'tomli_w', "
    "'platformdirs', 'resource', 'fcntl', 'reference']))\n"
    "sys.exit(pytest.main(['-rA', '-q', '--disable-plugin-autoload']))"
)


@pytest.fixture
def folder(handout, tmp_path):
    return Path(shutil.copytree(handout, tmp_path / "homework"))


def local_run(folder, source):
    (folder / "nb.py").write_text(source)
    done = subprocess.run(
        [sys.executable, "-c", BARE], cwd=folder, capture_output=True, text=True, check=False
    )
    verdicts = {
        name: word for word, name in re.findall(r"^([A-Z]+) \S+\[(\w+)\]", done.stdout, re.M)
    }
    assert len(verdicts) == 15, done.stdout + done.stderr
    assert done.stderr == ""
    return verdicts, " ".join(done.stdout.split())


@pytest.mark.parametrize(
    "source",
    [
        LOOPS,
        SAMPLE.read_text(),
        (ROOT / "student_template/nb.py").read_text(),
        f"import sklearn\n{LOOPS}\ninput()\n"
        "def normal_mle(s):\n    return (\ndef posterior(a, b): sklearn",
        f"{LOOPS}\ndef bernoulli_mle(t): return round((sum(t) + 1) / (len(t) + 2), 3)",
        f"{LOOPS}\ndef ml_hypothesis(likelihoods): return likelihoods.argmin()",
    ],
    ids=["right", "sample", "template", "broken", "two mistakes", "scalar"],
)
def test_local_checks_give_gradescopes_verdicts_and_hints(folder, grade, source):
    verdicts, text = local_run(folder, source)
    graded = grade(source)
    for test in graded.tests:
        if "public" in test["tags"]:
            is_warned = "lose hidden points" in " ".join(test["output"].split())
            assert verdicts[test["tags"][0]] == ("FAILED" if is_warned else test["status"].upper())
            assert all(f"[{name}]" in text for name in test["extra_data"]["mistakes"])
            assert all(
                call.strip() in text for call in re.findall("Try this:\n(.*)", test["output"])
            )


def test_a_call_that_cannot_be_answered_locally_is_left_undecided(folder):
    verdicts, text = local_run(
        folder,
        f"{LOOPS}\ndef posterior(likelihoods, priors): return likelihoods * priors\n"
        "def combine_evidence(likelihoods, priors): return posterior(likelihoods.prod(1), priors)",
    )
    assert (verdicts["posterior"], verdicts["combine_evidence"]) == ("FAILED", "XFAIL")
    assert "It uses your posterior, which isn't right yet" in text


def test_the_filter_can_be_tried(folder):
    (folder / "nb.py").write_text(LOOPS)
    command = [sys.executable, folder / "try_filter.py"]
    typed = "Claim your free cash prize now\nSee you at lunch\n"
    done = subprocess.run(command, input=typed, capture_output=True, text=True, check=True)
    assert re.search(r"Accuracy.*[89]\d\.\d%.*Most telling.*> spam.*> ham", done.stdout, re.DOTALL)


def test_a_helper_cannot_import_a_package_that_gradescope_lacks(folder):
    (folder / "tools.py").write_text("import pygments\ndef one(): return bool(pygments)")
    wrong = "from tools import one\ndef bernoulli_mle(t): return one() * sum(t) / len(t)"
    verdicts, text = local_run(folder, f"{LOOPS}\n{wrong}")
    assert verdicts["bernoulli_mle"] == "FAILED"
    assert "No module named 'pygments'" in text


def test_another_numpy_is_pointed_out(folder):
    info = {"site/numpy-1.26.4.dist-info/METADATA": "Name: numpy\nVersion: 1.26.4\n"}
    write_files(folder, {**info, "conftest.py": "import sys; sys.path.insert(0, 'site')"})
    assert "You have NumPy 1.26.4, but Gradescope uses NumPy 2" in local_run(folder, LOOPS)[1]


def test_without_the_archive_they_say_what_to_run(folder):
    (folder / "checks.pyz").unlink()
    assert "./run_autograder" in local_checks(folder, {})


def test_an_old_python_is_told_so(folder):
    old = {"conftest.py": "import sys; sys.version_info = (3, 9, 0)"}
    assert "need Python 3.10 or later" in local_checks(folder, old)
