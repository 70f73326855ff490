import gzip
import json

import pytest

from groundwatch_monitor.formats.files.rows import open_rows
from groundwatch_monitor.formats.files.tables import read_table, write_table
from groundwatch_monitor.model.errors import UsageError

COLUMNS = {"id", "question", "answer", "contexts"}
ROWS = [
    {"question": "Café?", "answer": "Yes, at 9.", "contexts": ["Open; at 9.", "It's shut."]},
    {"question": "Pets?", "answer": "No.", "contexts": ["No pets."]},
]
LINES = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)
CSV = """question,answer,contexts
Café?,"Yes, at 9.","[""Open; at 9."", ""It's shut.""]"
Pets?,No.,"[""No pets.""]"
"""
SAVED = {
    "lines.jsonl": LINES,
    "windows.jsonl": "\ufeff" + LINES.replace("\n", "\r\n\r\n"),
    "array.json": json.dumps(ROWS),
    "indented.json": json.dumps(ROWS, indent=2),
    "from-jq.jsonl": "\n".join(json.dumps(row, indent=2) for row in ROWS),
    "wrapped.json": json.dumps({"data": ROWS}),
    "columns.json": json.dumps({name: [row[name] for row in ROWS] for name in ROWS[0]}),
    "plain.csv": CSV,
    "pandas.csv": ",question,answer,contexts\n"
    """0,Café?,"Yes, at 9.","['Open; at 9.', ""It's shut.""]"\n1,Pets?,No.,['No pets.']""",
    "numpy.csv": "question,answer,contexts\n"
    """Café?,"Yes, at 9.","['Open; at 9.'\n ""It's shut.""]"\nPets?,No.,['No pets.']""",
    "excel.csv": "\ufeffMarch, all teams;;\r\n;;\r\nQuestion; ANSWER ;Contexts\r\n"
    """Café?;Yes, at 9.;"[""Open; at 9."", ""It's shut.""]"\r\n;;\r\nPets?;No.;"[""No pets.""]"\r\n""",
}


def read(path):
    with open_rows(path, COLUMNS) as rows:
        return [{name: row[name] for name in ROWS[0]} for _, row in rows.objects()]


@pytest.mark.parametrize("name", SAVED)
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_every_way_of_saving_gives_the_same_rows(tmp_path, name, pack):
    (tmp_path / name).write_bytes(pack(SAVED[name].encode()))
    assert read(tmp_path / name) == ROWS


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", CSV.encode("cp1252"), "not UTF-8"),
        ("a.jsonl", LINES.encode("utf-16"), "not UTF-8"),
        ("a.xlsx", b"PK\x03\x04\xff", "Excel"),
        ("a.jsonl.gz", gzip.compress(LINES.encode())[:-12], "unfinished gzip"),
        ("a.jsonl", (LINES + '{"answer": \n').encode(), "line 3: not valid JSON"),
        ("a.json", json.dumps(ROWS, indent=2)[:-5].encode(), "not valid JSON.*line"),
        ("a.csv", b"question,answer\nQ,Yes, at 9.\n", "row 2 has more cells"),
        ("a.csv", b'question,answer\nQ,"Yes\nQ,No\n', "row 2: a quotation mark"),
        ("a.csv", b"id,answer\n6.4012E+18,Yes\n", "rounded the id"),
        ("a.csv", b"a,b\n1,2\n", "header"),
    ],
)
def test_a_file_that_cannot_be_read_names_the_cause(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(UsageError, match=message):
        read(tmp_path / name)


def test_written_text_stays_text_in_a_spreadsheet_and_reads_back():
    values = ["=1+1", "+31 6", "-x", "@a", "6401197308716204890", "3/4", "'=quoted", "'tis plain"]
    text = write_table([{"id": "q", "answer": value} for value in values], ["id", "answer"])
    assert all(line.startswith("q,'") for line in text.splitlines()[1:])
    assert [row["answer"] for _, row in read_table("a.csv", text[1:], COLUMNS)] == values


def test_a_number_too_long_to_read_is_blamed_on_the_file(tmp_path):
    path = tmp_path / "turns.json"
    path.write_text(f'[{{"id": {"9" * 5000}}}]')
    with pytest.raises(UsageError, match="is not valid JSON"), open_rows(path, ["id"]) as rows:
        list(rows)
