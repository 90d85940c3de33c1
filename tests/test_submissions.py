"""Grades each file of tests/submissions through the real command. Its README has the format."""

import html
import io
import json
import re
import zipfile
from dataclasses import dataclass, field
from pathlib import Path

import pytest
import tomli

from tests.support import LOOPS

FOLDER = Path(__file__).with_name("submissions")


@dataclass
class Case:
    prepend: str = ""
    replace: dict = field(default_factory=dict)
    append: str = ""
    files: dict = field(default_factory=lambda: {"nb.py": "{code}"})
    submit: str = ""
    settings: str = ""
    failing: dict = field(default_factory=dict)
    earns_nothing: bool = False
    says: list = field(default_factory=list)
    never_says: list = field(default_factory=list)
    page_escapes: list = field(default_factory=list)

    @property
    def code(self):
        code = LOOPS
        for old, new in self.replace.items():
            assert old in code
            code = code.replace(old, new)
        return self.prepend + code + self.append

    def write(self, folder):
        files = {}
        for name, entry in self.files.items():
            entry = {"text": entry} if isinstance(entry, str) else entry
            for number in range(entry.get("copies", 1)):
                files[name.replace("{n}", str(number))] = self._content(entry)
        for name, content in zipped(files).items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, Path):
                (folder / name).symlink_to(content)
            else:
                (folder / name).write_bytes(content)

    def _content(self, entry):
        if "link" in entry:
            return Path(entry["link"])
        code = json.dumps(self.code) if entry.get("in_json") else self.code
        text = entry["text"].replace("{code}", code) * entry.get("repeat", 1)
        return text.replace("\n", entry.get("newline", "\n")).encode(entry.get("encoding", "utf-8"))

    def check(self, phrases, text):
        def line(match):
            return str(self.code[: self.code.index(match[1])].count("\n") + 1)

        for phrase in phrases:
            phrase, text = re.sub("{line of (.*?)}", line, phrase), " ".join(text.split())
            assert phrase in text, text


def zipped(files):
    """Pack whatever has a zip in its path into that zip."""
    outside, archives = {}, {}
    for name, content in files.items():
        archive, found, member = name.partition(".zip/")
        if found:
            archives.setdefault(f"{archive}.zip", {})[member] = content
        else:
            outside[name] = content
    for name, members in archives.items():
        with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
            for member, content in zipped(members).items():
                archive.writestr(member, content)
        outside[name] = buffer.getvalue()
    return outside


@pytest.mark.parametrize(
    "path", sorted(FOLDER.glob("*/*.toml")), ids=lambda path: f"{path.parent.name}/{path.stem}"
)
def test_submission(path, grade, assignment, own_assignment, tmp_path):
    case = Case(**tomli.loads(path.read_text("utf-8")))
    if case.settings:
        assignment = own_assignment()
        settings = assignment / "reference/assignment.toml"
        settings.write_text(f"{case.settings}\n{settings.read_text()}")
    (upload := tmp_path / "upload").mkdir()
    case.write(upload)

    graded = grade(upload / case.submit, on=assignment)

    if case.earns_nothing:
        assert graded.score == 0
    else:
        assert graded.failing == set(case.failing), graded.text
        assert case.failing or graded.score == 100
    for function, phrases in case.failing.items():
        case.check(phrases, " ".join(test["output"] for test in graded.of(function)))
    case.check(case.says, graded.text)
    assert [phrase for phrase in case.never_says if phrase in graded.text] == []
    for markup in case.page_escapes:
        assert markup not in graded.page
        assert markup in html.unescape(graded.page)
    assert not re.search("[\x00-\x08\x0b-\x1f\x7f-\x9f]", graded.stdout + graded.page)
    assert str(tmp_path) not in graded.text
    assert "Traceback" not in graded.stderr
