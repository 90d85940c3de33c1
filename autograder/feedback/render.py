"""The Jinja environment. A file in the assignment's reference/templates replaces ours."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, TextIO

import jinja2
import platformdirs

from ..assignment.base import Coursework
from ..errors import GraderFault
from ..result import Result
from ..text import one_line, printable
from . import words

TEMPLATES = Path(__file__).with_name("templates")
_RENAMED = {
    "to_mend": "to_fix",
    "finding": "diagnosis",
    "due": "expected",
    "adds_example": "example",
}
_OLD_NAME = re.compile(rf"\.({'|'.join(_RENAMED)})\b")


class Renderer:
    def __init__(self, assignment: Coursework) -> None:
        self._overrides = assignment.reference / "templates"
        folders = [self._overrides, TEMPLATES]
        # Two, so that a macro shared with the plain text is escaped too when a page uses it.
        self._text, self._html = (_environment(folders, escape=escape) for escape in (False, True))

    def render(self, name: str, **values: Any) -> str:
        """Render a report for staff. The grading is done by now, so ours replaces a broken one."""
        try:
            return self._render(name, **values)
        except GraderFault as fault:
            standard = _environment([TEMPLATES], escape=name.endswith(".html"))
            text = standard.get_template(name).render(values)
            print(f"{printable(str(fault))}\nThe standard {name} was used.", file=sys.stderr)
            return text

    def _render(self, name: str, **values: Any) -> str:
        with self._blamed(name):
            environment = self._html if name.endswith(".html") else self._text
            return environment.get_template(name).render(values)

    def terminal(self, result: Result, stream: TextIO, *, staff: bool = False) -> str:
        """Render the result as it is given. With `staff`, every failed check is listed."""
        colour = (
            stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        )
        text = self._render("terminal.txt", result=result, staff=staff)
        return text.translate(words.COLOUR if colour else words.NO_COLOUR)

    def page(self, result: Result) -> str:
        return self._render("feedback.html", result=result.after_due_date)

    def gradescope(self, result: Result) -> tuple[str, list[str]]:
        """Return the text at the top of the results, and that of each check."""
        checks = [check if check.withheld else check.redacted for check in result.checks]
        with self._blamed("gradescope.txt"):
            macros: Any = self._text.get_template("gradescope.txt").module
            texts = [macros.summary(result.for_student), *map(macros.check, checks)]
        summary, *outputs = (str(text).strip("\n").translate(words.NO_COLOUR) for text in texts)
        return summary, outputs

    @contextmanager
    def _blamed(self, name: str) -> Iterator[None]:
        """Turn an exception in a template into a message that says how to fix it."""
        try:
            yield
        except Exception as error:
            import traceback

            frames = traceback.extract_tb(error.__traceback__)
            own = [f for f in frames if Path(f.filename).is_relative_to(self._overrides)]
            where = f"reference/templates/{Path(own[-1].filename).name}" if own else name
            line = f" at line {own[-1].lineno}" if own else ""
            upgrade = (
                " If a file in reference/templates is from an earlier version of the grader, copy "
                f"the new template from {TEMPLATES} and edit it again."
            ) * self._overrides.is_dir()
            raise GraderFault(f"The template {where} failed{line}: {error}.{upgrade}") from error


class _Loader(jinja2.FileSystemLoader):
    """Migrates an assignment's templates from version 0.1, as a built zip may hold some."""

    def get_source(self, environment: jinja2.Environment, template: str) -> Any:
        def renamed(code: re.Match[str]) -> str:
            return re.sub(r"\w+", lambda word: _RENAMED.get(word[0], word[0]), code[0])

        source, filename, is_current = super().get_source(environment, template)
        if _OLD_NAME.search(source):
            source = re.sub(r"(?s){{.*?}}|{%.*?%}", renamed, source)
        return source, filename, is_current


def _environment(folders: list[Path], *, escape: bool) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=_Loader(folders),
        autoescape=escape,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        bytecode_cache=_bytecode_cache("html" if escape else "text"),
    )
    environment.globals["words"] = words
    environment.filters |= {"wrap": words.wrap, "one_line": one_line}
    environment.filters |= {name: partial(words.styled, style=name) for name in words.STYLES}
    return environment


def _bytecode_cache(kind: str) -> jinja2.BytecodeCache | None:
    """Return a cache, as compiling the templates would take longer than grading."""
    folder = platformdirs.user_cache_path("bayes-autograder") / f"jinja-{jinja2.__version__}"
    with suppress(OSError):
        folder.mkdir(0o700, parents=True, exist_ok=True)
        if os.access(folder, os.W_OK) and folder.stat().st_uid == os.geteuid():
            return jinja2.FileSystemBytecodeCache(str(folder), f"%s.{kind}")
    return None
