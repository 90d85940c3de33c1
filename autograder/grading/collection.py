"""Collects the graders with pytest, through its public hooks, and reads their decorators."""

import ast
import inspect
import math
import os
import sys
import tempfile
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pytest
from gradescope_utils.autograder_utils import decorators as gradescope_decorators

from ..assignment.folder import Assignment
from ..assignment.scripts import nodes_of
from ..assignment.settings import VISIBILITIES
from ..assignment.store import Store
from ..errors import GraderFault
from ..result import CheckResult, tidy
from .checks import CheckSpec
from .fixtures import Fixtures, mark_of
from .student import Ask

_FILES = "gradescope_utils.autograder_utils.files"  # which has check_submitted_files
_SUBMISSION = ".submission"  # a folder with an empty file for each that was handed in
_LIBRARIES = {*sys.stdlib_module_names, "autograder", "gradescope_utils", "numpy", "pytest"}
# Reporting, caching and debugging are ours to do, or of no use here, and they cost time.
_UNWANTED = """
    cacheprovider debugging doctest faulthandler junitxml legacypath logging pastebin setuponly
    setupplan stepwise terminal terminalprogress threadexception unraisableexception warnings
""".split()  # noqa: SIM905


class Collection:
    """A pytest session that stays open. It waits in a thread, so that its items can be forked."""

    def __init__(self, assignment: Assignment) -> None:
        self._assignment = assignment
        self._fixtures = Fixtures(assignment)
        self._items: dict[str, pytest.Function] = {}
        self._errors: list[str] = []
        self._collected, self._closed = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._main, daemon=True)
        # Nothing that a TA has set for pytest may bear on a grade.
        with assignment.importable(), pytest.MonkeyPatch.context() as patch:
            for name in [name for name in os.environ if name.startswith("PYTEST_")]:
                patch.delenv(name)
            self._thread.start()
            self._collected.wait()
        if self._errors:
            self.close()
            raise GraderFault(f"The graders could not be loaded:\n{self._errors[0]}")
        self._has_hooks = any((assignment.reference / "graders").rglob("conftest.py"))
        self.specs = [_spec_of(item, assignment, self._has_hooks) for item in self._items.values()]

    def _main(self) -> None:
        folder = self._assignment.reference / "graders"
        arguments = [str(folder), "-c", os.devnull, f"--rootdir={folder}", f"--confcutdir={folder}"]
        arguments += ["--import-mode=importlib", "--assert=plain", "--disable-plugin-autoload"]
        arguments += ["--capture=no", *(f"-pno:{name}" for name in _UNWANTED)]
        try:
            pytest.main(arguments, [self, self._fixtures])
        finally:
            self._errors.append(
                "pytest stopped before it had collected them, for the reason above."
            )
            self._collected.set()

    @pytest.hookimpl(tryfirst=True)
    def pytest_configure(self, config: pytest.Config) -> None:
        # What pytest's core reads of the options of the plugins that are left out.
        vars(config.option).update(verbose=0, tbstyle="short", usepdb=False, trace=False)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if not report.passed:
            self._errors.append(report.longreprtext)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        self._items = {i.nodeid: i for i in session.items if isinstance(i, pytest.Function)}
        self._collected.set()
        self._closed.wait()
        return True

    def is_fixed(self) -> bool:
        """Tell whether the checks depend on the files alone, and not on the date or the machine."""
        paths = (self._assignment.reference / "graders").rglob("*.py")
        parts = (part for path in paths for part in ast.parse(path.read_bytes()).body)
        return not self._has_hooks and all(map(_is_fixed, parts))

    @contextmanager
    def folder(self, submitted: Iterable[str]) -> Iterator[Path]:
        """Make a working folder for one run, in which the provided files can be read."""
        provided = self._assignment.reference / "provided"
        with tempfile.TemporaryDirectory(prefix="graders-") as name:
            for path in provided.glob("*"):
                Path(name, path.name).symlink_to(path)
            if _FILES in sys.modules:
                for path in (Path(name, _SUBMISSION, file) for file in submitted):
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.touch()
            yield Path(name)

    def run(self, specs: Sequence[CheckSpec], store: Store, ask: Ask, folder: Path) -> None:
        """Run the tests. Call it only in a forked child, as an item can run only once."""
        files: Any = sys.modules.get(_FILES)
        if files and not os.path.isdir(files.SUBMISSION_BASE):  # as anywhere but on Gradescope
            files.check_submitted_files.__defaults__ = (str(folder / _SUBMISSION),)
        self._fixtures.run([(spec, self._items[spec.test]) for spec in specs], store, ask, folder)

    def close(self) -> None:
        here = os.getcwd()
        self._closed.set()
        self._thread.join()
        os.chdir(here)  # pytest goes back to where it started, among the provided files


def _spec_of(item: pytest.Function, assignment: Assignment, has_hooks: bool) -> CheckSpec:
    tags = [str(tag) for tag in mark_of(item, "tags", ())]
    topics = [tag for tag in tags if tag not in ("public", "hidden")] or ["other"]
    hidden = "public" not in tags or "hidden" in tags
    default = assignment.settings.feedback.hidden_visibility if hidden else "visible"
    visibility, weight = mark_of(item, "visibility", default), mark_of(item, "weight", 0)
    if not (isinstance(weight, int | float) and 0 <= weight < math.inf):
        raise GraderFault(f"{item.nodeid}: a weight must be a number, not negative: {weight!r}")
    if visibility not in VISIBILITIES:
        raise GraderFault(f"{item.nodeid}: Gradescope has no visibility named {visibility!r}.")
    title = (item.function.__doc__ or item.originalname).strip().partition("\n")[0].rstrip(".")
    node = _node_of(item.function)
    groups = () if has_hooks else _only_checks(item, node)
    unscored = CheckResult(
        function=topics[0],
        title=title + item.name.removeprefix(item.originalname).replace("[", " [", 1),
        number=mark_of(item, "number", ""),
        tags=(*topics, "hidden" if hidden else "public"),
        hidden=hidden,
        visibility=visibility,
        max_score=tidy(weight),
        groups=groups,
    )
    return CheckSpec(
        unscored,
        weight,
        test="" if groups else item.nodeid,
        checks_cases=bool(node and _calls_check(node)),
        error_text=mark_of(item, "hide_errors"),
        ranks=bool(mark_of(item, "leaderboard_column")),
    )


def _node_of(function: Any) -> ast.FunctionDef | None:
    code = getattr(inspect.unwrap(function), "__code__", None)
    nodes = nodes_of(code) if code and os.path.isfile(code.co_filename) else []
    return next((node for node in nodes if isinstance(node, ast.FunctionDef)), None)


def _only_checks(item: pytest.Function, node: ast.FunctionDef | None) -> tuple[str, ...]:
    """Return the groups that a test checks, if it is sure to do nothing else."""
    is_bare = item.fixturenames == ["check"] and not (item.cls or list(item.iter_markers()))
    is_wrapped = hasattr(item.function, "__wrapped__") or hasattr(item.module, "check")
    if node is None or is_wrapped or not is_bare:
        return ()
    groups = []
    for statement in node.body[bool(ast.get_docstring(node)) :]:
        match statement:
            case ast.Expr(ast.Call(ast.Name("check"), [ast.Constant(str(group))], [])):
                groups.append(group)
            case _:
                return ()
    return tuple(groups)


def _is_fixed(part: ast.AST) -> bool:
    """Tell whether this is an import, a constant, or a function with constant decorators."""
    match part:
        case ast.ImportFrom(module) if module:
            return module.partition(".")[0] in _LIBRARIES
        case ast.Import(names):
            return all(alias.name.partition(".")[0] in _LIBRARIES for alias in names)
        case ast.FunctionDef(name, decorator_list=decorators):
            return not name.startswith("pytest_") and all(map(_is_fixed, decorators))
        case ast.Expr(value) | ast.keyword(value=value):
            return _is_fixed(value)
        case ast.Call(ast.Name(name), args, keywords) if name in vars(gradescope_decorators):
            return all(map(_is_fixed, [*args, *keywords]))
    return isinstance(part, ast.Constant)


def _calls_check(node: ast.FunctionDef) -> bool:
    """Tell whether a test uses `check` for anything but `check.cases`."""
    uses = 0
    for part in ast.walk(node):
        match part:
            case ast.Name("check") | ast.Attribute(attr="check"):
                uses += 1
            case ast.Attribute(ast.Name("check") | ast.Attribute(attr="check"), "cases"):
                uses -= 1
    return uses > 0
