"""A workbook may show a cell in another form than it stores."""

import datetime
import re

import openpyxl
import pytest

from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.files.rows import file_rows
from spatial_tasks.files.workbooks import QuestionColumns
from spatial_tasks.tasks import load_task
from support.files import write, zipped


@pytest.fixture
def saved(tmp_path):
    def workbook(**cells):
        """Save one row. A cell is a value, or a value and its number format."""
        book = openpyxl.Workbook()
        for column, (name, cell) in enumerate(({"question": "Which?"} | cells).items(), start=2):
            value, number_format = cell if isinstance(cell, tuple) else (cell, "General")
            book.active.cell(2, column, name)
            book.active.cell(3, column, value).number_format = number_format
        book.save(tmp_path / "a.xlsx")
        return tmp_path / "a.xlsx"

    return workbook


def only_row(path):
    [(_, row)] = file_rows(path, ("question",), questions=QuestionColumns({"question"}, {"gold", "answer"}))
    return row


@pytest.mark.parametrize(
    ("value", "number_format", "option", "gold"),
    [
        (2.5, "General", "2.5", "2.5"),
        (-3, "@", "-3", "-3"),
        (0.25, "0%", "25%", "25%"),
        (0.07, "0.0%", "7.0%", "7%"),
        (0.125, "0%", "13%", "12.5%"),
        (25, '0"%"', "25%", "25%"),
        (2.5, "0.00", "2.50", "2.5"),
        (2.456, "0.0#", "2.46", "2.456"),
        (7, "000", "007", "7"),
        (1200, "#,##0", "1,200", "1200"),
        (1200, "0.00E+00", "1.20E+03", "1200"),
        (5, '"$"#,##0.00', "$5.00", "5"),
        (5, r"#,##0.00\ [$€-407]", "5.00 €", "5"),
        (5, r'_("$"* #,##0.00_);_("$"* \(#,##0.00\);_("$"* "-"??_);_(@_)', "$5.00", "5"),
        (-5, "0.0;[Red](0.0)", "(5.0)", "-5"),
        (-2.5, '0.0" m"', "-2.5 m", "-2.5 m"),
        (90, 'General"°"', "90°", "90°"),
        (3, '0" chairs"', "3 chairs", "3"),
        (0.5, "# ?/?", "1/2", "0.5"),
        (1.75, r"#\ ??/??", "1 3/4", "1.75"),
        (2, "# ?/?", "2", "2"),
        (0.5, "# ?/4", "2/4", "0.5"),
    ],
)
def test_an_option_is_read_as_shown_and_a_gold_keeps_its_digits(saved, value, number_format, option, gold):
    row = only_row(saved(A=(value, number_format), answer=(value, number_format)))
    assert (row["a"], row["answer"]) == (option, gold)


def test_a_gold_does_not_repeat_the_unit_that_its_row_states(saved):
    assert only_row(saved(gold=(0.25, "0%"), unit="percent"))["gold"] == "25"


@pytest.mark.parametrize(
    ("column", "cell", "words"),
    [
        *((column, "#DIV/0!", "the error #DIV/0!") for column in ("a", "answer", "question")),
        ("a", (datetime.date(2026, 1, 2), "d-mmm"), "the date or time 2026-01-02"),
        ("gold", (datetime.time(3), "h:mm"), "the date or time 03:00:00"),
        ("a", (1200, '0.0,"k"'), "1200 in the number format"),
    ],
)
def test_a_cell_in_doubt_is_refused_by_row(saved, column, cell, words):
    with pytest.raises(SpatialTasksError, match=re.escape(f"row 1: the column {column!r} holds {words}")):
        only_row(saved(id=1, **{column: cell}))


def test_ids_and_other_columns_keep_their_stored_values(saved):
    row = only_row(saved(index=(7, "000"), added=(datetime.date(2026, 1, 2), "d-mmm"), x="#N/A"))
    assert (row["index"], row["added"], row["x"]) == ("7", "2026-01-02", "")


def test_a_log_of_replies_is_read_as_stored(saved):
    [(_, row)] = file_rows(saved(id=1, response=(0.25, "0%"), A=(0.25, "0%"), answer="#N/A"), ("id", "response"))
    assert (row["response"], row["a"], row["answer"]) == ("0.25", "0.25", "")


def test_numbers_whose_formats_are_out_of_reach_get_a_warning(tmp_path, caplog):
    text = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'.format
    share = '<table:table-cell office:value-type="percentage" office:value="0.25"/>'
    lines = (text("question") + text("A"), text("Which?") + share)
    rows = "".join(f"<table:table-row>{cells}</table:table-row>" for cells in lines)
    parts = {
        "mimetype": b"application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": b"<manifest/>",
        "content.xml": f'<table:table table:name="one">{rows}</table:table>'.encode(),
    }
    assert only_row(write(tmp_path / "a.ods", zipped(parts)))["a"] == "0.25"
    assert "save it as xlsx or CSV" in caplog.text


def test_a_model_is_asked_the_options_that_the_workbook_shows(saved, tmp_path, monkeypatch):
    saved(id=1, kind="choice", A=(0.25, "0%"), B=(0.5, "0%"), gold="A", media="[]")
    monkeypatch.setenv("SPATIAL_TASKS_PATH", str(write(tmp_path / "mine.yaml", b"task: mine\nitems: a.xlsx")))
    task = load_task("mine")
    assert "A. 25%\nB. 50%" in task.prompt(task.items["1"]).text
