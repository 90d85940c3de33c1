"""The fork server: imports the packages once, then hands out one fresh worker at a time.

It is started with exec, so it never held the answers, and it never sees a student's code. When
the grader goes away, for whatever reason, it ends its worker and follows.
"""

import gc
import json
import os
import resource
import select
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NoReturn

from . import signals
from .environment import Environment
from .limits import MEGABYTE, Limits, set_limit

if sys.platform == "darwin":
    from .macos import MacConfinement as Confinement
else:
    from .linux import LinuxConfinement as Confinement


def main(options: str) -> NoReturn:
    descriptor, limit_values, environment_values, confined = json.loads(options)
    limits, environment = Limits(**limit_values), Environment(**environment_values)
    grader = socket.socket(fileno=os.dup(descriptor))  # select() takes only low numbers
    os.close(descriptor)
    os.umask(0o022)
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit())
    with ExitStack() as tidying:
        home = Path(tempfile.mkdtemp("-workers")).resolve()
        tidying.callback(_remove, home)
        confinement = Confinement(limits, environment, home, confined=confined)
        tidying.callback(_remove, confinement.scratch)
        _prepare(confinement, limits)
        with suppress(ConnectionError):
            _hand_out_workers(confinement, grader, home)
    os._exit(0)


def _prepare(confinement: Confinement, limits: Limits) -> None:
    """Do once all that every worker would otherwise do."""
    os.chdir(confinement.scratch)
    os.environ["HOME"] = os.environ["TMPDIR"] = "."
    tempfile.tempdir = os.getcwd()
    confinement.prepare()
    _empty(confinement.scratch)
    tempfile.tempdir = None  # in a jail, the folder has another path
    set_limit(resource.RLIMIT_CORE, 0)
    set_limit(resource.RLIMIT_FSIZE, max(limits.disk_mb, limits.upload_mb) * MEGABYTE)
    set_limit(resource.RLIMIT_NOFILE, 256)
    gc.freeze()  # or each worker's first collection would copy every page
    gc.enable()


def _hand_out_workers(confinement: Confinement, grader: socket.socket, home: Path) -> None:
    """Start a worker, wait until the grader retires it, and go on until the grader has gone."""
    status, wanted = 0, True
    facts = [str(confinement.scratch), str(home), confinement.missing]
    while wanted:
        graders_end, workers_end = socket.socketpair()
        requests, signal_pipe = os.pipe()
        pid = os.fork()
        if pid == 0:
            for descriptor in grader.detach(), graders_end.detach(), requests:
                os.close(descriptor)
            _start(confinement, workers_end.detach(), signal_pipe)
        try:
            with suppress(OSError):  # it may have done so itself, and moved on
                os.setpgid(pid, pid)
            workers_end.close()
            greeting = json.dumps([pid, status, *facts]).encode()
            socket.send_fds(grader, [greeting], [graders_end.fileno()])
            while select.select([grader.fileno(), requests], [], [])[0] == [requests]:
                signals.pass_on(requests, pid)
            wanted = bool(grader.recv(1))
        finally:
            status = _end(pid)
        # Only now that the grader has answered: macOS may empty a socket that is closed in transit.
        for descriptor in graders_end.detach(), requests, signal_pipe:
            os.close(descriptor)
        _empty(confinement.scratch)


def _start(confinement: Confinement, descriptor: int, signal_pipe: int) -> NoReturn:
    try:
        os.setpgid(0, 0)
        os.dup2(1, 2)  # which is /dev/null
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        confinement.become_worker(descriptor, signal_pipe)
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
            os.unlink(f"{scratch}/{name}")
        return
    # Unlike shutil.rmtree, find copes with any depth of nesting.
    subprocess.run(["find", scratch, "-mindepth", "1", "-delete"], check=True)


def _remove(folder: Path) -> None:
    _empty(folder)
    folder.rmdir()
