"""Lists and runs an assignment's graders, which are its pytest tests.

A grader that only says `check("group")` never has to run, as we know what it would do. Any other
runs in a forked child, so that nothing that it does outlasts one student. The child asks this
process whenever it needs the student's code.
"""

import os
import signal
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..assignment.folder import Assignment
from ..assignment.packages import cached
from ..errors import GraderFault
from ..files import digest, write_atomically
from ..result import CheckResult
from ..sandbox.runner import request
from ..values import wire
from ..worker.protocol import MAX_FREE_REPLY
from .checks import CheckRun, CheckSpec, check_group
from .session import Session, run_of

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

    from .collection import Collection


class Graders:
    """The instructor's pytest tests, in reference/graders."""

    def __init__(self, assignment: Assignment) -> None:
        self._assignment = assignment
        self._collection: Collection | None = None
        self.specs = self._list() if (assignment.reference / "graders").is_dir() else []

    def _collected(self) -> "Collection":
        from .collection import Collection  # which imports pytest

        self._collection = self._collection or Collection(self._assignment)
        return self._collection

    def _list(self) -> list[CheckSpec]:
        """Return the checks, from the cache if we can. Starting pytest is a third of a run."""
        path = cached("checks", [self._assignment.digest(), digest(Path(__file__).parent)])
        with suppress(OSError, ValueError, TypeError):
            rows = wire.decode(path.read_bytes())
            return [CheckSpec(CheckResult(*unscored), *rest) for unscored, *rest in rows]
        collection = self._collected()
        if collection.is_fixed():
            with suppress(OSError):
                path.parent.mkdir(0o700, parents=True, exist_ok=True)
                write_atomically(path, wire.encode(collection.specs))
        return collection.specs

    def run(self, specs: Sequence[CheckSpec], session: Session) -> list[CheckRun]:
        from multiprocessing import Pipe  # which most runs never need

        collection = self._collected()
        ours, theirs = Pipe()

        def ask(*message: object) -> Any:
            theirs.send(message)
            return theirs.recv()

        with collection.folder(session.upload.files) as folder, ours, theirs:
            if (child := os.fork()) == 0:
                try:
                    ours.close()
                    collection.run(specs, session.homework.store, ask, folder)
                finally:
                    os._exit(0)
            theirs.close()
            try:
                runs = [_serve(spec, session, ours) for spec in specs]
                with suppress(EOFError):
                    ours.recv()  # it ends once its fixtures are torn down
                return runs
            finally:
                os.kill(child, signal.SIGKILL)
                os.waitpid(child, 0)

    def close(self) -> None:
        if self._collection:
            self._collection.close()


def _serve(spec: CheckSpec, session: Session, child: "Connection") -> CheckRun:
    """Answer one test's requests until it has finished."""
    runner, so_far = session.runner, run_of(spec, [], ())
    while True:
        try:
            message = child.recv()
        except EOFError:
            raise GraderFault(f"The grader {spec.test} ended its own process.") from None
        match message:
            case "check", group:
                check_group(spec, group, session.homework.store)
                batch = spec, session.cases(spec, [group]), session.budget(spec)
                [results] = session.run_cases([batch])
                so_far = run_of(spec, [*so_far.results, *results], (*so_far.groups, group))
                child.send(run_of(spec, results, ()).kind)
            case ("worker",):
                runner.start()
                child.send(runner.generation)
            case "act", *arguments:
                budget = session.budget(spec)
                child.send(runner.act(request("act", *arguments), budget, 2 * MAX_FREE_REPLY))
            case "fault", text:
                raise GraderFault(text)
            case "done", fields:
                child.send(None)
                return so_far._replace(**fields)
