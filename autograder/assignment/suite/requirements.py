"""Works out a suite's packages from its requirements.txt, its setup.sh and its imports."""

import re
import sys
from collections.abc import Iterable, Iterator
from importlib.metadata import version
from pathlib import Path

from ...errors import UserError
from ...files import write_atomically
from ..installer import PACKAGE_OF_MODULE, NoWheels
from ..packages import cached, canonical, lock_for, locked_packages, name_in
from .reading import Files, commands, text_of

# We bring the test frameworks and write the reports ourselves, and no test needs an installer.
_NOT_NEEDED = """gradescope-utils subprocess32 pytest py pluggy iniconfig packaging pytest-cov
    pytest-html pytest-json pytest-json-report pytest-metadata pytest-xdist pip setuptools wheel
    virtualenv pipenv poetry uv pkg-resources"""
# Base images often have these, so a suite may not list them. No other name is guessed, as it may
# be the student's module, and a stranger's package.
_WELL_KNOWN = """func_timeout h5py hypothesis matplotlib mock networkx nltk pandas parameterized
    pexpect pycodestyle scipy seaborn stopit sympy timeout_decorator tqdm"""
# These are too large to install unasked, but they are not the student's either.
_LARGE = """django flask gym gymnasium jax keras plotly pygame pylint pyspark requests statsmodels
    tensorflow torch torchvision transformers xgboost"""
WELL_KNOWN_MODULES = (*_WELL_KNOWN.split(), *_LARGE.split(), *PACKAGE_OF_MODULE, "PIL")
_HOW_TO_LIST = 'List what the tests need in an assignment.toml beside them: packages = ["..."].'


def packages_of(files: Files, imported: Iterable[str]) -> list[str]:
    """Return the packages that the suite asks for, and the well-known ones among its imports."""
    guesses = {name: name for name in _WELL_KNOWN.split()} | PACKAGE_OF_MODULE
    found: dict[str, str] = {}
    for line in [*_listed(files), *filter(None, (guesses.get(m.lower()) for m in imported))]:
        if re.search(r"://|^-e|^[./]", line):
            if "gradescope-utils" in canonical(line):
                continue
            raise UserError(
                f"The suite installs {line}, but we install only wheels from the package index. "
                f"Put that code beside the tests. {_HOW_TO_LIST}"
            )
        name = canonical(name_in(line))
        name = PACKAGE_OF_MODULE.get(name, name)
        if name not in (*_NOT_NEEDED.split(), *sys.stdlib_module_names) and name[:1].isalnum():
            found.setdefault(name, name + line.removeprefix(name_in(line)))
    if any(name.startswith("pytest-") for name in found):  # a plugin brings pytest along
        found["pytest"] = f"pytest=={version('pytest')}"
    packages = sorted(found.values())
    return [] if packages == ["numpy"] else packages


def _listed(files: Files) -> Iterator[str]:
    lists, direct = ["requirements.txt"], []
    for words in commands(files, "setup.sh"):
        if "install" not in words:
            continue
        place = words.index("install")
        is_pip = any(re.search(r"\bpip[\d.]*$", word) for word in words[:place])
        for before, word in zip(words[place:], words[place + 1 :], strict=False):
            if is_pip and before in ("-r", "--requirement"):
                lists.append(word.rpartition("source/")[2])
            elif is_pip and re.match(r"\w", word) and not before.endswith(("-url", "-i", "-f")):
                direct.append(word)
            elif (name := word.removeprefix("python3-")) != word and name in _WELL_KNOWN.split():
                direct.append(name)
    for name in lists:
        for line in re.sub(r"(?m)(^|\s)#.*|--hash\S+|\\$", "", text_of(files, name)).splitlines():
            match line.split():
                case ["-r" | "--requirement", other]:
                    lists += [other] * (other not in lists)
                case [first, *_] if first == "-e" or not first.startswith("-"):
                    yield line.strip()
    yield from direct


def installable(packages: list[str], root: Path) -> list[str]:
    """Return the packages, without their versions if those are too old to have wheels."""
    loose = [p if p.startswith("pytest==") else name_in(p) for p in packages]
    too_old = cached("without-wheels", packages)  # so that only the first run needs the network
    if locked_packages(root) == loose or too_old.exists():
        return loose
    for choice in packages, loose:
        try:
            lock_for(choice, root)
        except NoWheels as error:
            trouble = error
            continue
        if choice != packages:
            too_old.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(too_old, "")
        return choice
    raise UserError(f"{trouble}\n{_HOW_TO_LIST}")
