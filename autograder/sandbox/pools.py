"""Keeps `multiprocessing` working for honest code, and the same on every machine.

It normally starts new Pythons, which couldn't load the submission, and on Linux needs /dev/shm.
"""

import _multiprocessing
import ctypes
import mmap
import multiprocessing.context
import multiprocessing.heap
import os
import sys
import threading
from contextlib import suppress
from typing import Any

CHILD_NICENESS = 10
_real_semaphore: Any = _multiprocessing.SemLock


class _Semaphore:
    """A semaphore in memory that children inherit, in place of a named one."""

    SEM_VALUE_MAX = _real_semaphore.SEM_VALUE_MAX
    pages: list[mmap.mmap] = []  # noqa: RUF012

    def __new__(cls, kind: int, value: int, maximum: int, name: str, unlink: bool) -> Any:
        cls.pages.append(mmap.mmap(-1, mmap.PAGESIZE))
        address = ctypes.addressof(ctypes.c_char.from_buffer(cls.pages[-1]))
        ctypes.CDLL(None).sem_init(ctypes.c_void_p(address), 1, value)
        return _real_semaphore._rebuild(address, kind, maximum, None)


def adapt() -> None:
    """Make every pool fork, and have two processes by default."""
    if sys.platform == "linux":  # macOS has only named semaphores
        _multiprocessing.SemLock = _Semaphore
    multiprocessing.heap.Arena._dir_candidates = []  # type: ignore[attr-defined]
    contexts = multiprocessing.context._concrete_contexts  # type: ignore[attr-defined]
    contexts["spawn"] = contexts["forkserver"] = contexts["fork"]
    multiprocessing.context._default_context._default_context = contexts["fork"]  # type: ignore[attr-defined]
    os.cpu_count = lambda: 2
    vars(os)["sched_getaffinity"] = lambda pid: {0, 1}
    if sys.version_info >= (3, 13):
        os.process_cpu_count = os.cpu_count
    threading.stack_size(2 * 2**20)  # stacks count against the memory limit


def lower_priority() -> None:
    """Lower a child's priority, or a crowd of them could starve the watchdog and fill memory."""
    with suppress(OSError):
        os.setpriority(os.PRIO_PROCESS, 0, CHILD_NICENESS)
