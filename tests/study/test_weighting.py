"""Every number of a benchmark whose categories count equally. The expected ones are worked out by hand."""

import pytest
from pytest import approx

from spatial_tasks import load_runs
from spatial_tasks.benchmarks import get_benchmark
from spatial_tasks.checks.text_only import text_only_baseline
from spatial_tasks.conditions import get_condition
from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.hosts.lmms.closing import add_summaries
from spatial_tasks.hosts.vlmeval.evaluation import evaluate_records
from spatial_tasks.logs.runs import Run
from spatial_tasks.present.paper_tables import main_table, published_tables
from spatial_tasks.present.wording import all_in_words
from spatial_tasks.study import notes
from spatial_tasks.study.baselines import constant_score
from spatial_tasks.study.results import Results
from spatial_tasks.study.scored_run import scored_runs
from spatial_tasks.study.summary import summarise
from support.weighted import questions, records, write


def circular(right):
    """Only the questions of coco cannot be rotated."""
    rules = get_condition("circular")(get_benchmark("items"), questions())
    items = [form for item in questions() for form in ([item] if "coco" in item.id else rules.requests(item))]
    return records(right, items=items, task="depth_circular", condition="circular")


@pytest.fixture
def folder(tmp_path):
    """Model a answers more questions, and b has the higher score."""
    write(tmp_path, records("ade", model="a"))
    write(tmp_path, records("omni", model="b"))
    return tmp_path


def test_each_metric_has_its_own_weights():
    found = [record.model_copy(update={"other_scores": {"host_score": record.score}}) for record in records("coco")]
    assert summarise(found).means == approx({"score": 1 / 4, "official_score": 4 / 40, "host_score": 4 / 40})
    assert summarise(records("coco", official_weighting=("source",))).means["official_score"] == approx(1 / 3)


def test_a_category_is_weighted_within_itself():
    assert summarise(records("coco")).breakdowns["type"]["2D"].means == approx(
        {"score": 1 / 2, "official_score": 1 / 6}
    )


def test_weights_follow_from_the_questions_at_hand():
    assert summarise(records("coco")[:22]).score.mean == approx(1 / 2)


def test_questions_that_lack_a_breakdown_are_a_category():
    items = [item.model_copy(update={"categories": {}}) if "coco" in item.id else item for item in questions()]
    assert summarise(records("coco", items=items)).score.mean == approx(1 / 3)


def test_the_share_of_unread_replies_is_plain():
    assert summarise(records(("ade", "omni"), wrong="No idea.")).unread == 4 / 40


def test_baselines_are_weighted():
    found = records("ade", weighting=("source",))
    assert summarise(found).baselines == approx({"chance": 1 / 3, "best_constant": 2 / 3})
    assert constant_score(found, "score") == approx(2 / 3)
    assert constant_score(found, "official_score") == approx(24 / 40)


def test_the_best_constant_is_chosen_by_weight():
    items = [item.model_copy(update={"gold": "B"}) if "coco" in item.id else item for item in questions()[:-8]]
    summary = summarise(records("ade", items=items))
    assert (summary.best_constant_answers, summary.baselines["best_constant"]) == ({"choice": "B"}, approx(3 / 4))


def test_the_text_only_baseline_is_weighted():
    choices = [questions()[0].model_copy(update={"id": f"ade{n}", "cluster": str(n)}) for n in range(39)]
    count = questions()[-1].model_copy(update={"kind": "count", "options": None, "gold": 3})
    assert text_only_baseline([count, *choices]) == 39 / 40
    assert summarise(records("ade", items=[count, *choices])).baselines["text_only"] == approx(1 / 2)


def test_a_condition_is_weighted_and_its_note_counts_questions():
    summary = summarise(circular("omni"))
    assert (summary.score.mean, summary.shares["asked_once"]) == approx((1 / 2, 1 / 4))
    assert summary.baselines["chance"] == approx(4**-4 / 4 + 1 / 4 / 4 + 2**-2 / 2)
    assert summary.baselines["best_constant"] == approx(1 / 4)
    assert any(note.startswith("4 of 40 questions have no options") for note in all_in_words(summary.notes))


def test_a_gap_from_weights_alone_is_not_blamed_on_the_scorers():
    assert not any(isinstance(note, notes.ScorersDisagree) for note in summarise(records("coco")).notes)
    lenient = [one.model_copy(update={"official_score": float("omni" not in one.id)}) for one in records("coco")]
    said = " ".join(all_in_words(summarise(lenient).notes))
    assert "With the weights of score, official_score is 25.0 points above score" in said


def test_rankings_and_comparisons_are_weighted(folder):
    study = load_runs(folder)
    assert list(study.table()["depth"].items()) == [("b", approx(1 / 2)), ("a", approx(1 / 4))]
    assert study.table("official_score")["depth"].to_dict() == approx({"a": 20 / 40, "b": 16 / 40})
    [result] = study.comparisons()
    assert (result.baseline_score, result.run_score, result.difference) == approx((1 / 4, 1 / 2, 1 / 4))
    assert result.breakdowns["type"]["2D"].difference == approx(-1 / 2)
    assert result.best_constant == approx(1 / 2)


def test_a_cell_has_the_interval_of_its_summary(folder):
    study = load_runs(folder)
    cells, runs = (frame.set_index("model").sort_index() for frame in (study.table(details=True), study.scores()))
    assert cells[["ci95_low", "ci95_high"]].equals(runs[["ci95_low", "ci95_high"]])


def test_a_pair_is_weighted_on_the_questions_that_it_shares(tmp_path):
    write(tmp_path, records("omni", model="a"))
    write(tmp_path, records("coco", model="b")[:24])
    [result] = load_runs(tmp_path).comparisons(intersect=True)
    assert (result.n, result.baseline_score, result.run_score) == approx((24, 0, 1 / 2))


def test_a_subset_is_weighted_within_itself(folder):
    without = [f"coco{number}" for number in range(4)]
    assert load_runs(folder, without=without).scores()["score"].tolist() == approx([1 / 2, 1 / 2])


def test_seeds_are_weighted(tmp_path):
    write(tmp_path, records("coco", seed=1))
    write(tmp_path, records(("coco", "omni"), seed=2))
    [cell] = load_runs(tmp_path).table(details=True).itertuples()
    assert (cell.mean, cell.sd) == approx((1 / 2, 0.5 / 2**0.5))


def test_runs_with_other_weights_are_not_set_against_each_other(tmp_path):
    write(tmp_path, records("coco", model="a"))
    write(tmp_path, records("coco", model="b", weighting=()))
    study = load_runs(tmp_path)
    cells = study.table(details=True).set_index("model")
    assert cells["mean"].to_dict() == approx({"a": 1 / 4, "b": 4 / 40})
    assert cells["ranked"].sum() == 1
    with pytest.raises(SpatialTasksError, match="weight the categories of depth differently"):
        study.comparisons()


def closed_by_lmms_eval(found, *metrics):
    """Return the host's results of a task, in which each of its own figures was -1."""
    own = {f"{name}{ending},none": -1 for name in metrics for ending in ("", "_stderr")}
    results = {"results": {"depth": own}, "n-samples": {"depth": {}}}
    add_summaries(results, {"depth": found})
    return {key.removesuffix(",none"): value for key, value in own.items()}


def test_both_hosts_get_the_weighted_means():
    found, name = records("coco"), f"score_{get_benchmark('items').part_name('type', '2D')}"
    expected = {"score": 1 / 4, "official_score": 4 / 40, name: 1 / 2}
    for metrics in (closed_by_lmms_eval(found, *expected), evaluate_records(found)):
        assert {key: metrics[key] for key in expected} == approx(expected)


def test_lmms_eval_gets_a_conditions_weighted_shares():
    metrics = closed_by_lmms_eval(circular("omni"), "asked_once")
    assert metrics["asked_once"] == approx(1 / 4)
    assert metrics["asked_once_stderr"] > 0


NESTED = (
    "in score, each type counts equally, and within it each source; in official_score, each question counts equally."
)


def test_a_summary_says_how_it_is_weighted():
    def said(**origin):
        return [note for note in all_in_words(summarise(records("ade", **origin)).notes) if "Weights" in note]

    assert said() == [f"Weights: {NESTED}"]
    assert said(weighting=("type",), official_weighting=("type",)) == [
        "Weights: in score and official_score, each type counts equally."
    ]
    assert said(weighting=()) == []


def test_tables_and_reports_say_how_they_are_weighted(folder, tmp_path_factory):
    study, page = load_runs(folder), tmp_path_factory.mktemp("out") / "report.html"
    for table in (*study.tables(), *study.tables(by_category=True)):
        assert f"Weights on depth: {NESTED}" in table.notes
    assert not any("Weights" in note for note in study.tables("official_score")[0].notes)
    study.report(page)
    assert f"Weights on depth: {NESTED}" in page.read_text()


def logged(folder, *, official):
    """Return the results of a host's log, whose marks are right on coco alone."""
    found = records("coco", benchmark="other", official_weighting=("source",))
    source = load_runs(write(folder, found)).runs[0].source
    marked = [
        one.model_copy(
            update={"official_score": one.score if official else None, "other_scores": {"host_score": one.score}}
        )
        for one in found
    ]
    return Results(scored_runs([Run(source, tuple(marked))], replies=False))


def test_the_hosts_plain_mean_is_not_said_to_be_made_as_published_scores(tmp_path):
    standings = logged(tmp_path, official=False).standings()
    assert "the score is a weighted mean of our own reading" in " ".join(main_table(standings).notes)
    [theirs] = published_tables(standings, ())
    assert theirs.scores[0].mean == approx(4 / 40)
    assert "a plain mean of the host's marks" in theirs.notes[0]
    assert "made as published" not in " ".join(theirs.notes)


def test_a_log_that_has_an_official_score_shows_it(tmp_path):
    results = logged(tmp_path, official=True)
    [theirs] = published_tables(results.standings(), ())
    assert theirs.scores[0].mean == approx(1 / 3)
    assert "made as published scores are (depth: official_score)" in theirs.notes[0]
    assert "not the official score" not in " ".join(main_table(results.standings("official_score")).notes)
