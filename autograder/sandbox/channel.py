"""The grader's conversation with one worker, in which every wait is metered."""

import os
import re
import select
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from ..values import wire
from ..worker.protocol import MAX_REPLY, Frame, framed
from .launcher import ForkServer, SandboxError
from .watchdog import Watchdog

_CRASH_REPORT = b"Fatal Python error"
_CRASH_FRAME = re.compile(r'File "(.{1,80})", line (\d{1,9}) in (.{1,80})')


class Fault(Exception):
    """The worker passed a limit, died or broke the protocol. `kind` is one of protocol.FAULTS."""

    def __init__(self, kind: str, frames: Sequence[Frame] = ()) -> None:
        self.kind = kind
        self.frames = frames


@dataclass
class Budget:
    """The time left to a piece of work."""

    seconds: float
    wall_seconds: float
    deadline: float = float("inf")

    def __post_init__(self) -> None:
        self.allowed = self.seconds

    @property
    def spent(self) -> bool:
        return min(self.seconds, self.wall_seconds, self.deadline - time.monotonic()) <= 0


class Channel:
    def __init__(self, server: ForkServer) -> None:
        self._worker = server.take()
        self._socket = self._worker.connection
        self._socket.setblocking(False)
        self._poll = select.poll()
        self._watchdog = Watchdog(server.pid, self._worker.scratch, server.limits)
        self._received = bytearray()
        self._serial = 0
        self._waited = 0.0
        self.last_size = 0
        try:
            self.receive(Budget(60, 120))
        except Fault:
            raise SandboxError("A worker could not be started and confined.") from None

    @property
    def closed(self) -> bool:
        return self._socket.fileno() < 0

    def request(self, verb: str, arguments: Sequence[object], budget: Budget) -> None:
        self._serial += 1
        self.send([self._serial, verb, list(arguments)], budget)

    def send(self, value: object, budget: Budget) -> None:
        data = memoryview(framed(wire.encode(value)))
        while data:
            try:
                data = data[self._socket.send(data) :]
            except BlockingIOError:
                self._wait(select.POLLOUT, budget)
            except OSError:
                raise Fault("crashed") from None

    def receive(self, budget: Budget, most: int = MAX_REPLY) -> tuple[str, Any]:
        """The next reply to the latest request."""
        header = self._read(wire.LENGTH.size, budget)
        (size,) = wire.LENGTH.unpack(header)
        if size > most:
            raise Fault("crashed", self._last_words() if _CRASH_REPORT.startswith(header) else ())
        self.last_size = size
        with suppress(wire.WireError):
            match wire.decode(self._read(size, budget)):
                case [int(serial), str(verb), content] if serial == self._serial:
                    return verb, content
        raise Fault("crashed")

    def signal(self, number: int) -> None:
        with suppress(OSError):
            os.kill(self._worker.pid, number)

    def _last_words(self) -> list[Frame]:
        """The stack that `faulthandler` writes as Python dies, innermost first."""
        with suppress(Fault):
            self._read(2**16, Budget(0.5, 2))
        found = _CRASH_FRAME.findall(self._received.decode(errors="replace"))
        return [Frame(file, int(line), function, "") for file, line, function in found]

    def _read(self, size: int, budget: Budget) -> bytes:
        while len(self._received) < size:
            self._wait(select.POLLIN, budget)
            try:
                data = self._socket.recv(2**16)
            except OSError:
                data = b""
            if not data:
                raise Fault("crashed")
            self._received += data
        message = bytes(self._received[:size])
        del self._received[:size]
        return message

    def _wait(self, event: int, budget: Budget) -> None:
        self._poll.register(self._socket, event)
        while True:
            began, tick = time.monotonic(), self._watchdog.tick
            ready = self._poll.poll(tick * 1000)
            now = time.monotonic()
            self._waited += now - began
            if self._waited >= tick or now - self._watchdog.last_look >= 4 * tick:
                usage = self._watchdog.look(self._waited)
                self._waited = 0
                budget.seconds -= usage.seconds
                budget.wall_seconds -= usage.wall_seconds
                if usage.exceeded or budget.spent:
                    raise Fault(usage.exceeded or "time")
            if ready:
                return
