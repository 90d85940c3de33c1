"""The loop of a confined worker: it reads requests from a socket and writes the replies."""

import faulthandler
import os
import signal
import threading
import traceback
from collections.abc import Mapping
from types import FrameType
from typing import Any, NoReturn

from ..values import wire
from . import probe
from .loader import kind_of
from .protocol import framed
from .requests import Worker


def serve(descriptor: int, worker_class: type[Worker]) -> NoReturn:
    try:
        _Loop(descriptor, worker_class).run()
    finally:
        os._exit(1)


class _Loop:
    def __init__(self, descriptor: int, worker_class: type[Worker]) -> None:
        self.descriptor = descriptor
        self.incoming = open(descriptor, "rb", closefd=False)  # noqa: SIM115
        self.pid = os.getpid()
        self.serial = 0  # of the request being answered
        self.asking = threading.Lock()
        self.worker = worker_class(self.send, self.ask)

    def run(self) -> None:
        self.send("done", None)
        while True:
            # Requests come several at a time, up to an empty one. All are read first, so that
            # the grader never waits to write.
            for request in list(iter(self.receive, b"")):
                self.serial += 1
                try:
                    verb, *arguments = wire.decode(request, real=True)
                    own: Any = {"probe": probe.breaches, "write": self.write}.get(verb)
                    self.send("done", (own or getattr(self.worker, verb))(*arguments))
                except (MemoryError, OSError, RuntimeError) as error:
                    self.send("fault", kind_of(error))

    def write(self, files: Mapping[str, bytes]) -> str:
        """Put the submission in the working folder, and return why that failed, if it did."""
        signal.signal(signal.SIGXCPU, self.report_time)
        faulthandler.enable(self.descriptor, all_threads=False)  # see Channel._crash_stack
        try:
            for name, content in files.items():
                if folder := os.path.dirname(name):
                    os.makedirs(folder, exist_ok=True)
                with open(name, "wb") as file:
                    file.write(content)
        except OSError as error:
            return str(error.strerror)
        return ""

    def receive(self) -> bytes:
        (size,) = wire.LENGTH.unpack(self.incoming.read(wire.LENGTH.size))
        return self.incoming.read(size)

    def send(self, verb: str, content: object) -> None:
        if os.getpid() != self.pid:  # the student forked, and both halves came back here
            os._exit(0)
        data = memoryview(framed(wire.encode([self.serial, verb, content])))
        while data:
            data = data[os.write(self.descriptor, data) :]

    def ask(self, question: bytes) -> Any:
        if os.getpid() != self.pid:
            return "another process can't be answered"
        with self.asking:
            self.send("ask", question)
            return wire.decode(self.receive())

    def report_time(self, number: int, frame: FrameType | None) -> None:
        """Tell the grader how far the code got before its time ran out, and exit."""
        sources = self.worker.program.loader.sources
        stack = sources.own_frames(list(traceback.walk_stack(frame))[::-1])
        self.send("stuck", [self.worker.replies, list(sources.stuck_at(stack))])
        os._exit(0)
