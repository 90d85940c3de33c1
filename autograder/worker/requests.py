"""What a worker does for each request. The students' local checks use it too, in their process.

Whatever happens in here is the student's to tamper with, so the grader trusts none of it.
"""

import dis
import inspect
import os
import warnings
from collections.abc import Callable, Collection, Mapping, MappingView, Sequence
from contextlib import ExitStack, suppress
from functools import cached_property, lru_cache, partial, wraps
from pathlib import Path
from typing import Any

from ..values import wire
from ..values.compare import problem_with
from ..values.tolerance import Tolerance
from . import stand_ins
from .loader import Loader, Place
from .objects import Objects
from .outline import outlines
from .program import Program, class_names
from .protocol import FAULTS, MAX_FREE_REPLY, MAX_REPLY, Outcome, Step
from .repair.search import Trial, find_repair
from .state import keeps_no_state
from .statements import compile_file, decode

_MOST_REMEMBERED = 200
_MAX_CAPTURED = 2**20  # characters of prints that a grader can read


class Worker:
    """Each public method answers the request of its name."""

    program: Program

    def __init__(self, tell: Callable[[str, Any], None], ask: stand_ins.Ask) -> None:
        """`tell` sends the grader news in the middle of a request, and `ask` waits for a reply."""
        self._tell = tell
        self._ask = lru_cache(_MOST_REMEMBERED)(ask)  # a search for an edit repeats its calls
        self._pid = os.getpid()
        self._undo = ExitStack()
        self._only_plain_calls = True  # so far; any other code could have left something behind
        self.replies: list[object] = []  # to the cases of the current request, so far

    def load(
        self,
        own: Sequence[str],
        handed_in: Sequence[str],
        graded: Mapping[str, str],
        stopped: Mapping[Place, str],
        packages: Sequence[str],
        output_chars: int,
        imports: bool,
    ) -> object:
        """Import the files to hand in, and return the lines that had to be skipped.

        `own` are the student's Python files. Without `imports`, only programs can be run.
        """
        files = self._own = {name: Path(name).read_bytes() for name in own}
        self._output_chars = output_chars
        compiled = {name: compile_file(files[name], name) for name in handed_in if name in files}
        loader = Loader(compiled, graded, stopped, packages)
        loader.install()
        self.program = Program(loader, handed_in, graded)
        warnings.formatwarning = _without_paths
        loader.announce = partial(self._tell, "at")
        if imports:
            self.program.load()
        loader.announce = None
        self._as_loaded = {module: dict(vars(module)) for module in loader.modules.values()}
        return loader.skipped[:100]

    def is_clean(self) -> bool:
        """Return whether the next call will go just as it would in a new worker."""
        with warnings.catch_warnings():  # after which a warning is shown again
            return self._only_plain_calls and self._keeps_no_state

    @cached_property
    def _objects(self) -> Objects:
        return Objects(self.program)

    @cached_property
    def _keeps_no_state(self) -> bool:
        return keeps_no_state(self._as_loaded)

    def stand_in(self, examples: Sequence[tuple[bytes, bool]]) -> None:
        """From now on, have the grader answer for these functions and no others."""
        self._undo.close()
        calls = [(_steps(script)[0], returns) for script, returns in examples]
        self._undo = stand_ins.install(self.program, calls, self._ask)

    def call(self, room: int, exact_types: bool, *cases: Sequence[Any]) -> object:
        """Run cases up to the first fault, and return a reply for each."""
        encode = partial(wire.encode, room=room)
        if exact_types:
            encode = partial(encode, is_data=_is_not_just_any_sequence)
        attempt, run = self.program.attempt, self.program.run
        self.replies = []
        self._ask.cache_clear()  # the grader goes by the questions to tell what a check relied on
        for rows in cases:
            steps = [Step(*row) for row in rows]
            if steps[0].script or steps[0].name in self.program.files:
                self._only_plain_calls = False
            outcome = attempt(partial(run, steps), self._output_chars)
            self.replies.append(self._reply(outcome, encode))
            if outcome.kind in FAULTS:
                break
        return self.replies

    def answer(self, script: bytes) -> object:
        """Run one call for a stand-in. Give its value, the arguments it changed, and its prints."""
        [step] = _steps(script)
        given = dict(enumerate(step.args)) | dict(step.kwargs or {})
        before = {key: wire.encode(value) for key, value in given.items()}
        outcome = self.program.attempt(partial(self.program.run, [step]), _MAX_CAPTURED)
        changed = {key: value for key, value in given.items() if wire.encode(value) != before[key]}
        try:
            whole = wire.encode([outcome.value, changed, outcome.printed], MAX_FREE_REPLY)
        except wire.TooLarge:
            whole = wire.encode([wire.very_large(outcome.value), {}, ""])
        return [self._reply(outcome._replace(printed="", warned=""), lambda value: whole)]

    def act(self, *request: Any) -> object:
        """Do one thing for a grader's `student` fixture."""
        self.replies, self._only_plain_calls = [], False
        self._ask.cache_clear()
        action = partial(self._objects.act, *request)
        outcome = self.program.attempt(action, _MAX_CAPTURED)
        return [self._reply(outcome, self._objects.reply)]

    def _reply(self, outcome: Outcome, encode: Callable[[object], bytes]) -> object:
        """Encode an outcome at once, since the next call may change its value."""
        if os.getpid() != self._pid:  # the student forked, and both halves came back here
            os._exit(0)
        try:
            value = encode(outcome.value)
        except (wire.TooLarge, MemoryError):
            value = encode(wire.very_large(outcome.value))
        except Exception:
            value = encode(wire.Opaque(f"unreadable {type(outcome.value).__name__}"))
        kind, _, errors, message, frames, printed, warned = outcome
        if kind == "returned" and not (printed or warned):
            return value
        return [kind, value, list(errors), message, list(frames), printed, warned]

    def outline(self, forbid: Mapping[str, Sequence[str]], graded: Collection[str]) -> object:
        """Return facts about the code of some functions, without running it."""
        texts = {name: decode(source)[0] for name, source in self._own.items()}
        return outlines(texts, forbid, graded, self.program.graded)

    def watch(self, script: bytes, name: str) -> object:
        """Run a case, and return the parameters that `name` never reads and those it changes."""
        module = self.program.module_of(name)
        function = getattr(module, name, None)
        changed: set[str] = set()
        if not inspect.isfunction(function):
            return [[], []]

        @wraps(function)
        def watched(*args: Any, **kwargs: Any) -> Any:
            given = inspect.signature(function).bind(*args, **kwargs).arguments
            before = {key: wire.encode(value, MAX_REPLY) for key, value in given.items()}
            setattr(module, name, function)  # its own recursive calls are its own affair
            try:
                return function(*args, **kwargs)
            finally:
                changed.update(key for key in given if wire.encode(given[key]) != before[key])

        setattr(module, name, watched)
        self.program.attempt(partial(self.program.run, _steps(script)), 0)
        setattr(module, name, function)
        return [_unread_parameters(inspect.unwrap(function)), sorted(changed)]

    def repair(
        self, name: str, cases: Sequence[Any], tolerance: Any, frozen: Any, banned: Any
    ) -> object:
        """Search for a small edit that gets every one of these public cases right."""
        tolerance, self._only_plain_calls = Tolerance(*tolerance), False

        def trial(script: bytes, encoded: bytes, raises: str) -> Trial:
            answer = wire.decode(encoded)

            def is_right(got: object) -> bool:
                if raises or isinstance(got, BaseException):
                    return any(base.endswith(f".{raises}") for base in class_names(type(got)))
                with suppress(Exception):
                    sent = wire.decode(wire.encode(got, MAX_REPLY))
                    return not problem_with(sent, answer, tolerance)
                return False

            return Trial(lambda: self.program.run(_steps(script)), is_right)

        loader, home = self.program.loader, self.program.graded.get(name.partition(".")[0])
        modules = {
            file: (module, "\n".join(loader.sources.lines[file]))
            for file, module in sorted(loader.modules.items(), key=lambda item: item[0] != home)
            if file in self._own
        }
        trials = [trial(*case) for case in cases]
        search = partial(find_repair, modules, name, trials, frozen, banned)
        return self.program.attempt(search, 0).value


def _steps(script: bytes) -> list[Step]:
    return [Step(*step) for step in wire.decode(script, real=True)]


def _is_not_just_any_sequence(value: object) -> bool:
    """Return whether to send a value as data. With exact types, a range is not a list."""
    is_listed = isinstance(value, Sequence | MappingView)
    return isinstance(value, list | tuple | bytes) or not is_listed


def _unread_parameters(function: Any) -> list[str]:
    code = function.__code__
    read = set(code.co_cellvars)
    for step in dis.get_instructions(code):
        if "LOAD_FAST" in step.opname:
            read.update(step.argval if isinstance(step.argval, tuple) else [step.argval])
    if "locals" in code.co_names:
        return []
    required = code.co_argcount - len(function.__defaults__ or ())
    return [name for name in code.co_varnames[:required] if name not in read]


def _without_paths(message: object, category: type, *where: object, **line: object) -> str:
    return f"{category.__name__}: {message}\n"
