#!/usr/bin/env bash
# Installs the grader into .venv beside this script. Safe to run again.
# Serves a checkout (no root needed) and Gradescope, which unpacks it into a folder named "source".
#   PYTHON=python3.12   chooses the interpreter
#   VENV=folder         chooses where to install
set -euo pipefail

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
venv=${VENV:-$here/.venv}

on_gradescope() { [[ ${here##*/} == source ]]; }

# Sets `python` to the first Python with venv from 3.10 to 3.$1.
find_python() {
    local check="import sys, ensurepip; sys.exit(not (3, 10) <= sys.version_info[:2] <= (3, $1))"
    local names=(python3 python3.{13,12,11,10,14})
    if [[ -n ${PYTHON:-} ]]; then names=("$PYTHON"); fi
    for python in "${names[@]}"; do
        if "$python" -c "$check" 2>/dev/null; then return; fi
    done
    return 1
}

has_libseccomp() { [[ $(PATH=$PATH:/sbin ldconfig -p) == *libseccomp.so.2* ]]; }

# Takes a package's name on Debian and Ubuntu, then its name on Fedora and Rocky.
install_system_package() {
    if command -v apt-get >/dev/null; then
        apt-get update
        DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends "$1"
        apt-get clean
        rm -rf /var/lib/apt/lists/*
    else
        dnf install -y "$2"
    fi
}

ask_for_python() {
    local how="sudo apt install python3-venv (Debian, Ubuntu) or sudo dnf install python3.12 (Fedora)"
    if [[ $OSTYPE == darwin* ]]; then how="brew install python@3.13, or use python.org's installer"; fi
    echo "setup.sh: needs Python 3.10 to 3.14 with venv; NumPy has no wheels for others." >&2
    echo "To get one: $how. Anywhere: uv python install 3.13." >&2
    exit 2
}

version_of() { "$1" -c 'import sys; print(sys.version_info[:2])' 2>/dev/null; }

# Whether .venv runs, with the Python that was asked for, if any was.
venv_will_do() {
    local version
    version=$(version_of "$venv/bin/python") &&
        [[ -z ${PYTHON:-} || $version == "$(version_of "$PYTHON")" ]]
}

install_packages() {
    if on_gradescope && [[ $EUID == 0 ]]; then
        find_python 13 || install_system_package python3-venv python3.12
        has_libseccomp || install_system_package libseccomp2 libseccomp
    fi
    # 3.14 comes last, because it can't run Gradescope's NumPy, and so can't grade from a zip.
    find_python 13 || find_python 14 || ask_for_python
    echo "Setting up the grader in $venv ..." >&2
    [[ -x $venv/bin/pip ]] && venv_will_do || "$python" -m venv --clear "$venv"
    "$venv/bin/python" -m pip install --quiet --disable-pip-version-check --no-cache-dir --no-deps \
        --only-binary :all: --requirement "$here/requirements.txt" >&2
}

case $OSTYPE in msys* | cygwin*)
    echo "setup.sh: Windows can't confine submissions. Use WSL2: https://learn.microsoft.com/windows/wsl/install" >&2
    exit 2
esac

# Two first runs at once take turns.
exec 9<"$here/setup.sh"
if command -v flock >/dev/null; then flock 9 || true; fi

# The stamp is written last, so an interrupted set-up starts again.
stamp=$here$'\n'$(<"$here/requirements.txt")
if [[ ! -f $venv/stamp || $(<"$venv/stamp") != "$stamp" ]] || ! venv_will_do; then
    install_packages
fi

# The grader runs from this folder, so there is nothing to build or to download for it.
packages=$("$venv/bin/python" -I -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
echo "$here" >"$packages/bayes-autograder.pth"
printf '#!/usr/bin/env bash\nexec %q -I -m autograder "$@"\n' "$venv/bin/python" >"$venv/bin/autograder"
chmod +x "$venv/bin/autograder"
"$venv/bin/python" -I -m compileall -q "$here/autograder"

if on_gradescope; then
    # Nothing more will be installed or tested here, and what goes is a third of the image.
    is_zip() { [[ ! -f $here/requirements-dev.txt ]]; }
    if is_zip; then
        find "$packages/numpy" -type f \( -name 'test_*' -o -path '*/tests/data/*' \) -delete
    fi
    # The self-test installs the assignment's packages in this cache, which any HOME finds, and
    # builds the jail. A broken image should fail now, not at the deadline.
    mkdir -p "$venv/autograder-cache"
    UV_NO_CACHE=1 PIP_NO_CACHE_DIR=1 "$venv/bin/autograder" self-test --assignment "$here"
    if is_zip; then
        rm -rf "$venv"/{bin/pip*,autograder-cache/tools} "$packages"/{pip,setuptools}{,-*}
    fi
elif [[ -d $here/student_template && ! -f $here/student_template/checks.pyz ]]; then
    # Git holds no built files. A fault in the assignment is for the command that follows to report.
    "$venv/bin/autograder" handout --assignment "$here" >&2 || true
fi
echo "$stamp" >"$venv/stamp"
