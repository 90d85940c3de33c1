"""Listing, digesting and safely writing files."""

import hashlib
import os
from collections.abc import Collection
from pathlib import Path

from .errors import UserError


def write_atomically(
    path: Path, content: bytes | str, *, mode: int = 0o666, durable: bool = False
) -> None:
    """Replace `path` in one step. A `durable` file also survives a power cut."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        with open(draft, "wb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(content.encode() if isinstance(content, str) else content)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        os.replace(draft, path)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise


def files_in(folder: Path, leave_out: Collection[str] = ()) -> list[Path]:
    """List the files in a fixed order, without caches, environments or editors' leftovers.

    `leave_out` names entries of the folder itself, not ones further down.
    """
    found = []
    for path in sorted(folder.iterdir()):
        junk = path.name.startswith(".") or path.name.endswith(("~", ".bak"))
        junk = junk or (path / "pyvenv.cfg").exists()
        if not junk and path.name not in {"__pycache__", *leave_out}:
            found += files_in(path) if path.is_dir() else [path]
    return found


def read_tree(folder: Path, leave_out: Collection[str] = ()) -> dict[str, bytes]:
    """Return the files in a folder by their paths in it, or none if there is no such folder."""
    paths = files_in(folder, leave_out) if folder.is_dir() else []
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def digest(folder: Path, leave_out: Collection[str] = ()) -> str:
    total = hashlib.sha256()
    for path in files_in(folder, leave_out):
        total.update(path.relative_to(folder).as_posix().encode())
        total.update(hashlib.sha256(path.read_bytes()).digest())
    return total.hexdigest()


def check_writable(folder: Path) -> None:
    """Refuse a bad place for the output before the work, not after it."""
    existing = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not (existing.is_dir() and os.access(existing, os.W_OK)):
        raise UserError(
            f"Can't write to {folder}: {existing} is not a folder that you can write in."
        )
