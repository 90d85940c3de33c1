"""`reference/assignment.toml`, checked as it is read. The classes here are its schema."""

import math
from collections.abc import Collection, Mapping
from dataclasses import MISSING, dataclass, field, fields, is_dataclass
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from types import NoneType
from typing import Any, Literal, get_args, get_origin

from ..errors import UserError
from ..sandbox.limits import Limits
from ..values.tolerance import Tolerance

# In the order in which students get to see them, which is also the order of grading.
Visibility = Literal["visible", "after_due_date", "after_published", "hidden"]
VISIBILITIES: tuple[str, ...] = get_args(Visibility)


@dataclass(frozen=True)
class Feedback:
    hidden_visibility: Visibility = "after_due_date"
    find_lines: bool = True


@dataclass(frozen=True)
class Late:
    percent_per_day: float = 10
    grace_minutes: float = 0


@dataclass(frozen=True)
class Attempts:
    per_day: int


@dataclass(frozen=True)
class Function:
    points: float | None = None  # in place of the sum of its graders' weights; 0 drops it
    rtol: float | None = None
    atol: float | None = None
    exact_types: bool | None = None
    forbid: list[str] = field(default_factory=list)  # on top of the assignment's
    prerequisites: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Settings:
    title: str = "Homework"
    filename: str | None = None
    files: list[str] = field(default_factory=list)  # in place of filename, if there are several
    packages: list[str] = field(default_factory=list)
    salvage: bool = True
    leaderboard: bool = False
    rtol: float = 1e-6
    atol: float = 1e-9
    exact_types: bool = False
    forbid: list[str] = field(default_factory=list)
    feedback: Feedback = field(default_factory=Feedback)
    limits: Limits = field(default_factory=Limits)
    late: Late | None = None
    attempts: Attempts | None = None
    functions: dict[str, Function] = field(default_factory=dict)

    def of(self, function: str) -> Function:
        return self.functions.get(function, _DEFAULTS)

    def tolerance(self, function: str) -> Tolerance:
        own = self.of(function)
        return Tolerance(
            self.rtol if own.rtol is None else own.rtol,
            self.atol if own.atol is None else own.atol,
            self.exact_types if own.exact_types is None else own.exact_types,
        )

    def forbidden(self, function: str) -> list[str]:
        return [*self.forbid, *self.of(function).forbid]

    def prerequisites(self, function: str) -> list[str]:
        """Return those that are graded, whether they are direct or not."""
        direct = self.of(function).prerequisites
        every = [*direct, *(name for step in direct for name in self.prerequisites(step))]
        return [name for name in dict.fromkeys(every) if self.of(name).points != 0]


_DEFAULTS = Function()


class _Invalid(Exception):
    pass


def settings_from(table: Mapping[str, Any]) -> Settings:
    settings: Settings = _convert(table, Settings, "")
    return settings


def read_settings(path: Path, defaults: Mapping[str, Any] | None = None) -> Settings:
    """Return the settings in a file. `defaults` are for the keys that it leaves out."""
    import tomli  # the students' local checks use this module without it

    try:
        table = tomli.loads(path.read_text("utf-8-sig")) if path.exists() else {}
        for key, default in (defaults or {}).items():
            if isinstance(own := table.setdefault(key, default), dict) and type(default) is dict:
                table[key] = default | own
        settings = settings_from(table)
        _check_ranges(settings)
        graph = {name: function.prerequisites for name, function in settings.functions.items()}
        TopologicalSorter(graph).prepare()
    except UnicodeError:
        raise UserError(f"{path}: it isn't in UTF-8, as TOML must be. Save it as UTF-8.") from None
    except CycleError as error:
        raise UserError(
            f"{path}: prerequisites form a cycle: {' → '.join(error.args[1])}"
        ) from None
    except tomli.TOMLDecodeError as error:
        raise UserError(f"{path}: {error}{_about_line(error.doc, error.lineno)}") from None
    except _Invalid as error:
        raise UserError(f"{path}: {error}") from None
    return settings


def _about_line(text: str, number: int) -> str:
    """Quote a line that isn't TOML, and say how values are written."""
    line = text.split("\n")[number - 1].strip()
    advice = '\nWrite values as in: title = "Straight quotes", salvage = true, rtol = 0.001'
    return f"\n    {line[:200]}{advice * ('=' in line)}" if line else ""


def check_function_names(path: Path, settings: Settings, graded: Collection[str]) -> None:
    for name, function in settings.functions.items():
        for mention in (name, *function.prerequisites):
            if mention not in graded:
                raise UserError(
                    f"{path}: functions.{name}: no check is for {mention!r}."
                    f"{nearest(mention, graded)}"
                )


def nearest(name: str, valid: Collection[str]) -> str:
    from difflib import get_close_matches

    near = get_close_matches(name.lower(), valid, 1, 0)
    return f" The nearest valid name is {near[0]}." if near else ""


def _check_ranges(settings: Settings) -> None:
    positive = {f"limits.{name}": value for name, value in vars(settings.limits).items()}
    if settings.attempts:
        positive["attempts.per_day"] = settings.attempts.per_day
    for key, value in positive.items():
        if value == 0:
            raise _Invalid(f"{key} must be more than 0.")
    if settings.filename and settings.files:
        raise _Invalid("set filename or files, not both.")
    for entry in [
        *settings.forbid,
        *(e for own in settings.functions.values() for e in own.forbid),
    ]:
        from ..worker.rules import problem_with_entry

        if problem := problem_with_entry(entry):
            raise _Invalid(f"forbid: {problem}")
    if settings.late and settings.late.percent_per_day > 100:
        raise _Invalid("late.percent_per_day can't be more than 100.")


def _convert(value: Any, kind: Any, key: str) -> Any:
    if NoneType in get_args(kind):
        if value is None:
            return None
        kind = get_args(kind)[0]
    origin = get_origin(kind) or kind
    if origin is Literal:
        if value in get_args(kind):
            return value
        raise _Invalid(f"{key} can't be {value!r}.{nearest(str(value), get_args(kind))}")
    if is_dataclass(kind) and isinstance(value, dict):
        return _table(value, kind, key)
    if origin is dict and isinstance(value, dict):
        return {name: _convert(v, get_args(kind)[1], f"{key}.{name}") for name, v in value.items()}
    if origin is list and isinstance(value, list):
        return [_convert(item, get_args(kind)[0], key) for item in value]
    if kind in (int, float) and type(value) in (int, kind) and 0 <= value < math.inf:
        return value
    if kind in (str, bool) and type(value) is kind:
        return value
    wanted = {
        int: "a whole number, not negative",
        float: "a number, not negative",
        str: "text in quotes",
        bool: "true or false",
        list: "a list",
    }
    raise _Invalid(f"{key} must be {wanted.get(origin, 'a table')}, but it is {value!r}.")


def _table(table: Mapping[str, Any], kind: Any, key: str) -> Any:
    prefix = f"{key}." if key else ""
    known = {entry.name: entry for entry in fields(kind)}
    for name in table.keys() - known.keys():
        raise _Invalid(f"unknown key {prefix}{name}.{_home_of(name) or nearest(name, known)}")
    for name, entry in known.items():
        if name not in table and entry.default is MISSING and entry.default_factory is MISSING:
            raise _Invalid(f"{prefix}{name} is missing.")
    return kind(**{name: _convert(v, known[name].type, prefix + name) for name, v in table.items()})


def _home_of(name: str) -> str:
    """Return a sentence that says under which heading a misplaced key belongs, if any."""
    homes = {
        "at the top, before any [heading]": Settings,
        "under [feedback]": Feedback,
        "under [limits]": Limits,
        "under [late]": Late,
        "under [attempts]": Attempts,
        "under [functions.NAME]": Function,
    }
    places = [place for place, kind in homes.items() if name in kind.__annotations__]
    return f" {name} belongs {places[0]}." if places else ""
