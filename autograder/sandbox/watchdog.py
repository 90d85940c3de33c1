"""Meters a worker and its children from outside, where the student's code can't interfere."""

import os
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from .limits import MEGABYTE, Limits

TICK = 0.05
_MAX_FILES = 5000


class Usage(NamedTuple):
    seconds: float  # computing or asleep, but not waiting for a CPU
    wall_seconds: float
    exceeded: str | None


class Watchdog:
    def __init__(self, server: int, scratch: Path, limits: Limits) -> None:
        self.server = server
        self.scratch = scratch
        self.limits = limits
        self.last_look = time.monotonic()
        self.cpu_so_far = 0.0
        self.tick = TICK  # the time until the next look

    def look(self, waited: float) -> Usage:
        """What was used since the last look, of which we spent `waited` seconds waiting."""
        import psutil  # most submissions finish before the first look

        server = psutil.Process(self.server)
        memory_of_server = server.memory_info()
        inherited = memory_of_server.rss - getattr(memory_of_server, "shared", 0)
        cpu, memory, tasks, awake, unlinked = 0.0, 0, 0, False, 0
        processes = server.children(recursive=True)
        for process in processes:
            with suppress(psutil.Error), process.oneshot():
                cpu += sum(process.cpu_times()[:4])
                memory += max(0, process.memory_info().rss - inherited)
                tasks += process.num_threads()
                awake = awake or _is_awake(process.pid, process.status())
                unlinked += _unlinked_bytes(process.pid)

        if memory > self.limits.memory_mb * MEGABYTE and len(processes) > 1:
            # Children share their parent's pages. It is slower to count each page once.
            with suppress(psutil.Error, AttributeError):
                memory = min(memory, sum(process.memory_full_info().pss for process in processes))

        # The kernel bounds the memory of one process, but only we can bound that of several.
        self.tick = TICK / 5 if len(processes) > 1 else TICK
        computing = max(0.0, cpu - self.cpu_so_far)
        self.cpu_so_far = max(cpu, self.cpu_so_far)
        self.last_look = time.monotonic()
        room = (self.limits.disk_mb + self.limits.upload_mb) * MEGABYTE - unlinked
        exceeded = None
        if server.status() == psutil.STATUS_ZOMBIE:
            exceeded = "crashed"
        elif tasks > self.limits.processes:
            exceeded = "processes"
        elif memory > self.limits.memory_mb * MEGABYTE:
            exceeded = "memory"
        elif _overflows(self.scratch, room, self.limits.upload_files + _MAX_FILES):
            exceeded = "disk"
        # A long wait means that we were held up ourselves, and says nothing about the worker.
        asleep = 0.0 if awake else min(waited, 2 * TICK)
        return Usage(max(computing, asleep), waited, exceeded)


def _is_awake(pid: int, status: str) -> bool:
    """Whether any thread is running, or would be if it had a CPU or the disk."""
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


def _overflows(scratch: Path, room: int, files: int) -> bool:
    folders = [str(scratch)]
    while folders and room >= 0:
        try:
            with os.scandir(folders.pop()) as entries:
                for entry in entries:
                    room -= entry.stat(follow_symlinks=False).st_size
                    files -= 1
                    if files < 0:
                        return True
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(entry.path)
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError:
            return True  # nested too deep to measure
    return room < 0
