"""`submission_metadata.json`. Whatever is missing or unreadable in it is simply not known."""

import json
import math
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple


class Previous(NamedTuple):
    time: datetime
    score: float | None
    errored: bool  # the platform's fault, by its own account
    results: Mapping[str, Any]  # Gradescope keeps these for the latest only


class Metadata(NamedTuple):
    created_at: datetime | None = None
    due: datetime | None = None  # with any extension; for a group, its latest
    previous: tuple[Previous, ...] = ()  # oldest first


def read_metadata(path: Path) -> Metadata:
    """Read the file. Raises OSError or ValueError if it isn't JSON at all."""
    content = json.loads(path.read_bytes())
    general = read_time(_get(content, "assignment", "due_date"))
    own = [read_time(_get(user, "assignment", "due_date")) for user in _list(content, "users")]
    deadlines = [deadline or general for deadline in own] or [general]
    previous = [
        Previous(
            time,
            _score(_get(entry, "score")),
            bool(_get(entry, "autograder_error")),
            results if isinstance(results := _get(entry, "results"), dict) else {},
        )
        for entry in _list(content, "previous_submissions")
        if (time := read_time(_get(entry, "submission_time")))
    ]
    return Metadata(
        read_time(_get(content, "created_at")),
        max(filter(None, deadlines), default=None),
        tuple(sorted(previous, key=lambda entry: entry.time)),
    )


def _get(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _list(value: Any, key: str) -> list[Any]:
    return found if isinstance(found := _get(value, key), list) else []


def read_time(text: Any) -> datetime | None:
    """Return the time in ISO 8601 `text`, or None if it has none."""
    # Whole seconds are enough, and Python 3.10 reads neither "Z" nor every length of fraction.
    parts = re.fullmatch(r"\s*(.{10}[T ][\d:]+)(?:\.\d+)? ?(?:Z|([+-]\d\d):?(\d\d))?\s*", str(text))
    if parts:
        with suppress(ValueError):
            offset = f"{parts[2]}:{parts[3]}" if parts[2] else "+00:00"
            return datetime.fromisoformat(parts[1] + offset)
    return None


def _score(value: Any) -> float | None:
    with suppress(TypeError, ValueError):
        return score if math.isfinite(score := float(value)) else None
    return None
