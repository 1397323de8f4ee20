"""The readers of text, JSON and workbooks."""

import io
import json
from random import Random

import openpyxl
import pytest

from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.files import json_lines
from spatial_tasks.files.json_lines import json_rows
from spatial_tasks.files.rows import file_rows
from spatial_tasks.files.text import read_ids
from support.files import write

ROWS = [{"id": "1", "response": "é"}, {"id": "2", "response": "B"}]
HALVES = {
    "table": ("id;response\r\n1;é\r\n", "id;response\r\n2;B\r\n"),
    "lines": ('{"id": "1", "response": "é"}\r\n', '{"id": "2", "response": "B"}\r\n'),
    "arrays": ('\r\n[\r\n{"id": "1", "response": "é"}]\r\n', '[{"id": "2", "response": "B"}]'),
}


def rows_in(path):
    return [row for _, row in file_rows(path, ("id", "response"))]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_files_that_windows_saved_and_joined_read_like_clean_ones(tmp_path, encoding):
    def joined(first, second):
        return write(tmp_path / "joined.txt", f"{first}\ufeff{second}\x1a".encode(encoding))

    for halves in HALVES.values():
        assert rows_in(joined(*halves)) == ROWS
    assert read_ids(joined("1\r\n", "2.0\r\n")) == ["1", "2"]


@pytest.mark.parametrize("piece", [1, 7, 64])
def test_json_reads_alike_wherever_its_pieces_end(monkeypatch, piece):
    monkeypatch.setattr(json_lines, "_PIECE", piece)
    random = Random(piece)
    rows = [{"id": n, "text": "".join(random.choices('a]},"\n ', k=random.randrange(90)))} for n in range(30)]
    lines = "\n\n".join(map(json.dumps, rows))
    assert list(json_rows(io.BytesIO(lines.encode()), "a")) == [(f"a, line {2 * n + 1}", rows[n]) for n in range(30)]
    for array in (json.dumps(rows), json.dumps(rows, indent=2)):
        assert list(json_rows(io.BytesIO(array.encode()), "a")) == [(f"a, row {n + 1}", rows[n]) for n in range(30)]


def test_an_array_on_one_line_is_not_read_whole_for_its_first_row():
    file = io.BytesIO(json.dumps([{"text": "a" * 1000}] * 4000).encode())
    rows = json_rows(file, "a")
    next(rows)
    assert file.tell() < 500_000


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'[{"id": 1},\n{"id": 2}\n', r"line 2, is not valid JSON \(its array is not closed"),
        (b'[{"id": 1},\n{"id', "line 2, is not valid JSON"),
        (b'{"id": 1}\n{"id\n{"id": 3}', "line 2, is not valid JSON"),
        (b'[{"id": 1}, 2]', "row 2 is 2, where a JSON object is needed"),
    ],
)
def test_only_the_last_of_json_lines_may_be_cut_off(content, message):
    with pytest.raises(SpatialTasksError, match=message):
        list(json_rows(io.BytesIO(content), "a", allow_cut_end=True))


def test_a_reply_that_was_written_as_a_formula_is_read_as_its_text(tmp_path):
    book = openpyxl.Workbook()
    sheet = book.create_sheet()
    for row in ([], [None, "id", "response"], [None, 1, "=1+1"], [None, 2, 0], [None, 3, "= B"]):
        sheet.append(row)
    book.save(tmp_path / "a.xlsx")
    assert [row["response"] for row in rows_in(tmp_path / "a.xlsx")] == ["=1+1", "0", "= B"]
