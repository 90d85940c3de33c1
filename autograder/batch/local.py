"""Grades on this machine's cores."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, suppress

from ..submission.upload import Refusal, Upload
from .marker import Marked, Marker
from .schedule import Workforce

_marker: Marker  # in each of the pool's processes


@contextmanager
def local_workforce(marker: Marker, jobs: int) -> Iterator[Workforce]:
    # Forked, so that nothing is imported twice. These are graders: no student's code runs in them.
    pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("fork"), _begin, (marker,))
    try:
        yield Workforce(lambda upload: pool.submit(_mark, upload), jobs)
    except BaseException:
        for child in multiprocessing.active_children():
            child.kill()
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def _begin(marker: Marker) -> None:
    global _marker
    _marker = marker
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to act on
    # A grader then isn't woken for each of its worker's messages. Only Linux has this policy.
    with suppress(AttributeError, OSError):
        os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
    threading.Thread(target=_follow_parent, daemon=True).start()


def _follow_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _mark(upload: Upload | Refusal) -> Marked:
    return _marker.mark(upload)


def cores() -> int:
    available = getattr(os, "sched_getaffinity", None)
    return len(available(0)) if available else os.cpu_count() or 1
