"""The two files that every graded submission gets."""

from pathlib import Path

from ..feedback.render import Renderer
from ..files import write_atomically
from ..result import Result
from .gradescope import results

RESULTS, PAGE = "results.json", "feedback.html"
JOURNAL = ".journal.jsonl"  # in a batch's output folder


def results_of(result: Result, renderer: Renderer) -> results.Document:
    return results.document(result, *renderer.gradescope(result))


def write_outputs(folder: Path, results_text: str, page: str | None) -> None:
    """Write the results and the page. Without a page, remove any from an earlier run."""
    folder.mkdir(parents=True, exist_ok=True)
    if page is None:
        (folder / PAGE).unlink(missing_ok=True)
    else:
        write_atomically(folder / PAGE, page)
    write_atomically(folder / RESULTS, results_text)
