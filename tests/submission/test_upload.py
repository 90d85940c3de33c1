import json
import os
import random
import stat
import struct
import tempfile
import zipfile

import pytest

from autograder.errors import UserError
from autograder.submission import listing
from autograder.submission.types import Refusal, UploadPath
from autograder.submission.upload import read_upload
from tests.submission.samples import (
    FUNCTIONS,
    GOOD,
    HANDOUT,
    OTHER,
    STARTED,
    STUB,
    lay_out,
    notebook,
    zipped,
)

MAX_BYTES, MAX_FILES = 100_000, 20
ONE_FILE = {"nb.py": FUNCTIONS}


def read(path, inside="", wanted=ONE_FILE, **options):
    place = UploadPath(path, inside, **options)
    return read_upload(place, wanted, max_bytes=MAX_BYTES, max_files=MAX_FILES)


@pytest.fixture
def read_zip(tmp_path):
    return lambda content, **options: read(
        lay_out(tmp_path, {"up.zip": content}) / "up.zip", **options
    )


@pytest.fixture(params=["folder", "zip", "class zip"])
def upload(request, tmp_path, read_zip):
    def read_files(files, wanted=ONE_FILE):
        if request.param == "folder":
            return read(lay_out(tmp_path / "up", files), wanted=wanted)
        if request.param == "zip":
            return read_zip(zipped(files), wanted=wanted)
        members = {"all/one/": b"", "all/two/nb.py": OTHER}
        members |= {f"all/one/{name}": content for name, content in files.items()}
        return read(lay_out(tmp_path, {"all.zip": zipped(members)}) / "all.zip", "all/one", wanted)

    return read_files


@pytest.mark.parametrize(
    ("files", "name"),
    [
        ({"nb.py": GOOD}, "nb.py"),
        ({"hw4/nb.py": GOOD}, "hw4/nb.py"),
        ({"hw.zip": zipped({"hw/nb.py": GOOD})}, "hw.zip/hw/nb.py"),
        ({"a/nb.py": GOOD, "b/nb.py": GOOD}, "a/nb.py"),
        ({"nb.py": GOOD, "handout/nb.py": STUB, "handout.zip": zipped(HANDOUT)}, "nb.py"),
        ({**HANDOUT, "nb.py": GOOD}, "nb.py"),
        (HANDOUT, "nb.py"),
        ({"nb.py": b"from a import *\nimport os, b as c", "a.py": STARTED, "b.py": GOOD}, "nb.py"),
        ({"nb.py": b"def broken(:\n"}, "nb.py"),
    ],
)
def test_the_rightly_named_file_needs_no_note(upload, files, name):
    result = upload(files)
    assert (result.name, result.notes) == (name, ())


@pytest.mark.parametrize("name", ["NB.py", "nb (1).py", "nb-2.py", "nb.py.txt", "nb.txt", "hw.py"])
def test_another_name_is_graded_with_a_note(upload, name):
    result = upload({name: GOOD, "plot.py": b"print(1)"})
    assert (result.files["nb.py"], result.notes) == (GOOD, (f"{name} was graded as nb.py.",))


@pytest.mark.parametrize("stub", [STUB, STARTED])
@pytest.mark.parametrize(
    "work",
    [
        {"nb (1).py": GOOD},
        {"hw/nb.py": GOOD},
        {"mine.py": GOOD},
        {"nb.ipynb": notebook(GOOD.decode())},
        {"hw.zip": zipped({"nb.py": GOOD})},
    ],
)
def test_work_wins_over_the_handouts_stub(upload, work, stub):
    result = upload({**HANDOUT, "nb.py": stub, **work})
    assert result.files["nb.py"].strip() == GOOD.strip()
    assert "Passed over, with few or no functions written: nb.py." in result.notes


def test_a_raise_left_after_the_answer_is_not_a_stub(upload):
    work = GOOD.replace(b"return x", b"return x\n    raise NotImplementedError")
    assert upload({"nb.py": STUB, "nb-2.py": work}).files["nb.py"] == work


@pytest.mark.parametrize("rival", ["old/nb.py", "nb_old.py"])
def test_the_file_that_was_asked_for_wins_over_other_versions(upload, rival):
    result = upload({"nb.py": GOOD, rival: OTHER})
    assert (result.files["nb.py"], result.notes) == (GOOD, (f"nb.py was graded, and not {rival}.",))


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a/nb.py": GOOD, "b/nb.py": OTHER}, "they differ: a/nb.py, b/nb.py"),
        ({**HANDOUT, "nb (1).py": GOOD, "nb (2).py": OTHER}, "differ: nb (1).py, nb (2).py"),
        ({}, "no files"),
        ({"hw.pdf": b"%PDF"}, "Found: hw.pdf"),
        ({"nb.py": b" \n"}, "nb.py (empty)"),
        ({"nb.py": b"{\\rtf1 def prior"}, "plain text"),
        ({"nb.py": GOOD.decode().encode("utf-16-le")}, "UTF-16"),
        ({"nb.py": GOOD + b"#" * MAX_BYTES}, "size limit of 100,000 bytes"),
        ({**HANDOUT, "nb.ipynb": b'{"cells": ['}, "nb.ipynb (a damaged notebook"),
        ({"nb.ipynb": b"[" * 50_000}, "a damaged notebook"),
        ({"hw.zip": b"not one"}, "hw.zip (damaged, or not a zip)"),
        ({"d/" * 40 + "nb.py": GOOD}, "nested more than 16 deep"),
        ({f"{n}.txt": b"" for n in range(100)}, "and 88 more"),
    ],
)
def test_a_refusal_names_its_cause(upload, files, message):
    with pytest.raises(Refusal) as refusal:
        upload(files)
    assert message in str(refusal.value)


def test_files_beside_and_below_come_along_without_junk(upload):
    wanted = {"util.py": b"x = 1", "pkg/blank.py": b"\n", "data/é.csv": b"1", "d.zip": zipped({})}
    junk = ["__MACOSX/nb.py", ".ipynb_checkpoints/nb.py", ".git/HEAD", "__pycache__/nb.pyc"]
    junk += ["myenv/pyvenv.cfg", *(f"myenv/lib/{n}/nb.py" for n in range(2 * MAX_FILES))]
    files = {"nb.py": GOOD, **wanted, **dict.fromkeys(junk, OTHER)}
    result = upload({"above.txt": b"", **{f"hw/{name}": data for name, data in files.items()}})
    assert (result.files, result.notes) == ({"nb.py": GOOD, **wanted}, ())


def test_a_zip_of_data_stays_a_zip_after_it_was_searched(upload):
    data = zipped({"a.csv": b"1"})
    assert upload({"nb.py": STARTED, "data.zip": data}).files["data.zip"] == data


def test_what_does_not_fit_is_left_out_with_a_note(upload):
    many = {f"mail/{n}.txt": b"" for n in range(2 * MAX_FILES)}
    result = upload({"nb.py": GOOD, "a.pdf": bytes(MAX_BYTES), "util.py": b"x = 1", **many})
    assert len(result.files) == MAX_FILES
    assert "util.py" in result.files
    assert "a.pdf (past the size limit" in result.notes[0]
    assert "past the limit of 20 files" in result.notes[0]


def test_too_many_files_to_list_are_refused_but_junk_does_not_count(upload, monkeypatch):
    monkeypatch.setattr(listing, "MAX_LISTED", 10)
    assert upload({"nb.py": GOOD, **{f".venv/{n}": b"" for n in range(11)}}).files["nb.py"] == GOOD
    with pytest.raises(Refusal, match="more than 10 files"):
        upload({"nb.py": GOOD, **{f"data/{n}": b"" for n in range(11)}})


def test_bytes_are_passed_on_as_they_are(upload):
    content = b"\xef\xbb\xbf" + GOOD.replace(b"\n", b"\r\n") + "# é".encode()
    assert upload({"hw.py": content}).files["nb.py"] == content


def test_utf16_is_read_like_utf8(upload):
    content = "# coding: cp1252\r\nword = 'é'\r\n".encode("utf-16")
    result = upload({"nb.py": content, "util.py": content})
    assert result.files["nb.py"] == result.files["util.py"] == "#\nword = 'é'\r\n".encode()


@pytest.mark.parametrize("name", ["nb.ipynb", "nb.py"])
def test_a_notebook_becomes_python(upload, name):
    cells = [
        "%%bash\nls -l",
        "%%time\na = 'é'",
        "if a:\n    !echo it's (\nfiles = !ls\nlen?\n%matplotlib inline",
        "b = (7\n  % 4\n  != 0)  # (\n%time c = 7 \\\n % 4",
        'd = """\n%d\n!"""\n%who',
        "  e = 1",
        "%%writefile nb.py\nf = 2",
    ]
    result, values = upload({name: notebook(*cells)}), {}
    exec(result.files["nb.py"], {}, values)
    assert values == {"a": "é", "b": True, "c": 3, "d": "\n%d\n!", "e": 1, "f": 2}
    assert "notebook" in result.notes[0]


def test_links_and_pipes_are_never_opened(tmp_path):
    lay_out(tmp_path, {"outside/nb.py": OTHER, "up/x.txt": b""})
    (tmp_path / "up/nb.py").symlink_to(tmp_path / "outside/nb.py")
    (tmp_path / "up/folder").symlink_to(tmp_path / "outside")
    os.mkfifo(tmp_path / "up/pipe.py")
    with pytest.raises(Refusal, match=r"nb.py \(a link.*pipe.py \(not an ordinary file"):
        read(tmp_path / "up")
    with pytest.raises(Refusal, match="a link"):
        read(tmp_path / "up/nb.py", in_class=True)
    assert read(tmp_path / "up/nb.py").files["nb.py"] == OTHER  # the TA asked for it by name
    assert read(lay_out(tmp_path / "up", {"hw.py": GOOD})).files == {"nb.py": GOOD, "x.txt": b""}


def link(name):
    info = zipfile.ZipInfo(name)
    info.external_attr = stat.S_IFLNK << 16
    return info


def patched(content, offset, layout, value):
    """A zip with one field of its first member's entry in the index changed."""
    content = bytearray(content)
    struct.pack_into(layout, content, content.index(b"PK\1\2") + offset, value)
    return bytes(content)


def nested(depth):
    return zipped({"in.zip": nested(depth - 1)} if depth else {"nb.py": GOOD})


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (zipped({"../nb.py": GOOD}), "leads outside"),
        (zipped({"a\\..\\..\\nb.py": GOOD}), "leads outside"),
        (zipped({"/nb.py": GOOD}), "leads outside"),
        (zipped({"C:\\nb.py": GOOD}), "leads outside"),
        (zipped([(link("nb.py"), b"../nb.py")]), "a link"),
        (zipped([("nb.py", GOOD), ("nb.py", OTHER)]), "they differ"),
        (zipped({"nb.py": bytes(10**7)}), "size limit"),
        (patched(zipped({"nb.py": bytes(10**6)}), 24, "<I", 5000), "damaged"),
        (patched(zipped({"nb.py": GOOD}), 8, "<H", 1), "password"),
        (zipped({"nb.py": GOOD}, zipfile.ZIP_BZIP2), "unusual method"),
        (zipped({"nb.py": GOOD})[:-30], "damaged"),
        (zipped({f"{n:060000}": b"" for n in range(300)}), "too many files"),
        (nested(10), "nested more than 3 deep"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_zip_is_refused(read_zip, content, message):
    with pytest.raises(Refusal, match=message):
        read_zip(content)


def test_odd_zip_paths_are_fixed_or_left_out(read_zip):
    names = ["hw\\data\\a", "./hw//b", "hw/b/c", "hw/Data/d", "hw/" + "e" * 300, "hw/f\n"]
    result = read_zip(zipped({"hw\\nb.py": GOOD, **dict.fromkeys(names, b"")}))
    assert set(result.files) == {"nb.py", "b", "Data/d"}
    assert all(cause in result.notes[0] for cause in ["same name", "too long", "characters"])


def test_a_lone_file_brings_only_what_it_asks_for(tmp_path):
    asks = b"import util, classmate\nopen('./a.csv'), 'other.py', 'grades.csv', 'sub/x', 'sub'\n"
    wanted = {"util.py": b"from deep import x", "deep.py": b'"b.txt"', "a.csv": b"1", "b.txt": b""}
    private = dict.fromkeys(["other.py", "grades.csv", "sub/x", "notes.txt"], b"private")
    lay_out(tmp_path, {"nb.py": asks + GOOD, "classmate.py": OTHER, **wanted, **private})
    result = read(tmp_path / "nb.py")
    assert result.files == {"nb.py": asks + GOOD, **wanted}
    assert "classmate.py (it could be someone else's" in result.notes[0]
    assert read(tmp_path / "nb.py", in_class=True).files.keys() == {"nb.py"}


def test_a_wrong_path_is_the_callers_error(tmp_path):
    lay_out(tmp_path, {"all.zip": zipped({"a/nb.py": GOOD}), "bad.zip": b"?"})
    for name, inside in [("gone", ""), ("gone.zip", "a"), ("all.zip", "b"), ("bad.zip", "a")]:
        with pytest.raises(UserError, match=name):
            read(tmp_path / name, inside)


def test_an_unreadable_file_is_the_callers_error(tmp_path, monkeypatch):
    def deny(path, flags):
        raise PermissionError(13, "Permission denied", path)

    lay_out(tmp_path, {"nb.py": GOOD})
    with monkeypatch.context() as patch, pytest.raises(UserError, match="Permission denied"):
        patch.setattr(os, "open", deny)  # no mode stops root
        read(tmp_path)


@pytest.mark.parametrize("seed", range(4))
def test_any_zip_gives_a_refusal_or_files_that_can_be_written(tmp_path, read_zip, seed):
    rng = random.Random(seed)
    parts = ["nb.py", "nb.py", "NB.py", "nb.ipynb", "a", "A", "é", "..", ".", "", "z.zip", "\x1b"]
    parts += ["x" * 300, "C:", "util.py"]
    contents = [GOOD, GOOD, OTHER, STUB, b"", b"\xff\xfe\0", bytes(60_000), nested(1)]
    contents += [notebook(GOOD.decode()), b'{"cells": [{"cell_type": "code", "source": [1]}]}']
    graded = 0
    for attempt in range(150):
        names = [rng.choice("/\\").join(rng.choices(parts, k=rng.randint(1, 3))) for _ in range(9)]
        content = bytearray(zipped([(name or "b", rng.choice(contents)) for name in names]))
        for _ in range(rng.choice([0, 0, 1, 8])):
            content[rng.randrange(len(content))] = rng.randrange(256)
        try:
            result = read_zip(content)
        except Refusal as refusal:
            assert str(refusal).isprintable() and len(str(refusal)) < 3000
            continue
        graded += 1
        files = result.files
        folder = lay_out(tmp_path / str(attempt), files)
        written = {str(p.relative_to(folder)) for p in folder.rglob("*") if p.is_file()}
        assert written == set(files)
        assert len({name.lower() for name in files}) == len(files)
        assert sum(map(len, files.values())) <= MAX_BYTES
        assert "".join([result.name, *result.notes]).isprintable()
    assert graded > 20


def test_a_zip_in_a_zip_needs_no_room_on_disk(upload, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", "/no/such/folder")
    inner = zipped({"nb.py": GOOD, "report.pdf": random.Random(0).randbytes(30_000)})
    assert upload({"hw.zip": inner}).files["nb.py"] == GOOD


@pytest.mark.parametrize("name", ["nb.ipynb", "Untitled.ipynb", "nb.py"])
def test_a_notebooks_output_does_not_count_towards_the_size_limit(upload, name):
    content = json.loads(notebook(GOOD.decode()))
    data = {"image/png": "A" * 5 * MAX_BYTES, "text/html": ["<p>"] * MAX_BYTES}
    content["cells"][1]["outputs"] = [{"data": data}]
    result = upload({name: json.dumps(content).encode()})
    assert result.files == {"nb.py": GOOD.strip() + b"\n"}
    with pytest.raises(Refusal, match="size limit"):
        upload({name: notebook(GOOD.decode(), "#" * MAX_BYTES)})


@pytest.mark.parametrize(
    "code",
    [
        "%time x = f(2)",
        "x = %time f(2)",
        "%%time\nx = f(2)",
        "!pip install a \\\n  b\nx = 4",
        "def g():\n    %time y = f(2)\n    !ls\n    return y\nx = g()",
        "def g():\n    get_ipython().run_line_magic('time', 'y = f(2)')\n    return y\nx = g()",
        "def g():\n    get_ipython().system('echo it\\'s')\n    return 4\nx = g()",
        "x = get_ipython().run_line_magic('time', 'f(2)')",
        "get_ipython().magic(u'time x = 4')",
        "get_ipython().run_line_magic('matplotlib', 'inline')\nx = 4",
        r"""get_ipython().run_cell_magic('time', '', 'def g():\n    return "é\\n\'θ"\n!ls\n')"""
        "\nx = len(g())",
        'get_ipython().run_cell_magic(\n    "capture",\n    "",\n    "x = 4",\n)',
        "get_ipython().run_cell_magic('bash', '', 'ls -l (')\nx = 4",
        "# Commented out IPython magic to ensure Python compatibility.\n"
        "# %%time\n# def g():\n# \n#   return 4\n\n# A comment.\nx = g()",
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_notebook_exported_with_its_magics_loses_nothing(read_zip, code, line_end):
    content = f"def f(n):\n    return n * n\n{code}\n".replace("\n", line_end).encode()
    result, values = read_zip(zipped({"nb.py": content, "util.py": content})), {}
    exec(result.files["nb.py"], values)
    assert values["x"] == 4
    assert result.files["util.py"] == result.files["nb.py"]
    assert "nb.py has notebook commands" in result.notes[0]


@pytest.mark.parametrize(
    "code", [b'"""\r\n%time x\r\n!ls\r\n"""\r\n', b"x = (7\n  %len('\xe9'))\n", b"x = !y\n"]
)
def test_what_only_looks_like_a_magic_is_left_alone(read_zip, code):
    result = read_zip(zipped({"nb.py": code}))
    assert (result.files["nb.py"], result.notes) == (code, ())


@pytest.mark.parametrize(("kind", "word"), [("markdown", "Markdown"), ("raw", "raw")])
@pytest.mark.parametrize("cells", [[], [STARTED.decode()]])
def test_a_function_outside_the_code_cells_is_pointed_out(read_zip, kind, word, cells):
    content = json.loads(notebook(*cells))
    content["cells"].insert(1, {"cell_type": kind, "source": GOOD.decode()})
    notes = read_zip(zipped({"hw.ipynb": json.dumps(content)})).notes
    assert f"predict is defined in cell 2, a {word} cell" in notes[-1]
    assert any("prior is" in note for note in notes) == (not cells)


PACKAGE = {"main.py": [], "shapes/__init__.py": [], "shapes/circle.py": ["Circle"]}
MAIN, INIT, CIRCLE = b"import shapes\n", b"from .circle import *\n", b"class Circle:\n    r = 1\n"
WORK = {"main.py": MAIN, "shapes/__init__.py": INIT, "shapes/circle.py": CIRCLE}
BLANK = dict.fromkeys(WORK, b"# Your code goes here.\n")


def under(folder, files):
    return {f"{folder}/{name}": content for name, content in files.items()}


@pytest.mark.parametrize(
    "files",
    [
        WORK,
        under("a/b", WORK),
        {"hw.zip": zipped(under("hw", WORK))},
        {"main.py": MAIN, "shapes.zip": zipped({"__init__.py": INIT, "circle.py": CIRCLE})},
        {"main.py": MAIN, "__init__.py": INIT, "circle.py": CIRCLE},
        {"Main (1).py": MAIN, "mine/__init__.py": INIT, "mine/round.py": CIRCLE},
        {"program.py": MAIN, "test_it.py": b"1", "__init__.py": INIT, "circle.py.txt": CIRCLE},
        {**under("handout", BLANK), **under("work/done", WORK)},
        {**WORK, "tests/__init__.py": b"x = 1", **under("old", WORK), "old/main.py": b"x = 1"},
    ],
)
def test_each_wanted_file_is_found_however_it_was_handed_in(upload, files):
    assert upload(files, PACKAGE).files.items() >= WORK.items()


def test_other_files_keep_their_place_around_a_package(upload):
    files = {**WORK, "shapes/__init__.py": b"", "shapes/util.py": b"x = 1", "data/a.csv": b"1"}
    result = upload(under("hw", files), PACKAGE)
    assert (result.files, result.notes) == (files, ())


def test_a_flattened_package_keeps_its_helpers(upload):
    files = upload({"__init__.py": INIT, "circle.py": CIRCLE, "a.csv": b"1"}, PACKAGE).files
    assert files.keys() == {"shapes/__init__.py", "shapes/circle.py", "shapes/a.csv", "a.csv"}


def test_a_missing_file_is_a_note_while_another_is_there(upload):
    result = upload({"shapes/circle.py": CIRCLE, "tests/__init__.py": b"x = 1"}, PACKAGE)
    assert result.files.keys() == {"shapes/circle.py", "tests/__init__.py"}
    missing = [note.split(" to grade")[0] for note in result.notes]
    assert missing == ["There is no main.py", "There is no shapes/__init__.py"]


def test_files_of_one_name_are_told_apart_by_their_folders(upload):
    files = {"a/util.py": b"x = 1", "b/util.py": b"x = 2"}
    assert upload(under("hw", files), dict.fromkeys(files, ())).files == files


def test_a_renamed_file_can_still_be_imported_by_its_own_name(upload):
    files = {"round.py": CIRCLE, "main.py": b"import round"}
    result = upload(files, {"main.py": [], "circle.py": ["Circle"]})
    assert result.files == {**files, "circle.py": CIRCLE}


def test_a_script_of_any_name_is_told_from_its_helper(upload):
    result = upload({"hw.py": b"import aid", "aid.py": b"x = 1"}, {"main.py": []})
    assert result.files == {"main.py": b"import aid", "aid.py": b"x = 1"}


def test_a_lone_wanted_file_brings_the_other_wanted_files(tmp_path):
    lay_out(tmp_path, {"main.py": MAIN, "circle.py": CIRCLE, "other.py": b"x = 1"})
    result = read(tmp_path / "main.py", wanted={"main.py": [], "circle.py": ["Circle"]})
    assert result.files == {"main.py": MAIN, "circle.py": CIRCLE}


@pytest.mark.parametrize("files", [WORK, {"shapes/__init__.py": b"", "shapes/a.py": b"1"}])
@pytest.mark.parametrize(
    "wrap", [dict, lambda f: under("a/b", f), lambda f: {"a/hw.zip": zipped(under("hw", f))}]
)
def test_with_nothing_wanted_the_whole_upload_is_unwrapped(upload, files, wrap):
    assert upload(wrap(files), {}).files == files


@pytest.mark.parametrize("wanted", [{}, PACKAGE])
def test_an_upload_with_nothing_in_it_is_refused(upload, wanted):
    with pytest.raises(Refusal, match="no files"):
        upload({}, wanted)
