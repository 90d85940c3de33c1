"""The command line: arguments in, one call each."""

import argparse
import gc
import importlib
import io
import math
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import NoReturn

from ..errors import GraderFault, UserError
from ..text import printable

_WINDOWS = (
    "Windows can't confine submissions. Run the grader under WSL2: "
    "https://learn.microsoft.com/windows/wsl/install"
)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("autograder", description="Grade homework, fairly and safely.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str, *, runs_code: bool = False) -> argparse.ArgumentParser:
        own = commands.add_parser(name, help=summary, description=summary)
        own.add_argument(
            "--assignment",
            type=Path,
            metavar="DIR",
            help="an assignment's folder, its autograder.zip, or an existing suite's folder or zip "
            "(default: this folder, or else the bundled assignment)",
        )
        if runs_code:
            unsafe = "run the code unconfined: only for code that you trust"
            own.add_argument("--no-sandbox", dest="confined", action="store_false", help=unsafe)
        return own

    add = command("grade", "Grade a submission, or a whole class.", runs_code=True).add_argument
    add("submission", nargs="?", type=Path, help="a file, a folder or a zip (default: a sample)")
    add("--out", type=Path, default=Path("results"), metavar="DIR", help="default: results")
    add("--metadata", type=Path, metavar="FILE", help="Gradescope's submission_metadata.json")
    add("--min-score", type=_finite, metavar="N", help="exit with 1 if the score is lower")
    add("--student-view", action="store_true", help="show only what Gradescope shows a student")
    add("--batch", type=Path, metavar="CLASS", help="a platform's download, or a folder of uploads")
    add("--jobs", type=_positive, metavar="N", help="with --batch (default: one for each core)")
    add("--scheduler", metavar="ADDRESS", help="with --batch: grade on this Dask cluster")
    add("--due", metavar="TIME", help='with --batch: such as "2026-10-01 23:59 America/New_York"')
    add("--extensions", type=Path, metavar="FILE", help="with --batch: students and deadlines")
    add("--new-data", action="store_true", help="with --batch: regrade on changed hidden data")

    summary = "For staff: show a submission's failing cases, the hidden ones too."
    add = command("inspect", summary, runs_code=True).add_argument
    add("submission", type=Path, help="a file, a folder or a zip; with --batch, a name or an email")
    add("functions", nargs="*", metavar="FUNCTION", help="default: all that fail")
    add("--batch", type=Path, metavar="CLASS", help="the class to find the submission in")
    add("--save", type=Path, metavar="FILE", help="write the failing cases, whole, as a script")

    regenerate = command("regenerate", "Make new hidden data and expected values.")
    regenerate.add_argument("--seed", type=int, metavar="N", help="default: a fresh secret one")
    add = regenerate.add_mutually_exclusive_group().add_argument
    add("--corpus", type=Path, metavar="FILE", help="labelled texts to draw on, from now on")
    add("--no-corpus", action="store_true", help="go back to generated texts")

    add = command("audit", "Prove that the assignment grades fairly.", runs_code=True).add_argument
    add("--seeds", type=_positive, metavar="N", help="also try N other seeds")

    add = command("build", "Audit, then write the two zips.", runs_code=True).add_argument
    add("--out", type=Path, default=Path("dist"), metavar="DIR", help="default: dist")

    summary = "Start an assignment from a solution, or as a copy of another."
    add = command("init", summary).add_argument
    add("folder", type=Path, metavar="DIR")
    add("--from", dest="solution", type=Path, metavar="FILE", help="start from your own solution")

    command("handout", "Update student_template/ and its local checks, with no audit.")
    command("self-test", "Check that the reference earns full marks here.", runs_code=True)
    return parser


def _finite(text: str) -> float:
    with suppress(ValueError):
        if math.isfinite(float(text)):
            return float(text)
    raise argparse.ArgumentTypeError(f"{text!r} is not a number")


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number, 1 or more")
    return int(text)


def main(arguments: Sequence[str] | None = None) -> int:
    parser = _parser()
    options, others = parser.parse_known_args(arguments)
    if options.command == "inspect" and not any(word.startswith("-") for word in others):
        options.functions += others  # older Pythons miss the names that follow an option
    elif others:
        parser.error(f"unrecognized arguments: {' '.join(others)}")
    name = "batch" if options.command == "grade" and options.batch else options.command
    try:
        if os.name == "nt":
            raise UserError(_WINDOWS)
        return _run_command(name, options)
    except KeyboardInterrupt:
        resume = " Run it again to go on from here." if name == "batch" else ""
        print(f"\nInterrupted.{resume}", file=sys.stderr)
        return 128 + signal.SIGINT
    except BrokenPipeError:
        return 128 + signal.SIGPIPE
    except (UserError, GraderFault, OSError) as error:
        message = str(error)
        if isinstance(error, OSError) and error.filename:
            message = f"{error.filename}: {error.strerror}."
        print(f"autograder: {printable(message)}", file=sys.stderr)
    except Exception:
        import traceback

        print(f"A fault of the grader's:\n{printable(traceback.format_exc())}", file=sys.stderr)
    return 2


def _run_command(name: str, options: argparse.Namespace) -> int:
    """Open the assignment before importing the command, so that it finds the assignment's NumPy."""
    from ..assignment.folder import editable, opened  # which --help has no need of

    module = f"{__package__}.{name.replace('-', '_')}"
    if name in ("grade", "init"):  # these have work to do even if no assignment can be opened
        return int(importlib.import_module(module).main(options))
    with (
        nullcontext(editable(options.assignment))
        if name in ("handout", "regenerate")
        else opened(options.assignment, vars(options).get("batch"), vars(options).get("out"))
    ) as assignment:
        assignment.environment.activate()
        return int(importlib.import_module(module).main(assignment, options))


def run() -> NoReturn:
    # Start-up makes little garbage, and shutting down politely takes as long as grading does.
    gc.disable()
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace", write_through=True, line_buffering=True)
    os._exit(main())
