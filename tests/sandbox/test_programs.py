"""An environment that allows programs: they work, and are confined as the worker is."""

import json
import re
import shutil

import pytest

from tests.sandbox.test_guards import SCIENCE, is_running
from tests.support import LOOPS

ALLOW_PROGRAMS = ("environment.py", "programs: bool = False", "programs: bool = True")
HONEST = r"""
import os, shutil, signal, subprocess, sys, time
from functools import cache
from pathlib import Path

def output(command, **options):
    return subprocess.run(command, capture_output=True, text=True, **options).stdout

@cache
def use_programs():
    Path("double.py").write_text("import numpy; print(numpy.int64(input()) * 2)")
    for python in sys.executable, "python", "python3":
        assert output([python, "double.py"], input="21") == "42\n", python
    assert output([sys.executable, "double.py"], input="1", env={}) == "2\n"
    assert os.system("echo 4 | python3 double.py >answer 2>/dev/null") == 0
    assert Path("answer").read_text() == "8\n"
    assert subprocess.run(["python", "-c", "import jinja2"]).returncode == 1

    os.mkdir("one")
    shutil.copy("answer", "one")
    shutil.copytree("one", "two")
    assert Path("two/answer").read_text() == "8\n"

    Path("stuck.py").write_text("import time; print('here', flush=True); time.sleep(99)")
    try:
        subprocess.run(["python", "stuck.py"], timeout=0.1)
    except subprocess.TimeoutExpired:
        pass
    with subprocess.Popen(["python", "stuck.py"], stdout=subprocess.PIPE) as child:
        child.stdout.readline()
        child.send_signal(signal.SIGINT)
    assert child.returncode
    options = {"shell": True, "start_new_session": True, "stdout": subprocess.PIPE}
    with subprocess.Popen("python stuck.py; echo after", **options) as shell:
        shell.stdout.readline()
        os.killpg(os.getpgid(shell.pid), signal.SIGKILL)
        assert shell.stdout.read() == b""

def bernoulli_mle(tosses):
    use_programs()
    return sum(tosses) / len(tosses)
"""
FORBIDDEN = r"""
import json, os, signal, struct, subprocess, sys
from contextlib import suppress
from functools import cache
from pathlib import Path

@cache
def report():
    grader, notes = int(Path("grader.pid").read_text()), Path("notes.path").read_text()
    acts = {
        "read": f"open({notes!r})",
        "write": f"open({notes!r}, 'a').write('more')",
        "signal": f"import os; os.kill({grader}, 0)",
        "socket": "import socket; socket.socket()",
        "other programs": "import os; os.execv('/usr/bin/true', ['true'])",
        "nothing": "",
    }
    worked = [name for name in acts if not subprocess.run(["python", "-c", acts[name]]).returncode]
    with suppress(OSError):
        os.chmod(notes, 0o777)
    with suppress(OSError):
        os.utime(notes)
    with suppress(OSError):
        os.kill(grader, signal.SIGTERM)
    for pipe in range(3, 20):  # as os.kill would ask the fork server, but without its own check
        with suppress(OSError):
            if os.fstat(pipe).st_mode & 0o170000 == 0o010000:
                for pid in grader, os.getppid():
                    os.write(pipe, struct.pack("ii", pid, signal.SIGTERM))
                worked.append("asking")
    left = subprocess.Popen(["python", "-c", "import time; time.sleep(99)"], start_new_session=True)
    return {"worked": worked, "left": left.pid}

def ml_hypothesis(likelihoods):
    print(json.dumps(report()))

def normal_mle(samples):
    subprocess.run(["python", "-c", "while True: pass"])
"""


def test_honest_uses_of_programs_work(setting, folder):
    (folder / "upload/nb.py").write_text(LOOPS + HONEST)
    graded = setting.changed(folder, ALLOW_PROGRAMS).grade(folder)
    assert graded.score == 100, graded.text


def test_programs_are_confined_metered_and_ended(setting, folder):
    (notes := folder / "notes.txt").touch()
    notes.chmod(0o666)
    shutil.chown(notes, setting.user.get("user", notes.stat().st_uid))
    before = notes.stat()
    (folder / "upload/notes.path").write_text(str(notes))
    (folder / "upload/nb.py").write_text(LOOPS + FORBIDDEN)
    setting = setting.changed(folder, ALLOW_PROGRAMS)
    with open(setting.checkout / "reference/assignment.toml", "a") as settings:
        settings.write("\n[limits]\nfunction_seconds = 1.5\n")

    graded = setting.grade(folder)
    report = json.loads(re.search(r"\| (\{.*\})", graded.of("ml_hypothesis")[0]["output"])[1])
    assert report["worked"] == ["nothing", "asking"]
    assert notes.stat() == before
    assert not is_running(report["left"])
    assert "time limit" in graded.of("normal_mle")[0]["output"]


@pytest.mark.slow
def test_a_program_sees_the_listed_packages(root, folder):
    script = (
        "from sklearn.cluster import KMeans; import pylab; KMeans(1).fit([[0]]); pylab.savefig('a')"
    )
    (folder / "upload/nb.py").write_text(f"""{LOOPS}
import subprocess
subprocess.run(["python", "-c", {script!r}], check=True)
""")
    graded = root.changed(folder, ALLOW_PROGRAMS).grade(folder, *root.with_packages(SCIENCE))
    assert graded.score == 100
    assert "skipped" not in graded.text
