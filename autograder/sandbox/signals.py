"""Lets a worker signal its own children, on Linux, by asking the fork server to do it.

seccomp can't tell a child from the grader, so it refuses every signal. The server can.
"""

import os
import signal
import struct
from contextlib import suppress
from os import getpgid, kill  # the real ones
from pathlib import Path

_REQUEST = struct.Struct("ii")  # a process id and a signal


def send_through(pipe: int) -> None:
    """In a worker, make the signals that are refused into requests on this pipe."""

    def relayed_kill(pid: int, number: int) -> None:
        try:
            kill(pid, number)
        except PermissionError:
            if pid <= 0 or pid == os.getpid() or getpgid(pid) != getpgid(0):
                raise
            os.write(pipe, _REQUEST.pack(pid, number))

    os.kill = relayed_kill


def pretend_there_are_groups() -> None:
    """In a worker, let a child stand for the process group that seccomp kept it from starting."""
    os.getpgid = lambda pid: pid if getpgid(pid) == getpgid(0) else getpgid(pid)
    os.killpg = os.kill


def pass_on(pipe: int, worker: int) -> None:
    """In the server, read one request, and send its signal if it is for the worker's group."""
    with suppress(OSError, struct.error):
        pid, number = _REQUEST.unpack(os.read(pipe, _REQUEST.size))
        targets = [pid] if pid > 0 else []
        for target in targets:
            with suppress(OSError):
                if getpgid(target) == worker:
                    if number in (signal.SIGKILL, signal.SIGTERM):  # end what a shell started too
                        targets += _children(target)
                    kill(target, number)


def _children(pid: int) -> list[int]:
    with suppress(OSError):  # not every kernel lists them
        return list(map(int, Path(f"/proc/{pid}/task/{pid}/children").read_bytes().split()))
    return []
