"""Grades on a Dask cluster. The assignment and the uploads travel with the tasks."""

import logging
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from ..assignment.base import Coursework
from ..assignment.folder import grader_digest, opened
from ..assignment.packages import LOCK
from ..build.zips import zipped
from ..errors import UserError
from .pool import Pool, TaskGrader

# In each of the cluster's processes. pytest isn't made for threads, so they take turns.
_turn = threading.Lock()
_graders: dict[tuple[bytes, bool], TaskGrader] = {}
_resources = ExitStack()


@contextmanager
def cluster_pool(assignment: Coursework, address: str, *, confined: bool) -> Iterator[Pool]:
    """Connect to the scheduler at `address`, and leave no answers on its workers afterwards."""
    try:
        import distributed
    except ImportError:
        raise UserError('--scheduler needs Dask: pip install "dask[distributed]"') from None
    dask: Any = distributed
    logging.disable(logging.ERROR)  # Dask would bury our one-line errors under its tracebacks
    try:
        client = dask.Client(address, timeout=10)
    except (OSError, ValueError) as error:
        raise UserError(f"There is no Dask scheduler at {address}: {error}") from None
    with client, client.get_executor(pure=False) as executor:
        # A task, and not scattered data, so that it can be had again if its worker dies.
        bundle = client.submit(bytes, _bundle(assignment), pure=False)
        version, threads = grader_digest(), sum(client.nthreads().values())
        if not threads:
            print(f"Waiting for a worker to join the cluster at {address}.", file=sys.stderr)
        submit = partial(executor.submit, _call, bundle, version, confined)
        try:
            yield Pool(submit, max(2, threads), dask.KilledWorker)
        except Exception as error:
            if isinstance(error, CancelledError) or client.status != "running":
                raise UserError(
                    f"The Dask scheduler at {address} has gone. Run it again to go on from here."
                ) from None
            raise
        finally:
            executor.shutdown(wait=False)
            if client.status == "running":
                with suppress(OSError):
                    client.run(_release, on_error="ignore")


def _bundle(assignment: Coursework) -> bytes:
    """Return the assignment as a zip, with its packages locked only if they are locked here."""
    files = assignment.packed()
    if not (assignment.environment.folder or (assignment.root / LOCK).exists()):
        files.pop(LOCK, None)  # it would ask for a NumPy that this Python may not have
    return zipped(files)


def _call(
    bundle: bytes, version: str, confined: bool, method: Callable[..., Any], *args: Any
) -> Any:
    """Call a method of this process's grader for the assignment in `bundle`."""
    with _turn:
        if (bundle, confined) not in _graders:
            if grader_digest() != version:
                raise UserError("The cluster has another version of the grader. Install this one.")
            _close()
            archive = Path(
                _resources.enter_context(tempfile.TemporaryDirectory()), "assignment.zip"
            )
            archive.write_bytes(bundle)
            grader = TaskGrader(
                _resources.enter_context(opened(archive)), archive, confined=confined
            )
            _resources.callback(grader.close)
            _graders[bundle, confined] = grader
        return method(_graders[bundle, confined], *args)


def _release() -> None:
    with _turn:
        _close()


def _close() -> None:
    _graders.clear()
    _resources.close()
