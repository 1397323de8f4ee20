"""A score whose replies are largely unread is marked wherever it is ranked."""

import pytest

from spatial_tasks import load_runs
from spatial_tasks.present.terminal import as_plain_text
from support.weighted import records, write

NOTE = "Many replies are unread: 50.0% for terse on depth."
LEGEND = "In over 20% of the replies no answer could be read"


@pytest.fixture
def study(tmp_path):
    """Half of the replies of terse are unread, and a tenth of those of clear. They are all to coco."""
    folder = tmp_path / "runs"
    folder.mkdir()
    write(folder, records("ade", model="terse", wrong="No idea.", weighting=()))
    write(folder, records(("ade", "omni"), model="clear", wrong="No idea.", weighting=()))
    return load_runs(folder)


def test_the_terminal_has_the_mark_and_its_meaning(study):
    text = as_plain_text(study.tables()[0])
    assert "50.0¶" in text and "90.0¶" not in text
    assert f"¶ {LEGEND}" in text and NOTE in text


@pytest.mark.parametrize(
    ("ending", "mark"), [("md", "50.0¶"), ("tex", r"50.0\rlap{\textsuperscript{\P}}"), ("csv", "largely unread")]
)
def test_each_file_has_the_mark(study, tmp_path, ending, mark):
    study.write_table(path := tmp_path / f"table.{ending}")
    assert path.read_text(encoding="utf-8").count(mark) == 1


def test_plain_values_have_it(study):
    assert {cell["model"]: cell["largely_unread"] for cell in study.cells()} == {"clear": False, "terse": True}


def test_a_category_is_marked_by_its_own_replies(study):
    [table] = study.tables(breakdown="source")
    marked = {name: [cell.is_largely_unread for cell in cells] for name, *cells in table.rows}
    assert list(table.columns[1:]) == ["clear", "terse"]
    assert marked == {"ade": [False, False], "coco": [True, True], "omni": [False, True], "Overall": [False, True]}


def test_an_average_is_marked_if_one_of_its_tasks_is(study, tmp_path):
    for model in study.models:
        write(tmp_path / "runs", records("ade", model=model, task="height"))
    cells = load_runs(tmp_path / "runs").cells()
    marked = [(cell["model"], cell["task"]) for cell in cells if cell["largely_unread"]]
    assert marked == [("terse", "depth"), ("terse", "Average")]


@pytest.mark.parametrize(
    ("ending", "words"), [("html", "50% unread"), ("html", LEGEND), ("csv", "largely unread"), ("md", NOTE)]
)
def test_the_report_has_it(study, tmp_path, ending, words):
    study.report(path := tmp_path / f"report.{ending}")
    assert words in path.read_text(encoding="utf-8")


def test_the_verdict_and_a_comparison_tell_of_it(study):
    assert "Many replies of terse are unread" in study.verdict()
    assert NOTE in " ".join(study.compare()["notes"][0])
