"""A suite's folder, as it was given to Gradescope or as `autograder build` packs it."""

import hashlib
import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import tomli

from ...errors import UserError
from ...sandbox.environment import Environment, own_numpy
from ...sandbox.limits import MEGABYTE
from ...submission.types import Refusal, Upload, UploadPath
from ..base import Coursework
from ..packages import LOCK, environment_for, lock_for
from ..settings import read_settings
from .layout import HOW_TO_NAME, Layout
from .reading import Sources, read_harness
from .requirements import WELL_KNOWN_MODULES, installable, packages_of

PACKED = "suite"  # its folder in a built zip
OVERRULED = "The tests use the course's own"  # how a note starts
PROMISE = (
    "A suite's tests run in the student's process, so its answers and verdicts are within a "
    "determined cheater's reach, just as they are with its own runner."
)

# Its own runner has no limit for each test, so ours are looser than for our own assignments.
_DEFAULTS = {
    "leaderboard": True,
    "limits": {
        "function_seconds": 30,
        "load_seconds": 15,
        "wall_seconds": 180,
        "memory_mb": 512,
        "output_chars": 5000,
    },
}
_JUNK = {".git", ".DS_Store", "__MACOSX", "__pycache__", ".pytest_cache", "autograder.zip", LOCK}
_MARKS = ("pyvenv.cfg", ".journal.jsonl", "feedback.html", "submission_metadata.yml")
_OWN_MARKS = re.compile(rb"pytest\.mark\.\w*(weight|point|score|visib|hidden)")
_PROGRAMS = ("python", "python3", "sh", "/bin/sh", "cd", "echo", "printf")
_FOR_PYTEST = """pytest _pytest py pluggy iniconfig packaging pygments tomli exceptiongroup
    typing_extensions"""


class Suite(Coursework):
    def __init__(self, root: Path, apart: Collection[Path] = ()) -> None:
        """`apart` are paths that may lie in its folder, but are no part of it: a class, for one."""
        self.root = root.resolve()
        has_our_files = (self.root / LOCK).exists() or (self.root / "autograder/sandbox").exists()
        is_built = has_our_files and (self.root / PACKED).is_dir()
        self.folder = self.root / PACKED if is_built else _unwrapped(self.root)
        self.settings = read_settings(self.folder / "assignment.toml", _DEFAULTS)
        if self.settings.forbid or self.settings.functions:
            raise UserError(
                "assignment.toml: forbid and [functions] are not for an existing suite."
            )
        self._files = self._read_folder({path.resolve() for path in apart})
        self.harness = read_harness(self._files)
        self._sources = Sources(self._files, self.harness)
        # No part of an assignment in our own format may be taken for a suite.
        paths = (f"{self.folder}/{test}" for test in self.harness.tests)
        is_ours = any("/reference/graders/" in path for path in paths)
        if not self.harness.tests or is_ours or (self.folder / "reference").exists():
            raise NotASuite
        named = self.settings.files or [*filter(None, [self.settings.filename])]
        students_modules = {name.partition("/")[0].removesuffix(".py") for name in named}
        self._packages = self._asked_for = self.settings.packages
        toml = self._files.get("assignment.toml", b"").decode("utf-8-sig")
        if "packages" not in tomli.loads(toml):  # an empty list there means no packages
            imported = self._sources.foreign_packages - students_modules
            self._asked_for = packages_of(self._files, imported)
            self._packages = installable(self._asked_for, self.root)
        packages = {*self._installed.modules, *WELL_KNOWN_MODULES} - students_modules
        self.layout = Layout(self._sources, named, packages)
        self.files = list(self.layout.wanted)
        self.remarks = list(self._remarks())

    def _read_folder(self, apart: Collection[Path]) -> dict[str, bytes]:
        paths, most = list(_walk(self.folder, apart)), self.settings.limits.disk_mb
        if (size := sum(path.stat().st_size for path in paths)) > most * MEGABYTE:
            raise UserError(
                f"The suite holds {size / MEGABYTE:.1f} MB, which is past the limit of {most} MB. "
                "Remove what the tests don't need, or raise limits.disk_mb in assignment.toml."
            )
        files = {path.relative_to(self.folder).as_posix(): path.read_bytes() for path in paths}
        name = self.folder.name
        if "__init__.py" in files and any(f"from {name}.".encode() in c for c in files.values()):
            # The folder is itself a package, so its files go one level down.
            settings = {path: files[path] for path in files.keys() & {"assignment.toml"}}
            return {f"{name}/{path}": content for path, content in files.items()} | settings
        return files

    def _remarks(self) -> Iterator[str]:
        if self._packages != self._asked_for:
            yield (
                "The versions in the suite's requirements have no wheels, so newer ones are used. "
                "To choose them, set packages in assignment.toml."
            )
        code = b"".join(content for path, content in self._files.items() if path.endswith(".py"))
        if others := [name for name in self._sources.programs() if name not in _PROGRAMS]:
            yield (
                f"The tests start {', '.join(others)}, but the sandbox has only python3 and sh. "
                "A test that needs another program will fail for every student."
            )
        if _OWN_MARKS.search(code):
            yield (
                "The suite has pytest marks of its own for points or visibility, which are not "
                "read. Use gradescope-utils' @weight and @visibility on those tests."
            )
        if b"post_processor" in code or b"submission_metadata" in code:
            yield (
                "The suite's post_processor is not run, and its tests can't read "
                "submission_metadata.json. For a late penalty or an attempt limit, set [late] or "
                "[attempts] in assignment.toml."
            )

    @cached_property
    def _installed(self) -> Environment:
        """The suite's packages, with the test framework borrowed from the grader's own."""
        environment = environment_for(self._packages, self.root)
        needs_pytest = self.harness.uses_pytest or "pytest" in self._sources.foreign_packages
        ours = ["gradescope_utils", *_FOR_PYTEST.split() * needs_pytest]
        framework = (
            "with_pytest:PytestWorker"
            if self.harness.uses_pytest
            else "with_unittest:UnittestWorker"
        )
        absent = [name for name in ours if name not in environment.modules]
        paths = [own_numpy().with_name(name + end) for name in absent for end in ("", ".py")]
        return replace(
            environment,
            modules=(*environment.modules, *ours, "subprocess32"),
            borrowed=tuple(str(path) for path in paths if path.exists()),
            programs=True,
            worker=f"autograder.worker.suite.{framework}",
        )

    @cached_property
    def environment(self) -> Environment:
        """The packages, with all that the tests import of them loaded once for everyone."""
        installed, foreign = self._installed, self._sources.foreign
        parts = [f"{module}.{name}" for module, names in foreign.items() for name in names]
        preload = dict.fromkeys([*installed.preload, *foreign, *parts])
        return replace(installed, preload=tuple(preload))

    def wanted(self, functions: Iterable[str]) -> dict[str, list[str]]:
        return self.layout.wanted

    def solution_files(self) -> dict[str, bytes]:
        return self.layout.solution

    def given_files(self) -> Iterable[bytes]:
        given = self.layout.provided | self.layout.stubs
        return [content for path, content in given.items() if path.endswith(".py")]

    def secrets(self) -> list[Path]:
        return [self.folder / self.harness.tests[0]]

    def digest(self) -> str:
        total = hashlib.sha256()
        for path, content in self._files.items():
            total.update(os.fsencode(path) + hashlib.sha256(content).digest())
        return total.hexdigest()

    def packed(self) -> dict[str, bytes]:
        left_out = self.layout.unused - {*self.layout.solution_paths.values()}
        files = {f"{PACKED}/{p}": text for p, text in self._files.items() if p not in left_out}
        return files | {LOCK: lock_for(self._packages, self.root).encode()}

    def _read(self, wanted: Mapping[str, Sequence[str]], place: UploadPath) -> Upload:
        """Take the upload as it is if that will do, and otherwise search it for the files."""
        layout, whole, renamed = self.layout, None, []
        with suppress(Refusal):
            whole = super()._read({}, place)
        if whole and layout.is_complete(files := layout.in_folders(whole.files)):
            upload = replace(whole, files=files, name=", ".join(layout.handed_in_as.values()))
        else:
            upload = super()._read(wanted, place)
            names = {os.path.basename(path) for path in (whole.files if whole else ())}
            renamed = [n for n in layout.handed_in_as.values() if os.path.basename(n) not in names]
        notes = (*upload.notes, *map(_overruled, layout.overruled(upload.files)))
        files = layout.beside(upload.files)
        return replace(upload, files=files, notes=notes, renamed=tuple(renamed))

    def check_class(self, places: Sequence[UploadPath]) -> None:
        absent, doubtful, count = self.layout.guessed, self.layout.doubtful, 0
        for upload in self._uploads(places) if absent or doubtful else ():
            # Any spare file may have been taken for one of which no name is known.
            spare = [p for p in upload.renamed if self.files[1:] and not self.layout.wanted.get(p)]
            files = {path: text for path, text in upload.files.items() if path not in spare}
            absent = [path for path in absent if not self.layout.has(files, path)]
            doubtful = [path for path in doubtful if _overruled(path) in upload.notes]
            count += 1
            if not (absent or doubtful):
                return
        if absent:
            raise UserError(
                f"The tests use {', '.join(absent)}, which no submission has. If that is a "
                'package, list it in an assignment.toml beside the tests: packages = ["..."]. '
                f"Or else we are wrong about the files that students hand in. {HOW_TO_NAME}"
            )
        if doubtful and count > 1:
            raise UserError(
                f"The suite has its own {', '.join(doubtful)}, but so has every submission. We "
                f"can't tell which files students hand in. {HOW_TO_NAME}"
            )

    def _uploads(self, places: Iterable[UploadPath]) -> Iterator[Upload]:
        for place in places:
            with suppress(UserError):  # which is reported when it is graded
                if isinstance(upload := self.read((), place), Upload):
                    yield upload


class NotASuite(Exception):
    """The folder has no tests, or they are an assignment's in our own format."""


def _overruled(path: str) -> str:
    return f"{OVERRULED} {path}, and not the one in your upload."


def _unwrapped(folder: Path) -> Path:
    """Return the suite's top folder, without any that only wrap it."""
    match [path for path in folder.iterdir() if path.name not in _JUNK]:
        case [only] if only.is_dir() and only.name not in ("test", "tests"):
            return folder if (only / "__init__.py").exists() else _unwrapped(only)
    return folder


def _walk(folder: Path, apart: Collection[Path]) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if path.name in _JUNK or path.name.startswith(("._", "submission_metadata.")):
            continue
        if path.resolve() in apart or folder.resolve().is_relative_to(path.resolve()):
            continue
        if path.is_file():
            yield path
        elif path.is_dir() and not any((path / mark).exists() for mark in _MARKS):
            yield from _walk(path, apart)
