"""Runs of our own tasks in which some replies, or all, have no official score."""

import pytest
import yaml

from spatial_tasks import load_runs
from spatial_tasks.cli.output import print_study
from spatial_tasks.hosts.lmms.closing import add_summaries, summary_text
from spatial_tasks.hosts.lmms.metrics import row_metrics
from spatial_tasks.hosts.lmms.result_keys import SUMMARIES
from spatial_tasks.hosts.vlmeval.evaluation import evaluate_records
from spatial_tasks.logs.runs import Run
from spatial_tasks.publish import cards
from spatial_tasks.publish.results import publications
from spatial_tasks.study.published import neighbours
from spatial_tasks.study.summary import summarise
from support.weighted import records, write


def lacking(ids, **fields):
    """A run whose questions have no official score if their ids start with `ids`."""
    found = records("coco", **fields)
    return [one.model_copy(update={"official_score": None}) if one.id.startswith(ids) else one for one in found]


@pytest.fixture(params=["", "ade", "omni"], ids=["all", "the first", "the last"])
def found(request):
    return lacking(request.param)


def test_a_summary_has_none_even_by_category(found):
    summary = summarise(found).model_dump()
    assert (summary["score"], summary["official_score"]) == (0.25, None)
    assert summary["breakdowns"]["source"]["coco"]["official_score"] is None


def test_repeats_that_differ_in_having_it():
    first = records("ade")[0].model_copy(update={"repeats": 2})
    both = [first, first.model_copy(update={"repeat": 1, "official_score": None})]
    assert list(summarise(both).scores) == ["score"]
    assert "official_score" not in row_metrics(both)


def test_the_hosts_show_none(found):
    metrics = {"official_score,none": 0.2, "official_score_stderr,none": 0.1}
    results = {"results": {"depth": metrics}, "n-samples": {"depth": {}}}
    add_summaries(results, {"depth": found})
    assert metrics == {"official_score,none": None, "official_score_stderr,none": "N/A"}
    assert " - " in summary_text(results[SUMMARIES]).splitlines()[2]
    assert "official_score" not in evaluate_records(found)


def test_the_terminal_shows_a_dash(found, tmp_path, capsys):
    print_study(load_runs(write(tmp_path, found)))
    assert ["official_score", "-"] in [line.split() for line in capsys.readouterr().out.splitlines()]


def test_a_report_sets_it_beside_a_run_that_has_one(found, tmp_path):
    study = load_runs([write(tmp_path, found), write(tmp_path, records("omni", model="whole"))])
    assert study.table("official_score")["depth"].to_dict() == {"whole": 0.4}
    study.report(tmp_path / "report.html")
    study.report(tmp_path / "report.md")
    assert '<td class="number">-</td>' in (tmp_path / "report.html").read_text()
    assert "| m | run | 40 | 25.00 |" in (tmp_path / "report.md").read_text()


def test_cards_give_score_and_not_the_hosts_plain_mean(found, tmp_path):
    source = load_runs(write(tmp_path, found)).runs[0].source
    marked = [record.model_copy(update={"other_scores": {"host_score": 1.0}}) for record in found]
    [publication] = publications([Run(source, marked)], None, None)
    assert len(publication.files()) == 2
    assert "| - |  |" in cards.dataset_card(None, publication)
    assert "official_score" not in cards.model_card(None, publication, model_repo="a/m", results_repo="a/r", url="u")
    assert yaml.safe_load(cards.eval_results(publication, results_repo="a/r", url="u"))[0]["value"] == 25


def test_a_run_is_not_set_among_published_scores_by_another_metric():
    assert neighbours("mmsi", {"score": 0.3, "official_score": 0.3}, is_whole=True).nearest
    assert neighbours("mmsi", {"score": 0.3, "host_score": 0.3}, is_whole=True).nearest == []
