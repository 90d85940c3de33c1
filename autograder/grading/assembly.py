"""Makes a `Homework` of an assignment in our own format, and lists its checks."""

from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial

from ..assignment.folder import Assignment
from ..assignment.hidden import current_store
from ..assignment.reference import ReferenceRunner
from ..assignment.settings import check_function_names
from ..assignment.store import Store
from ..errors import GraderFault
from ..result import functions_of
from ..sandbox.channel import Channel
from ..sandbox.launcher import ForkServer
from .checks import CheckSpec, check_group, default_checks, numbered
from .graders import Graders
from .session import Homework

_REFERENCE_SHARE = 4  # the reference's worker gets this fraction of the memory limit


def homework_of(assignment: Assignment, server: ForkServer, stack: ExitStack) -> Homework:
    """Return the homework of an assignment in our own format. `stack` closes what that opens."""
    store, limits = current_store(assignment), assignment.settings.limits
    limits = replace(limits, memory_mb=max(96, limits.memory_mb // _REFERENCE_SHARE))
    graders = stack.enter_context(closing(Graders(assignment)))
    reference = ReferenceRunner(assignment, limits, confined=server.confined)
    stack.callback(reference.close)
    specs = _specs(assignment, store, graders.specs)
    functions = functions_of(spec.unscored for spec in specs)
    return Homework(
        settings=assignment.settings,
        wanted=assignment.wanted(functions),
        provided=assignment.provided,
        packages=assignment.environment.names,
        store=store,
        specs=specs,
        with_hidden={spec.function for spec in specs if spec.unscored.hidden},
        catalogue=assignment.catalogue,
        connect=partial(Channel, server),
        reference=partial(reference.answerer, functions),
        run_tests=graders.run,
    )


def _specs(assignment: Assignment, store: Store, written: Sequence[CheckSpec]) -> list[CheckSpec]:
    """Return the graders' checks, and default ones for the functions that have none."""
    settings, specs = assignment.settings, list(written)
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
        for group in spec.unscored.groups:
            check_group(spec, group, store)
    if not specs:
        raise GraderFault(
            f"There is nothing to grade: {assignment.reference} has no cases and no graders."
        )
    return specs


def list_specs(assignment: Assignment, store: Store) -> list[CheckSpec]:
    """Return the assignment's checks without starting a sandbox."""
    with closing(Graders(assignment)) as graders:
        return _specs(assignment, store, graders.specs)
