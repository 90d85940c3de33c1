"""Blackboard's "Assignment File Download".

It is flat: `<assignment>_<username>_attempt_<time>_<original name>`. Each attempt also has a
receipt, `<assignment>_<username>_attempt_<time>.txt`, which gives the student's name.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence

from ..submission.listing import some
from ..submission.source import is_code
from ..submission.tree import Node
from .base import ClassFolder, Entry, Found, Member, Platform

_NAME = re.compile(r"(.+?)_attempt_(\d{4}-\d\d-\d\d)-(\d\d-\d\d-\d\d)(?:_(.+)|\.txt)")
_RECEIPT = re.compile(r"(?m)^(?:Name:|\A\w+ ?:)[ \t]*(.*?)(?: \(([^()\s]+)\))?\s*$")


def _recognizes(nodes: Sequence[Node]) -> bool:
    return any(_NAME.fullmatch(node.name) for node in nodes)


def _read(folder: ClassFolder) -> Found:
    # By `<assignment>_<username>`, then by time, then by original name. A receipt's is empty.
    attempts: dict[str, dict[str, dict[str, Node]]] = defaultdict(lambda: defaultdict(dict))
    found, without_code = Found([], set()), []
    for node in folder.nodes:
        if name := _NAME.fullmatch(node.name):
            attempts[name[1]][f"{name[2]}T{name[3].replace('-', ':')}"][name[4] or ""] = node
            found.used.add(node.name)
    title = _title(attempts)
    for prefix, own in attempts.items():
        files = own[max(own)]
        member = _author(files.pop("", None), prefix, title)
        place = folder.gather((node.name, original) for original, node in files.items())
        found.entries.append(Entry(member.sid, place, (member,), max(own)))
        if len(own) > 1 and not any(is_code(n) or node.is_zip for n, node in files.items()):
            without_code.append(member.sid)
    if repeated := sum(len(own) > 1 for own in attempts.values()):
        found.remarks.append(f"Students with several attempts: {repeated}. The latest was graded.")
    if without_code:
        found.remarks.append(
            f"Look at the earlier attempts of {some(without_code)}: the latest has no Python file."
        )
    return found


def _title(prefixes: Collection[str]) -> str:
    """Return the start that all the prefixes share, as both parts of one may hold underscores."""
    title = min(prefixes)
    while title and not all(prefix.startswith(f"{title}_") for prefix in prefixes):
        title = title.rpartition("_")[0]
    return title


def _author(receipt: Node | None, prefix: str, title: str) -> Member:
    text = receipt.read(4096).decode("utf-8-sig", "replace") if receipt else ""
    name, username = found.groups("") if (found := _RECEIPT.search(text)) else ("", "")
    if not prefix.endswith(f"_{username}"):
        username = prefix.removeprefix(f"{title}_")
    return Member(name or username, username)


PLATFORM = Platform(_recognizes, _read)
