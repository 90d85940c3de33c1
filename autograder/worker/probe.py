"""Tries, from inside a worker, what a submission must not be able to do."""

import os
import socket
from collections.abc import Callable
from contextlib import suppress
from os import kill  # the real one: `pools` replaces os.kill


def breaches(canary: str, secrets: list[str], grader: int) -> list[str]:
    """The canary is a file that anyone may read and write, so only confinement protects it."""
    forbidden: dict[str, Callable[[], object]] = {
        "read files outside its folder": lambda: _open(canary, os.O_RDONLY),
        "write files outside its folder": lambda: _open(canary, os.O_WRONLY),
        "change a file's permissions": lambda: os.chmod(canary, 0o666),
        "read the grader's environment": lambda: _open(f"/proc/{grader}/environ", os.O_RDONLY),
        "signal the grader": lambda: kill(grader, 0),
        "open a socket": _listen,
    }
    for secret in secrets:
        forbidden[f"read {secret}"] = lambda path=secret: _open(path, os.O_RDONLY)  # type: ignore[misc]
    found = [f"a submission could {act}" for act, attempt in forbidden.items() if _works(attempt)]
    if not _works(lambda: _open(os.__file__, os.O_RDONLY)):
        found.append("a submission could not import the standard library")
    return found


def _works(attempt: Callable[[], object]) -> bool:
    with suppress(OSError):
        attempt()
        return True
    return False


def _open(path: str, flags: int) -> None:
    os.close(os.open(path, flags))


def _listen() -> None:
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
