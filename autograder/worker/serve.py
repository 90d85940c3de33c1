"""The loop of a worker: the only kind of process that runs a student's code.

Whatever happens in here is the student's to tamper with, so the grader trusts none of it.
"""

import faulthandler
import marshal
import os
import random
import signal
import threading
from collections.abc import Mapping
from types import FrameType
from typing import Any, NoReturn

from ..values import wire
from . import probe, stand_ins
from .program import Place, Program, kind_of
from .protocol import FAULTS, MAX_REPLY, Outcome, Step, framed
from .statements import Statement, compile_file


def serve(descriptor: int) -> NoReturn:
    try:
        random.seed(0)
        _Worker(descriptor).serve()
    finally:
        os._exit(1)


class _Worker:
    program: Program

    def __init__(self, descriptor: int) -> None:
        self.descriptor = descriptor
        self.incoming = open(descriptor, "rb", closefd=False)  # noqa: SIM115
        self.outgoing: list[bytes] = []
        self.pid = os.getpid()
        self.serial = 0
        self.objects: list[object] = []
        self.asking = threading.Lock()

    def serve(self) -> None:
        self.send("ready", None)
        while True:
            self.serial, verb, arguments = self.receive()
            getattr(self, verb)(*arguments)

    def receive(self) -> Any:
        (size,) = wire.LENGTH.unpack(self.incoming.read(wire.LENGTH.size))
        return wire.decode(self.incoming.read(size))

    def send(self, verb: str, content: object) -> None:
        self.outgoing.append(framed(wire.encode([self.serial, verb, content])))
        self.flush()

    def end_if_forked(self) -> None:
        """The student may fork, and both halves come back here."""
        if os.getpid() != self.pid:
            os._exit(0)

    def flush(self) -> None:
        self.end_if_forked()
        data = memoryview(b"".join(self.outgoing))
        self.outgoing.clear()
        while data:
            data = data[os.write(self.descriptor, data) :]

    def probe(self, canary: str, secrets: list[str], grader: int) -> None:
        self.send("done", probe.breaches(canary, secrets, grader))

    def compile(self, source: bytes, filename: str) -> None:
        """The grader keeps the result, unopened, for this submission's other workers."""
        text, statements = compile_file(source, filename)
        self.send("done", marshal.dumps((text, [tuple(statement) for statement in statements])))

    def load(
        self,
        filename: str,
        compiled: bytes,
        files: Mapping[str, bytes],
        graded: list[str],
        stopped: Mapping[Place, str],
        salvage: bool,
        output_chars: int,
    ) -> None:
        for name, content in files.items():
            if folder := os.path.dirname(name):
                os.makedirs(folder, exist_ok=True)
            with open(name, "wb") as file:
                file.write(content)
        text, rows = marshal.loads(compiled)
        statements = [Statement._make(row) for row in rows]
        self.program = Program(
            filename, output_chars, salvage=salvage, graded=graded, stopped=stopped
        )
        try:
            self.program.load(text, statements, lambda place: self.send("at", place))
        except (MemoryError, OSError, RuntimeError) as error:
            self.send("fault", kind_of(error))
        else:
            signal.signal(signal.SIGXCPU, self.report_time)
            faulthandler.enable(self.descriptor, all_threads=False)  # see Channel._last_words
            self.send("done", self.program.notes[:100])

    def ask(self, function: str, args: list[Any]) -> Any:
        if os.getpid() != self.pid:
            raise stand_ins.Unanswered(function)
        with self.asking:
            self.send("ask", [function, args])
            answers = self.receive()
        if not answers:
            raise stand_ins.Unanswered(function)
        return answers[0]

    def call(self, scripts: list[bytes], subject: int | None, stood_in: list[bytes]) -> None:
        if stood_in:
            examples = [Step(*wire.decode(script)[0]) for script in stood_in]
            stand_ins.install(self.program, examples, self.ask)
        for script in scripts:
            steps = [Step(*step) for step in wire.decode(script, self.fetch)]
            outcome = self.program.run(steps, None if subject is None else self.objects[subject])
            self.end_if_forked()
            self.queue(outcome)
            if outcome.kind in FAULTS:
                break
        self.flush()

    def queue(self, outcome: Outcome) -> None:
        """Encoded at once, since the next call may change the value."""
        kind, value, error, message, frames, printed = outcome
        content = [kind, value] if kind == "returned" else [kind, error, message, list(frames)]
        try:
            reply = wire.encode([self.serial, "outcome", [*content, printed]], MAX_REPLY, self.keep)
        except Exception as problem:
            if isinstance(problem, wire.TooLarge | MemoryError):
                stand_in = wire.very_large(value)
            else:
                stand_in = wire.Opaque(f"unreadable {type(value).__name__}")
            reply = wire.encode([self.serial, "outcome", ["returned", stand_in, printed]])
        self.outgoing.append(framed(reply))

    def keep(self, value: object) -> wire.Opaque:
        self.objects.append(value)
        return wire.Opaque(wire.opaque(value).description, len(self.objects) - 1)

    def fetch(self, stand_in: wire.Opaque) -> object:
        return stand_in if stand_in.handle is None else self.objects[stand_in.handle]

    def report_time(self, number: int, frame: FrameType | None) -> None:
        """The grader has called time, and would like to know where the code is."""
        self.queue(Outcome("time", frames=self.program.sources.stuck_at(frame)))
        self.flush()
        os._exit(0)
