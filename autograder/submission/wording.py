"""Names of uploaded files, made fit for a message."""

from collections.abc import Sequence

from .listing import File

MAX_NAMED = 12
MAX_NAME = 120


def shown(path: str) -> str:
    if len(path) > MAX_NAME:
        path = f"{path[: MAX_NAME // 2]}…{path[-MAX_NAME // 2 :]}"
    return "".join(character if character.isprintable() else "?" for character in path)


def listed(files: Sequence[File]) -> str:
    """The first few of `files`, each with its problem if it has one."""
    names = [
        f"{shown(file.path)} ({file.problem})" if file.problem else shown(file.path)
        for file in files[:MAX_NAMED]
    ]
    more = f" and {len(files) - MAX_NAMED:,} more" if len(files) > MAX_NAMED else ""
    return ", ".join(names) + more


def past_size(max_bytes: int) -> str:
    size = f"{max_bytes / 2**20:.3g} MB" if max_bytes >= 2**20 else f"{max_bytes:,} bytes"
    return f"past the size limit of {size}"


def past_count(max_files: int) -> str:
    return f"past the limit of {max_files:,} files"
