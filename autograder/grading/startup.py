"""Starts a Grader, in the order that takes least time. Light to import."""

import gc
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from ..assignment.base import Coursework
from ..sandbox.launcher import ForkServer

if TYPE_CHECKING:
    from .grader import Grader


@contextmanager
def open_grader(
    assignment: Coursework, *secrets: Path, confined: bool, preload: Sequence[str] = ()
) -> Iterator["Grader"]:
    assignment.environment.activate()
    with closing(
        ForkServer(
            assignment.settings.limits, assignment.environment, confined=confined, preload=preload
        )
    ) as server:
        # Only now, so that the server imports NumPy on another core while we import pytest.
        from .grader import Grader

        with closing(Grader(assignment, server, *secrets)) as grader:
            if not gc.isenabled():  # the command starts without it, as start-up makes no garbage
                gc.freeze()
                gc.enable()
            yield grader
