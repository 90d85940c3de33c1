"""File names that any ordinary disk can hold and tell apart."""

import re
import zlib
from collections import Counter
from collections.abc import Mapping

from ..submission.listing import STAFF_FILES, folded, is_storable


def folder_names(stems: Mapping[str, str]) -> dict[str, str]:
    """A distinct folder name for each file name: its stem, unless that would clash.

    All who clash give way, so that no name depends on the order or passes to someone else.
    """
    names = {name: _safe(stem) for name, stem in stems.items()}
    attempt = 0
    while True:
        uses = Counter(map(folded, [*names.values(), *STAFF_FILES]))
        clashing = [name for name, chosen in names.items() if uses[folded(chosen)] > 1]
        if not clashing:
            return names
        for name in clashing:
            mark = zlib.crc32(ascii((name, attempt)).encode())
            names[name] = f"{_safe(stems[name])}-{mark:08x}" if attempt else _safe(name)
        attempt += 1


def _safe(name: str) -> str:
    name = "".join(character if is_storable(character) else "_" for character in name)
    name = re.sub(r'[<>:"/\\|?*]', "_", name).encode()[:200].decode(errors="ignore")
    return name.strip(". ") or "_"
