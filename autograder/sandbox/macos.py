"""On macOS: each worker is a new Python under sandbox-exec. Untested; the probe guards it.

Forking is no use here, because it can crash once NumPy has loaded Accelerate.
"""

import json
import os
import sys
import tempfile
from pathlib import Path
from typing import NoReturn

from . import runtime
from .environment import Environment
from .launcher import python_command
from .limits import Limits

_PROFILE = """(version 1) (deny default) (import "system.sb") (deny network*)
(allow process-fork process-exec sysctl-read file-read-metadata ipc-posix-sem)
(allow signal (target same-sandbox))
(allow file-read* (vnode-type DIRECTORY) (regex #"\\.dylib$") {readable})
(allow file-read* file-write* {scratch})"""


class MacConfinement:
    def __init__(self, limits: Limits, environment: Environment, *, confined: bool) -> None:
        self.environment = environment
        self.missing: list[str] = []
        self.scratch = Path(tempfile.mkdtemp("-worker")).resolve()
        package = Path(__file__).parent
        readable = [
            *runtime.python_files(environment),
            package.with_name("worker"),
            package.with_name("values"),
            *package.parent.glob("*.py"),
        ]
        readable += [Path(sys.executable), *Path(sys.executable).parent.parent.glob("pyvenv.cfg")]
        readable += [Path(sys.base_prefix, part) for part in ("Python", "Resources")]
        profile = _PROFILE.format(readable=_paths(readable), scratch=_paths([self.scratch]))
        self.prefix = ["/usr/bin/sandbox-exec", "-p", profile] if confined else []

    def prepare(self) -> None:
        """Do nothing, because each worker imports the packages for itself."""

    def become_worker(self, descriptor: int) -> NoReturn:
        os.set_inheritable(descriptor, True)
        environment = self.environment
        packages = environment.modules, environment.preload, environment.folder
        start = f"from autograder.worker import imports, serve; imports.settle_in{packages!r}; "
        start += f"imports.seed(); serve.serve({descriptor})"
        command = [*self.prefix, *python_command(start, environment, sys.path[-1])]
        os.execv(command[0], command)


def _paths(paths: list[Path]) -> str:
    quoted = (json.dumps(str(path.resolve()), ensure_ascii=False) for path in paths)
    return " ".join(f"(subpath {path})" for path in quoted)
