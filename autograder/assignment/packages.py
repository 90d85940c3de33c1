"""Gives an assignment its packages, in the same versions everywhere. Light to import.

A list of packages is resolved once into a lock, and a lock is installed once into a folder. Both
are cached, so only the first use needs the network, or `installer`.
"""

import hashlib
import json
import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path

from ..errors import UserError
from ..files import write_atomically
from ..sandbox.environment import Environment, own_numpy

LOCK = "packages.lock"
NUMPY = "numpy==2.2.6"  # the last one for Gradescope's Python 3.10
_NUMPY_HAS_WHEELS = sys.version_info < (3, 14)
_HEADING = "# The exact versions for packages = "
_RECIPE = "1"  # part of an installed folder's name, so raise it when `installer.install` changes
_INDEX = ".modules.json"  # in an installed folder: the top-level modules of each package


def environment_for(packages: Sequence[str], root: Path) -> Environment:
    """Return the environment of the assignment in the folder `root`, installing it if need be."""
    pins = _pins(lock_for(packages, root))
    own = tuple(
        f"numpy=={found.stem.partition('-')[2]}"
        for found in own_numpy().parent.glob("numpy-*.dist-info")
    )
    is_locked = packages or (root / LOCK).exists() or _is_old_zip(root)
    if pins == own or not (is_locked or _NUMPY_HAS_WHEELS):
        return Environment(own)

    python = [sys.implementation.cache_tag, sys.abiflags, sys.platform, os.uname().machine]
    folder = cached("environments", [_RECIPE, *python, *pins])
    if not folder.exists():
        from . import installer

        installer.install(pins, folder, _INDEX)
    modules: dict[str, list[str]] = json.loads((folder / _INDEX).read_bytes())
    listed = {canonical(name): name for name in map(name_in, packages)}
    listed.pop("numpy", None)
    return Environment(
        requirements=pins,
        modules=tuple(sorted({module for names in modules.values() for module in names})),
        names=("NumPy", *listed.values()),
        folder=str(folder),
        preload=tuple(module for name in sorted(listed) for module in modules.get(name, ())),
    )


def lock_text(packages: Sequence[str], root: Path) -> str:
    """Return the exact versions as a requirements file, and keep them in `root` for next time."""
    text = lock_for(packages, root)
    if (packages or (root / LOCK).exists()) and text != _read_lock(root):
        write_atomically(root / LOCK, text)
    return text


def locked_packages(root: Path) -> list[str] | None:
    """Return the packages for which `root` has a lock, if it has one."""
    heading = re.search(rf"(?m)^{_HEADING}(\[.*\])", _read_lock(root))
    return list(json.loads(heading[1])) if heading else None


def name_in(requirement: str) -> str:
    """Return the name with which a requirement such as "pandas>=2" starts."""
    return re.split(r"[^\w.-]", requirement.strip())[0]


def canonical(name: str) -> str:
    """Return the one spelling that stands for all spellings of a package's name."""
    return re.sub(r"[-_.]+", "-", name).lower()


def lock_for(packages: Sequence[str], root: Path) -> str:
    """Return the lock in `root` if it is for these packages, or else the nearest that is."""
    heading = f"{_HEADING}{json.dumps(sorted(packages))}"
    earlier = _read_lock(root)
    if heading in map(str.strip, earlier.splitlines()):
        return earlier
    if not packages:
        return f"{heading}\n{_numpy_of_old_zip(root) if _is_old_zip(root) else NUMPY}\n"
    preferred = _pins(earlier) or (NUMPY,)
    path = cached("locks", [heading, *preferred])
    if not path.exists():
        from . import installer

        installer.resolve(packages, preferred, path)
    return f"{heading}\n{path.read_text('utf-8')}"


def _read_lock(root: Path) -> str:
    path = root / LOCK
    text = path.read_text("utf-8-sig", "replace") if path.exists() else ""
    if not all(map(name_in, _pins(text))):
        raise UserError(
            f"{path} is not a list of packages in UTF-8. Restore it from git, or delete it to "
            "choose the versions again."
        )
    return text


def _pins(text: str) -> tuple[str, ...]:
    lines = (line.partition("#")[0].strip() for line in text.splitlines())
    return tuple(filter(None, lines))


def _is_old_zip(root: Path) -> bool:
    """Return whether `root` is an unpacked zip from version 0.1, which wrote no lock."""
    has_grader = (root / "autograder").is_dir() and (root / "requirements.txt").is_file()
    return has_grader and not (root / "student_template").exists()


def _numpy_of_old_zip(root: Path) -> str:
    from packaging.requirements import Requirement

    gradescope = {"python_version": "3.10", "python_full_version": "3.10.12"}
    for line in _pins((root / "requirements.txt").read_text("utf-8-sig")):
        if canonical(name_in(line)) == "numpy":
            numpy = Requirement(line)
            if not numpy.marker or numpy.marker.evaluate(gradescope):
                return f"numpy{numpy.specifier}"
    return NUMPY


def cached(kind: str, key: Sequence[str]) -> Path:
    """Return the place in the cache for the thing of this kind that `key` describes."""
    cache = Path(sys.prefix, "autograder-cache")  # setup.sh makes it where HOME may change
    if not cache.is_dir():
        import platformdirs

        cache = platformdirs.user_cache_path("bayes-autograder")
    return cache.resolve() / kind / hashlib.sha256(repr(key).encode()).hexdigest()[:16]
