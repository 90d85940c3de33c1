"""The student's folder: in step with the reference, and useful on a student's own machine."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from autograder.build.stubs import stubs_of
from tests.support import LOOPS, ROOT, SAMPLE

# With everything but NumPy and pytest made unimportable, and what Windows lacks too.
BARE = (
    "import sys, pytest\n"
    "sys.modules.update(dict.fromkeys(['jinja2', 'gradescope_utils', 'psutil', 'tomli_w', "
    "'platformdirs', 'resource', 'fcntl', 'reference']))\n"
    "sys.exit(pytest.main(['-rA', '-q', '--disable-plugin-autoload']))"
)


@pytest.fixture
def folder(tmp_path):
    return Path(shutil.copytree(ROOT / "student_template", tmp_path / "homework"))


def local_run(folder, source):
    (folder / "nb.py").write_text(source)
    done = subprocess.run(
        [sys.executable, "-c", BARE], cwd=folder, capture_output=True, text=True, check=False
    )
    verdicts = {
        name: word for word, name in re.findall(r"^([A-Z]+) \S+\[(\w+)\]", done.stdout, re.M)
    }
    assert len(verdicts) == 15, done.stdout + done.stderr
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
            assert verdicts[test["tags"][0]] == test["status"].upper()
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
    assert "Fix posterior first" in text


def test_the_filter_can_be_tried(folder):
    (folder / "nb.py").write_text(LOOPS)
    command = [sys.executable, folder / "try_filter.py"]
    typed = "Claim your free cash prize now\nSee you at lunch\n"
    done = subprocess.run(command, input=typed, capture_output=True, text=True, check=True)
    assert re.search(r"Accuracy.*[89]\d\.\d%.*Most telling.*> spam.*> ham", done.stdout, re.DOTALL)


def test_stubs_keep_signatures_and_give_no_hints():
    source = (
        "import heapq\nfrom typing import Any\nSECRET = 3\nLIMIT = 5\n"
        "def short(x: Any, most=LIMIT): return heapq.nlargest(SECRET, x)\n"
        "def helper(): pass\n"
        'class Model:\n    """A model."""\n    SIZE = 2\n'
        "    @property\n    def size(self):\n        # a hint\n        return 1\n"
        "    def _private(self): pass\n"
    )
    assert stubs_of(source, ["short", "Model"]) == (
        "from typing import Any\n\nLIMIT = 5\n\n\n"
        "def short(x: Any, most=LIMIT):\n    raise NotImplementedError\n\n\n"
        'class Model:\n    """A model."""\n\n'
        "    @property\n    def size(self):\n        raise NotImplementedError\n"
    )
