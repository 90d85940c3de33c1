"""The grader's conversation with one confined worker, in which every wait is metered."""

import os
import re
import select
import shutil
import signal
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from ..values import wire
from ..worker.protocol import MAX_REPLY, Frame, framed
from .launcher import ForkServer, SandboxError
from .limits import MEGABYTE, Budget
from .runner import Fault, Listener, request
from .watchdog import Watchdog

_CRASH_REPORT = b"Fatal Python error"
_CRASH_FRAME = re.compile(r'File "(.{1,80})", line (\d{1,9}) in (.{1,80})')
_CRASHES = (signal.SIGSEGV, signal.SIGBUS, signal.SIGILL, signal.SIGFPE, signal.SIGABRT)
_BUSY = "This machine is too busy to time a submission fairly. Try again when it is less busy."


class Channel:
    def __init__(self, server: ForkServer, files: Mapping[str, bytes]) -> None:
        """Take a new worker from the server, and have it write the files into its folder."""
        self._server = server
        self._worker = server.take()
        self._socket = self._worker.connection
        self._socket.setblocking(False)
        self._poll = select.poll()
        size = sum(map(len, files.values()))
        self._watchdog = Watchdog(server.pid, self._worker.scratch, server.limits, size)
        self._received = bytearray()
        self._waited = 0.0  # since the watchdog last looked
        self._serial = 0  # of the request whose reply is next
        budget = Budget(60, 120)
        try:
            if sys.platform != "linux":  # a new worker there first imports its packages
                select.select([self._socket], [], [], 120)
                self._watchdog.start()
            self.send([request("write", files)], budget)
            self.receive(budget)  # it is confined and ready
            trouble = self.receive(budget)
        except Fault:
            raise SandboxError("A worker could not be started and confined.") from None
        if trouble:  # none of the student's code has run yet, so this is true
            raise SandboxError(f"Can't write a submission to {self._worker.scratch}: {trouble}.")

    def send(self, requests: Sequence[bytes], budget: Budget) -> None:
        self._write(framed(*requests, b""), budget)

    def receive(
        self, budget: Budget, most: int = MAX_REPLY, listener: Listener | None = None
    ) -> Any:
        try:
            return self._reply(budget, most, listener)
        except Fault as fault:
            if fault.kind != "time" or fault.replies is not None:
                raise
            # Out of time, a worker sends what it has and where it is stuck. If it can't, as it is
            # inside C code, its crash report says where.
            for number in signal.SIGXCPU, signal.SIGABRT:
                with suppress(OSError):
                    os.kill(self._worker.pid, number)
                try:
                    last = Fault(
                        "time", (), self._reply(Budget(0.5, 2, strict=False), most, listener)
                    )
                except Fault as other:
                    last = other
                if last.kind != "time" or last.replies is not None:
                    raise Fault("time", last.frames, last.replies) from None
            raise

    def _reply(self, budget: Budget, most: int, listener: Listener | None) -> Any:
        while True:
            header = self._read(wire.LENGTH.size, budget)
            (size,) = wire.LENGTH.unpack(header)
            if size > most:
                crashed = _CRASH_REPORT.startswith(header)
                raise Fault("crashed", self._crash_stack() if crashed else ())
            try:
                message = wire.decode(self._read(size, budget))
            except wire.WireError:
                raise Fault("crashed") from None
            match message:
                case [int(serial), str("done"), content] if serial == self._serial:
                    self._serial += 1
                    return content
                case [int(serial), str(verb), content] if serial == self._serial and listener:
                    if (answer := listener(verb, content)) is not None:
                        self._write(framed(wire.encode(answer)), budget)
                case _:
                    raise Fault("crashed")

    def close(self, fault: str = "") -> str:
        if fault == "disk":
            self._check_disk()
        self._server.retire()
        if fault == "crashed" and -(status := self._server.exit_status()) in _CRASHES:
            return f"crashed Python ({signal.strsignal(-status)})"
        return "ended the Python process, or cut its link to the grader"

    def _check_disk(self) -> None:
        """Raise if the disk can't hold what a submission is allowed: that is no student's fault."""
        scratch, allowed = self._worker.scratch, self._server.limits.disk_mb
        if shutil.disk_usage(scratch).free + self._watchdog.bytes_written() < allowed * MEGABYTE:
            raise SandboxError(f"The disk that holds {scratch} is full. Free {allowed} MB on it.")

    def _crash_stack(self) -> list[Frame]:
        """Return the stack that `faulthandler` writes as Python dies, outermost first."""
        with suppress(Fault):
            self._read(2**16, Budget(0.5, 2, strict=False))
        found = _CRASH_FRAME.findall(self._received.decode(errors="replace"))
        return [Frame(file, int(line), function, "") for file, line, function in found[::-1]]

    def _write(self, frames: bytes, budget: Budget) -> None:
        data = memoryview(frames)
        while data:
            try:
                data = data[self._socket.send(data) :]
            except BlockingIOError:
                self._wait(select.POLLOUT, budget)
            except OSError:
                raise Fault("crashed") from None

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
        watchdog = self._watchdog
        while True:
            began = time.monotonic()
            ready = began < watchdog.next_look and self._poll.poll(
                (watchdog.next_look - began) * 1000
            )
            self._waited += time.monotonic() - began
            if ready:
                return
            usage, self._waited = watchdog.look(self._waited), 0
            ready = self._poll.poll(0)
            # A worker that has something to say is waiting for us, not sleeping.
            budget.charge(usage.computing if ready else usage.seconds, usage.wall_seconds)
            if budget.starved:
                raise SandboxError(_BUSY)
            if usage.exceeded or budget.spent:
                raise Fault(usage.exceeded or "time")
            if ready:
                return
