"""Gets ready to grade in the sandbox, in the order that takes least time. Light to import."""

import gc
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from ..assignment.base import Coursework
from ..assignment.folder import Assignment
from ..sandbox.launcher import ForkServer

if TYPE_CHECKING:
    from .session import Homework


@contextmanager
def open_homework(
    assignment: Coursework, *secrets: Path, confined: bool, preload: Sequence[str] = ()
) -> Iterator["Homework"]:
    """Start the sandbox, and yield what `grade_submission` needs for any number of uploads.

    `secrets` are further paths that the sandbox has to keep from submissions.
    """
    limits, environment = assignment.settings.limits, assignment.environment
    environment.activate()
    with ExitStack() as stack:
        server = ForkServer(limits, environment, confined=confined, preload=preload)
        stack.callback(server.close)
        # Only now, so that the server imports NumPy on another core while we do.
        from ..sandbox.self_check import check_confinement

        if isinstance(assignment, Assignment):
            from .assembly import homework_of

            homework = homework_of(assignment, server, stack)
        else:
            from .suite.collection import homework_of_suite

            homework = homework_of_suite(assignment, server)
        if confined:
            check_confinement(server, [*assignment.secrets(), *secrets])
        if not gc.isenabled():  # the command starts without it, as start-up makes no garbage
            gc.freeze()
            gc.enable()
        yield homework
