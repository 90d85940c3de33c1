"""Replaces some of the student's functions with ones that the grader answers."""

import inspect
from collections.abc import Callable, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np

from .program import Program
from .protocol import Step

Ask = Callable[[str, list[Any]], Any]


class Unanswered(Exception):
    """The arguments weren't valid, so there is no right answer to give."""


def install(program: Program, examples: Sequence[Step], ask: Ask) -> None:
    """Stand in for the function of each example, a call on which it returns its usual type."""
    models = [program.run([example]).value for example in examples]
    for example, model in zip(examples, models, strict=True):
        own = getattr(program.module, example.name, None)
        if not callable(own):
            continue
        replacement = _stand_in(own, example, model, ask)
        for module in program.modules:
            aliases = [name for name, value in vars(module).items() if value is own]
            vars(module).update(dict.fromkeys(aliases, replacement))


def _stand_in(own: Callable[..., Any], example: Step, model: Any, ask: Ask) -> Callable[..., Any]:
    count = len(example.args or ())

    def stand_in(*args: Any, **kwargs: Any) -> Any:
        if kwargs or len(args) != count:
            bound = inspect.signature(own).bind(*args, **kwargs)
            for name, value in list(bound.arguments.items())[count:]:
                if value != bound.signature.parameters[name].default:
                    raise Unanswered(example.name)
            args = tuple(bound.arguments.values())[:count]
        return _like(model, ask(example.name, list(args)))

    return stand_in


def _like(model: Any, answer: Any) -> Any:
    """Put the answer in the containers that the student's own function uses."""
    if isinstance(model, np.ndarray):
        array = np.asarray(answer)
        if model.ndim == array.ndim + 1:
            array = array[..., None]
        if model.dtype.kind == "f" or (
            array.dtype.kind in "biu" and (array.astype(model.dtype) == array).all()
        ):
            array = array.astype(model.dtype)
        return array.view(type(model))
    if isinstance(model, list | tuple) and model:
        items = answer if isinstance(answer, list | tuple | np.ndarray) else [answer]
        return (list if isinstance(model, list) else tuple)(_like(model[0], item) for item in items)
    plain = answer.item() if isinstance(answer, np.generic) else answer
    if isinstance(model, Fraction | Decimal | float) and isinstance(plain, int | float):
        return type(model)(plain)
    return answer if isinstance(model, np.generic) else plain
