import itertools
import os
import shutil
from pathlib import Path

import pytest

from tests.support import ROOT, Graded, copy_assignment, run


@pytest.fixture(scope="session")
def assignment(tmp_path_factory):
    """The bundled assignment, with hidden data of its own. Shared, so not for changing."""
    folder = copy_assignment(ROOT, tmp_path_factory.mktemp("assignment"))
    run("regenerate", "--seed", 1, "--assignment", folder)
    return folder


@pytest.fixture(scope="session")
def handout(assignment, tmp_path_factory):
    """The folder that students get, with its local checks built."""
    folder = copy_assignment(assignment, tmp_path_factory.mktemp("handout"))
    run("handout", cwd=folder)
    return folder / "student_template"


@pytest.fixture
def own_assignment(assignment, tmp_path):
    """Makes a copy to change, with any TOML tables added to its settings."""
    numbers = itertools.count()
    return lambda settings="": copy_assignment(
        assignment, tmp_path / f"assignment{next(numbers)}", settings
    )


@pytest.fixture
def grade(assignment, tmp_path):
    """Grades a path, or source text, through the real command."""
    numbers = itertools.count()

    def grade(submission, *options, on=assignment, filename="nb.py", **how):
        folder = tmp_path / f"grading{next(numbers)}"
        if not isinstance(submission, Path):
            (folder / "upload").mkdir(parents=True)
            (folder / "upload" / filename).write_text(submission)
            submission = folder / "upload" / filename
        done = run(
            "grade", submission, "--assignment", on, "--out", folder / "out", *options, **how
        )
        return Graded(folder / "out", done.stdout, done.stderr)

    return grade


@pytest.fixture
def browser():
    """Opens a file in Chromium. It must work without an error, and fetch nothing."""
    from playwright.sync_api import sync_playwright

    program = next(
        filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
    )
    if program is None and not os.environ.get("CI"):
        pytest.skip("Chromium isn't installed")
    trouble = []

    def open_page(path, **options):
        page = chromium.new_page(**options)
        page.on("pageerror", trouble.append)
        page.on("request", lambda r: r.url.startswith("file:") or trouble.append(r.url))
        page.goto(path.as_uri())
        return page

    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=program)
        yield open_page
        chromium.close()
    assert trouble == []
