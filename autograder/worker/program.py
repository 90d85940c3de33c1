"""A student's loaded files, and the calls made to them."""

import importlib
import inspect
import os
import re
import sys
import threading
import traceback
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from difflib import get_close_matches
from functools import lru_cache
from types import ModuleType
from typing import Any

from .keyboard import typed_in
from .loader import Loader, kind_of, module_name
from .prints import Prints
from .protocol import MAX_REPLY, Outcome, Step
from .statements import compile_file

TOO_EARLY = "too early"  # among an outcome's errors: it wasn't the last step that raised it


class Missing(Exception):
    """There is nothing that can be called in this way. The message says why."""


class _Early(Exception):
    """Carries an exception from a step before the last, where no case expects one."""


class Program:
    def __init__(self, loader: Loader, files: Sequence[str], graded: Mapping[str, str]) -> None:
        """`files` are the ones to hand in, and `graded` has the file for each name asked for."""
        self.loader = loader
        self.files = files
        self.graded = graded
        self.out, self.err = Prints(), Prints()

    def load(self) -> None:
        sys.argv = [self.files[0]]
        sys.stdout, sys.stderr = self.out.stream, self.err.stream
        for file in self.files:
            name = module_name(file)
            if self.loader.find_spec(name, None):
                with typed_in([]) if file in self.graded else nullcontext():  # it is a program
                    importlib.import_module(name)
        self.out.take(), self.err.take()

    def attempt(self, action: Callable[[], object], output_chars: int) -> Outcome:
        """Return what came of running some of the student's code."""
        out, err = self.out, self.err
        out.limit = err.limit = output_chars
        sys.stdout, sys.stderr = out.stream, err.stream
        try:
            return Outcome("returned", action(), (), "", (), out.take(), err.take())
        except Missing as missing:
            return Outcome("missing", None, (), str(missing), (), out.take(), err.take())
        except BaseException as caught:
            error = caught.args[0] if isinstance(caught, _Early) else caught
            errors = class_names(type(error)) + (TOO_EARLY,) * (error is not caught)
            kind, sources = kind_of(error), self.loader.sources
            frames = sources.own_frames(traceback.walk_tb(error.__traceback__))
            frames = sources.stuck_at(frames) if kind == "time" else frames
            message = self.loader.message_of(error)
            return Outcome(kind, None, errors, message, frames, out.take(), err.take())

    def run(self, steps: Sequence[Step]) -> object:
        """Run the steps of a case, and return the last one's value."""
        name, args, kwargs, script = steps[0]
        if script:
            return script_function(*script)(self.module_of(name), *args, **kwargs or {})
        if name in self.files:
            return self._run_file(name, args)
        first = getattr(self.module_of(name), name)
        if len(steps) == 1:
            return call(first, name, args, kwargs)
        try:
            subject = call(first, name, args, kwargs)
            for name, args, kwargs, _ in steps[1:-1]:
                call(member(subject, name), name, args, kwargs)
        except Missing:
            raise
        except Exception as error:
            raise _Early(error).with_traceback(error.__traceback__) from None
        name, args, kwargs, _ = steps[-1]
        return call(member(subject, name), name, args, kwargs)

    def _run_file(self, file: str, typed: Sequence[object]) -> str:
        """Run a file as `python FILE` would, and return what it prints."""
        if file not in self.loader.sources.lines:
            raise Missing(self._why_missing(file))
        text = "\n".join(self.loader.sources.lines[file])
        parts = [compile(text, file, "exec", dont_inherit=True)]
        if self.loader.stand_ins:  # each has to be put back once the file has defined its own
            parts = [part.code for part in compile_file(text.encode(), file)[1] if part.code]
        main, before = ModuleType("__main__"), sys.modules["__main__"]
        main.__file__, sys.argv = os.path.join(self.loader.folder, file), [file]
        os.chdir(self.loader.folder)
        sys.modules["__main__"] = main
        limit, self.out.limit = self.out.limit, MAX_REPLY // 2
        try:
            with self._imported_anew(), typed_in(typed), _ending_as_python_does(main):
                for code in parts:
                    exec(code, vars(main))
                    self.loader.put_stand_ins(vars(main), file)
        except BaseException:
            self.out.limit = limit
            raise
        finally:
            sys.modules["__main__"] = before
        return "\n".join(line.rstrip() for line in self.out.take().rstrip().split("\n"))

    @contextmanager
    def _imported_anew(self) -> Iterator[None]:
        """Let a program import its other files again, so that no run starts where one ended."""
        loader = self.loader
        before = dict(loader.modules)
        for module in before.values():
            sys.modules.pop(module.__name__, None)
        loader.in_program = True
        try:
            yield
        finally:
            loader.in_program = False
            loader.modules.update(before)
            sys.modules.update({module.__name__: module for module in before.values()})

    def module_of(self, name: str) -> ModuleType:
        """Return the file so named, or one that has this name: first, the one that should."""
        modules = self.loader.modules
        for file in (self.graded.get(name, ""), *self.files):
            if file in modules and (name == file or name in vars(modules[file])):
                return modules[file]
        raise Missing(self._why_missing(name))

    def _why_missing(self, name: str) -> str:
        if name in self.files:
            return f"There is no {name} in your upload."
        if name in self.loader.lost:
            return f"{name} could not be defined. {self.loader.lost[name]}"
        loaded = [file for file in self.files if file in self.loader.modules]
        found = {k: v for file in loaded for k, v in vars(self.loader.modules[file]).items()}
        for label, value in found.items():
            if inspect.isclass(value) and name in vars(value):
                return (
                    f"{name} is a method of the class {label}. Make it a function at the top level "
                    "of the file, without self."
                )
        for file in loaded:
            for number, line in enumerate(self.loader.sources.lines[file], 1):
                if re.match(rf"\s+(def|class)\s+{re.escape(name)}\b", line):
                    return (
                        f"{name} is indented, on line {number} of {file}, so it is part of the "
                        "block above it. Move it to the top level."
                    )
        others = [k for k, value in found.items() if callable(value) and k not in self.graded]
        where = f"{self.files[0]} doesn't" if len(self.files) == 1 else "Your files don't"
        return f"{where} define {name}.{_near(name, others)}"


@contextmanager
def _ending_as_python_does(main: ModuleType) -> Iterator[None]:
    """Once a program's last line has run, wait for its threads, and flush and close its files."""
    earlier, stdout = threading.enumerate(), sys.__stdout__
    sys.__stdout__ = sys.stdout  # type: ignore[misc,assignment]
    try:
        with suppress(SystemExit):
            yield
        for thread in threading.enumerate():
            if not (thread.daemon or thread in earlier):
                thread.join()
    finally:
        with suppress(Exception):
            sys.stdout.flush()
        vars(main).clear()
        sys.__stdout__ = stdout  # type: ignore[misc]


def class_names(kind: type) -> tuple[str, ...]:
    """Return the full names of an exception's class and of its bases."""
    return tuple(f"{base.__module__}.{base.__name__}" for base in kind.__mro__[:-1])


@lru_cache(maxsize=64)
def script_function(name: str, source: str) -> Any:
    """Return the instructor's function from its source."""
    namespace: dict[str, Any] = {"__name__": "case"}
    exec(compile(source, "<case>", "exec", dont_inherit=True), namespace)
    return namespace[name]


def member(subject: object, name: str) -> Any:
    try:
        return getattr(subject, name)
    except AttributeError as error:
        if error.__traceback__ and error.__traceback__.tb_next:  # a property of theirs raised it
            raise
        owner = getattr(subject, "__name__", type(subject).__name__)
        raise Missing(f"Your {owner} has no {name}.{_near(name, dir(subject))}") from None


def call(function: Any, name: str, args: Sequence[Any], kwargs: Any) -> object:
    if not callable(function):
        raise Missing(f"{name} can't be called: it is a value of type {type(function).__name__}.")
    try:
        return function(*args, **kwargs or {})
    except TypeError as error:
        code = getattr(getattr(function, "__init__", None), "__code__", None)
        code = getattr(function, "__code__", code)
        if code and error.__traceback__ and error.__traceback__.tb_next is None:  # never got inside
            count = len(args) + len(kwargs or ())
            raise Missing(
                f"{name} is called with {count} argument{'s' * (count != 1)}, which its "
                f"parameters, on line {code.co_firstlineno}, don't fit: {error}. Keep the def line "
                "as the template has it."
            ) from None
        raise


def _near(name: str, names: Collection[str]) -> str:
    variants = {other.lower(): other for other in names}
    near = get_close_matches(name.lower(), variants, 1, 0.75)
    return f" The nearest name is {variants[near[0]]}: is that misspelt?" if near else ""
