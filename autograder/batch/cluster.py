"""Grades on a Dask cluster. The assignment and the uploads travel with the tasks."""

import logging
import sys
import tempfile
import threading
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from ..assignment.folder import Assignment, grader_digest, opened
from ..build.zips import assignment_files, zipped
from ..errors import UserError
from ..submission.upload import Refusal, Upload
from .marker import Marked, Marker
from .schedule import Workforce

# In each of the cluster's processes. pytest isn't made for threads, so they take turns.
_turn = threading.Lock()
_markers: dict[tuple[bytes, bool], Marker] = {}
_resources = ExitStack()


@contextmanager
def cluster_workforce(
    assignment: Assignment, address: str, *, confined: bool
) -> Iterator[Workforce]:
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
        bundle = client.submit(bytes, zipped(assignment_files(assignment)), pure=False)
        version, threads = grader_digest(), sum(client.nthreads().values())
        if not threads:
            print(f"Waiting for a worker to join the cluster at {address}.", file=sys.stderr)
        try:
            yield Workforce(
                lambda upload: executor.submit(_mark, bundle, version, confined, upload),
                max(2, threads),
                dask.KilledWorker,
            )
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


def _mark(bundle: bytes, version: str, confined: bool, upload: Upload | Refusal) -> Marked:
    with _turn:
        if (bundle, confined) not in _markers:
            if grader_digest() != version:
                raise UserError("The cluster has another version of the grader. Install this one.")
            _close()
            archive = Path(
                _resources.enter_context(tempfile.TemporaryDirectory()), "assignment.zip"
            )
            archive.write_bytes(bundle)
            marker = Marker(_resources.enter_context(opened(archive)), archive, confined=confined)
            _resources.callback(marker.close)
            _markers[bundle, confined] = marker
        return _markers[bundle, confined].mark(upload)


def _release() -> None:
    """Leave no answers behind."""
    with _turn:
        _close()


def _close() -> None:
    _markers.clear()
    _resources.close()
