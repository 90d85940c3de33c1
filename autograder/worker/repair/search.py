"""Searches for a few small edits that make a student's function right.

Every single edit is tried first, the most plausible first. Then the search builds on the versions
that came closest. All its limits are counts of steps, so the result doesn't depend on the machine.
"""

import ast
import heapq
import pickle
import sys
import warnings
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from hashlib import blake2b
from itertools import count
from types import CodeType, FrameType
from typing import Any, NamedTuple

import numpy as np

from ..rules import keywords_of
from .edits import Edit, edits_of
from .guards import METER, OutOfSteps, place_of
from .trees import difference, names_in
from .workbench import Modules, Workbench

_MOST_EDITS = 3
_MOST_COST = 12.5  # of all the edits together: beyond this it is a rewrite
_COST_OF_AN_EDIT = 1  # on top of its own, so that fewer edits are preferred
_FAR_FETCHED = 4  # an edit that costs more is only tried alone
_SEARCH_STEPS = 4_000_000
_SECOND_LOOK = 400_000  # for a simpler repair, once one with several edits is found
_SHORT_RUN = 1_500  # steps for a call, unless the student's own code needed more
_LONG_RUN = 2_000_000  # for a large case, once every other case is right
_STEPS_TO_CALL = 100
_STEPS_IN_PACKAGE = 2  # for each call inside a package such as pandas, which has no meter
_STEPS_TO_JUDGE = 200
_STEPS_TO_ASK = 1_000  # for each stand-in that a call may use
_STEPS_TO_COMPILE = 5  # for each node
_STEPS_TO_LIST = 25  # for each edit
_WRONG_PROBES, _RIGHT_PROBES = 5, 3
_QUICK = {*sys.stdlib_module_names, "autograder", "numpy"}  # too quick to be worth counting
# Edited code that uses these could wait for ever, or harm the files of a student who runs it.
_UNSAFE = frozenset(
    {"input", "os", "shutil", "subprocess", "sleep", ".sleep", ".unlink", ".rename", ".write"}
    | {".writelines", ".write_text", ".write_bytes", ".dump", ".save", ".savetxt", ".to_csv"}
    | {"multiprocessing", "threading", "Pool", "Thread", "ProcessPoolExecutor", ".submit"}
)


class Trial(NamedTuple):
    run: Callable[[], object]  # calls the function as it now stands, on fresh arguments
    is_right: Callable[[object], bool]  # judges what `run` returned, or the Exception it raised


class Repair(NamedTuple):
    """One changed line."""

    file: str
    line: int
    kind: str  # a key of edits.HINTS
    patch: str  # the old and new code, for staff


def find_repair(
    modules: Modules,
    name: str,
    trials: Sequence[Trial],
    frozen: Collection[str] = (),
    banned: Collection[str] = (),
) -> list[Repair]:
    """Return the changes that make every trial right, or [] if none is found or needed.

    `modules` has each file's loaded module and text, and `name` is a function, a class or
    "Class.method". The helpers that it uses are edited too, except those in `frozen`. No edit adds
    a name, attribute or keyword in `banned`. Give the smallest trials first.
    """
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        try:
            with Workbench(modules, name, frozen) as bench:
                trees = [function.tree for function in bench.functions]
                if not trees or _UNSAFE.intersection(names_in(*trees)):
                    return []
                return _Search(bench, trials, banned).run()
        except (RecursionError, MemoryError):  # the code is nested too deeply to edit
            return []


class _Run(NamedTuple):
    """How one call went."""

    right: bool
    ending: str  # "value", "none", "error" or "stopped"
    detail: object  # tells different behaviours apart
    place: tuple[str, int] | None = None  # where it raised


_STOPPED = _Run(False, "stopped", None)


@dataclass
class _Version:
    """The student's functions, after some edits."""

    trees: list[ast.FunctionDef]
    codes: list[CodeType]
    parent: "_Version | None" = None
    index: int = 0  # the function that the last edit changed
    edit: Edit | None = None
    depth: int = 0
    cost: float = 0
    runs: tuple[_Run, ...] = ()  # on the probes
    missed: int | None = None  # the trial that it failed, if it passed the probes
    untried: list[tuple[float, int, Edit]] | None = None

    @property
    def behaviour(self) -> object:
        return self.runs, self.missed

    @property
    def is_surely_better(self) -> bool:
        return self.edit is not None and self.edit.change.sure


class _Search:
    def __init__(self, bench: Workbench, trials: Sequence[Trial], banned: Collection[str]) -> None:
        self.bench, self.trials = bench, trials
        self.banned = {name.rpartition(".")[2] for name in banned}
        self.banned -= _mentions([function.tree for function in bench.functions])
        self.steps = _SEARCH_STEPS
        self.steps_to_call = _STEPS_TO_CALL
        self.most_cost = _MOST_COST
        self.limits = [_SHORT_RUN] * len(trials)
        self.order = list(range(len(trials)))  # those that have caught a candidate come first
        self.probes: list[int] = []
        self.is_rarely_wrong = False  # then it may be only the large cases that go wrong
        self.sizes = [sum(1 for _ in ast.walk(function.tree)) for function in bench.functions]
        self.verdicts: dict[tuple[int, bytes | None], bool] = {}  # most answers come up many times
        self.behaviours: set[object] = set()
        self.queue: list[tuple[float, int, _Version]] = []
        self.ticket = count()  # breaks ties

    def run(self) -> list[Repair]:
        functions = self.bench.functions
        original = _Version([f.tree for f in functions], [f.compile(f.tree) for f in functions])
        if not self._choose_probes(original):
            return []
        self._enqueue(original)
        best = original
        while self.queue and self.steps > 0:
            parent = heapq.heappop(self.queue)[-1]
            if parent.cost + 1 + _COST_OF_AN_EDIT >= self.most_cost:
                continue
            if parent.untried is None:
                parent.untried = self._edits(parent)
            elif child := self._edited(parent, *parent.untried.pop()[1:]):
                if self._probe(child) and self._is_right(child):
                    if child.depth == 1:
                        return self._report(child)
                    best, self.most_cost = child, child.cost
                    self.steps = min(self.steps, _SECOND_LOOK)
                elif child.runs and (
                    child.is_surely_better or child.behaviour not in self.behaviours
                ):
                    self._enqueue(child)
            if parent.untried:
                self._enqueue(parent)
        return self._report(best)

    def _enqueue(self, version: _Version) -> None:
        """Rank a version by how close it is, and by the best edit that is left to try on it."""
        self.behaviours.add(version.behaviour)
        cost = version.untried[-1][0] if version.untried else 1
        heapq.heappush(self.queue, (self._rank(version) + cost, next(self.ticket), version))

    def _choose_probes(self, original: _Version) -> bool:
        """Pick the few trials that each candidate meets first. Return whether any is wrong."""
        self.bench.install(original.codes)
        runs: dict[int, _Run] = {}
        patience = _LONG_RUN // 4
        for index in self.order:
            limit = max(_SHORT_RUN, patience // 2)
            runs[index] = self._call(index, limit)
            used = limit - max(self.bench.meter.left, 0)
            patience -= used
            if runs[index].ending != "stopped":
                self.limits[index] = max(_SHORT_RUN, 4 * used)
        wrong = [index for index, run in runs.items() if not run.right]
        right = [index for index, run in runs.items() if run.right]
        if not wrong:
            return False
        self.is_rarely_wrong = len(wrong) <= len(right) / 5
        wrong, right = self._spread(wrong, _WRONG_PROBES), self._spread(right, _RIGHT_PROBES)
        self.probes = [*wrong[:1], *right[-1:], *wrong[:0:-1], *right[:-1]]
        self.probes.sort(key=lambda index: self.limits[index] > 10 * _SHORT_RUN)
        original.runs = tuple(runs[index] for index in self.probes)
        may_only_be_slow = all(run.right or run is _STOPPED for run in runs.values())
        return not (may_only_be_slow and self._is_right(replace(original)))

    def _spread(self, indices: list[int], most: int) -> list[int]:
        """Return some of the trials, of different sizes but none of them large."""
        least = min((self.limits[index] for index in indices), default=0)
        small = [index for index in indices if self.limits[index] <= 2 * least]
        small = small[: max(most, len(small) * 3 // 4)] if least < 10 * _SHORT_RUN else small[:1]
        return sorted({small[n * len(small) // most] for n in range(most) if small})

    def _call(self, index: int, limit: int) -> _Run:
        """Run one trial on the code that is installed, for at most `limit` steps."""
        meter, trial = self.bench.meter, self.trials[index]
        meter.left = limit
        try:
            try:
                value = meter.use_all(trial.run())
            except (RecursionError, MemoryError):
                return _STOPPED
            except Exception as error:
                return _Run(trial.is_right(error), "error", type(error), place_of(error))
            meter.step(0)  # the code may have swallowed OutOfSteps
            digest = _digest(value)
            if digest is None or (index, digest) not in self.verdicts:
                self.steps -= _STEPS_TO_JUDGE
                self.verdicts[index, digest] = trial.is_right(value)
            return _Run(self.verdicts[index, digest], "none" if value is None else "value", digest)
        except (OutOfSteps, SystemExit, Exception):
            return _STOPPED
        finally:
            self.steps -= self.steps_to_call + _STEPS_TO_ASK * len(self.bench.stand_ins)
            self.steps -= limit - max(meter.left, 0)

    def _edits(self, version: _Version) -> list[tuple[float, int, Edit]]:
        """Return each edit with its cost and its function, the most promising last."""
        crashes = {run.place for run in version.runs if not run.right}
        reached = self._lines_run(version)
        found = []
        for index, function in enumerate(self.bench.functions):
            lines = {line for file, line in reached if file == function.file}
            if not function.editable:
                continue
            known = function.loaded.__globals__
            for edit in edits_of(version.trees[index], known, function.numpy, lines):
                self.steps -= _STEPS_TO_LIST
                at_crash = (function.file, edit.line) in crashes
                cost = edit.change.cost - at_crash * (1 if version.depth else 0.4)
                found.append((cost + 0.3 * bool(index), index, edit))
        return sorted(found, key=lambda item: item[0])[::-1]

    def _wrong_trials(self, version: _Version) -> list[int]:
        if version.missed is not None:
            return [version.missed]
        return [
            index for index, run in zip(self.probes, version.runs, strict=True) if not run.right
        ]

    def _lines_run(self, version: _Version) -> set[tuple[str, int]]:
        """Return the lines that the wrong calls go through. No other edit could fix them.

        This also measures the work that a call does in packages, to charge later calls with it.
        """
        lines = set()
        wrong, in_packages = self._wrong_trials(version), count()

        def trace(frame: FrameType, event: str, argument: object) -> Any:
            lines.add((frame.f_code.co_filename, frame.f_lineno))
            if METER in frame.f_globals:
                return trace
            if str(frame.f_globals.get("__name__")).partition(".")[0] not in _QUICK:
                next(in_packages)
            return None

        self.bench.install(version.codes)
        before = sys.gettrace()
        sys.settrace(trace)
        try:
            for index in wrong:
                self._call(index, self.limits[index])
        finally:
            sys.settrace(before)
        work = _STEPS_IN_PACKAGE * next(in_packages) // max(len(wrong), 1)
        self.steps_to_call = max(self.steps_to_call, work)
        return lines

    def _edited(self, parent: _Version, index: int, edit: Edit) -> _Version | None:
        cost = parent.cost + edit.change.cost + _COST_OF_AN_EDIT
        dearest = max(parent.edit.change.cost, edit.change.cost) if parent.edit else 0
        if cost >= self.most_cost or dearest > _FAR_FETCHED:
            return None
        self.steps -= _STEPS_TO_COMPILE * self.sizes[index]
        function, trees, codes = self.bench.functions[index], [*parent.trees], [*parent.codes]
        trees[index] = edit.apply()
        try:
            codes[index] = function.compile(trees[index])
        except (SyntaxError, ValueError, TypeError):
            return None
        if codes[index].co_freevars != parent.codes[index].co_freevars:
            return None
        return _Version(trees, codes, parent, index, edit, parent.depth + 1, cost)

    def _probe(self, version: _Version) -> bool:
        """Return whether it may well be right. Keep its runs, if it is worth building on."""
        assert version.parent
        self.bench.install(version.codes)
        if version.depth == _MOST_EDITS:  # nothing will be built on it, so one failure is enough
            trials = dict.fromkeys([*self._wrong_trials(version.parent), *self.probes])
            return all(self._call(index, self.limits[index]).right for index in trials)
        runs = []
        harm = 0
        has_helped = False
        for index, before in zip(self.probes, version.parent.runs, strict=True):
            runs.append(run := self._call(index, self.limits[index]))
            has_helped |= run.right and not before.right
            if run.ending == "stopped":  # it may only have more work to do than the original
                has_helped |= self.is_rarely_wrong and not before.right and before is not _STOPPED
                harm += 0 if has_helped else 2
            elif not run.right and run.ending != "value":
                harm += before.right or before.ending == "value"
            if harm >= 2:
                return False
        version.runs = tuple(runs)
        may_help = has_helped or version.parent.missed is not None
        return may_help and all(run.right or run.ending == "stopped" for run in runs)

    def _is_right(self, version: _Version) -> bool:
        self.bench.install(version.codes)
        long = []
        for index in self.order:
            run = self._call(index, self.limits[index])
            if run.ending == "stopped":
                long.append(index)
            elif not run.right:
                self.order.remove(index)
                self.order.insert(0, index)
                version.missed = index
                return False
        # A few long runs are probably large cases, and many are probably an endless loop.
        limit = _LONG_RUN if len(long) <= len(self.trials) / 4 else 10 * _SHORT_RUN
        for index in sorted(long):
            limit = max(min(limit, self.steps // 3), self.limits[index])
            if not self._call(index, limit).right:
                return False
            limit = max(limit, 30 * (limit - self.bench.meter.left))
        return self.banned.isdisjoint(_mentions(version.trees))

    def _rank(self, version: _Version) -> float:
        """Return how far the version seems to be from right. The original always comes first."""
        if version.depth == 0:
            return -100
        # A wrong answer is closer than none.
        marks = {"value": 0.6, "none": 0.8, "error": 1, "stopped": 1}
        wrong = sum(marks[run.ending] for run in version.runs if not run.right)
        return 8 * wrong / len(version.runs) + version.cost / 2 - 2 * version.is_surely_better

    def _report(self, version: _Version) -> list[Repair]:
        repairs: dict[tuple[str, int], Repair] = {}
        while version.parent and version.edit:
            index, parent = version.index, version.parent
            place = (self.bench.functions[index].file, version.edit.line)
            patch = difference(parent.trees[index], version.trees[index])
            if place in repairs:
                patch += "\n" + repairs[place].patch
            repairs[place] = Repair(*place, version.edit.change.kind, patch)
            version = parent
        return sorted(repairs.values())


def _mentions(trees: list[ast.FunctionDef]) -> set[str]:
    """Return the names, attributes and keywords in the code."""
    nodes = [node for tree in trees for node in ast.walk(ast.fix_missing_locations(tree))]
    keywords = {word for node in nodes for _, word in keywords_of(node)}
    return keywords | {name.lstrip(".") for name in names_in(*trees)}


def _digest(value: object) -> bytes | None:
    try:
        return blake2b(pickle.dumps(value), digest_size=16).digest()
    except Exception:
        return None
