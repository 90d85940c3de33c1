"""The names with which an assignment declares its cases and its mistakes."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol, TypeVar

PUBLIC = "public"  # the group of cases that students see
SEARCH = "search"  # the group searched for a counterexample; any other group is hidden

Slips = Mapping[str, Any]
"""The mistakes that a formula is to make: each id, with the variant chosen."""

Function = TypeVar("Function", bound=Callable[..., Any])


class Case:
    """The arguments of one call. The reference supplies the answer.

        Case([3, 1, 2], reverse=True, answer=[3, 2, 1])
        Case([], raises=ValueError)
        Case(matrix, compare=lambda got, expected: np.allclose(abs(got), abs(expected)))

    `answer` pins a worked example: the reference has to agree with it. `raises` expects that
    exception or a subclass. `compare(got, expected)` decides in place of the usual comparison, and
    also gets the arguments if it takes them. `truth` takes the place of the reference's answer.
    Any other keyword is passed on to the function.
    """

    def __init__(
        self,
        /,
        *args: Any,
        title: str = "",
        answer: Any = None,
        truth: Any = None,
        raises: type[BaseException] | str | None = None,
        compare: Callable[..., Any] | None = None,
        **kwargs: Any,
    ) -> None:
        self.args = args
        self.kwargs = kwargs
        self.title = title
        self.answer = answer
        self.truth = truth
        self.raises = raises.__name__ if isinstance(raises, type) else raises or ""
        self.compare = compare
        self.spelling = ""
        self.function: Callable[..., Any] | None = None
        self.methods: list[tuple[str, tuple[Any, ...], dict[str, Any]]] = []

    @classmethod
    def script(cls, function: Callable[..., Any], /, *args: Any, **options: Any) -> "Case":
        """Make a case that runs `function(module, *args)` beside the student's code.

            def leaves_the_list_alone(hw, values):
                return hw.median(values), values

            Case.script(leaves_the_list_alone, [3, 1, 2])

        What it returns is compared with what it returns for the reference.
        """
        case = cls(*args, **options)
        case.function = function
        return case

    @classmethod
    def spelt(cls, arguments: str) -> "Case":
        """Make a large case from the short Python that builds it. Students are shown that text."""
        import numpy as np

        case = cls(*eval(f"[{arguments}]", {"np": np}))
        case.spelling = arguments
        return case

    def then(self, method: str, /, *args: Any, **kwargs: Any) -> "Case":
        """Call a method of the new object. Only the last call is graded, and only it may raise."""
        self.methods.append((method, args, kwargs))
        return self


class Between(NamedTuple):
    """A variant of a mistake that stands for every amount from `low` to `high`."""

    low: float
    high: float


class Mistake(NamedTuple):
    """An idea that students get wrong. One that is `common` can be named on top of two others."""

    id: str
    hint: str
    spellings: Sequence[Any] = (True,)  # its variants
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


def explains(label: str, *functions: str) -> Callable[[Function], Function]:
    """Mark a function of a case's arguments whose value is shown with each counterexample.

        @explains("The expected scores", "best_class")
        def scores(X, weights):
            return X @ weights

    It goes with the cases, and is run on the public and search cases only.
    """
    return _mark("explanations", [(function, label) for function in functions])


def top_level_names(functions: Iterable[str]) -> list[str]:
    """Return what students have to define: `Model`, for a part named `Model.predict`."""
    return list(dict.fromkeys(map(top_level_name, functions)))


def top_level_name(function: str) -> str:
    return function if function.endswith(".py") else function.partition(".")[0]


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
        """Return the stored cases, each with `args` and `answer`, to use in some other way."""
