"""The `submission_metadata.yml` of a Gradescope export.

Ruby wrote it, so it is read as YAML events and every value stays text: a loader would make a
number of the id 007, and stop at Ruby's tags.
"""

import base64
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO

import yaml

from ...errors import UserError

_Node = yaml.Event | list["_Node"] | dict[str, "_Node"] | None

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_BULK = re.compile(rb"\n( +):?(?:history|results):(?=\s)")
_DOCUMENT_MARK = re.compile(rb"(?m)^(?:\.\.\.|---)(?=\s*$)")
_FOLDER_NAME = re.compile(r"[^./\0][^/\0]{0,99}")
_CHUNK = 2**20


@dataclass(frozen=True)
class Member:
    name: str
    sid: str
    email: str


@dataclass(frozen=True)
class Record:
    members: tuple[Member, ...] = ()
    submitted_at: str = ""
    score: float | None = None


class _Invalid(Exception):
    """A cause, and the event at which it was met if that is known."""

    def __init__(self, cause: str, node: _Node = None) -> None:
        super().__init__(cause)
        self.mark = node.start_mark if isinstance(node, yaml.Event) else None


def read_records(file: IO[bytes], name: str) -> dict[str, Record]:
    """The record of each submission, by the name of its folder. `name` is for messages."""
    text, gaps = _without_bulk(file)

    def error(line: int, cause: object) -> UserError:
        line += 1 + sum(length for start, length in gaps if start <= line)
        return UserError(f"{name}, line {line}: {cause}. Fix it, or export the class again.")

    records: dict[str, Record] = {}
    line = 0
    try:
        for key, node in _entries(yaml.parse(_DOCUMENT_MARK.sub(b"   ", text), _LOADER)):
            line = key.start_mark.line if key.start_mark else line
            folder, record = _text(key), _record(node)
            if not _FOLDER_NAME.fullmatch(folder):
                raise _Invalid(f"{folder[:40]!r} can't be a submission's folder")
            if records.setdefault(folder, record) != record:
                raise _Invalid(f"{folder} is listed twice, differently")
    except _Invalid as invalid:
        raise error(invalid.mark.line if invalid.mark else line, invalid) from None
    except yaml.MarkedYAMLError as invalid:
        line = invalid.problem_mark.line if invalid.problem_mark else line
        raise error(line, f"not valid YAML ({invalid.problem})") from None
    except yaml.reader.ReaderError as invalid:
        line = text.count(b"\n", 0, invalid.position)
        raise error(line, f"not UTF-8 text ({invalid.reason})") from None
    except RecursionError:
        raise error(line, "nested too deeply") from None
    if not records:
        raise error(0, "it lists no submissions")
    return records


def _without_bulk(file: IO[bytes]) -> tuple[bytes, list[tuple[int, int]]]:
    """The text without history and results, which are nearly all of it and slow to parse.

    With it come the gaps: the line of that text at which each falls, and its length in lines.
    """
    kept, gaps = bytearray(), []
    line = dropped = 0
    next_key: re.Pattern[bytes] | None = None  # what ends the gap, while there is one
    while chunk := file.read(_CHUNK):
        chunk, at = b"\n" + chunk + file.readline(), 1  # the patterns start at a line end
        while at < len(chunk):
            if next_key:
                found = next_key.search(chunk, at - 1)
                end = found.start() + 1 if found else len(chunk)
                dropped += chunk.count(b"\n", at, end)
                if found:
                    gaps.append((line, dropped))
                    next_key, dropped = None, 0
            else:
                found = _BULK.search(chunk, at - 1)
                end = found.start() + 1 if found else len(chunk)
                kept += chunk[at:end]
                line += chunk.count(b"\n", at, end)
                if found:
                    next_key = re.compile(rb"""\n {0,%d}["']?[\w:]""" % len(found[1]))
                    end = found.end()
            at = end
    return bytes(kept), gaps


def _entries(events: Iterator[yaml.Event]) -> Iterator[tuple[yaml.Event, _Node]]:
    anchors: dict[str | None, _Node] = {}
    for event in events:
        if isinstance(event, yaml.MappingStartEvent):
            while not isinstance(key := next(events), yaml.MappingEndEvent):
                if not isinstance(key, yaml.ScalarEvent):
                    raise _Invalid("expected a submission's name", key)
                yield key, _node(next(events), events, anchors)
        elif isinstance(event, yaml.NodeEvent):
            raise _Invalid("expected entries such as `submission_101:`", event)


def _node(
    event: yaml.Event, events: Iterator[yaml.Event], anchors: dict[str | None, _Node]
) -> _Node:
    if isinstance(event, yaml.AliasEvent):
        return anchors.get(event.anchor, event)
    node: _Node = event
    if isinstance(event, yaml.CollectionStartEvent):
        items = []
        while not isinstance(inner := next(events), yaml.CollectionEndEvent):
            items.append(_node(inner, events, anchors))
        node = items
        if isinstance(event, yaml.MappingStartEvent):
            keys = (_text(key).lstrip(":") for key in items[::2])
            node = dict(zip(keys, items[1::2], strict=True))
    if isinstance(event, yaml.NodeEvent) and event.anchor:
        anchors[event.anchor] = node
    return node


def _record(node: _Node) -> Record:
    fields = _fields(node)
    submitters = fields.get("submitters")
    if not isinstance(submitters, list):
        submitters = [submitters] if _fields(submitters) else []
    members = tuple(
        Member(*(_text(person.get(key)) for key in ("name", "sid", "email")))
        for person in map(_fields, submitters)
    )
    return Record(members, _time(fields.get("created_at")), _score(fields.get("score")))


def _fields(node: _Node) -> dict[str, _Node]:
    if isinstance(node, dict):
        return node
    if isinstance(node, list) or _text(node):
        raise _Invalid("expected fields such as `:submitters:` or `:name:`", node)
    return {}


def _text(node: _Node) -> str:
    if node is None:
        return ""
    if not isinstance(node, yaml.ScalarEvent):
        raise _Invalid("expected a single value", node)
    if node.tag in ("!binary", "tag:yaml.org,2002:binary"):
        try:
            return base64.b64decode(node.value).decode(errors="replace")
        except ValueError:
            raise _Invalid("a binary value is not base64", node) from None
    return "" if not node.style and node.value in ("~", "null") else str(node.value)


def _time(node: _Node) -> str:
    if isinstance(node, dict):  # Rails' TimeWithZone
        node = node.get("utc")
    if not (text := _text(node)):
        return ""
    constructor = yaml.constructor.SafeConstructor()
    stamp = re.sub(r"([+-]\d\d)(\d\d)$", r"\1:\2", text.replace("UTC", "Z"))
    try:
        if constructor.timestamp_regexp.match(stamp):
            return str(constructor.construct_yaml_timestamp(yaml.ScalarNode("", stamp)).isoformat())
    except ValueError:
        pass
    raise _Invalid(f"the time {text[:40]!r} is not like 2026-10-01 21:14:03 Z", node)


def _score(node: _Node) -> float | None:
    text = _text(node)
    try:
        score = float(text.replace(".nan", "nan") or "nan")
    except ValueError:
        raise _Invalid(f"the score {text[:40]!r} is not a number", node) from None
    return score if math.isfinite(score) else None
