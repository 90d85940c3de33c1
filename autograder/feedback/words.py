"""A diagnosis as plain text: one cause, one example and one next step.

The templates and the students' local checks, which have no Jinja, both use these sentences.
"""

import textwrap
from collections.abc import Iterator, Sequence

from ..result import Diagnosis, Example

# A style is marked with a private-use character, which no text in a Result can hold, and becomes
# an escape code, or nothing, at the very end. So one text serves every plain view.
STYLES = {"bold": 1, "dim": 2, "bad": 31, "good": 32, "warn": 33, "code": 36}
_MARK = 0xE000
COLOUR = {_MARK + code: f"\x1b[{code}m" for code in (0, *STYLES.values())}
NO_COLOUR = dict.fromkeys(COLOUR)

_WIDTH = 92
NO_EXAMPLE = (
    "It is right on all the small inputs that we tried. Read its description again for inputs "
    "that you haven't thought of."
)


def styled(text: object, style: str) -> str:
    return f"{chr(_MARK + STYLES[style])}{text}{chr(_MARK)}"


def wrap(text: str, hang: int = 0) -> str:
    """Break long lines, and indent all but the first by `hang`."""
    if len(text) <= _WIDTH and "\n" not in text:
        return text
    wrapper = textwrap.TextWrapper(_WIDTH - hang, break_long_words=False, break_on_hyphens=False)
    return f"\n{' ' * hang}".join(part for line in text.split("\n") for part in wrapper.wrap(line))


def credit(names: Sequence[str]) -> str:
    which = (
        "which is wrong. With a correct one"
        if len(names) == 1
        else "which are wrong. With correct ones"
    )
    return f"It calls your {_listed(names)}, {which} it passes, so it keeps its points."


def replaced(names: Sequence[str]) -> str:
    return f"For this example we used a correct {_listed(names)} in place of yours."


def fix_first(names: Sequence[str]) -> str:
    state = "isn't right yet. Fix that" if len(names) == 1 else "aren't right yet. Fix those"
    return f"It uses your {_listed(names)}, which {state} first."


def _listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def diagnosis_text(diagnosis: Diagnosis) -> str:
    return "".join(f"{line}\n" for line in _diagnosis_lines(diagnosis))


def _diagnosis_lines(diagnosis: Diagnosis) -> Iterator[str]:
    if diagnosis.warning:
        yield styled(wrap(diagnosis.warning), "warn")
    for name, hint in diagnosis.mistakes:
        yield styled(wrap(f"{hint} [{name}]"), "bold")
    for _, hint in diagnosis.patterns:
        yield styled(wrap(hint), "bold")
    for file, line, code, hint, patch in diagnosis.edits:
        yield styled(wrap(f"Line {line} of {file}: {hint}"), "bold")
        yield f"    {styled(code, 'code')}"
        if patch:
            yield f"  For staff, the change is:\n{textwrap.indent(patch, '    ')}"
    if diagnosis.message:
        yield wrap(diagnosis.message)
    if error := diagnosis.syntax_error:
        yield wrap(f"Line {error.line} of {error.file}: {error.reason}")
        yield textwrap.indent(error.marked, "    ")
    for example, label in (diagnosis.example, "Try this"), (diagnosis.second_example, "And this"):
        if example:
            yield example_text(example, label).rstrip("\n")
    if diagnosis.elusive:
        yield wrap(NO_EXAMPLE)
    if diagnosis.after:
        yield wrap(fix_first(diagnosis.after))
    if diagnosis.stood_in:
        yield styled(wrap(replaced(diagnosis.stood_in)), "dim")


def example_text(example: Example, label: str) -> str:
    title = f" ({example.title})" * bool(example.title)
    lines = [f"{label}{title}:", styled(textwrap.indent(example.call, "    "), "code")]
    sides = (example.expected_label, example.expected, "good"), ("Yours", example.got, "bad")
    for name, value, style in sides:
        if value:
            block = "\n" + textwrap.indent(value, "    | ", bool) if "\n" in value else f" {value}"
            lines.append(f"  {name}:{styled(block, style)}")
    is_obvious = example.problem == "The value is wrong."
    remarks = [example.extra, f"{'' if is_obvious else example.problem} {example.advice}".strip()]
    lines += [f"  {wrap(remark, 2)}" for remark in remarks if remark]
    for file, line, function, code in example.frames:
        lines.append(f"    {styled(f'{file}, line {line}, in {function}:', 'dim')} {code}")
    if example.printed:
        lines += ["  It printed:", textwrap.indent(example.printed, "    | ", bool)]
    return "".join(f"{line}\n" for line in lines)
