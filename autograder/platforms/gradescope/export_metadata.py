"""The `submission_metadata.yml` of a Gradescope export.

Ruby wrote it, so its values are kept as text: a loader would make a number of the id 007, and
stop at Ruby's tags.
"""

import base64
import math
import re
from typing import IO

import yaml

from ...errors import UserError
from ...submission.tree import Node
from ..base import ClassFolder, Entry, Member
from .metadata import Metadata, read_time
from .rules import NOT_GRADED

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_BULK = re.compile(rb"\n( {1,4}):?(?:history|tests):(?=\s)")
_DOCUMENT_MARK = re.compile(rb"\n(?:\.\.\.|---)(?=[ \r]*(?:\n|$))")
_FOLDER_NAME = re.compile(r"[^./\0][^/\0]{0,99}")
_CHUNK = 2**20


def read_entries(file: Node, folder: ClassFolder) -> dict[str, Entry]:
    """Return each submission that the metadata `file` lists, by the name of its folder."""
    text = b""
    try:
        with file.open() as content:
            text = _without_bulk(content)
        try:
            return _entries(text, folder)
        except yaml.composer.ComposerError:  # an alias refers to something in the bulk
            return _entries(text := file.read(), folder)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line if error.problem_mark else 0
        cause = (
            error.problem if isinstance(error, _Invalid) else f"not valid YAML ({error.problem})"
        )
    except yaml.reader.ReaderError as error:
        line, cause = text.count(b"\n", 0, error.position), f"not UTF-8 text ({error.reason})"
    place = folder.place(file.name)
    raise UserError(
        f"{place.path / place.inside}, line {line + 1}: {cause}. Fix it, or export the class again."
    )


class _Invalid(yaml.MarkedYAMLError):
    def __init__(self, cause: str, node: yaml.Node | None) -> None:
        super().__init__(problem=cause, problem_mark=node.start_mark if node else None)


def _without_bulk(file: IO[bytes]) -> bytes:
    """Return the text with the history and the tests, which are nearly all of it, blanked."""
    kept = bytearray()
    next_key: re.Pattern[bytes] | None = None  # what ends the bulk, while we are in it
    while chunk := file.read(_CHUNK):
        chunk, at = b"\n" + chunk + file.readline(), 1  # the patterns start at a line end
        while at < len(chunk):
            found = (next_key or _BULK).search(chunk, at - 1)
            if next_key:
                end = found.start() + 1 if found else len(chunk)
                kept += b"\n" * chunk.count(b"\n", at, end)
                next_key = None if found else next_key
            else:
                end = found.end() if found else len(chunk)
                kept += chunk[at:end]
                next_key = found and re.compile(rb"""\n {0,%d}["']?[\w:]""" % len(found[1]))
            at = end
    return bytes(kept)


def _entries(text: bytes, folder: ClassFolder) -> dict[str, Entry]:
    # Real exports have the mark for the end of a document between two entries.
    root = yaml.compose(_DOCUMENT_MARK.sub(b"\n   ", text), _LOADER)
    if not isinstance(root, yaml.MappingNode) or not root.value:
        raise _Invalid("it lists no submissions, such as `submission_101:`", root)
    entries: dict[str, Entry] = {}
    for key, node in root.value:
        if not _FOLDER_NAME.fullmatch(name := _text(key)):
            raise _Invalid(f"{name[:40]!r} can't be a submission's folder", key)
        entry = _entry(name, node, folder)
        if entries.setdefault(name, entry) != entry:
            raise _Invalid(f"{name} is listed twice, differently", key)
    return entries


def _entry(name: str, node: yaml.Node, folder: ClassFolder) -> Entry:
    fields = _fields(node)
    submitters = fields.get("submitters")
    people = submitters.value if isinstance(submitters, yaml.SequenceNode) else [submitters]
    members = tuple(
        Member(*(_text(person.get(key)) for key in ("name", "sid", "email")))
        for person in map(_fields, people)
        if person
    )
    results = fields.get("results")
    times = [read_time(_at(results, "extra_data", key)) for key in ("submitted_at", "due_at")]
    return Entry(
        name,
        folder.place(name),
        members,
        _time(fields.get("created_at")),
        _score(fields.get("score")),
        fingerprint=_at(results, "extra_data", "fingerprint"),
        recorded=Metadata(times[0], times[1]) if all(times) else None,
        over_limit=_at(results, "output").startswith(NOT_GRADED),
    )


def _fields(node: yaml.Node | None) -> dict[str, yaml.Node]:
    if isinstance(node, yaml.MappingNode):
        return {_text(key).lstrip(":"): value for key, value in node.value}
    if isinstance(node, yaml.SequenceNode) or _text(node):
        raise _Invalid("expected fields such as `:submitters:` or `:name:`", node)
    return {}


def _at(node: yaml.Node | None, *keys: str) -> str:
    """Return the text under `keys`, if any: another grader's results may hold anything."""
    for key in keys:
        node = _fields(node).get(key) if isinstance(node, yaml.MappingNode) else None
    return _text(node) if isinstance(node, yaml.ScalarNode) else ""


def _text(node: yaml.Node | None) -> str:
    if node is None:
        return ""
    if not isinstance(node, yaml.ScalarNode):
        raise _Invalid("expected a single value", node)
    if node.tag in ("!binary", "tag:yaml.org,2002:binary"):
        try:
            return base64.b64decode(node.value).decode(errors="replace")
        except ValueError:
            raise _Invalid("a binary value is not base64", node) from None
    return "" if not node.style and node.value in ("~", "null") else str(node.value)


def _time(node: yaml.Node | None) -> str:
    if isinstance(node, yaml.MappingNode):  # Rails' TimeWithZone
        node = _fields(node).get("utc")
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


def _score(node: yaml.Node | None) -> float | None:
    text = _text(node)
    try:
        score = float(text.replace(".nan", "nan") or "nan")
    except ValueError:
        raise _Invalid(f"the score {text[:40]!r} is not a number", node) from None
    return score if math.isfinite(score) else None
