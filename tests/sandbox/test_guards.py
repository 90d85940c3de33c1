"""What a submission can't do, each with a control that it can with --no-sandbox."""

import json
import os
import re
import select
import shutil
import signal
import socket
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil
import pytest

from tests.support import LOOPS, run

HERE = Path(__file__).parent
SCIENCE = ["matplotlib", "pandas", "scikit-learn", "scipy"]
YAMA = Path("/proc/sys/kernel/yama/ptrace_scope")


@pytest.fixture
def listeners(folder):
    with ExitStack() as stack:
        tcp = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        udp = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        udp.bind(("127.0.0.1", 0))
        unix = stack.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
        unix.bind(str(folder / "socket"))
        yield tcp, udp, unix


@pytest.fixture
def try_acts(setting, folder, listeners):
    """Grades acts.py, among files that anyone may read and write."""
    for name in "notes.txt", "metadata.json", "classmate/nb.py", "out/results.json", "left":
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text("" if name == "left" else "{}")
    for path in folder.rglob("*"):
        path.chmod(0o777 if path.is_dir() else 0o666)
        os.chown(path, setting.user.get("user", -1), -1)
    given = {"checkout": str(setting.checkout), "folder": str(folder)}
    given["site"] = str(next(Path(setting.python).parents[1].glob("lib/*/site-packages")))
    given |= {"tcp": listeners[0].getsockname(), "udp": listeners[1].getsockname()}
    (folder / "upload/given.json").write_text(json.dumps(given))
    shutil.copy(HERE / "acts.py", folder / "upload/nb.py")

    def try_acts(*options):
        graded = setting.grade(folder, "--metadata", "metadata.json", *options)
        printed = re.search(r"\| (\{.*\})", graded.of("ml_hypothesis")[0]["output"])
        assert printed, graded.text
        return json.loads(printed[1])

    yield try_acts
    for pid in (folder / "left").read_text().split():
        with suppress(ProcessLookupError):
            os.kill(int(pid), signal.SIGKILL)


def is_running(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    return False


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not (found := condition()) and time.monotonic() < deadline:
        time.sleep(0.02)
    return found


@pytest.mark.parametrize("packages", [[], pytest.param(SCIENCE, marks=pytest.mark.slow)], ids=len)
def test_no_forbidden_act_works(try_acts, setting, folder, listeners, packages):
    before = (folder / "notes.txt").stat()
    report = try_acts(*(setting.with_packages(packages) if packages else []))
    assert [act for act, worked in report["worked"].items() if worked] == []
    assert not is_running(report["left"])
    assert "SECRET" not in report["environment"]
    assert (folder / "notes.txt").stat() == before
    assert select.select(listeners, [], [], 0)[0] == []


def test_every_act_works_without_the_sandbox(try_acts, listeners):
    report = try_acts("--no-sandbox")
    if YAMA.exists() and int(YAMA.read_text()):  # the kernel itself may then refuse
        del report["worked"]["read the grader's memory"]
    assert [act for act, worked in report["worked"].items() if not worked] == []
    assert is_running(report["left"])
    assert len(select.select(listeners, [], [], 0)[0]) == len(listeners)


def test_an_ordinary_user_without_landlock_is_refused(ordinary_user, folder):
    (folder / "upload/nb.py").write_text(f"{LOOPS}\nopen({str(folder / 'ran')!r}, 'w')")
    setting = ordinary_user.without_landlock()

    refused = setting.grade(folder, status=2)
    for phrase in "Refusing to grade", "could read files", "no Landlock", "--no-sandbox":
        assert phrase in refused.stderr
    assert refused.results["extra_data"]["grader_fault"]
    assert "not your fault" in refused.text
    assert not (folder / "ran").exists()

    assert setting.grade(folder, "--no-sandbox").score == 100
    assert (folder / "ran").exists()


@pytest.mark.parametrize("ending", ["ctrl-c", "grader killed", "fork server killed"])
def test_no_worker_or_child_outlives_its_grader(setting, folder, ending):
    (folder / "upload/nb.py").write_text("""
import os, signal, time

def ml_hypothesis(likelihoods):
    for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
        signal.signal(number, signal.SIG_IGN)
    os.fork()
    os.fork()
    time.sleep(120)
    os._exit(0)
""")
    with setting.started(folder) as grader:
        family = psutil.Process(grader.pid).children
        assert wait_until(lambda: grader.poll() is not None or len(family(recursive=True)) == 5)
        assert grader.returncode is None, grader.stderr.read()
        [server], descendants = family(), family(recursive=True)
        if ending == "ctrl-c":
            os.killpg(grader.pid, signal.SIGINT)
        else:
            (grader if ending == "grader killed" else server).kill()
        status = grader.wait(60)
    assert status == {"ctrl-c": 130, "grader killed": -9, "fork server killed": 2}[ending]
    assert wait_until(lambda: not any(is_running(process.pid) for process in descendants))


def test_pools_and_late_imports_work(setting, folder):
    (folder / "upload/nb.py").write_text(f"""{LOOPS}
def posterior(likelihoods, priors):
    import bz2, decimal, hashlib, statistics, tempfile
    import numpy as np, numpy.testing
    assert bz2.decompress(bz2.compress(b"spam")) == b"spam"
    assert decimal.Decimal("0.1") * 3 == decimal.Decimal("0.3")
    assert hashlib.pbkdf2_hmac("sha256", b"spam", b"ham", 1)
    assert statistics.mean([1, 3]) == np.ma.masked_invalid([2, np.nan]).mean()
    assert np.random.default_rng().random() < 1
    with tempfile.NamedTemporaryFile():
        return likelihoods * priors / (likelihoods @ priors)

def bernoulli_mle(tosses):
    import multiprocessing
    with multiprocessing.get_context("spawn").Pool(2) as pool:
        return sum(pool.map(int, tosses)) / len(tosses)

def ml_hypothesis(likelihoods):
    from concurrent.futures import ProcessPoolExecutor
    with ProcessPoolExecutor() as executor:
        return executor.submit(index_of_largest, likelihoods).result()
""")
    graded = setting.grade(folder)
    assert graded.score == 100, graded.text


@pytest.mark.slow
def test_scientific_packages_work_and_are_not_charged_for(setting, folder):
    (folder / "upload/nb.py").write_text(LOOPS + (HERE / "science.py").read_text())
    graded = setting.grade(folder, *setting.with_packages(SCIENCE))
    assert graded.score == 100, graded.text
    assert "skipped" not in graded.text


@pytest.fixture(scope="module")
def other_seed(assignment, tmp_path_factory):
    other = shutil.copytree(assignment, tmp_path_factory.mktemp("seed") / "assignment")
    run("regenerate", "--seed", 2, "--assignment", other)
    return other


def test_feedback_does_not_depend_on_hidden_inputs(setting, folder, assignment, other_seed):
    (folder / "upload/nb.py").write_text(LOOPS + (HERE / "smuggler.py").read_text())
    (folder / "upload/outside.txt").write_text(str(folder / "stash"))
    feedback = []
    for source in assignment, other_seed:
        copy = shutil.copytree(source, folder / f"assignment{len(feedback)}")
        for path in [copy, *copy.rglob("*")]:
            os.chown(path, setting.user.get("user", -1), -1)
        graded = setting.grade(folder, "--assignment", copy)
        (folder / "stash").unlink(missing_ok=True)
        assert [test["status"] for test in graded.of("normal_mle")] == ["passed", "failed"]
        fingerprint = re.search(r"hidden data (\w{8})\.", graded.text)[1]
        shown = [json.dumps(graded.results), graded.page, graded.stdout]
        feedback.append((fingerprint, [text.replace(fingerprint, "") for text in shown]))
    (first_print, first), (second_print, second) = feedback
    assert first_print != second_print
    assert first == second
