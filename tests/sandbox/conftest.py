"""The three settings that the sandbox has to hold in, each with a copy of the checkout."""

import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

import platformdirs
import pytest

from tests.support import ROOT, Graded, copy_assignment, replace_in

UNPRIVILEGED = 54321
IS_ROOT = os.geteuid() == 0


@dataclass
class Setting:
    checkout: Path
    python: str
    user: dict = field(default_factory=dict)
    landlock: bool = True

    def without_landlock(self):
        return replace(self, landlock=False)

    def with_packages(self, packages):
        """Return options that grade on a copy of the assignment, with these packages installed."""
        if sys.version_info >= (3, 14):
            pytest.skip("Gradescope's NumPy has no wheel for this Python")
        copy = self.checkout / "-".join(packages)
        if not copy.exists():
            copy_assignment(self.checkout, copy)
            settings = copy / "reference/assignment.toml"
            settings.write_text(f"packages = {packages}\n{settings.read_text()}")
            for path in [copy, *copy.rglob("*")]:
                os.chown(path, self.user.get("user", -1), -1)
            command = [self.python, "-I", "-m", "autograder", "self-test", "--assignment", copy]
            subprocess.run(command, env=os.environ | self.places, check=True, **self.user)
        return ["--assignment", copy]

    def changed(self, folder, *changes):
        """Return this setting with a copy of the grader, changed to act as on another machine."""
        checkout = shutil.copytree(
            self.checkout, folder / "checkout", ignore=shutil.ignore_patterns(".*")
        )
        for name, old, new in changes:
            replace_in(checkout / "autograder/sandbox" / name, old, new)
        for path in [checkout, *checkout.rglob("*")]:
            os.chown(path, self.user.get("user", -1), -1)
        return replace(self, checkout=checkout)

    @property
    def places(self):
        """Our own user keeps its cache, so that large packages are installed only once."""
        cache = self.checkout / ".cache" if self.user else platformdirs.user_cache_path()
        return {"HOME": str(self.checkout), "XDG_CACHE_HOME": str(cache)}

    @contextmanager
    def started(self, folder, *options):
        """Grade `folder/upload` into `folder/out`. The grader's pid goes into the upload."""
        start = (
            f"import os, sys; sys.path.insert(0, {str(self.checkout)!r}); "
            "os.write(os.open('upload/grader.pid', os.O_WRONLY), b'%d' % os.getpid()); "
            "from autograder.cli.main import run; run()"
        )
        (folder / "upload/grader.pid").touch()
        (folder / "upload/grader.pid").chmod(0o666)
        wrapper = [] if self.landlock else [self.python, self.checkout / "like_docker.py"]
        arguments = ["grade", "upload", "--assignment", self.checkout, "--out", "out", *options]
        with subprocess.Popen(
            [*wrapper, self.python, "-I", "-c", start, *arguments],
            cwd=folder,
            env={"PATH": os.defpath, "SECRET": "the grader's own", **self.places},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
            **self.user,
        ) as grader:
            try:
                yield grader
            finally:
                grader.kill()

    def grade(self, folder, *options, status=0):
        with self.started(folder, *options) as grader:
            stdout, stderr = grader.communicate(timeout=300)
        assert grader.returncode == status, stderr
        return Graded(folder / "out", stdout, stderr)


@contextmanager
def open_folder():
    """Anyone may use it, unlike pytest's, so that only the sandbox keeps a submission out."""
    with tempfile.TemporaryDirectory() as name:
        os.chmod(name, 0o777)
        yield Path(name)


@contextmanager
def checkout_of(assignment):
    with open_folder() as checkout:
        copy_assignment(assignment, checkout)
        shutil.copytree(ROOT / "autograder", checkout / "autograder")
        for name in "setup.sh", "requirements.txt", "tests/sandbox/like_docker.py":
            shutil.copy(ROOT / name, checkout)
        for name in ".git/objects/reference", "autograder/bundled/reference/nb.py":
            (checkout / name).parent.mkdir(parents=True)
            shutil.copy(checkout / "reference/nb.py", checkout / name)
        yield checkout


@pytest.fixture(scope="session")
def current_user(assignment):
    if sys.platform != "linux":
        pytest.skip("these settings are Linux's")
    with checkout_of(assignment) as checkout:
        yield Setting(checkout, sys.executable)


@pytest.fixture(scope="session")
def root(current_user):
    if not IS_ROOT:
        pytest.skip("this setting needs the suite to be run as root")
    return current_user


@pytest.fixture(scope="session")
def gradescope(root):
    return root.without_landlock()


@pytest.fixture(scope="session")
def ordinary_user(current_user, assignment):
    if not IS_ROOT:
        yield current_user
        return
    # Root's own Python may lie in a closed home, so this user installs the grader afresh.
    with checkout_of(assignment) as checkout:
        for path in [checkout, *checkout.rglob("*")]:
            os.chown(path, UNPRIVILEGED, UNPRIVILEGED)
        user = {"user": UNPRIVILEGED, "group": UNPRIVILEGED, "extra_groups": []}
        places = {"HOME": checkout, "VENV": checkout / ".venv", "PYTHON": "/usr/bin/python3"}
        subprocess.run(
            ["bash", "setup.sh"], cwd=checkout, env=os.environ | places, check=True, **user
        )
        yield Setting(checkout, str(checkout / ".venv/bin/python"), user)


@pytest.fixture(params=["gradescope", "ordinary_user", "root"])
def setting(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def folder():
    """A working folder, with an empty upload."""
    with open_folder() as folder:
        (folder / "upload").mkdir()
        yield folder
