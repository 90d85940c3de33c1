"""An assignment's packages: locked, installed once, and the same wherever it is graded."""

import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from autograder.assignment.packages import LOCK, NUMPY, environment_for, lock_text
from autograder.errors import UserError
from tests.support import LOOPS, ROOT, grade_each, replace_in, run, write_assignment

installs = pytest.mark.skipif(sys.version_info >= (3, 14), reason="Gradescope's NumPy has no wheel")
USES_SIX = f"""{LOOPS}
import six

def bernoulli_mle(tosses):
    print("six", six.__version__)

def normal_mle(samples):
    import jinja2
"""


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture(autouse=True)
def own_cache(cache, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(cache))
    monkeypatch.setenv("HOME", str(cache))  # for macOS


@pytest.fixture
def unplug(monkeypatch):
    """Sends every download to a port of our own, on which nothing listens."""
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))

        def unplug():
            address = f"http://127.0.0.1:{closed.getsockname()[1]}/simple"
            monkeypatch.setenv("UV_DEFAULT_INDEX", address)
            monkeypatch.setenv("PIP_INDEX_URL", address)
            monkeypatch.setenv("UV_HTTP_RETRIES", "0")

        yield unplug


@pytest.fixture
def listing(own_assignment):
    def listing(*packages):
        folder = own_assignment()
        settings = folder / "reference/assignment.toml"
        replace_in(settings, "title =", f"packages = {list(packages)}\ntitle =")
        return folder

    return listing


@installs
def test_two_first_runs_share_one_install_and_later_ones_need_no_network(listing, grade, unplug):
    folder = listing("six==1.16.0")
    with ThreadPoolExecutor() as pool:
        runs = list(pool.map(lambda _: run("self-test", "--assignment", folder), range(2)))
    assert sum("Installing" in done.stderr for done in runs) == 1

    unplug()
    graded = grade(USES_SIX, on=folder)
    assert graded.failing == {"bernoulli_mle", "normal_mle"}
    assert "six 1.16.0" in graded.text
    assert "No module named 'jinja2'" in graded.text

    show = (
        "from pathlib import Path; from autograder.assignment.folder import Assignment; "
        "Assignment(Path()).environment.activate(); import six; print(six.__version__)"
    )
    assert subprocess.check_output([sys.executable, "-I", "-c", show], cwd=folder) == b"1.16.0\n"


def test_versions_stay_when_the_list_grows_and_move_only_when_asked(tmp_path):
    first = lock_text(["six<1.17"], tmp_path)
    assert {NUMPY, "six==1.16.0"} <= set(first.splitlines())
    assert (tmp_path / LOCK).read_text() == first
    grown = lock_text(["six", "click==8.1.7"], tmp_path).splitlines()
    assert {NUMPY, "six==1.16.0"} <= set(grown)
    assert any(line.startswith("colorama==") and "win32" in line for line in grown)
    assert "six==1.16.0" not in lock_text(["six>=1.17"], tmp_path)
    assert lock_text([], tmp_path).splitlines()[1:] == [NUMPY]


@installs
def test_a_lock_that_was_saved_on_windows_is_obeyed(tmp_path, unplug):
    text = lock_text(["six==1.16.0"], tmp_path)
    expected = environment_for(["six==1.16.0"], tmp_path)
    (tmp_path / LOCK).write_text(f"{text}\n", "utf-8-sig", newline="\r\n")
    unplug()
    assert environment_for(["six==1.16.0"], tmp_path) == expected
    assert (expected.names, expected.modules) == (("NumPy", "six"), ("numpy", "six"))


def test_an_assignment_that_lists_nothing_installs_and_writes_nothing(tmp_path, unplug):
    unplug()
    assert environment_for([], tmp_path).folder is None
    assert NUMPY in lock_text([], tmp_path)
    assert list(tmp_path.iterdir()) == []
    for name in "requirements.txt", "pyproject.toml":
        assert NUMPY in (ROOT / name).read_text()


@pytest.mark.parametrize(
    ("package", "advice"),
    [
        ("sklearn", '"scikit-learn"'),
        ("math", "part of Python"),
        ("scipy, pandas", "one name for each"),
        ("--pre", "one name for each"),
        ("six>=99", "Check their names and versions"),
    ],
)
def test_a_bad_package_is_refused(tmp_path, package, advice):
    with pytest.raises(UserError, match=advice):
        lock_text([package], tmp_path)
    assert list(tmp_path.iterdir()) == []


def test_no_network_is_named_and_leaves_nothing_half_done(tmp_path, cache, unplug):
    lock_text(["six==1.15.0"], tmp_path)
    before = {path for path in cache.glob("*/environments/*") if path.is_dir()}
    unplug()
    for packages in ["six==1.15.0"], ["six==1.14.0"]:  # to install, and to resolve
        with pytest.raises(UserError, match="Check the network"):
            environment_for(packages, tmp_path)
    assert {path for path in cache.glob("*/environments/*") if path.is_dir()} == before


def test_a_zip_with_no_lock_gets_gradescopes_numpy_or_is_told_which_python(tmp_path):
    (tmp_path / "autograder").mkdir()
    (tmp_path / "requirements.txt").write_text(
        'numpy==2.3.0; python_version >= "3.11"\nnumpy==1.22.4; python_version < "3.11"\n'
    )
    if sys.version_info < (3, 11):
        assert environment_for([], tmp_path).requirements == ("numpy==1.22.4",)
    else:
        with pytest.raises(UserError, match=r"Use Python 3\.10\."):
            environment_for([], tmp_path)


@pytest.fixture
def locked(tmp_path):
    """An assignment that lists six, locked at a version that is no longer the newest."""
    cases = "@cases('public', 'f')\ndef some(rng): yield Case()"
    solution = "import six\ndef f(): return six.__version__"
    folder = write_assignment(tmp_path / "locked", solution, cases, "", "packages = ['six']")
    lock_text(["six==1.16.0"], folder)
    assert "six==1.16.0" in lock_text(["six"], folder)
    return folder


@installs
def test_a_copy_keeps_the_locked_versions(locked, tmp_path, grade):
    run("init", tmp_path / "copy", "--assignment", locked)
    assert (tmp_path / "copy" / LOCK).read_text() == (locked / LOCK).read_text()
    assert not grade("def f(): return '1.16.0'", on=tmp_path / "copy", filename="m.py").failing


@installs
@pytest.mark.slow
def test_a_cluster_uses_the_locked_versions(locked, tmp_path):
    from distributed import LocalCluster

    students = {"asks": (locked / "reference/m.py").read_text(), "new": "def f(): return '1.17.0'"}
    where = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(local_directory=str(tmp_path), n_workers=1, **where) as cluster:
        graded = grade_each(locked, students, "--scheduler", cluster.scheduler_address)
    assert (graded["asks"].failing, graded["new"].failing) == (set(), {"f"})


@pytest.mark.parametrize(
    ("package", "advice"), [("sklearn", '"scikit-learn"'), ("six==1.13.0", "Check the network")]
)
def test_a_package_that_cannot_be_had_leaves_everything_as_it_was(
    locked, tmp_path, unplug, package, advice
):
    def contents():
        return {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}

    replace_in(locked / "reference/assignment.toml", "six", package)
    before = contents()
    unplug()
    for command in ["build"], ["regenerate"], ["init", tmp_path / "copy"]:
        assert advice in run(*command, "--assignment", locked, cwd=tmp_path, status=2).stderr
        assert contents() == before


@installs
@pytest.mark.slow
def test_the_cases_the_reference_and_the_student_get_the_locked_numpy(tmp_path, grade):
    cases = "@cases('public', 'f')\ndef some(rng): yield Case(answer=np.__version__)"
    solution = "import numpy\ndef f(): return numpy.__version__"
    write_assignment(tmp_path / "first", solution, cases, "", "packages = ['numpy==2.1.3']")
    run("init", tmp_path / "copy", "--assignment", tmp_path / "first")
    for source in solution, "def f(): return '2.1.3'":
        assert not grade(source, on=tmp_path / "copy", filename="m.py").failing
