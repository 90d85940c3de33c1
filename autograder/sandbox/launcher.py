"""The grader's end of the fork server. Light to import, so that the server can start first."""

import json
import os
import signal
import socket
import subprocess
import sys
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import NamedTuple

from .environment import PACKAGE_SETTINGS, Environment, own_numpy
from .limits import Limits

# All that a worker inherits: the same on every machine, and with nothing to hide.
_VARIABLES = {
    "PATH": "/usr/bin:/bin",
    "LC_ALL": "C",
    "TZ": "UTC",
    "PYTHONUTF8": "1",
    "PYTHONHASHSEED": "0",
    "PYTHONBREAKPOINT": "0",
    "MALLOC_ARENA_MAX": "1",  # each further arena would take 64 MB of the memory limit
    **PACKAGE_SETTINGS,
}
_PASSED_ON = ("LD_LIBRARY_PATH", "OPENBLAS_CORETYPE")  # some machines can't run NumPy without


class SandboxError(OSError):
    """The sandbox itself has failed, or doesn't hold. Never a student's doing."""


class Worker(NamedTuple):
    connection: socket.socket
    pid: int
    scratch: Path


def python_command(code: str, environment: Environment, own_packages: str) -> list[str]:
    """Return a command that runs `code`. The last two entries of its path are the grader's."""
    folders = [*filter(None, [environment.folder]), str(Path(__file__).parents[2]), own_packages]
    start = f"import gc, sys; gc.disable(); sys.path = [*filter(None, sys.path), *{folders!r}]"
    return [sys.executable, "-S", "-s", "-B", "-c", f"{start}; {code}"]


class ForkServer:
    """Hands out workers. Only one lives at a time, so there is no one for it to talk to."""

    def __init__(
        self,
        limits: Limits,
        environment: Environment,
        *,
        confined: bool,
        preload: Sequence[str] = (),
    ) -> None:
        self.limits = limits
        self.confined = confined
        self.missing_layers: list[str] = []
        self._control, theirs = socket.socketpair()
        self._next: Worker | None = None
        self._current: Worker | None = None
        self._latest: Worker | None = None
        self._last_status = 0
        self._home = ""  # the server's temporary folder
        served = replace(environment, preload=(*environment.preload, *preload))
        options = json.dumps([theirs.fileno(), asdict(limits), asdict(served), confined])
        start = f"from autograder.sandbox.server import main; main({options!r})"
        variables = {name: os.environ[name] for name in _PASSED_ON if name in os.environ}
        if os.environ.get("TMPDIR"):
            variables["TMPDIR"] = os.path.abspath(os.environ["TMPDIR"])
        with theirs:
            self._process = subprocess.Popen(
                python_command(start, environment, str(own_numpy().parent)),
                env=_VARIABLES | variables,
                cwd="/",
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                start_new_session=True,  # no terminal, and it survives Ctrl-C to clean up
            )
        self.pid = self._process.pid

    def take(self) -> Worker:
        """Return a worker that has run nothing yet, and end the one before it."""
        self.retire()
        self._current, self._next = self._upcoming(), None
        return self._current

    def retire(self) -> None:
        """End the current worker. The server forks the next while the grader does other work."""
        if self._current:
            with suppress(OSError):  # a dead server is reported when it is next needed
                self._control.send(b".")
            self._current.connection.close()
            self._current = None

    def end_programs(self, keep: Collection[int]) -> None:
        """End the programs that the current worker has started, except `keep` and theirs."""
        import psutil

        assert self._current
        with suppress(psutil.Error):
            own = psutil.Process(self._current.pid).cmdline()  # which a pool's processes share
            waiting = psutil.Process(self.pid).children(recursive=True)
            for process in waiting:
                with suppress(psutil.Error):
                    line = [process, *process.parents()] if keep else []
                    if process.cmdline() != own and not any(p.pid in keep for p in line):
                        process.kill()

    def exit_status(self) -> int:
        """Return the status of the worker last retired, which is negative for a signal."""
        self._upcoming()
        return self._last_status

    def _upcoming(self) -> Worker:
        if self._next is None:
            try:
                greeting, (descriptor,), _, _ = socket.recv_fds(self._control, 2**16, 1)
            except (OSError, ValueError):
                raise SandboxError("The fork server has stopped.") from None
            pid, self._last_status, scratch, self._home, self.missing_layers = json.loads(greeting)
            self._next = self._latest = Worker(socket.socket(fileno=descriptor), pid, Path(scratch))
        return self._next

    def close(self) -> None:
        """Stop the server, and wait until every worker is gone."""
        for worker in (self._current, self._next):
            if worker:
                worker.connection.close()
        self._control.close()
        if self._process.wait() < 0 and self._latest:  # it was killed, so tidy up in its place
            with suppress(OSError):
                os.killpg(self._latest.pid, signal.SIGKILL)
            for folder in self._latest.scratch, self._home:
                subprocess.run(["find", folder, "-delete"], check=False)
