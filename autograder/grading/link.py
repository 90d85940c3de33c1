"""The connection between the grader and the child that runs its pytest tests."""

import pickle
import socket
from typing import Any


class Link:
    """One end of the connection between the grader and its own child. Both are trusted."""

    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        self._incoming = connection.makefile("rb")

    def send(self, *message: object) -> None:
        self._connection.sendall(pickle.dumps(message))

    def receive(self) -> Any:
        return pickle.load(self._incoming)

    def ask(self, *message: object) -> Any:
        self.send(*message)
        return self.receive()[0]
