"""Meters a worker and its children from outside, where the student's code can't interfere."""

import math
import os
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from .limits import MEGABYTE, Limits

TICK = 0.05
_MAX_FILES = 10_000
_LONGEST_GAP = 0.5
_ASLEEP_AFTER = 0.3  # seconds without using a CPU


class Usage(NamedTuple):
    computing: float
    seconds: float  # computing or asleep, but not waiting for a CPU
    wall_seconds: float
    exceeded: str | None


class Watchdog:
    def __init__(self, server: int, scratch: Path, limits: Limits, given: int) -> None:
        """`given` is the size of the files that the worker starts with."""
        self.given = given
        self.server = server
        self.scratch = scratch
        self.limits = limits
        self.cpu_so_far = 0.0
        self.next_look = time.monotonic() + TICK
        self.idle_for = 0.0
        self.memory_at_start = 0

    def start(self) -> None:
        """Charge nothing of what the worker has used so far to import its packages."""
        processes = started_by(self.server)
        self.cpu_so_far = sum(sum(process.cpu_times()[:4]) for process in processes)
        self.memory_at_start = sum(map(_private, processes))

    def look(self, waited: float) -> Usage:
        """Return what was used since the last look, of which we spent `waited` seconds waiting."""
        import psutil  # most submissions finish before the first look

        server = psutil.Process(self.server)
        inherited = _private(server) if sys.platform == "linux" else self.memory_at_start
        cpu, memory, tasks, awake, unlinked = 0.0, 0, 0, False, 0
        processes = started_by(self.server)
        for process in processes:
            with suppress(psutil.Error), process.oneshot():
                cpu += sum(process.cpu_times()[:4])
                memory += max(0, _private(process) - inherited)
                tasks += process.num_threads()
                awake = awake or _is_awake(process.pid, process.status())
                unlinked += _unlinked_bytes(process.pid)

        if memory > self.limits.memory_mb * MEGABYTE and len(processes) > 1:
            # Children share their parent's pages. It is slower to count each page once.
            with suppress(psutil.Error, AttributeError):
                memory = min(
                    memory, sum(p.memory_full_info().pss for p in processes) - inherited // 2
                )

        # The kernel bounds the memory of one process, but only we can bound that of several.
        now = time.monotonic()
        self.next_look = now + (TICK / 5 if len(processes) > 1 else TICK)
        # A long gap means that we were suspended or held up, and says nothing about the worker.
        elapsed = min(waited, _LONGEST_GAP)
        computing = min(max(0.0, cpu - self.cpu_so_far), _LONGEST_GAP * tasks)
        self.idle_for = 0 if computing else self.idle_for + elapsed
        if sys.platform == "darwin":  # where every process is said to be running
            awake = self.idle_for < _ASLEEP_AFTER
        self.cpu_so_far = max(cpu, self.cpu_so_far)
        exceeded = None
        if server.status() == psutil.STATUS_ZOMBIE:
            exceeded = "crashed"
        elif tasks > self.limits.processes:
            exceeded = "processes"
        elif memory > self.limits.memory_mb * MEGABYTE:
            exceeded = "memory"
        elif self.bytes_written() + unlinked > self.limits.disk_mb * MEGABYTE:
            exceeded = "disk"
        asleep = 0.0 if awake else min(elapsed, 2 * TICK)
        return Usage(computing, max(computing, asleep), elapsed, exceeded)

    def bytes_written(self) -> float:
        return _size(self.scratch, self.limits.upload_files + _MAX_FILES) - self.given


def started_by(server: int) -> list[Any]:
    """Return the worker and all that it has started. They share the server's session.

    Asking each process for its session is far quicker than reading the machine's process tree.
    """
    import psutil

    found = []
    for pid in psutil.pids():
        try:
            if os.getsid(pid) == server != pid:
                found.append(psutil.Process(pid))
        except (OSError, psutil.Error):  # it has just ended
            continue
    return found


def _private(process: Any) -> int:
    """Return a process's memory, without the libraries that it has mapped."""
    used = process.memory_info()
    return int(used.rss - getattr(used, "shared", 0))


def _is_awake(pid: int, status: str) -> bool:
    """Tell whether any thread is running, or would be if it had a CPU or the disk."""
    if status in ("running", "disk-sleep"):
        return True
    with suppress(OSError):
        threads = Path(f"/proc/{pid}/task").glob("*/stat")
        return any(stat.read_bytes().rpartition(b") ")[2][:1] in b"RD" for stat in threads)
    return False


def _unlinked_bytes(pid: int) -> int:
    """Temporary files take room without showing in any folder."""
    with suppress(OSError):
        files = [descriptor.stat() for descriptor in Path(f"/proc/{pid}/fd").iterdir()]
        return sum(file.st_size for file in files if file.st_nlink == 0)
    return 0


def _size(scratch: Path, files: int) -> float:
    """Return the bytes in a folder, or infinity if it has more than so many files."""
    folders, size = [str(scratch)], 0
    while folders:
        try:
            with os.scandir(folders.pop()) as entries:
                for entry in entries:
                    size += entry.stat(follow_symlinks=False).st_size
                    files -= 1
                    if files < 0:
                        return math.inf
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(entry.path)
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError:
            return math.inf  # nested too deep to measure
    return size
