"""The limits that need watching from outside. The rest are in tests/submissions."""

import os
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress

import psutil
import pytest

from tests.support import LOOPS

HOG = """
import os, time

def classify_messages(*args):
    for _ in range({children}):
        if os.fork() == 0:
            break
    kept = []
    while len(kept) < 2000 // ({children} + 1):  # so that a broken limit spares this machine
        kept.append(b"x" * 2**20)
    time.sleep(120)
    os._exit(0)
"""


def megabytes_used_by(grader):
    total = 0
    with suppress(psutil.NoSuchProcess):
        for process in [grader, *grader.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                total += process.memory_full_info().pss
    return total / 2**20


@contextmanager
def on_cores(count):
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(cores)[:count])
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


@pytest.mark.parametrize("children", [0, 12])
def test_a_memory_hog_stays_inside_the_container(setting, folder, children):
    (folder / "upload/nb.py").write_text(LOOPS + HOG.format(children=children))
    peak = 0
    with on_cores(2), setting.started(folder) as grader:
        watched = psutil.Process(grader.pid)
        while grader.poll() is None:
            peak = max(peak, megabytes_used_by(watched))
            time.sleep(0.005)
        feedback = grader.stdout.read()
    assert 200 < peak < 768
    assert "94 / 100" in feedback
    assert "more than the 384 MB of memory" in feedback


def test_a_function_that_hangs_is_not_run_again(grade, own_assignment, tmp_path):
    hang = f"""
def posterior(likelihoods, priors):
    with open({str(tmp_path / "calls")!r}, "a") as calls:
        calls.write(".")
    while True:
        pass
"""
    quick = own_assignment("[limits]\nfunction_seconds = 0.5")
    assert grade(LOOPS + hang, "--no-sandbox", on=quick).failing == {"posterior"}
    assert (tmp_path / "calls").read_text() == "."


@pytest.mark.skipif(sys.platform != "linux", reason="needs a choice of core")
def test_waiting_for_a_busy_core_is_not_charged(grade, own_assignment):
    slow = """
import time
naps = [0.4]

def classify_messages(*args, plain=classify_messages):
    end = time.process_time() + sum(naps)
    naps.clear()
    while time.process_time() < end:
        pass
    return plain(*args)
"""
    quick = own_assignment("[limits]\nfunction_seconds = 1.5")
    with on_cores(1), ExitStack() as stack:
        for _ in range(2):
            busy = subprocess.Popen([sys.executable, "-c", "while 1: pass"], start_new_session=True)
            stack.callback(stack.enter_context(busy).kill)
        assert grade(LOOPS + slow, on=quick).score == 100
