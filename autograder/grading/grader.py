"""Grades uploads in the sandbox, one after another, with all that they share set up once."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from pathlib import Path

from ..assignment.catalogue import Catalogue
from ..assignment.folder import Assignment
from ..assignment.reference import ReferenceRunner
from ..assignment.settings import check_function_names
from ..assignment.store import Store
from ..errors import GraderFault
from ..result import Result
from ..sandbox.channel import Channel
from ..sandbox.launcher import ForkServer
from ..sandbox.limits import MEGABYTE, Budget
from ..sandbox.runner import Job
from ..sandbox.self_check import check_confinement
from ..submission.upload import Refusal, Upload, UploadPath, read_upload
from ..worker.protocol import MAX_FREE_REPLY, Outcome
from .checks import CheckSpec, check_group, default_checks, numbered
from .graders import Graders
from .phases import grade_submission
from .session import Answerer, Homework

_REFERENCE_SHARE = 4  # the reference's worker gets this fraction of the memory limit


class Grader:
    def __init__(
        self, assignment: Assignment, store: Store, server: ForkServer, *secrets: Path
    ) -> None:
        """`secrets` are further paths that the sandbox has to keep from submissions."""
        self.assignment = assignment
        self.store = store
        limits = assignment.settings.limits
        limits = replace(limits, memory_mb=max(96, limits.memory_mb // _REFERENCE_SHARE))
        with ExitStack() as stack:
            graders = stack.enter_context(closing(Graders(assignment)))
            self._reference = ReferenceRunner(assignment, limits, confined=server.confined)
            stack.callback(self._reference.close)
            specs = _specs(assignment, store, graders)
            self.checks = tuple(spec.blank for spec in specs)
            self.functions = list(dict.fromkeys(spec.function for spec in specs))
            self.homework = Homework(
                settings=assignment.settings,
                wanted=assignment.wanted(self.functions),
                provided=assignment.provided,
                packages=assignment.environment.names,
                store=store,
                specs=specs,
                with_hidden={spec.function for spec in specs if spec.blank.hidden},
                catalogue=lambda function: assignment.catalogues.get(function) or Catalogue(),
                connect=partial(Channel, server),
                reference=self._answerer,
                run_tests=graders.run,
            )
            if server.confined:
                own = [assignment.solution, assignment.hidden / "store"]
                check_confinement(server, [*own, *secrets])
            self.close = stack.pop_all().close

    def read(self, path: UploadPath) -> Upload | Refusal:
        return read_for(self.assignment, self.functions, path)

    def grade(self, upload: Upload | Refusal, *, for_staff: bool = False) -> Result:
        """Grade an upload. A result `for_staff` shows hidden cases, so no student may see it."""
        return grade_submission(self.homework, upload, for_staff=for_staff)

    def own_upload(self, files: Mapping[str, bytes]) -> Upload:
        """Return the reference as an upload, with these files in place of its own."""
        return Upload(self.assignment.filename, {**self.assignment.solution_files(), **files}, ())

    def _answerer(self) -> Answerer:
        runner = self._reference.fresh(self.functions)

        def answer(script: bytes, budget: Budget) -> Outcome:
            return runner.run([Job([script], budget, MAX_FREE_REPLY)])[0][0]

        return answer


def _specs(assignment: Assignment, store: Store, graders: Graders) -> list[CheckSpec]:
    """Return the graders' checks, and default ones for the functions that have none."""
    settings, specs = assignment.settings, list(graders.specs)
    graded = {spec.function for spec in specs}
    for function in store.groups:
        # Next to graders, a function's cases count only if the settings give it points.
        if function not in graded and (not graded or settings.of(function).points is not None):
            specs += default_checks(function, store, settings)
    check_function_names(assignment.settings_file, settings, {spec.function for spec in specs})
    specs = numbered(
        [s for s in specs if s.weight or settings.leaderboard or not s.ranks], settings
    )
    for spec in specs:
        for group in spec.blank.groups:
            check_group(spec, group, store)
    if not specs:
        raise GraderFault(
            f"There is nothing to grade: {assignment.reference} has no cases and no graders."
        )
    return specs


def list_specs(assignment: Assignment, store: Store) -> list[CheckSpec]:
    """Return the assignment's checks without starting a sandbox."""
    with closing(Graders(assignment)) as graders:
        return _specs(assignment, store, graders)


def read_for(
    assignment: Assignment, functions: Sequence[str], path: UploadPath
) -> Upload | Refusal:
    limits, wanted = assignment.settings.limits, assignment.wanted(functions)
    try:
        return read_upload(
            path, wanted, max_bytes=limits.upload_mb * MEGABYTE, max_files=limits.upload_files
        )
    except Refusal as refusal:
        return refusal
