"""On Linux: chooses the layers that this machine offers, and puts each new worker inside them.

Nothing here proves that they are enough: the probe does.
"""

import os
import resource
import signal
import sys
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from ..worker import imports
from ..worker import serve as worker
from . import jail, landlock, pools, runtime, seccomp, signals
from .environment import Environment
from .limits import MEGABYTE, Limits, set_limit

_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER, _PR_SET_THP_DISABLE = 1, 36, 41


class LinuxConfinement:
    def __init__(
        self, limits: Limits, environment: Environment, home: Path, *, confined: bool
    ) -> None:
        """`home` is an empty folder for the server's own use."""
        self.limits = limits
        self.environment = environment
        self.missing: list[str] = []
        self.jail = None
        if confined and os.geteuid() == 0:
            try:
                self.jail = jail.Jail(environment)
            except OSError as error:
                self.missing.append(f"no chroot ({error})")
        self.scratch = self.jail.scratch if self.jail else home / "work"
        self.scratch.mkdir(exist_ok=True)
        venv = jail.VENV if self.jail else home / "python"
        if environment.programs:
            if not self.jail:
                runtime.make_venv(venv, environment)
            runtime.use_venv(venv)
        self.ruleset = self.filter = None
        if confined:
            root = self.jail.root if self.jail else None
            self.ruleset = landlock.ruleset(environment, self.scratch, venv, root)
            self.filter = seccomp.compile_filter(programs=environment.programs)
            self.missing += ["no Landlock in this kernel"] * (self.ruleset is None)
            self.missing += ["libseccomp is not installed"] * (self.filter is None)
        # Some containers refuse these, and none of them is needed to confine a worker.
        with suppress(OSError):  # a worker's orphans stay ours to meter and reap
            seccomp.prctl(_PR_SET_CHILD_SUBREAPER, 1)
        with suppress(OSError):  # huge pages fill memory faster than the watchdog can look
            seccomp.prctl(_PR_SET_THP_DISABLE, 1)
        with suppress(OSError):  # if a container runs out after all, the grader isn't the victim
            Path("/proc/self/oom_score_adj").write_text("1000")

    def prepare(self) -> None:
        """Import the packages. The memory that they take is not the student's."""
        pools.adapt()
        environment = self.environment
        self.worker_class = imports.borrow(environment.borrowed, environment.worker)
        imports.restrict(environment.modules, environment.preload, environment.folder)
        if linalg := sys.modules.get("scipy.linalg"):
            # NumPy and SciPy each reserve 32 MB for their first large product.
            square = sys.modules["numpy"].eye(200)
            linalg.inv(square @ square)
        self.mapped = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()

    def become_worker(self, descriptor: int, signal_pipe: int) -> NoReturn:
        self._limit()
        if self.jail:
            self.jail.enter()
        with suppress(OSError):
            seccomp.prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)  # after setuid, which clears it
        if self.ruleset is not None or self.filter:
            seccomp.forbid_new_privileges()
        if self.ruleset is not None:
            landlock.enter(self.ruleset)
            os.close(self.ruleset)
        if self.filter:
            self.filter()
            signals.send_through(signal_pipe)
            if self.environment.programs:
                signals.pretend_there_are_groups()
        os.register_at_fork(after_in_child=pools.lower_priority)
        imports.seed()
        worker.serve(descriptor, self.worker_class)

    def _limit(self) -> None:
        set_limit(resource.RLIMIT_AS, self.mapped + self.limits.memory_mb * MEGABYTE)
        # The kernel counts all of a user's tasks, so this is only a backstop to the watchdog.
        others = self.limits.processes if self.jail else _tasks_on_this_machine() + 256
        set_limit(resource.RLIMIT_NPROC, others + self.limits.processes)


def _tasks_on_this_machine() -> int:
    with open("/proc/loadavg", "rb", buffering=0) as load:
        return int(load.read().split()[3].partition(b"/")[2])
