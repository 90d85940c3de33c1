"""The fork server: imports the packages once, then hands out one fresh worker at a time.

It is started with exec, so it never held the answers, and it never sees a student's code. When
the grader goes away, for whatever reason, it ends its worker and follows.
"""

import gc
import json
import os
import resource
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from .environment import Environment
from .limits import MEGABYTE, Limits, set_limit

if sys.platform == "darwin":
    from .macos import MacConfinement as Confinement
else:
    from .linux import LinuxConfinement as Confinement


def main(options: str) -> None:
    descriptor, limit_values, environment_values, confined = json.loads(options)
    grader = socket.socket(fileno=descriptor)
    limits = Limits(**limit_values)
    os.umask(0o022)
    confinement = Confinement(limits, Environment(**environment_values), confined=confined)
    scratch = confinement.scratch
    os.environ["HOME"] = os.environ["TMPDIR"] = "."
    os.chdir(scratch)
    tempfile.tempdir = str(scratch)
    confinement.prepare()
    _empty(scratch)
    tempfile.tempdir = None  # in a jail, the folder has another path
    set_limit(resource.RLIMIT_CORE, 0)
    set_limit(resource.RLIMIT_FSIZE, max(limits.disk_mb, limits.upload_mb) * MEGABYTE)
    set_limit(resource.RLIMIT_NOFILE, 256)
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit())
    gc.freeze()  # or each worker's first collection would copy every page
    gc.enable()

    status = 0
    try:
        while True:
            ours, theirs = socket.socketpair()
            pid = os.fork()
            if pid == 0:
                grader.close()
                ours.close()
                _start(confinement.become_worker, theirs.detach())
            with suppress(OSError):  # it may have done so itself, and moved on
                os.setpgid(pid, pid)
            try:
                greeting = json.dumps([pid, status, str(scratch), confinement.missing]).encode()
                with ours, theirs:
                    socket.send_fds(grader, [greeting], [ours.fileno()])
                if not grader.recv(1):
                    break
            finally:
                status = _end(pid)
                _empty(scratch)
    except ConnectionError:
        pass
    finally:
        scratch.rmdir()
    os._exit(0)


def _start(become_worker: Callable[[int], NoReturn], descriptor: int) -> NoReturn:
    try:
        os.setpgid(0, 0)
        os.dup2(1, 2)  # which is /dev/null
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        become_worker(descriptor)
    finally:
        os._exit(1)


def _end(worker: int) -> int:
    """Kill the worker and all that it started, which can't have left its process group."""
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(worker, signal.SIGKILL)
    status = os.waitstatus_to_exitcode(os.waitpid(worker, 0)[1])
    with suppress(ChildProcessError):
        while True:
            os.waitpid(-worker, 0)
    return status


def _empty(scratch: Path) -> None:
    """Leave nothing for the next worker to find, or else stop."""
    with suppress(OSError):
        for name in os.listdir(scratch):
            os.unlink(scratch / name)
        return
    # Unlike shutil.rmtree, find copes with any depth of nesting.
    subprocess.run(["find", scratch, "-mindepth", "1", "-delete"], check=True)
