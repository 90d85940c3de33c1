import csv
import io
import os
import random
from collections import Counter
from pathlib import Path

import pytest

from autograder import tables
from autograder.assignment.corpus import read_corpus
from autograder.errors import UserError

SHARED_DATA = Path(__file__).resolve().parents[3] / "shared" / "data"
ROWS = (
    ("ham", "See you at the café, around six"),
    ("spam", "WIN £500 now! Text 80080"),
    ("ham", '"Maybe", she said; and left'),
    ("ham", "Two lines,\nor so"),
    ("spam", "Free entry | reply 'YES', or 'NO', now"),
    ("ham", "Ok"),
    ("spam", "Claim your prize today"),
    ("ham", "Ok"),
)


@pytest.fixture
def read(tmp_path):
    def read_content(content):
        path = tmp_path / "corpus.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return tuple(read_corpus(path))

    return read_content


def shared(name):
    if not SHARED_DATA.is_dir() and os.environ.get("REQUIRE_SHARED_DATA") != "1":
        pytest.skip("the public data is not in ../shared/data")
    return SHARED_DATA / name


def test_the_sms_collection_is_read_line_for_line():
    path = shared("SMSSpamCollection")
    lines = [line.split("\t") for line in path.read_text("utf-8").strip().split("\n")]
    rows = tuple(read_corpus(path))
    assert len(rows) == 5574
    assert rows == tuple((label, text.strip()) for label, text in lines)


def test_kaggles_copy_has_its_spilt_text_rejoined():
    path = shared("spam.csv")
    with path.open(encoding="cp1252") as file:
        table = list(csv.reader(file))[1:]
    rows = tuple(read_corpus(path))
    assert Counter(label for label, _ in rows) == {"ham": 4825, "spam": 747}
    assert [text for _, text in rows] == [",".join(filter(None, r[1:])).strip() for r in table]


@pytest.mark.parametrize("seed", range(4))
def test_however_a_spreadsheet_saves_it_the_rows_are_the_same(read, seed):
    rng = random.Random(seed)
    for _ in range(100):
        names = rng.choice([{"ham": "ham", "spam": "spam"}, {"ham": "0", "spam": "1"}])
        rows = [(names[label], text) for label, text in rng.sample(ROWS, len(ROWS))]
        rows *= rng.choice([1, 5])
        separator = rng.choice(",;\t|")
        if separator == "\t":  # quotes are optional there, so a cell of two lines is ambiguous
            rows = [(label, text.replace("\n", " ")) for label, text in rows]
        case = rng.choice([str.lower, str.upper, " {} ".format])
        header = rng.choice([[], [["Label", "Text"]], [["v1", "v2"]], [["Art", "Die Nachricht"]]])
        table = header + [[case(label), text] for label, text in rows]
        if rng.random() < 0.5:
            table = [row[::-1] for row in table]
        if rng.random() < 0.5:
            table = [[n or "", *row] for n, row in enumerate(table, not header)]
        for _ in range(rng.randrange(3)):
            table.insert(rng.randint(0, len(table)), rng.choice([[], ["", ""]]))
        titles = rng.choice([[], [["Messages"]], [["Messages, autumn term", ""], [], ["Draft"]]])
        file = io.StringIO()
        csv.writer(
            file,
            delimiter=separator,
            quoting=rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        ).writerows(titles + table)
        text = file.getvalue().replace("\r\n", rng.choice(["\n", "\r\n", "\r"]))
        encoding = rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"])
        assert read(text.encode(encoding)) == tuple(rows), text


@pytest.mark.parametrize(
    "text",
    [
        "ham,Hi, you\nspam,Win now\nham,Bye now\nspam,Claim it\n",
        "sep=;\nham;Hi, you\nspam;Win now\nham;Bye now\nspam;Claim it",
        'Hi, you\tHam\n"Win now"\tSpam\nBye now\tHam\nClaim it\tSpam',
        ',kind,body,n\n7,ham,"Hi, you",0\n3,spam,Win now,1\n5,ham,Bye now,0\n2,spam,Claim it,1',
        "label|text\nham|Hi, you\nlabel|text\nspam|Win now\nham|Bye now\nspam|Claim it",
        "ham;Hi, you;1 May\nspam;Win now;2 May\nham;Bye now;3 May\nspam;Claim it;4 May",
        "label;text;day\nham;Hi, you;Mon\nspam;Win now;Mon\nham;Bye now;Tue\nspam;Claim it;Tue",
    ],
)
def test_other_shapes_of_table(read, text):
    rows = ("ham", "Hi, you"), ("spam", "Win now"), ("ham", "Bye now"), ("spam", "Claim it")
    assert read(text) == rows


@pytest.mark.parametrize(
    ("text", "encoding"),
    [("Good 👨‍🔧 ✅", "utf-8"), ("冬蜂竿博", "utf-8"), ("Привет как твои дела сегодня", "cp1251")],
)
def test_other_scripts_survive(read, text, encoding):
    content = 2 * f"ham\t{text}\nspam\t{text}!\n".encode(encoding)
    assert read(content) == 2 * (("ham", text), ("spam", f"{text}!"))


def test_a_long_text_is_read(read):
    assert len(read(PLAIN + "ham," + "word " * 50_000)[-1][1]) == 249_999


PLAIN = "ham,Hi there\nspam,Win now\n" * 5


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"PK\3\4\x14\0\6\0\x08\0\0\0!\0", "not a text file"),
        (b"\x89PNG\0\0\x81\x8d\x98", "not a text file"),
        (" \n", "between the label and the text"),
        (",,\n,,\n", "a column of labels and a column of texts"),
        ("label,text\n", "no rows"),
        ("Hi there\nWin now\n", "between the label and the text"),
        ('ham,"Hi, you"\nspam,"Win, now"\n' * 9 + 'ham,"Open\nspam,Shut"', "a quote in row 19"),
        (PLAIN + ",No label\n", "row 11 has no label"),
        ("".join(f"Line {n},Some text {n}\n" for n in range(20)), "no column holds labels"),
        ("a,x,Hi there\na,y,Win now\nb,x,Bye now\nb,y,So long\n", "columns 1 and 2 could each"),
    ],
    ids=lambda value: repr(value[-24:]),
)
def test_what_is_unclear_is_named(read, content, message):
    with pytest.raises(UserError, match=r"corpus\.csv") as error:
        read(content)
    assert message in str(error.value)


def test_a_stray_quote_loses_no_rows(read):
    assert len(read(PLAIN + 'ham,"Never closed\n' + PLAIN)) == 21


def test_a_missing_or_oversized_file_is_an_error(read, tmp_path, monkeypatch):
    with pytest.raises(UserError, match="No such file"):
        read_corpus(tmp_path / "gone.csv")
    monkeypatch.setattr(tables, "MAX_BYTES", 10)
    with pytest.raises(UserError, match="limit"):
        read(PLAIN)
