"""For root: a chroot that holds only Python's files, and a spare uid to run there as.

It needs no mounts or namespaces, so it works in plain Docker. It is built once from hard links,
which also reach a Python under a closed home folder without opening that folder.
"""

import hashlib
import os
import random
import re
import shutil
import stat
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from . import runtime
from .environment import Environment

VENV = Path("/python")  # as a worker sees it
_JAILS = Path("/var/cache/bayes-autograder")
_SPARE_UIDS = range(61000, 65000)
_SCRATCH = "workers"  # not "tmp", where Python's own files may lie
_RECIPE = 4  # part of a jail's name, so raise it when `_fill` changes
_DEVICES = {"null": (1, 3), "urandom": (1, 9)}


class Jail:
    """The shared, read-only root, with a uid and a scratch folder for this server alone."""

    def __init__(self, environment: Environment) -> None:
        self.root = _find_or_build(environment)
        for uid in random.sample(_SPARE_UIDS, len(_SPARE_UIDS)):
            with suppress(FileExistsError):
                (self.root / _SCRATCH / str(uid)).mkdir(0o700)  # which also claims the uid
                break
        else:
            raise OSError(f"no spare uid is left in {self.root / _SCRATCH}")
        self.uid = uid
        self.scratch = self.root / _SCRATCH / str(uid)
        try:
            os.chown(self.scratch, uid, uid)
            self._try_entering()
        except OSError:
            self.scratch.rmdir()
            raise

    def _try_entering(self) -> None:
        """Enter the jail in a child, since root in a restricted container may not be allowed to."""
        if (pid := os.fork()) == 0:
            try:
                self.enter()
                os._exit(0)
            finally:
                os._exit(1)
        if os.waitpid(pid, 0)[1]:
            raise PermissionError("chroot or setuid is not permitted")

    def enter(self) -> None:
        os.chroot(self.root)
        os.setgroups([])
        os.setgid(self.uid)
        os.setuid(self.uid)
        os.chdir(f"/{_SCRATCH}/{self.uid}")


def _find_or_build(environment: Environment) -> Path:
    """Return the jail for this Python and environment."""
    sources = [Path(sys.executable).resolve(), environment.numpy() / "__init__.py"]
    sources += map(Path, environment.borrowed)
    sources += [runtime.LOADER_CACHE] * runtime.LOADER_CACHE.exists()
    versions = [(str(path), int(path.stat().st_mtime)) for path in sources]
    root = (
        _JAILS
        / hashlib.sha256(repr([_RECIPE, versions, environment.programs]).encode()).hexdigest()[:16]
    )
    if not root.exists():
        _JAILS.mkdir(0o700, parents=True, exist_ok=True)
        _remove_unused()
        with tempfile.TemporaryDirectory(dir=_JAILS) as draft:
            _fill(Path(draft, "root"), environment)
            with suppress(OSError):  # another grader may have got there first
                Path(draft, "root").rename(root)
    return root


def _remove_unused() -> None:
    for scratches in _JAILS.glob(f"*/{_SCRATCH}"):
        with suppress(OSError):
            if scratches.stat().st_mtime < time.time() - 24 * 3600:
                scratches.rmdir()  # fails while the jail is in use
                scratches.parent.rename(unused := tempfile.mkdtemp(dir=_JAILS))
                shutil.rmtree(unused)


def _fill(root: Path, environment: Environment) -> None:
    files = [path for path in runtime.python_files(environment) if path.is_file()]
    for top in runtime.python_files(environment):
        for folder, _, names in os.walk(top):  # even "tests": numpy.testing imports from one
            files += [Path(folder, name) for name in names if ".opt-" not in name]
    binaries = [file for file in files if file.suffix == ".so"]
    if environment.programs:
        runtime.make_venv(root / VENV.name, environment)
        binaries += [runtime.PYTHON, runtime.SHELL]
    needs = subprocess.run(["ldd", *binaries], capture_output=True, text=True, check=False).stdout
    libraries = re.findall(r"(?:\t|=> )(/.*?)(?= => | \(0x)", needs)
    files += [*binaries, *(Path(os.path.normpath(path)) for path in libraries)]
    for file in {*files, runtime.LOADER_CACHE}:
        if file.is_file():
            _link_or_copy(file.resolve(), root / file.relative_to("/"))
    (root / _SCRATCH).mkdir(0o711, exist_ok=True)
    (root / "dev").mkdir(exist_ok=True)
    for name, numbers in _DEVICES.items():
        with suppress(PermissionError):
            os.mknod(root / "dev" / name, stat.S_IFCHR, os.makedev(*numbers))
            (root / "dev" / name).chmod(0o666)


def _link_or_copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    # A link shares its permissions with the original, and those aren't ours to change.
    mode = 0o755 if source.stat().st_mode & stat.S_IXUSR else 0o644
    if source.stat().st_mode & 0o007 == mode & 0o007:
        with suppress(OSError):
            return os.link(source, target)
    shutil.copy2(source, target)
    return target.chmod(mode)
