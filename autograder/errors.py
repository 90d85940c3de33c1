"""The errors that end a command with a message instead of a traceback."""

import os
from collections.abc import Iterator
from contextlib import contextmanager


class UserError(Exception):
    """Something that whoever ran the command can fix. The message says what, and how."""


class GraderFault(Exception):
    """A fault of the grader's or the assignment's. It never costs a student points."""


@contextmanager
def blamed_on(what: object) -> Iterator[None]:
    """Turn an exception in the instructor's code into a message that points at it."""
    try:
        yield
    except (UserError, GraderFault):
        raise
    except Exception as error:
        import traceback

        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if f"{os.sep}reference{os.sep}" in frame.filename]
        account = "".join([*traceback.format_list(own), *traceback.format_exception_only(error)])
        if isinstance(error, ModuleNotFoundError):
            account += "If that is a package, list it under `packages` in assignment.toml."
        raise GraderFault(f"{what} failed:\n{account.rstrip()}") from error
