"""Small uploads to build tests from."""

import io
import json
import warnings
import zipfile

FUNCTIONS = ["prior", "posterior", "predict"]
GOOD = "".join(f"def {name}(x):\n    return x\n\n" for name in FUNCTIONS).encode()
OTHER = GOOD + b"# another version\n"
STUB = GOOD.replace(b"return x", b'"""Return it."""\n    raise NotImplementedError')
STARTED = STUB.replace(b"raise NotImplementedError", b"return 1", 1)
HANDOUT = {
    "nb.py": STUB,
    "README.md": b"Write `def prior(x):`",
    "test_public.py": b"import nb\n",
    "checks.pyz": b"PK\3\4",
}


def zipped(files, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of duplicate names
        for name, content in files.items() if isinstance(files, dict) else files:
            archive.writestr(name, content)
    return buffer.getvalue()


def notebook(*cells):
    code = [{"cell_type": "code", "source": cell.splitlines(keepends=True)} for cell in cells]
    prose = {"cell_type": "markdown", "source": "Some words."}
    return json.dumps({"cells": [prose, *code], "nbformat": 4}).encode()


def lay_out(folder, files):
    folder.mkdir(exist_ok=True)
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder
