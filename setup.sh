#!/usr/bin/env bash
# Installs the grader into .venv beside this script. Safe to run again.
# Serves a checkout (no root needed) and Gradescope, which unpacks it into a folder named "source".
#   PYTHON=python3.12   chooses the interpreter
#   VENV=folder         chooses where to install
set -euo pipefail

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
venv=${VENV:-$here/.venv}

on_gradescope() { [[ ${here##*/} == source ]]; }

find_python() {
    local name
    for name in ${PYTHON:-python3 python3.13 python3.12 python3.11 python3.10}; do
        if "$name" -c 'import sys, ensurepip; sys.exit(sys.version_info < (3, 10))' 2>/dev/null; then
            python=$name
            return
        fi
    done
    return 1
}

install_python() {
    if command -v apt-get >/dev/null; then
        apt-get update
        DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends python3-venv libseccomp2
        apt-get clean
        rm -rf /var/lib/apt/lists/*
    else
        dnf install -y python3.12 libseccomp
    fi
}

install_packages() {
    if ! find_python; then
        if on_gradescope && [[ $EUID == 0 ]]; then install_python; fi
        find_python || {
            echo "setup.sh: needs Python 3.10 or later with venv (Debian, Ubuntu: apt install python3-venv)." >&2
            exit 2
        }
    fi
    echo "Setting up the grader in $venv ..." >&2
    [[ -x $venv/bin/pip ]] && "$venv/bin/python" -c '' || "$python" -m venv --clear "$venv"
    "$venv/bin/python" -m pip install --quiet --disable-pip-version-check --no-cache-dir --no-deps \
        --requirement "$here/requirements.txt" >&2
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
if [[ ! -x $venv/bin/python || ! -f $venv/stamp || $(<"$venv/stamp") != "$stamp" ]]; then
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
fi
echo "$stamp" >"$venv/stamp"
