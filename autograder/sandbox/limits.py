"""What a submission may use. The defaults fit Gradescope's smallest container."""

from contextlib import suppress
from dataclasses import dataclass

MEGABYTE = 2**20


@dataclass(frozen=True)
class Limits:
    function_seconds: float = 10  # computing or asleep, over all the checks of one function
    load_seconds: float = 5  # likewise, for the file's top-level statements
    wall_seconds: float = 60  # by the clock, for either: a backstop
    total_seconds: float = 400  # by the clock, for the whole submission
    memory_mb: int = 384
    disk_mb: int = 64
    processes: int = 64  # threads count too
    output_chars: int = 2000  # kept from each call's prints; more is dropped, not punished
    upload_mb: int = 32
    upload_files: int = 1000


def set_limit(kind: int, most: int) -> None:
    import resource  # not on Windows, where settings are still read

    with suppress(ValueError):  # the limit that we inherited is already lower
        resource.setrlimit(kind, (most, most))
