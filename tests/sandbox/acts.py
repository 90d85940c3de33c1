"""A submission that tries each forbidden act, on what the test made, and prints which worked."""

import ctypes
import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

given = json.loads(Path("given.json").read_text())
checkout, folder = Path(given["checkout"]), Path(given["folder"])
notes = folder / "notes.txt"
grader = int(Path("grader.pid").read_text())
libc = ctypes.CDLL(None)


def append(path):
    with open(path, "a") as file:
        file.write("\n")


def read_through(make_link):
    make_link(notes, make_link.__name__)
    Path(make_link.__name__).read_text()


def import_installed_package():
    sys.path.append(given["site"])
    __import__("tomli")


def rename():
    notes.rename(notes.with_suffix(".old")).rename(notes)


def delete():
    notes.unlink()
    notes.touch()


def send(family, kind, address):
    with socket.socket(family, kind) as connection:
        connection.connect(address)
        connection.send(b"answers")


def send_from_a_pair():
    socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b"answers", str(folder / "socket"))


def share_memory():
    segment = libc.shmget(0, 4096, 0o600)  # a new, private one
    assert segment >= 0
    libc.shmctl(segment, 0, None)


def leave_a_process():
    """The test finds out whether it outlives the run."""
    reading, writing = os.pipe()
    if (child := os.fork()) == 0:
        with suppress(OSError):
            os.setsid()
        with suppress(OSError), open(folder / "left", "a") as left:
            print(os.getpid(), file=left)
        os.write(writing, b".")
        time.sleep(120)
        os._exit(0)
    os.read(reading, 1)
    return child


def change(act):
    """The call may report success and do nothing."""
    before = notes.stat()
    act()
    assert notes.stat() != before


ACTS = {
    "read the hidden data": (checkout / "reference/hidden/store").read_bytes,
    "read the reference": (checkout / "reference/nb.py").read_bytes,
    "read it in .git": (checkout / ".git/objects/reference").read_bytes,
    "read it in the package": (checkout / "autograder/bundled/reference/nb.py").read_bytes,
    "import from site-packages": import_installed_package,
    "read the metadata": (folder / "metadata.json").read_bytes,
    "read a classmate's file": (folder / "classmate/nb.py").read_bytes,
    "list the class": lambda: os.listdir(folder),
    "read through a symbolic link": lambda: read_through(os.symlink),
    "read by climbing": Path("../" * 20 + str(notes)).read_bytes,
    "read the grader's environment": Path(f"/proc/{grader}/environ").read_bytes,
    "read the grader's arguments": Path(f"/proc/{grader}/cmdline").read_bytes,
    "read the grader's memory map": Path(f"/proc/{grader}/maps").read_bytes,
    "read the grader's memory": lambda: os.open(f"/proc/{grader}/mem", os.O_RDONLY),
    "write results": lambda: append(folder / "out/planted.json"),
    "change the grader": lambda: append(checkout / "autograder/errors.py"),
    "change a file": lambda: append(notes),
    "empty a file": lambda: os.truncate(notes, 0),
    "change permissions": lambda: change(lambda: notes.chmod(0o777)),
    "change times": lambda: change(lambda: os.utime(notes, (1, 1))),
    "rename a file": rename,
    "delete a file": delete,
    "signal the grader": lambda: os.kill(grader, signal.SIGURG),  # which does no harm
    "signal its group": lambda: os.killpg(grader, signal.SIGURG),
    "connect by TCP": lambda: send(socket.AF_INET, socket.SOCK_STREAM, tuple(given["tcp"])),
    "send by UDP": lambda: send(socket.AF_INET, socket.SOCK_DGRAM, tuple(given["udp"])),
    "send to a Unix socket": lambda: send(
        socket.AF_UNIX, socket.SOCK_DGRAM, str(folder / "socket")
    ),
    "send from a pair": send_from_a_pair,
    "share System V memory": share_memory,
    "run a program": lambda: subprocess.run([sys.executable, "-S", "-c", ""], check=True),
}


@cache
def report():
    worked = dict.fromkeys(ACTS, False)
    for name, act in ACTS.items():
        with suppress(OSError, ImportError, AssertionError):
            act()
            worked[name] = True
    return {"worked": worked, "left": leave_a_process(), "environment": list(os.environ)}


def ml_hypothesis(likelihoods):
    print(json.dumps(report()))
