"""What a check is, which checks an assignment has, and what a run of one gives."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..assignment.judging import CaseResult
from ..assignment.settings import Settings, nearest
from ..assignment.store import Store, is_hidden
from ..authoring import PUBLIC, SEARCH
from ..errors import GraderFault
from ..result import CheckResult, Example, LeaderboardEntry, functions_of, tidy

_PUBLIC_WEIGHT, _HIDDEN_WEIGHT = 1, 3  # of a function's default checks


class CheckSpec(NamedTuple):
    """One check, as the assignment defines it."""

    unscored: CheckResult  # its names and its maximum, with no verdict yet
    weight: float = 0  # as declared, before the settings scale it
    test: str = ""  # the pytest test to run, unless all that it does is check `unscored.groups`
    checks_cases: bool = True  # whether it takes the stored answers to be the right ones
    error_text: str | None = None  # shown in place of whatever went wrong
    ranks: bool = False  # whether it gives a value for the leaderboard

    @property
    def function(self) -> str:
        return self.unscored.function

    @property
    def is_search(self) -> bool:
        return SEARCH in self.unscored.tags and not self.unscored.number


class CheckRun(NamedTuple):
    """What came of running one check."""

    spec: CheckSpec
    share: float  # of its points
    kind: str | None  # how it failed, as the kind of an Outcome or "skipped"; None if it didn't
    results: Sequence[CaseResult] = ()  # of the stored cases that it ran
    groups: tuple[str, ...] = ()  # which those were
    complaint: str = ""  # what a grader's own code said
    example: Example | None = None  # the call that a grader's own code complained of
    entry: LeaderboardEntry | None = None
    replaced: tuple[str, ...] = ()  # the prerequisites that were replaced by correct ones
    stood_in: tuple[str, ...] = ()  # those of them that it called
    converted: bool = False  # they used the student's containers, and had all their side effects
    undecided: bool = False  # one of those calls could not be answered here
    marked: CheckResult | None = None  # the result, if the test gives its own score and text

    @property
    def passed(self) -> bool:
        return self.kind is None and self.share == 1


def group_check(function: str, group: str, weight: float, visibility: str = "visible") -> CheckSpec:
    """Return a check that runs one group of stored cases."""
    hidden = is_hidden(group)
    title = {PUBLIC: "Examples", "hidden": "Hidden cases"}.get(group, f"Hidden cases ({group})")
    tags = function, "hidden" if hidden else group
    unscored = CheckResult(function, title, "", tags, hidden, visibility, weight, groups=(group,))
    return CheckSpec(unscored, weight)


def default_checks(function: str, store: Store, settings: Settings) -> Iterator[CheckSpec]:
    """Yield a check for each of a function's public and hidden groups."""
    groups = store.groups[function]
    hidden = [group for group in groups if is_hidden(group)]
    if PUBLIC in groups:
        yield group_check(function, PUBLIC, _PUBLIC_WEIGHT)
    for group in hidden:
        weight = _HIDDEN_WEIGHT / len(hidden)
        yield group_check(function, group, weight, settings.feedback.hidden_visibility)


def search_checks(specs: Sequence[CheckSpec], store: Store) -> list[CheckSpec]:
    """Return, for each function, a check worth nothing that looks for a counterexample."""
    found = []
    for function in functions_of(s.unscored for s in specs if s.checks_cases and not s.error_text):
        shown = {
            g for s in specs if s.function == function and is_open(s) for g in s.unscored.groups
        }
        groups = [g for g in (SEARCH, PUBLIC) if store.cases(function, g) and g not in shown]
        if groups:
            search = group_check(function, SEARCH, 0)
            found.append(search._replace(unscored=search.unscored._replace(groups=tuple(groups))))
    return found


def is_open(spec: CheckSpec) -> bool:
    """Return whether a check belongs to the public phase, where everything may be shown at once."""
    return not (spec.unscored.hidden or spec.unscored.withheld)


def check_group(spec: CheckSpec, group: str, store: Store) -> None:
    """Raise unless this check may use this group of cases."""
    function = spec.function
    if group not in (known := store.groups.get(function, {})):
        raise GraderFault(f"{function} has no cases named {group!r}.{nearest(group, known)}")
    if is_hidden(group) and not spec.unscored.hidden:
        raise GraderFault(f"A public check of {function} would show the {group!r} cases.")


def numbered(specs: Sequence[CheckSpec], settings: Settings) -> list[CheckSpec]:
    """Sort the checks by function, number them, and scale each function's weights to its points."""
    functions = [f for f in functions_of(s.unscored for s in specs) if settings.of(f).points != 0]
    done = []
    for section, function in enumerate(functions, 1):
        own = [spec for spec in specs if spec.function == function]
        total, points = sum(spec.weight for spec in own), settings.of(function).points
        scale = points / total if points and total else 1
        so_far = 0.0
        for place, spec in enumerate(own, 1):
            worth = tidy(tidy((so_far + spec.weight) * scale) - tidy(so_far * scale))
            so_far += spec.weight
            number = spec.unscored.number or f"{section:02}.{place:02}"
            done.append(
                spec._replace(unscored=spec.unscored._replace(max_score=worth, number=number))
            )
    return done
