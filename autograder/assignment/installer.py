"""Resolves and installs packages with uv, from wheels only, into the cache."""

import fcntl
import json
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.metadata import Distribution, distributions
from importlib.util import find_spec
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from ..errors import UserError
from ..files import write_atomically

_UV = "uv==0.14.0"
_PYTHONS = ("3.10", "3.11", "3.12", "3.13", "3.14")
_NO_SOLUTION = 1  # uv's exit status when the index has answered, and nothing in it will do
# Many suites use these. They are plain Python, but their makers publish no wheels.
_FROM_SOURCE = ("func-timeout", "stopit", "timeout-decorator")
PACKAGE_OF_MODULE = {
    "bs4": "beautifulsoup4",
    "cv2": "opencv-python-headless",
    "dateutil": "python-dateutil",
    "pil": "pillow",
    "skimage": "scikit-image",
    "sklearn": "scikit-learn",
    "yaml": "pyyaml",
}


class NoWheels(UserError):
    """The index has answered, and nothing in it will do."""


class WrongPython(UserError):
    """The locked versions have wheels for other Pythons, but not for this one."""


def resolve(packages: Sequence[str], preferred: Sequence[str], target: Path) -> None:
    """Write exact versions of the packages to `target`, keeping the `preferred` ones that fit."""
    for package in packages:
        _check(package)
    with _turn(target) as work:
        if target.exists():
            return
        _say(f"Choosing versions of {', '.join(packages)} ...")
        (work / "wanted").write_text("\n".join(["numpy", *packages]), "utf-8")
        (work / "gradescope").write_text("\n".join(preferred), "utf-8")
        common = ["compile", "wanted", "--python-version=3.10", "--no-header", "--no-annotate"]
        for options in (
            # Gradescope decides the versions. Other systems then add what only they need.
            ["--python-platform=x86_64-manylinux_2_28", "--output-file=gradescope"],
            ["--universal", "--constraint=gradescope", "--output-file=lock"],
        ):
            done = _uv(work, *common, *options)
            if done.returncode:
                raise _failure(done, "Gradescope's Python 3.10 on Linux")
        (work / "lock").rename(target)


def install(pins: Sequence[str], target: Path, index: str) -> None:
    """Install into the new folder `target`, and list each package's modules in its file `index`."""
    with _turn(target) as work:
        if target.exists():
            return
        _say(f"Installing the assignment's packages in {target}. This is done only once.")
        (work / "lock").write_text("\n".join(pins), "utf-8")
        draft = work / "packages"
        command = ["install", "--no-deps", "--requirement=lock", f"--target={draft}"]
        done = _uv(work, *command, show=sys.stderr.isatty())
        if done.returncode:
            raise _missing_wheel(work, command) or _no_download(done)
        _keep_out_of_proc(draft / "threadpoolctl.py")
        _say("Compiling them ...")
        compile_all = ["-I", "-m", "compileall", "-qq", "-j0", "-x", r"/packages/.*/tests/", draft]
        subprocess.run([sys.executable, *map(str, compile_all)], check=False)
        found = distributions(path=[str(draft)])
        modules = {canonicalize_name(package.name): _modules(package) for package in found}
        (draft / index).write_text(json.dumps(modules))
        draft.rename(target)


def _check(package: str) -> None:
    """Refuse what isn't a package's name, before a stranger's package of that name is fetched."""
    try:
        requirement = Requirement(package)
    except InvalidRequirement:
        requirement = None
    if requirement is None or requirement.url:
        advice = 'Give one name for each package, as in ["scipy", "pandas>=2"].'
    elif requirement.name in sys.stdlib_module_names:
        advice = "It is part of Python, so leave it out."
    elif right := PACKAGE_OF_MODULE.get(requirement.name.lower()):
        advice = f'That module is in the package "{right}".'
    else:
        return
    raise UserError(f"packages: {package!r} is not a package to install. {advice}")


def _keep_out_of_proc(threadpoolctl: Path) -> None:
    """Stop scikit-learn looking for threads to limit: a worker has one, and can't read /proc.

    It is done in the file, so that it also holds for any Python that a worker starts.
    """
    if threadpoolctl.exists():
        stop = b"\nThreadpoolController._load_libraries = lambda self: None\n"
        write_atomically(threadpoolctl, threadpoolctl.read_bytes() + stop)


def _modules(package: Distribution) -> list[str]:
    code = [file for file in package.files or () if file.suffix in (".py", ".so")]
    names = {file.parts[0].removesuffix(".py") for file in code if file.parts[0] != "bin"}
    names |= {name.partition(".")[0] for name in names if name.endswith(".so")}
    return sorted(filter(str.isidentifier, names))


@contextmanager
def _turn(target: Path) -> Iterator[Path]:
    """Wait until no other run is making `target`, and yield an empty folder to make it in."""
    target.parent.mkdir(parents=True, exist_ok=True)
    work = target.with_name(f"{target.name}.draft")
    with open(target.with_name(f"{target.name}.turn"), "w") as turn:
        fcntl.flock(turn, fcntl.LOCK_EX)
        shutil.rmtree(work, ignore_errors=True)  # left by a run that was killed
        work.mkdir()
        try:
            yield work
        finally:
            shutil.rmtree(work)


def _uv(work: Path, *arguments: str, show: bool = False) -> subprocess.CompletedProcess[str]:
    """Run `uv pip` in the folder `work`."""
    options = ["--only-binary=:all:", "--no-python-downloads", f"--python={sys.executable}"]
    options += [f"--no-binary={name}" for name in _FROM_SOURCE]
    options.append("--tls-ca-store=system")  # as pip does, so that a campus's proxy works
    command = [_uv_program(work.parents[1]), "pip", *arguments, *options]
    return subprocess.run(command, cwd=work, capture_output=not show, text=True, check=False)


def _uv_program(cache: Path) -> str:
    """Return uv's path. setup.sh leaves it out, because most assignments never need it."""
    if find_spec("uv"):
        from uv import find_uv_bin

        return str(find_uv_bin())
    folder = cache / "tools" / _UV.replace("==", "-")
    with _turn(folder) as work:
        if not folder.exists():
            pip = ["-I", "-m", "pip", "install", "--quiet", "--only-binary=:all:", "--retries=2"]
            command = [sys.executable, *pip, f"--target={work / 'uv'}", _UV]
            done = subprocess.run(command, capture_output=True, text=True, check=False)
            if done.returncode:
                raise _no_download(done)
            (work / "uv").rename(folder)
    return str(folder / "bin/uv")


def _missing_wheel(work: Path, command: Sequence[str]) -> UserError | None:
    """Return the error to raise if `command` failed for want of a wheel."""
    done = _uv(work, *command, "--dry-run")
    if done.returncode != _NO_SOLUTION:
        return None
    this = "{}.{}".format(*sys.version_info)
    suitable = [
        version
        for version in _PYTHONS
        if not _uv(work, *command, "--dry-run", f"--python-version={version}").returncode
    ]
    if this in suitable or not suitable:
        return _failure(done, f"Python {this} on this machine")
    return WrongPython(
        f"The assignment's packages have no wheels for Python {this}, and other versions of them "
        f"could change grades. Use Python {' or '.join(suitable)}. In the grader's folder, run: "
        f"PYTHON=python{suitable[-1]} ./setup.sh\n{done.stderr.strip()}"
    )


def _failure(done: subprocess.CompletedProcess[str], where: str) -> UserError:
    if done.returncode != _NO_SOLUTION:
        return _no_download(done)
    return NoWheels(
        f"packages: these can't be installed from wheels for {where}. Check their names and "
        f"versions.\n{done.stderr.strip()}"
    )


def _no_download(done: subprocess.CompletedProcess[str]) -> UserError:
    return UserError(
        "The assignment's packages could not be downloaded. Check the network, which is needed "
        "only the first time, and the free disk space. Then try again.\n"
        + (done.stderr or "").strip()[-1000:]
    )


def _say(progress: str) -> None:
    print(progress, file=sys.stderr)
