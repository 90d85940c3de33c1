"""Runs a worker inside this very process, on any system. It takes the place of the sandbox."""

import _thread
import builtins
import io
import os
import random
import signal
import sys
import threading
import time
import traceback
from collections import deque
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from types import FrameType
from typing import Any

import numpy as np

from ..sandbox.limits import Budget
from ..sandbox.runner import Fault, Listener
from ..values import wire
from ..worker.loader import TimeLimit, kind_of
from ..worker.requests import Worker


class LocalConnection:
    def __init__(self, folder: Path, modules: Collection[str], files: Mapping[str, bytes]) -> None:
        """The files are in `folder` already. `modules` are the packages that Gradescope has."""
        self._folder = str(folder)
        self._allowed = {*sys.stdlib_module_names, *modules, "__main__"}
        self._requests: deque[bytes] = deque()
        self._worker = Worker(self._hear, lambda question: self._hear("ask", question))
        self._before = os.getcwd(), sys.argv, [*sys.path], [*sys.meta_path], {**sys.modules}
        for name in [name for name in sys.modules if name.partition(".")[0] == "logging"]:
            del sys.modules[name]  # pytest has set it up, and each worker needs it as new
        os.chdir(folder)
        random.seed(0)
        np.random.seed(0)

    def send(self, requests: Sequence[bytes], budget: Budget) -> None:
        self._requests.extend(requests)

    def receive(self, budget: Budget, most: int, listener: Listener) -> Any:
        verb, *arguments = wire.decode(self._requests.popleft(), real=True)
        self._listener = listener
        try:
            with self._as_on_gradescope(), _time_limit(budget):
                reply = getattr(self._worker, verb)(*arguments)
        except (TimeLimit, MemoryError, OSError, RuntimeError) as error:
            raise Fault(kind_of(error), (), self._worker.replies) from None
        return wire.as_data(reply)

    def _hear(self, verb: str, content: object) -> Any:
        return self._listener(verb, wire.as_data(content))

    @contextmanager
    def _as_on_gradescope(self) -> Iterator[None]:
        """Hide the keyboard and the other packages, since finding them here is false comfort."""
        before = sys.stdin, sys.stdout, sys.stderr, builtins.__import__

        def checked(name: str, names: Any = None, *args: Any, **kwargs: Any) -> Any:
            top, level = name.partition(".")[0], args[2] if len(args) > 2 else 0
            if not level and top not in self._allowed and self._is_own(names or {}):
                stem = os.path.join(self._folder, top)
                if not (os.path.isdir(stem) or os.path.isfile(f"{stem}.py")):
                    raise ModuleNotFoundError(f"No module named {top!r}", name=top)
            return before[3](name, names, *args, **kwargs)

        sys.stdin, builtins.__import__ = io.StringIO(), checked  # type: ignore[assignment]
        try:
            yield
        finally:
            sys.stdin, sys.stdout, sys.stderr, builtins.__import__ = before

    def _is_own(self, names: Mapping[str, Any]) -> bool:
        """Return whether a module's globals are those of one of the student's files."""
        program = getattr(self._worker, "program", None)
        is_main = names.get("__name__") == "__main__"
        return is_main or bool(program and names.get("__loader__") is program.loader)

    def close(self, fault: str = "") -> str:
        folder, sys.argv, sys.path[:], sys.meta_path[:], modules = self._before
        for name, module in list(sys.modules.items()):
            if name != "__main__" and self._is_own(getattr(module, "__dict__", {})):
                del sys.modules[name]
        sys.modules.update(modules)
        os.chdir(folder)
        return "failed in a way that the local checks can't describe"


@contextmanager
def _time_limit(budget: Budget) -> Iterator[None]:
    """Interrupt the code again and again once the budget is spent, as it may catch the first."""
    done, rang, pressed = threading.Event(), threading.Event(), threading.Event()

    def on_signal(number: int, frame: FrameType | None) -> None:
        if not rang.is_set():
            pressed.set()  # it is the student's own Ctrl-C
        if not done.is_set():
            _stop_at_next_line(frame, done)
            raise TimeLimit

    def ring() -> None:
        while not done.wait(0.1 if rang.is_set() else budget.left):
            rang.set()
            if hasattr(signal, "pthread_kill"):  # which also wakes a sleep
                signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)
            else:
                _thread.interrupt_main()

    previous, began = signal.signal(signal.SIGINT, on_signal), time.monotonic()
    tracer = sys.gettrace()
    timer = threading.Thread(target=ring)
    timer.start()
    try:
        yield
    finally:
        done.set()
        sys.settrace(tracer)
        timer.join()
        signal.signal(signal.SIGINT, previous)
        budget.charge(time.monotonic() - began, 0)
        if pressed.is_set():
            raise KeyboardInterrupt


def _stop_at_next_line(frame: FrameType | None, done: threading.Event) -> None:
    """Raise again at the student's next line, which gets past a bare `except:` in a loop."""

    class Insistent(TimeLimit):
        def __del__(self) -> None:  # another `except:` has swallowed it
            if not done.is_set():
                _stop_at_next_line(sys._getframe(1), done)

    def on_event(frame: FrameType, event: str, argument: object) -> Any:
        if event == "line":
            raise Insistent
        return on_event

    sys.settrace(lambda *call: None)
    for own, _ in traceback.walk_stack(frame):
        file = own.f_code.co_filename
        if file.endswith(".py") and not os.path.isabs(file):  # only the student's are relative
            own.f_trace = on_event
