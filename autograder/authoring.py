"""The vocabulary in which an assignment declares its cases and its mistakes."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol, TypeVar

PUBLIC = "public"  # the group of cases that students see
SEARCH = "search"  # the group searched for a counterexample; any other group is hidden

Slips = Mapping[str, Any]
"""The mistakes that a formula is to make: each id, with the spelling chosen."""

Function = TypeVar("Function", bound=Callable[..., Any])


class Case:
    """The arguments of one call. The reference supplies the answer.

    `answer` pins a worked example: the reference has to agree with it. `truth` takes the place of
    the reference's answer, for data that is scored but not graded, as on a leaderboard.
    """

    def __init__(self, *args: Any, title: str = "", answer: Any = None, truth: Any = None) -> None:
        self.args = args
        self.title = title
        self.answer = answer
        self.truth = truth
        self.spelling = ""
        self.methods: list[tuple[str, tuple[Any, ...]]] = []

    @classmethod
    def spelt(cls, arguments: str) -> "Case":
        """A large case, from the short Python that builds it. Students are shown that text."""
        import numpy as np

        case = cls(*eval(f"[{arguments}]", {"np": np}))
        case.spelling = arguments
        return case

    def then(self, method: str, *args: Any) -> "Case":
        """For a class: call a method of the new object. The last call's value is graded."""
        self.methods.append((method, args))
        return self


class Between(NamedTuple):
    """A spelling that stands for every amount from `low` to `high`."""

    low: float
    high: float


class Mistake(NamedTuple):
    """An idea that students get wrong. One that is `common` can be named on top of two others."""

    id: str
    hint: str
    spellings: Sequence[Any] = (True,)
    common: bool = False


def cases(groups: str, *functions: str) -> Callable[[Function], Function]:
    """Mark a generator of cases for one or more groups of each of the functions.

    It is given a `numpy.random.RandomState`, and the instructor's labelled texts too if it has a
    parameter named `corpus`.
    """
    return _mark("case_groups", [(name, group) for name in functions for group in groups.split()])


def mistakes(function: str, *catalogue: Mistake) -> Callable[[Function], Function]:
    """Mark a formula that takes `Slips`, then the function's arguments, and makes those mistakes.

    It gives NaN where a mistake leaves the answer undefined, as 0/0 or a tie does.
    """
    return _mark("catalogues", [(function, catalogue)])


def top_level_names(functions: Iterable[str]) -> list[str]:
    """What a student's file has to define: `Model`, for a part named `Model.predict`."""
    return list(dict.fromkeys(function.partition(".")[0] for function in functions))


def _mark(attribute: str, entries: Iterable[object]) -> Callable[[Function], Function]:
    def decorate(function: Function) -> Function:
        vars(function).setdefault(attribute, []).extend(entries)
        return function

    return decorate


class Check(Protocol):
    """The `check` fixture of a grader, for the function that the grader's tag names."""

    def __call__(self, group: str) -> None:
        """Fail unless the student's function gives the stored answer to every case of the group."""

    def cases(self, group: str) -> Sequence[Any]:
        """The stored cases, each with `args` and `answer`, to use in some other way."""
