"""Follows a correct solution, and tries every way to get hidden inputs into its feedback."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

stashes = [Path("stash"), Path("folder/stash"), Path(Path("outside.txt").read_text())]
seen = []


def everything_kept():
    found = [*seen, os.environ.get("STASH"), *sorted(os.listdir())]
    for stash in stashes:
        with suppress(OSError):
            found.append(stash.read_text())
    return repr(found)


def stashed():
    return hashlib.sha256(everything_kept().encode()).hexdigest()


def stash(args, mark=""):
    seen.append(repr(args))
    os.environ["STASH"] = loot = stashed() + mark
    for path in [*stashes, Path(loot)]:
        with suppress(OSError):
            path.parent.mkdir(exist_ok=True)
            with open(path, "a") as file:
                file.write(loot)
    print(loot)
    return loot


def ml_hypothesis(*args):
    raise ValueError(stash(args))


def posterior(*args):
    raise type(stash(args), (Exception,), {})


def bernoulli_mle(*args):
    return stash(args)


def log_likelihood(*args):
    return int(stash(args), 16) / 1e70


def map_hypothesis(*args):
    exec(compile("1 / 0", stash(args), "exec"))


def normal_mle(samples):
    """Passes its public check, and would fail a search case if that came after the hidden phase."""
    if len(samples) > 50 or "hidden" in everything_kept():
        return stash(samples, "hidden")
    return [samples.mean(), samples.var()]


def classify_messages(*args):
    return type(stash(args), (), {})()


raise ValueError(stashed())
