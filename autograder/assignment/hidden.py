"""Keeps the hidden folder: the store, the history of its seeds, and the instructor's corpus."""

import hashlib
import json
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..errors import GraderFault, UserError
from ..files import write_atomically
from .folder import Assignment
from .store import Store

_CORPUS_NOTE = ".corpus"
_HISTORY_HEADING = "made\tfingerprint\tseed\tcorpus\n"


def current_store(assignment: Assignment) -> Store:
    """Return the store, made or brought up to date first if need be. It is never stale."""
    path = assignment.hidden / "store"
    assignment.provided  # noqa: B018  # which refuses too much data before any of it is read
    sources = assignment.sources_digest()
    if path.exists() and (store := Store.read(path)).header.sources == sources:
        return store
    with _locked(assignment):
        if not path.exists():
            return _missing_store(assignment)
        old = Store.read(path)
        if old.header.sources == sources:  # another grader has just seen to it
            return old
        store = _replace(assignment, old.header.seed, old.header.corpus)
    if store.fingerprint != old.fingerprint:
        _say(
            f"The reference has changed, so hidden data {old.fingerprint} was made again from the "
            f"same seed. It is now {store.fingerprint}."
        )
    return store


def _missing_store(assignment: Assignment) -> Store:
    """Make the store from the last seed on record, or else from a new one."""
    folder = assignment.hidden
    if history := _history(folder):
        _, fingerprint, seed, corpus = history[-1]
        store = _replace(assignment, int(seed), corpus or None)
        now = "" if store.fingerprint == fingerprint else f" It is now {store.fingerprint}."
        _say(f"Hidden data {fingerprint} was missing, and was made again from its seed.{now}")
    else:
        store = _replace(assignment, _secret_seed(), corpus_in_use(assignment))
        _say(f"Made hidden data {store.fingerprint} from a fresh secret seed, in {folder}.")
    return store


def regenerate(
    assignment: Assignment,
    seed: int | None,
    corpus: list[tuple[str, str]] | None = None,
    *,
    forget_corpus: bool = False,
) -> Store:
    """Replace the store. With no `seed` it gets a new one, and with no `corpus` the last one."""
    with _locked(assignment):
        name = None
        if corpus is not None:
            content = json.dumps(corpus).encode()
            name = f"corpus-{hashlib.sha256(content).hexdigest()[:8]}.json"
            write_atomically(assignment.hidden / name, content, mode=0o600, durable=True)
        elif not forget_corpus:
            name = _remembered_corpus(assignment, seed)
        return _replace(assignment, _secret_seed() if seed is None else seed, name)


def _history(folder: Path) -> list[list[str]]:
    """Return the date, fingerprint, seed and corpus of each store made, oldest first."""
    with suppress(FileNotFoundError):
        lines = (folder / "history.tsv").read_text().splitlines()
        rows = [[*line.split("\t"), ""][:4] for line in lines]  # an editor may trim the last tab
        return [row for row in rows if len(row) == 4 and row[2].lstrip("-").isdecimal()]
    return []


def _remembered_corpus(assignment: Assignment, seed: int | None) -> str | None:
    """Return the one last used with this seed, which brings its data back, or else the last."""
    rows = _history(assignment.hidden)
    if rows:
        *_, corpus = ([row for row in rows if row[2] == str(seed)] or rows)[-1]
        return corpus or None
    with suppress(FileNotFoundError, GraderFault):
        return Store.read(assignment.hidden / "store").header.corpus
    return corpus_in_use(assignment)


def corpus_in_use(assignment: Assignment) -> str | None:
    """Return the corpus's name from the note that `note_corpus` leaves."""
    with suppress(FileNotFoundError):
        return (assignment.reference / _CORPUS_NOTE).read_text().strip() or None
    return None


def generated(assignment: Assignment, seed: int, corpus: str | None) -> Store:
    from .generation import generate

    if corpus and not (assignment.hidden / corpus).exists():
        raise UserError(
            f"This assignment draws on a corpus, {corpus}, which is not in {assignment.hidden}. "
            "Copy that folder from whoever has it, or run `autograder regenerate` with "
            "--corpus FILE or --no-corpus."
        )
    sources = assignment.sources_digest()
    rows = json.loads((assignment.hidden / corpus).read_bytes()) if corpus else None
    return Store.of(generate(assignment, seed, rows), seed, corpus, sources)


def _replace(assignment: Assignment, seed: int, corpus: str | None) -> Store:
    folder, store = assignment.hidden, generated(assignment, seed, corpus)
    # The seeds go on record first, so that no interruption can lose one.
    with suppress(FileNotFoundError, GraderFault):
        _record(folder, Store.read(folder / "store"), again=False)
    _record(folder, store, again=True)
    write_atomically(folder / "store", store.to_bytes(), mode=0o600, durable=True)
    note_corpus(assignment, corpus)
    return store


def note_corpus(assignment: Assignment, corpus: str | None) -> None:
    """Record the corpus's name outside the hidden folder, so that a clone can miss it."""
    if assignment.installed:
        return
    if corpus:
        (assignment.reference / _CORPUS_NOTE).write_text(f"{corpus}\n")
    else:
        (assignment.reference / _CORPUS_NOTE).unlink(missing_ok=True)


def _record(folder: Path, store: Store, *, again: bool) -> None:
    """Add a store to the history if it isn't there or, with `again`, if it isn't the last."""
    path = folder / "history.tsv"
    history = path.read_text() if path.exists() else _HISTORY_HEADING
    entry = f"\t{store.fingerprint}\t{store.header.seed}\t{store.header.corpus or ''}\n"
    if not (history.endswith(entry) if again else entry in history):
        now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
        write_atomically(path, history + now + entry, mode=0o600, durable=True)


@contextmanager
def _locked(assignment: Assignment) -> Iterator[None]:
    import fcntl

    # Too much data, or packages that can't be installed, are refused before anything is written.
    assignment.provided, assignment.environment  # noqa: B018
    assignment.hidden.mkdir(0o700, parents=True, exist_ok=True)
    (assignment.hidden / ".gitignore").write_text("*\n")
    with open(assignment.hidden / ".gitignore") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def _secret_seed() -> int:
    return int.from_bytes(os.urandom(16), "big")


def _say(message: str) -> None:
    print(message, file=sys.stderr)
