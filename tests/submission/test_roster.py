import tracemalloc

import pytest

from autograder.errors import UserError
from autograder.platforms.base import Member
from autograder.platforms.gradescope import export_metadata
from autograder.platforms.gradescope.export import METADATA
from autograder.platforms.layout import looks_like_class
from autograder.platforms.roster import read_roster
from autograder.submission.types import Refusal
from autograder.submission.upload import read_upload
from tests.submission.samples import FUNCTIONS, GOOD, HANDOUT, OTHER, lay_out, notebook, zipped

YAML = """\
---
submission_101:
  :submitters:
  - :name: Ada Example
    :sid: 007
    :email: ada@example.edu
  - :name: !binary |-
      Wm/DqyBFeGFtcGxl
    :email: zoe@example.edu
  :created_at: &1 2026-10-01 21:14:03.120000000 Z
  :results:
    output: 'it ends in a line end

'
    score: 3
  :history:
  - :submitters:
    - :name: Someone Else
    :score: 1.0
  :score: 88.0
...
submission_102:
  :submitters:
  - :name: No
    :sid: '1e3'
    :email:
  :created_at: !ruby/object:ActiveSupport::TimeWithZone
    utc: *1
  :score:
  :results: {}
  :history: []
"""
EXPORT = {METADATA: YAML.encode(), "submission_101/nb.py": GOOD, "submission_103/nb.py": OTHER}


@pytest.fixture(params=["folder", "wrapped folder", "zip", "wrapped zip", "zip in a folder"])
def saved(request, tmp_path):
    def save(files):
        if "wrapped" in request.param:
            files = {f"top/{name}": content for name, content in files.items()}
            files["__MACOSX/._top"] = b""
        if "zip" not in request.param:
            return lay_out(tmp_path / "class", files)
        folder = lay_out(tmp_path / "class", {"class.zip": zipped(files)})
        return folder if "folder" in request.param else folder / "class.zip"

    return save


def graded(entry):
    try:
        upload = read_upload(entry.place, {"nb.py": FUNCTIONS}, max_bytes=10**5, max_files=9)
        return upload.files["nb.py"]
    except Refusal:
        return None


def read_yaml(folder, text):
    return read_roster(
        lay_out(folder, {METADATA: text.encode(errors="surrogateescape")}), "nb.py"
    ).entries


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_an_export_keeps_everyone(saved, line_end):
    path = saved({**EXPORT, METADATA: YAML.replace("\n", line_end).encode()})
    entries = read_roster(path, "nb.py").entries
    assert [(e.name, graded(e), e.submitted_at, e.previous_score) for e in entries] == [
        ("submission_101", GOOD, "2026-10-01T21:14:03.120000+00:00", 88.0),
        ("submission_102", None, "2026-10-01T21:14:03.120000+00:00", None),
        ("submission_103", OTHER, "", None),
    ]
    assert [entry.members for entry in entries] == [
        (
            Member("Ada Example", "007", "ada@example.edu"),
            Member("Zoë Example", "", "zoe@example.edu"),
        ),
        (Member("No", "1e3", ""),),
        (),
    ]


def test_where_the_metadata_is_cut_into_chunks_makes_no_difference(tmp_path, monkeypatch):
    expected = read_yaml(tmp_path, YAML)
    for size in range(1, 200, 7):
        monkeypatch.setattr(export_metadata, "_CHUNK", size)
        assert read_yaml(tmp_path, YAML) == expected


def test_history_is_not_held_in_memory(tmp_path):
    history = "  :history:\n" + "  - :output: a line of an earlier submission's results\n" * 400_000
    lay_out(tmp_path, {METADATA: YAML.replace("  :history:\n", history).encode()})
    tracemalloc.start()
    try:
        entries = read_roster(tmp_path, "nb.py").entries
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert entries[0].previous_score == 88
    assert peak < len(history) / 4


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("88.0", "lots", "line 20: the score 'lots' is not a number"),
        ("2026-10-01", "2026-13-01", "line 10: the time"),
        ("2026-10-01", "01/10/2026", "line 10: the time"),
        (":name: No", ":name: No: really", "line 24: not valid YAML"),
        (":name: No", ":name: N\udce9", "line 24: not UTF-8"),
        (":name: No", ":name: [a, b]", "line 24: expected a single value"),
        ("submission_102", "submission_101", "line 22: submission_101 is listed twice"),
        ("submission_102", "../elsewhere", "line 22: '../elsewhere' can't be"),
        (YAML, "", "line 1: it lists no submissions"),
        (YAML, "- a list", "line 1: it lists no submissions"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_metadata_is_named_by_file_line_and_cause(tmp_path, old, new, message):
    with pytest.raises(UserError, match=METADATA) as error:
        read_yaml(tmp_path, YAML.replace(old, new))
    assert message in str(error.value)


def test_a_class_of_folders_zips_and_files(saved):
    files = {"a/hw/nb.py": GOOD, "b.zip": zipped({"nb.py": OTHER}), "c.py": GOOD, "d.pdf": b"%PDF"}
    files |= {"e.ipynb": notebook(GOOD.decode()), "README.md": b"", "grades.csv": b""}
    entries = read_roster(saved(files), "nb.py").entries
    assert [entry.name for entry in entries] == ["a", "b", "c", "d", "e"]
    assert list(map(graded, entries)) == [GOOD, OTHER, GOOD, None, GOOD.rstrip() + b"\n"]


def test_code_in_a_text_file_is_a_submission_and_paperwork_is_named(saved):
    roster = read_roster(saved({"a.py": GOOD, "b.txt": OTHER, "notes.txt": b"To do"}), "nb.py")
    assert list(map(graded, roster.entries)) == [GOOD, OTHER]
    assert roster.remarks == ["Not graded, as these don't look like submissions: notes.txt."]


def test_an_alias_may_refer_to_the_history(tmp_path):
    text = YAML.replace(":score: 1.0", ":score: &2 1.0").replace("88.0", "*2")
    assert read_yaml(tmp_path, text)[0].previous_score == 1


HELPER = b"x = 1\n"
UUID = "0a1b2c3d-0000-4000-8000-0123456789ab"
CANVAS = {
    "exampleada_101_9001_nb.py": OTHER,
    "exampleada_101_9010_nb-2.py": GOOD,
    f"exampleada_101_9011_helpers-{UUID}.py": HELPER,
    "exampleada_101_9003_nb-1.py": OTHER,
    "exampleada_102_9004_nb.txt": GOOD,
    "van_bergzoë_LATE_103_9005_2026_my hw.zip": zipped({"hw/nb.py": GOOD, "hw/helpers.py": HELPER}),
    "van_bergzoë_LATE_103_9006_report.pdf": b"%PDF",
    "team_1_104_9007_nb.pyc": b"?",
    "itopia_105_text.html": b"<p>",
}
MOODLE = {
    "Ada Example_101_assignsubmission_file/nb.py": GOOD,
    "Ada Example_101_assignsubmission_file/helpers.py": HELPER,
    "Ada Example_101_assignsubmission_onlinetext/onlinetext.html": b"<p>",
    "Ada Example_102_assignsubmission_file_/nb.txt": GOOD,
    "Zoë O'Berg_2_103_assignsubmission_file_nb.py": GOOD,
    "Zoë O'Berg_2_103_assignsubmission_file_helpers.py": HELPER,
    ". Pia_105_assignsubmission_onlinetext_onlinetext.html": b"<p>",
}
BLACKBOARD = {
    "HW_4_ada_attempt_2026-10-01-09-00-00_nb.py": OTHER,
    "HW_4_ada_attempt_2026-10-01-09-00-00_old.py": b"",
    "HW_4_ada_attempt_2026-10-02-09-00-00.txt": b"Name: Ada Example (ada)\r\nAssignment: HW_4\r\n",
    "HW_4_ada_attempt_2026-10-02-09-00-00_nb.py": GOOD,
    "HW_4_ada_attempt_2026-10-02-09-00-00_helpers.py": HELPER,
    "HW_4_z_berg_attempt_2026-10-01-10-00-00.txt": "\ufeffName: Zoë (Z) Berg (z_berg)\n".encode(),
    "HW_4_z_berg_attempt_2026-10-01-10-00-00_nb.txt": GOOD,
    "HW_4_p_ito_attempt_2026-10-01-10-00-00_nb.py": GOOD,
    "HW_4_p_ito_attempt_2026-10-01-11-00-00_report.pdf": b"%PDF",
}
ALONE, WITH_HELPER = {"nb.py": GOOD}, {"nb.py": GOOD, "helpers.py": HELPER}


def code_of(entry):
    try:
        upload = read_upload(entry.place, {"nb.py": FUNCTIONS}, max_bytes=10**5, max_files=9)
    except Refusal:
        return None
    return {name: content for name, content in upload.files.items() if name.endswith(".py")}


@pytest.mark.parametrize(
    ("files", "students", "remark"),
    [
        (
            CANVAS,
            {
                Member("exampleada", "101"): WITH_HELPER,
                Member("exampleada", "102"): ALONE,
                Member("van_bergzoë", "103"): WITH_HELPER,
                Member("team_1", "104"): None,
                Member("itopia", "105"): None,
            },
            "replaces each: exampleada_101_9001_nb.py, exampleada_101_9003_nb-1.py.",
        ),
        (
            {"anon_aB3xZ_9001_nb.py": GOOD, "LATE_anon_7qqRt_9002_nb.py": GOOD},
            {Member("anon", "aB3xZ"): ALONE, Member("anon", "7qqRt"): ALONE},
            "anonymous",
        ),
        (
            MOODLE,
            {
                Member("Ada Example", "101"): WITH_HELPER,
                Member("Ada Example", "102"): ALONE,
                Member("Zoë O'Berg_2", "103"): WITH_HELPER,
                Member(". Pia", "105"): None,
            },
            "roster.csv",
        ),
        (
            BLACKBOARD,
            {
                Member("Ada Example", "ada"): WITH_HELPER,
                Member("Zoë (Z) Berg", "z_berg"): ALONE,
                Member("p_ito", "p_ito"): None,
            },
            "earlier attempts of p_ito",
        ),
    ],
    ids=["Canvas", "anonymous Canvas", "Moodle", "Blackboard"],
)
def test_a_download_gives_each_student_their_latest_files(saved, files, students, remark):
    path = saved({**files, "roster.csv": b"", "emailed.py": OTHER})
    roster = read_roster(path, "nb.py")
    found = {entry.members: code_of(entry) for entry in roster.entries}
    assert found == {(): {"nb.py": OTHER}, **{(m,): code for m, code in students.items()}}
    assert remark in " ".join(roster.remarks)
    assert looks_like_class(path, "nb.py", FUNCTIONS)


@pytest.mark.parametrize("name", ["{}_2026_10_nb.py", "hw_4_100{}_nb.py"])
def test_made_up_names_are_not_taken_for_a_canvas_download(saved, name):
    entries = read_roster(saved({name.format(n): GOOD for n in "123"}), "nb.py").entries
    assert [entry.members for entry in entries] == [()] * 3


@pytest.mark.parametrize(
    ("asked", "sent"), [("part-", "part-"), ("part-", "ada_Part-"), ("part", "part-"), ("", "")]
)
def test_a_number_in_a_wanted_name_is_not_taken_for_canvass_mark_of_a_repeat(saved, asked, sent):
    uploads = {"1": "def f(): return 0", "2": "def g(): return 2", "1-1": "def f(): return 1"}
    files = {
        f"ada_71_50{order}_{sent}{number}.py": text.encode()
        for order, (number, text) in enumerate(uploads.items())
    }
    wanted = {f"{asked}1.py": ["f"], f"{asked}2.py": ["g"]}
    ada, _ = read_roster(saved(files | {"bo_72_504_a.py": GOOD}), *wanted).entries
    upload = read_upload(ada.place, wanted, max_bytes=10**5, max_files=9)
    assert [upload.files[name].decode() for name in wanted] == [uploads["1-1"], uploads["2"]]


def test_one_student_may_have_kept_the_homeworks_name(saved):
    entries = read_roster(saved({"nb.py": GOOD, "a.py": GOOD, "b.py": OTHER}), "nb.py").entries
    assert [entry.name for entry in entries] == ["a", "b", "nb"]


def test_a_link_in_a_class_is_listed_but_not_followed(tmp_path):
    lay_out(tmp_path, {"reference/nb.py": OTHER, "class/a/nb.py": GOOD})
    (tmp_path / "class/b").symlink_to(tmp_path / "reference")
    assert list(map(graded, read_roster(tmp_path / "class", "nb.py").entries)) == [GOOD, None]


def test_names_are_distinct_safe_and_stable(tmp_path):
    files = ["a.py", "A.py", "a.ipynb", "a/nb.py", "Grades.csv/nb.py", "report.html.py", " .b.py"]
    files += ["c\x1b:.py", "é.py", "e\u0301.py", "x" * 300 + "1.py", "x" * 300 + "2.py"]

    def names(order):
        path = lay_out(tmp_path, {"c.zip": zipped(dict.fromkeys(order, GOOD))}) / "c.zip"
        return {entry.place.inside: entry.name for entry in read_roster(path, "nb.py").entries}

    chosen = names(files)
    assert chosen == names(reversed(files))
    assert len({name.lower() for name in chosen.values()} - {"grades.csv", "report.html"}) == 12
    assert all(n.isprintable() and n[0] != "." and len(n.encode()) < 250 for n in chosen.values())


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (HANDOUT, "without --batch"),
        ({"hw/nb.py": GOOD, "hw/data/a.csv": b"", "hw/old/nb.py": OTHER}, "without --batch"),
        ({"README.md": b""}, "no submissions"),
    ],
)
def test_what_is_not_a_class_is_an_error(saved, files, message):
    with pytest.raises(UserError, match=message):
        read_roster(saved(files), "nb.py")


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("nb.py", "without --batch"),
        ("gone", "No such file"),
        ("bad.zip", "damaged"),
        ("twice.zip", "2 different things named a.py"),
        (METADATA, "Give the folder"),
    ],
)
def test_a_wrong_file_is_an_error(tmp_path, name, message):
    twice = zipped([("a.py", GOOD), ("a.py", OTHER)])
    lay_out(tmp_path, {"nb.py": GOOD, "bad.zip": b"?", "twice.zip": twice, METADATA: b""})
    with pytest.raises(UserError, match=message):
        read_roster(tmp_path / name, "nb.py")
    assert not looks_like_class(tmp_path / name, "nb.py", FUNCTIONS)


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (EXPORT, True),
        ({"submission_1/nb.py": GOOD, "submission_2/nb.py": GOOD}, True),
        ({f"{name}/nb.py": GOOD for name in "abc"}, True),
        ({f"{name}.zip": zipped({"nb.py": GOOD}) for name in "abc"}, True),
        ({f"{name}_nb.py": GOOD for name in "abc"}, True),
        ({"nb.py": GOOD, **{f"student{n}.py": GOOD for n in range(12)}}, True),
        ({"a/nb.py": GOOD, "b/nb.py": OTHER, "data/a.csv": b""}, False),
        ({f"nb ({n}).py": GOOD for n in range(4)}, False),
        ({"nb.py": GOOD, **{f"v{n}/nb.py": OTHER for n in range(4)}}, False),
        (HANDOUT, False),
    ],
)
def test_a_class_is_told_from_one_upload(saved, files, expected):
    assert looks_like_class(saved(files), "nb.py", FUNCTIONS) is expected
