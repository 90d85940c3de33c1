"""Landlock: the kernel lets a worker open only the paths on a list. It needs no privilege."""

import os
from pathlib import Path

import py_landlock
from py_landlock import AccessFs
from py_landlock.abi import get_supported_fs

from . import runtime
from .environment import Environment

_READ = AccessFs.READ_FILE | AccessFs.READ_DIR
_WRITE = AccessFs.WRITE_FILE | AccessFs.TRUNCATE
_ARRANGE = AccessFs.MAKE_REG | AccessFs.MAKE_DIR | AccessFs.REMOVE_FILE | AccessFs.REMOVE_DIR


def ruleset(
    environment: Environment, scratch: Path, venv: Path, jail: Path | None
) -> py_landlock.RulesetFd | None:
    """Return the list for every worker to adopt, or None if this kernel has no Landlock."""
    try:
        known = get_supported_fs(py_landlock.get_abi_version())
    except py_landlock.LandlockError:
        return None
    rules = dict.fromkeys([jail] if jail else _readable(environment), _READ)
    if environment.programs:
        # A jail holds no other programs. Each program also runs the dynamic loader.
        loaders = [file for file in _mapped_files() if file.match("ld-*.so*")]
        runnable = [jail] if jail else [runtime.PYTHON, runtime.SHELL, *loaders, venv]
        rules |= dict.fromkeys(runnable, _READ | AccessFs.EXECUTE)
    rules[runtime.STANDARD_LIBRARY] = AccessFs.READ_DIR
    rules[(jail or Path("/")) / "dev/null"] = _READ | _WRITE
    rules[scratch] = _READ | _WRITE | _ARRANGE | AccessFs.REFER
    descriptor = py_landlock.create_ruleset(py_landlock.RulesetAttr(known))
    for path, access in rules.items():
        if path.exists():
            allowed = access & known if path.is_dir() else access & known & ~AccessFs.READ_DIR
            target = os.open(path, os.O_PATH)
            py_landlock.add_rule(descriptor, py_landlock.PathBeneathAttr(allowed, target))
            os.close(target)
    return descriptor


def enter(descriptor: py_landlock.RulesetFd) -> None:
    py_landlock.restrict_self(descriptor, None)


def _readable(environment: Environment) -> list[Path]:
    paths = [*runtime.python_files(environment), runtime.LOADER_CACHE, Path("/dev/urandom")]
    # Modules such as bz2 need libraries that lie beside the ones already loaded.
    folders = {file.parent for file in _mapped_files() if file.match("lib*.so*")}
    for folder in folders:
        paths += folder.glob("*.so*") if any(folder.glob("python*/")) else [folder]
    return paths


def _mapped_files() -> list[Path]:
    lines = Path("/proc/self/maps").read_text().splitlines()
    return list(map(Path, {line.split(maxsplit=5)[-1] for line in lines}))
