"""Replaces some of the student's functions with correct ones that the grader answers for."""

import inspect
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np

from ..values import wire
from .program import Program
from .protocol import Step

# From an encoded call to [its encoded answer], or to why there is none.
Ask = Callable[[bytes], Any]


class NoAnswer(ValueError):
    """A correct version of the function has no answer for these arguments."""


def install(program: Program, examples: Sequence[tuple[Step, bool]], ask: Ask) -> ExitStack:
    """Stand in for the function of each example, until the result is closed.

    Each example comes with whether the student's own function is safe to try on it, which shows
    the kind of container that the rest of their code expects from it.
    """
    models = [
        program.attempt(lambda: program.run([step]), 0).value if returns else None  # noqa: B023
        for step, returns in examples
    ]
    undo = ExitStack()
    undo.callback(program.stand_ins.clear)
    namespaces = [vars(module) for module in program.loader.modules.values()]
    for (step, _), model in zip(examples, models, strict=True):
        own = next((names[step.name] for names in namespaces if step.name in names), None)
        replacement = _stand_in(own, step, model, ask)
        program.stand_ins[step.name] = replacement
        for names in namespaces:
            aliases = [name for name, value in names.items() if callable(own) and value is own]
            if step.name not in names:  # it could not be defined
                aliases.append(step.name)
                undo.callback(names.pop, step.name, None)
            undo.callback(names.update, {name: names[name] for name in aliases if name in names})
            names.update(dict.fromkeys(aliases, replacement))
    return undo


def _stand_in(own: Any, example: Step, model: Any, ask: Ask) -> Callable[..., Any]:
    count, known = len(example.args), example.kwargs or {}

    def stand_in(*args: Any, **kwargs: Any) -> Any:
        if callable(own) and (kwargs or len(args) != count):
            with suppress(TypeError):
                args, kwargs = _in_order(inspect.signature(own).bind(*args, **kwargs))
        answer = ask(wire.encode([example.name, list(args), kwargs]))
        if isinstance(answer, str):
            raise NoAnswer(answer)
        return _as_student_returns(model, wire.decode(answer[0], real=True))

    def _in_order(bound: inspect.BoundArguments) -> tuple[tuple[Any, ...], dict[str, Any]]:
        """Pass by position, as the student may have renamed the parameters or added some."""
        extra = {
            name: value
            for name, value in list(bound.arguments.items())[count:]
            if name in known or value is not bound.signature.parameters[name].default
        }
        return (
            (bound.args[:count], extra) if len(bound.args) >= count else (bound.args, bound.kwargs)
        )

    return stand_in


def _as_student_returns(model: Any, answer: Any) -> Any:
    """Put the answer in the containers that the student's own function uses."""
    if isinstance(model, np.ndarray) and model.ndim and isinstance(answer, np.ndarray | list):
        array = np.asarray(answer)
        if model.ndim == array.ndim + 1 and model.shape[-1] == 1:
            array = array[..., None]
        if array.dtype.kind in "biu" and (array.astype(model.dtype) == array).all():
            array = array.astype(model.dtype)
        return array.view(type(model))
    if isinstance(model, list | tuple) and model:
        is_row = isinstance(answer, np.ndarray) and answer.ndim == 1 and isinstance(model, list)
        if is_row and isinstance(model[0], int | float | np.generic):  # far quicker in one step
            return list(answer) if isinstance(model[0], np.generic) else answer.tolist()
        if isinstance(answer, list | tuple | np.ndarray):
            same_length = len(model) == len(answer) and isinstance(model, tuple)
            models = model if same_length else [model[0]] * len(answer)
            return (list if isinstance(model, list) else tuple)(
                map(_as_student_returns, models, answer)
            )
        return [answer] if len(model) == 1 and isinstance(answer, np.generic) else answer
    plain = answer.item() if isinstance(answer, np.generic) else answer
    if isinstance(model, Fraction | Decimal) and isinstance(plain, int | float):
        return type(model)(plain)
    return answer if isinstance(model, np.generic) else plain
