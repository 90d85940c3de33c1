"""The Jinja environment. A file in the assignment's reference/templates replaces ours."""

import os
import textwrap
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TextIO

import jinja2
import platformdirs

from ..assignment.folder import Assignment
from ..errors import blamed_on
from ..grading.result import Result
from ..text import one_line

TEMPLATES = Path(__file__).with_name("templates")
_STYLES = {"bold": 1, "dim": 2, "bad": 31, "good": 32, "warn": 33, "code": 36}


class Renderer:
    def __init__(self, assignment: Assignment) -> None:
        folders = [assignment.reference / "templates", TEMPLATES]
        # Two, so that a macro shared with the plain text is escaped too when a page uses it.
        self._text, self._html = (_environment(folders, escape=escape) for escape in (False, True))

    def render(self, name: str, **values: Any) -> str:
        with blamed_on(f"The template {name}"):
            environment = self._html if name.endswith(".html") else self._text
            return environment.get_template(name).render(values)

    def terminal(self, result: Result, stream: TextIO, *, staff: bool = False) -> str:
        colour = (
            stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        )
        text = self.render(
            "terminal.txt", result=result if staff else result.for_student, staff=staff
        )
        return text.translate(_COLOUR if colour else _NO_COLOUR)

    def page(self, result: Result) -> str:
        return self.render("feedback.html", result=result.for_student)

    def gradescope(self, result: Result) -> tuple[str, list[str]]:
        """The text at the top of the results, and that of each check."""
        with blamed_on("The template gradescope.txt"):
            macros: Any = self._text.get_template("gradescope.txt").module
            texts = [macros.summary(result.for_student), *map(macros.check, result.checks)]
        summary, *outputs = (str(text).strip("\n").translate(_NO_COLOUR) for text in texts)
        return summary, outputs


def _environment(folders: list[Path], *, escape: bool) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(folders),
        autoescape=escape,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        bytecode_cache=_bytecode_cache("html" if escape else "text"),
    )
    environment.filters |= {"wrap": _wrap, "one_line": one_line}
    environment.filters |= {name: _styler(code) for name, code in _STYLES.items()}
    return environment


# A style is marked with a private-use character, which no text in a Result can hold, and becomes
# an escape code, or nothing, at the very end. So one set of macros serves every plain-text view.
_MARK = 0xE000
_COLOUR = {_MARK + code: f"\x1b[{code}m" for code in (0, *_STYLES.values())}
_NO_COLOUR = dict.fromkeys(_COLOUR)


def _styler(code: int) -> Callable[[object], str]:
    return lambda text: f"{chr(_MARK + code)}{text}{chr(_MARK)}"


def _wrap(text: str, hang: int = 0) -> str:
    if len(text) <= 92:
        return text
    hanging = " " * hang
    return textwrap.fill(
        text, 92, subsequent_indent=hanging, break_long_words=False, break_on_hyphens=False
    )


def _bytecode_cache(kind: str) -> jinja2.BytecodeCache | None:
    """Compiling the templates would take longer than grading."""
    folder = platformdirs.user_cache_path("bayes-autograder") / f"jinja-{jinja2.__version__}"
    with suppress(OSError):
        folder.mkdir(0o700, parents=True, exist_ok=True)
        if os.access(folder, os.W_OK) and folder.stat().st_uid == os.geteuid():
            return jinja2.FileSystemBytecodeCache(str(folder), f"%s.{kind}")
    return None
