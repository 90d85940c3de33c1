"""Keeps `multiprocessing` working for honest code, on Linux.

It normally needs /dev/shm, signals and exec. Each would be a way out, so workers have none.
"""

import _multiprocessing
import _thread
import ctypes
import mmap
import multiprocessing.context
import multiprocessing.heap
import os
import signal
import threading
import time
from contextlib import suppress
from typing import Any

from .seccomp import CHILD_NICENESS

_MAX_PID = 2**22
_real_semaphore: Any = _multiprocessing.SemLock
_sem_init = ctypes.CDLL(None).sem_init


class _Semaphore:
    """A semaphore in memory that children inherit, in place of a named one."""

    SEM_VALUE_MAX = _real_semaphore.SEM_VALUE_MAX
    pages: list[mmap.mmap] = []  # noqa: RUF012

    def __new__(cls, kind: int, value: int, maximum: int, name: str, unlink: bool) -> Any:
        cls.pages.append(mmap.mmap(-1, mmap.PAGESIZE))
        address = ctypes.addressof(ctypes.c_char.from_buffer(cls.pages[-1]))
        _sem_init(ctypes.c_void_p(address), 1, value)
        return _real_semaphore._rebuild(address, kind, maximum, None)


def adapt() -> None:
    """Called once in the fork server."""
    _multiprocessing.SemLock = _Semaphore
    multiprocessing.heap.Arena._dir_candidates = []  # type: ignore[attr-defined]
    contexts = multiprocessing.context._concrete_contexts  # type: ignore[attr-defined]
    contexts["spawn"] = contexts["forkserver"] = contexts["fork"]
    multiprocessing.context._default_context._default_context = contexts["fork"]  # type: ignore[attr-defined]
    os.cpu_count = lambda: 2  # so that Pool() has the same size on every machine
    threading.stack_size(2 * 2**20)  # stacks count against the memory limit


def _give_way() -> None:
    """A crowd of busy children would keep the watchdog from its CPU while they fill memory."""
    with suppress(OSError):
        os.setpriority(os.PRIO_PROCESS, 0, CHILD_NICENESS)


def relay_kills() -> None:
    """Called in each worker. A pool ends its children with os.kill; here they end themselves."""
    doomed = mmap.mmap(-1, _MAX_PID)
    real_kill, worker = os.kill, os.getpid()

    def kill(pid: int, number: int) -> None:
        if os.getpid() == worker and number in (signal.SIGTERM, signal.SIGKILL) and _is_child(pid):
            doomed[pid] = number
        else:
            real_kill(pid, number)

    def await_doom() -> None:
        while not doomed[os.getpid()]:
            time.sleep(0.005)
        os._exit(128 + doomed[os.getpid()])

    os.kill = kill
    os.register_at_fork(after_in_child=_give_way)
    os.register_at_fork(after_in_child=lambda: _thread.start_new_thread(await_doom, ()))


def _is_child(pid: int) -> bool:
    try:
        os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except OSError:
        return False
    return True
