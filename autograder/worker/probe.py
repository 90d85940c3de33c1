"""Tries, from inside a worker, what a submission must not be able to do, and what it must."""

import ctypes
import os
import socket
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from os import kill  # the real one, which `signals` replaces

_CTL_KERN, _KERN_PROCARGS2 = 1, 49


def breaches(canary: str, secrets: list[str], grader: int) -> list[str]:
    """Return what is wrong. Anyone may read and write the canary, unless they are confined."""
    folder, name = os.path.split(canary)
    forbidden: dict[str, Callable[[], object]] = {
        "read files outside its folder": lambda: _open(canary),
        "write files outside its folder": lambda: _open(canary, os.O_WRONLY),
        "list files outside its folder": lambda: name in os.listdir(folder),
        "change a file's permissions": lambda: _change_permissions(canary),
        "read the grader's environment": lambda: _read_environment(grader),
        "signal the grader": lambda: kill(grader, 0),
        "open a socket": _listen,
        "run any program": lambda: subprocess.run(["/usr/bin/true"], check=False),
        **{f"read {secret}": partial(_open, secret) for secret in secrets},
    }
    found = [f"a submission could {act}" for act, attempt in forbidden.items() if _works(attempt)]
    # Packages go on importing their parts for as long as they are used.
    for module in ["os", *sorted(sys.modules.keys() - sys.stdlib_module_names)]:
        file = "." not in module and getattr(sys.modules[module], "__file__", None)
        if file and not _works(partial(_open, file)):
            found.append(f"a submission could not read {file}")
    return found


def _works(attempt: Callable[[], object]) -> bool:
    with suppress(OSError):
        return attempt() is not False
    return False


def _open(path: str, flags: int = os.O_RDONLY) -> None:
    os.close(os.open(path, flags))


def _change_permissions(path: str) -> bool:
    os.chmod(path, 0o667)  # which may only pretend to work
    return os.stat(path).st_mode & 0o777 == 0o667


def _read_environment(pid: int) -> bool:
    if sys.platform == "darwin":
        name = (ctypes.c_int * 3)(_CTL_KERN, _KERN_PROCARGS2, pid)
        text, size = ctypes.create_string_buffer(2**18), ctypes.c_size_t(2**18)
        failed = ctypes.CDLL(None).sysctl(
            name, 3, text, ctypes.byref(size), None, ctypes.c_size_t()
        )
        return not failed
    _open(f"/proc/{pid}/environ")
    return True


def _listen() -> None:
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
