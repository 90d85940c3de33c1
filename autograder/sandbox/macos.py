"""On macOS: each worker is a new Python under sandbox-exec, which the probe checks at start-up.

The server never loads NumPy here, because a process that has loaded Accelerate may crash if forked.
"""

import json
import os
import sys
import warnings
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import NoReturn

from . import pools, runtime
from .environment import Environment
from .launcher import python_command
from .limits import Limits

_SANDBOX_EXEC = "/usr/bin/sandbox-exec"
# system.sb lets a program start. It also allows every sysctl, and "deny default" doesn't cover
# process-info: either one gives away another process's environment. Later rules win.
_PROFILE = """(version 1) (deny default) (import "system.sb")
(deny network* sysctl-read process-info* mach-lookup)
(allow sysctl-read
  (sysctl-name-prefix "hw.") (sysctl-name-prefix "machdep.cpu.") (sysctl-name-prefix "kern.os")
  (sysctl-name "kern.argmax" "kern.hostname" "kern.maxfilesperproc" "kern.secure_kernel"
    "kern.usrstack64" "kern.version" "sysctl.proc_cputype" "sysctl.proc_translated"))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow process-info* (target self))
(allow signal (target same-sandbox))
(allow process-fork file-read-metadata ipc-posix-sem)
(allow process-exec {runnable})
(allow file-read* {listable})
(allow file-read* file-map-executable (regex #"\\.dylib$") {readable} {runnable})
(allow file-read* file-write* {scratch})"""
_SHELLS = ("/bin/sh", "/bin/bash", "/bin/dash", "/bin/zsh")  # the first starts one of the others


class MacConfinement:
    def __init__(
        self, limits: Limits, environment: Environment, home: Path, *, confined: bool
    ) -> None:
        """`home` is an empty folder for the server's own use."""
        self.environment = environment
        self.missing: list[str] = []
        self.scratch, self.venv = home / "work", home / "python"
        self.scratch.mkdir()
        if environment.programs:
            runtime.make_venv(self.venv, environment)
        self.prefix = [_SANDBOX_EXEC, "-p", self._profile()] if confined else []

    def _profile(self) -> str:
        package, python = Path(__file__).parents[1], Path(sys.executable)
        # A framework's Python is a stub that starts the real one, in Resources.
        runnable = [python, runtime.PYTHON, Path(sys.base_prefix, "Resources")]
        runnable += map(Path, _SHELLS if self.environment.programs else ())
        readable = [*runtime.python_files(self.environment), self.venv]
        readable += [part for part in package.iterdir() if part.name != "bundled"]
        readable += [python.parents[1] / "pyvenv.cfg", Path(sys.base_prefix, "Python")]
        listable = [Path("/"), package, *map(Path, sys.path)]
        return _PROFILE.format(
            runnable=_filters("subpath", runnable),
            readable=_filters("subpath", readable),
            listable=_filters("literal", listable),
            scratch=_filters("subpath", [self.scratch]),
        )

    def prepare(self) -> None:
        """Let a student's pool fork even though the system's frameworks are loaded."""
        os.environ["OBJC_DISABLE_INITIALIZE_FORK_SAFETY"] = "YES"

    def become_worker(self, descriptor: int, signal_pipe: int) -> NoReturn:
        os.set_inheritable(descriptor, True)
        options = json.dumps([descriptor, asdict(self.environment), str(self.venv)])
        start = f"from autograder.sandbox.macos import work; work({options!r})"
        command = [*self.prefix, *python_command(start, self.environment, sys.path[-1])]
        os.execv(command[0], command)


def work(options: str) -> NoReturn:
    """Be the worker, in the new Python."""
    import gc

    from ..worker import imports, serve

    descriptor, values, venv = json.loads(options)
    environment = Environment(**values)
    os.set_inheritable(descriptor, False)
    if environment.programs:
        runtime.use_venv(Path(venv))
    pools.adapt()
    worker_class = imports.borrow(environment.borrowed, environment.worker)
    imports.restrict(environment.modules, environment.preload, environment.folder)
    # Accelerate on recent chips reports these for any large enough product.
    warnings.filterwarnings("ignore", ".* encountered in matmul", RuntimeWarning)
    gc.freeze()
    gc.enable()
    imports.seed()
    serve.serve(descriptor, worker_class)


def _filters(kind: str, paths: Iterable[Path]) -> str:
    quoted = (json.dumps(str(path.resolve()), ensure_ascii=False) for path in paths)
    return " ".join(f"({kind} {path})" for path in quoted)
