"""What is concluded from partial runs, test seeds, twins, ties and tasks that share questions."""

import csv
import re
from urllib.parse import parse_qs

import pytest

from spatial_tasks import SpatialTasksError, load_runs
from support.command import refusal
from support.files import jsonl, read_jsonl, write
from support.runs import counting_question, right_at, write_outcomes, write_run

SIZE = 40


def right(count, size=SIZE):
    return [1] * count + [0] * (size - count)


@pytest.fixture
def runs(tmp_path):
    return tmp_path / "runs"


@pytest.fixture
def add(runs):
    def call(model, outcomes, task="rooms", **options):
        return write_outcomes(runs / f"{len(list(runs.glob('*')))}.jsonl", model, task, outcomes, **options)

    return call


def cells_of(runs, task="rooms"):
    return {cell["model"]: cell for cell in load_runs(runs).cells() if cell["task"] == task}


def read_csv(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


def test_a_strong_run_that_lacks_one_reply_is_not_passed_over(add, runs):
    add("weak", right(8))
    add("strong", right(36)[:-1], size=SIZE)
    assert load_runs(runs).verdict() == (
        "strong is not ranked on rooms, for lack of replies to some of its questions. On the 39 questions of rooms "
        "that both answered, strong is 71.8 points above weak, which is a clear difference (p < 0.001)."
    )
    add("weaker", right(0))
    study = load_runs(runs)
    assert " on rooms among the ranked runs, with 20.0" in study.verdict() and "71.8 points above" in study.verdict()
    assert "marks the best ranked model" in " ".join(study.tables()[0].explanation())
    assert "No model beats the best constant" in study.select(models=["weak", "weaker"]).verdict()


def test_test_seeds_are_pooled_and_paired(add, runs, spatial_tasks):
    for model, (first, second) in {"weak": (10, 14), "strong": (30, 38)}.items():
        add(model, right(first), test_seed=1)
        add(model, right(second), test_seed=2)
        add(model, right(first), "yards")
    assert load_runs(runs).table().to_dict("index") == {
        "strong": {"rooms": 0.85, "yards": 0.75, "Average": 0.8},
        "weak": {"rooms": 0.3, "yards": 0.25, "Average": 0.275},
    }
    assert "The scores on rooms pool test seeds 1 and 2." in spatial_tasks("table", runs)
    for paths in ([runs], sorted(runs.iterdir())):
        result = spatial_tasks("compare", *paths, "--json")["comparisons"][0]
        assert (result["n"], result["difference"], len(result["gained"]), result["protocol"]) == (80, 0.55, 44, [])
        assert result["p_adjusted"] == cells_of(runs)["weak"]["p_adjusted"]


def test_sampling_seeds_are_averaged_within_each_test_seed(add, runs):
    for test_seed, seed, count in ((1, 1, 10), (1, 2, 20), (2, 1, 40)):
        add("m", right(count), seed=seed, test_seed=test_seed)
    assert [cells_of(runs)["m"][key] for key in ("n", "mean", "sd")] == [80, 55 / 80, None]
    add("m", right(30), seed=2, test_seed=2)
    assert [cells_of(runs)["m"][key] for key in ("n", "mean", "seeds", "sd")] == [80, 50 / 80, 2, 0]


def test_models_that_share_no_test_seed_are_not_ranked(add, runs, spatial_tasks, tmp_path):
    add("weak", right(10), test_seed=1)
    add("strong", right(38), test_seed=2)
    assert not any(cell["ranked"] or cell["top"] for cell in cells_of(runs).values())
    assert "No two models share a test seed of rooms" in spatial_tasks("table", runs, "-o", tmp_path / "table.md")
    assert "weak has test seed 1. No two share one in full" in (tmp_path / "table.md").read_text()
    assert "share no test seed of rooms (weak has test seed 1; strong has" in refusal(spatial_tasks, "compare", runs)
    labels = [text.get_text().strip() for text in load_runs(runs).plot().legends[0].texts]
    assert labels == ["strong, test seed 2, not ranked", "weak, test seed 1, not ranked", "Chance"]
    add("third", right(20), test_seed=2)
    assert load_runs(runs).compare()[["baseline", "run"]].values.tolist() == [["strong", "third"]]


def test_the_ranking_is_on_the_most_test_seeds_that_two_models_share(add, runs):
    for model, counts in {"a": {1: 10, 2: 10, 3: 40}, "b": {1: 16, 2: 16}, "c": {2: 40}}.items():
        for test_seed, count in counts.items():
            add(model, right(count), test_seed=test_seed)
    assert {model: (cell["n"], cell["mean"], cell["ranked"]) for model, cell in cells_of(runs).items()} == {
        "b": (80, 0.4, True),
        "a": (80, 0.25, True),
        "c": (40, 1, False),
    }
    study = load_runs(runs)
    assert list(study.compare(all_pairs=True).n) == [80, 40, 40]
    assert "c is 60.0 points above b" in study.verdict()


@pytest.mark.parametrize(("settings", "are_twins"), [({}, True), ({"load_in_4bit": True}, False)])
@pytest.mark.parametrize("are_named", [False, True])
def test_every_output_pairs_a_run_with_the_same_twins(runs, tmp_path, settings, are_twins, are_named):
    sighted = write_run(runs / "a.jsonl", "spatial_demo", model="org/m")
    blind = write_run(runs / "b.jsonl", "spatial_demo_blind", right_at(0.2), model="org/m", **settings)
    study = load_runs({"sighted": sighted, "unsighted": blind} if are_named else runs)
    assert study.comparisons()[0].is_gain_from_vision == are_twins
    study.report(tmp_path / "report.md")
    report = (tmp_path / "report.md").read_text()
    assert ("gain from vision" in report, report.count("under each check")) == (are_twins, 1 if are_twins else 2)
    if are_twins:
        assert len(study.plot("vision").axes[0].patches) == 2
    else:
        with pytest.raises(SpatialTasksError, match="No model has runs both with and without"):
            study.plot("vision")


def test_an_exact_tie_is_a_tie(add, runs, spatial_tasks):
    for task in ("rooms", "yards"):
        add("a", right(30), task)
        add("b", right(30)[::-1], task)
    study = load_runs(runs)
    assert study.verdict() == "a and b tie on the average of 2 tasks, with 75.0."
    assert study.select(tasks="rooms").verdict() == "a and b tie on rooms, with 75.0."
    assert "b ties with a" in spatial_tasks("compare", runs)


@pytest.mark.parametrize(("task", "category"), [("Average", "Overall"), ("Model", "Model")])
def test_no_heading_takes_the_place_of_another(add, runs, tmp_path, task, category):
    for model in "ab":
        path = add(model, right(10), task)
        rows = read_jsonl(path)
        write(path, jsonl(row | {"categories": {"room": category if row["score"] else "hall"}} for row in rows))
        add(model, right(30), "yards")
    study = load_runs(runs)
    study.write_table(tmp_path / "tasks.csv", intervals=False)
    study.select(tasks=task).write_table(tmp_path / "categories.csv", by_category=True, intervals=False)
    by_task, by_category = (read_csv(tmp_path / name)[0] for name in ("tasks.csv", "categories.csv"))
    assert by_task[task] == "25.0" and list(by_task.values())[:4] == ["a", "25.0", "75.0", "50.0"]
    assert by_category[category] == "100.0" and list(by_category.values())[:4] == ["a", "100.0", "0.0", "25.0"]
    assert list(study.table().loc["a"]) == [0.25, 0.75, 0.5]


def test_a_model_that_is_named_as_a_heading_keeps_its_column(add, runs, tmp_path):
    add("n", right(40))
    load_runs(runs).report(tmp_path / "report.csv", tables=["categories"])
    assert list(read_csv(tmp_path / "report.csv")[0].values())[:3] == ["attic", "10", "100.00"]


def test_the_average_has_only_one_of_a_task_and_its_sample(everything, runs):
    for model, share in (("a", 0.3), ("b", 0.8)):
        for task in ("sibench", "sibench_mini", "spatial_demo"):
            write_run(runs / f"{model}_{task}.jsonl", task, right_at(share), model=model)
    study = load_runs(runs)
    table = study.table()
    assert list(table.Average) == list((table.sibench + table.spatial_demo) / 2)
    assert re.search(r"sibench_mini is in no average, since it shares \d+ q", " ".join(study.tables()[0].notes))
    assert "Average" not in study.select(tasks=["sibench", "sibench_mini"]).table()


def test_a_question_that_two_tasks_have_counts_once(add, runs):
    borrowed = [counting_question("rooms", number) for number in range(4)]
    own = [counting_question("yards", number) for number in range(16)]
    add("m", right(20))
    add("m", right(8, 20), "yards", items=borrowed + own)
    study = load_runs(runs)
    assert study.table().loc["m"].to_dict() == {"rooms": 0.5, "yards": 0.4, "Average": (0.5 + 4 / 16) / 2}
    assert "yards shares 4 questions with rooms, which the average counts only there." in study.tables()[0].notes


def test_a_question_that_another_benchmark_borrowed_is_known_by_its_words(everything, runs):
    [lent, *_] = read_jsonl(write_run(runs / "mmsi.jsonl", "mmsi", model="m"))
    path = write_run(runs / "sibench.jsonl", "sibench", model="m")
    first, *others = read_jsonl(path)
    words = {name: lent[name] for name in ("question", "kind", "options", "unit", "gold", "grading", "response")}
    write(path, jsonl([first | words | {"raw": first["raw"] | {"answer": lent["gold"]}}, *others]))
    assert [cell["n"] for cell in load_runs(runs).cells()] == [11, 23, 33]


def test_the_report_gives_a_comparison_one_p_value(add, runs, tmp_path):
    add("base", right(20))
    add("tuned", right(32))
    add("tuned", right(18), condition="blind")
    study = load_runs(runs)
    study.report(tmp_path / "report.csv", tables=["comparison", "vision", "shortcuts"])
    rows = read_csv(tmp_path / "report.csv")
    expected = {row: f"{cell['p_adjusted']:.3f}" for row, cell in cells_of(runs).items() if cell["against"]}
    assert [row["Adjusted p"] for row in rows if row["Against"] == "tuned (blind)"] == [expected["tuned (blind)"]] * 2
    over_base = [row for row in rows if row["Against"] == "base" or row["Gain over base"]]
    assert [row["Adjusted p"] for row in over_base] == [expected["base"]] * 3


def test_a_category_is_bold_just_if_compare_finds_it_not_clearly_worse(add, runs):
    for model, count in (("a", 40), ("b", 26), ("c", 4)):
        add(model, right(count))
    study = load_runs(runs)
    [table] = study.tables(by_category=True)
    bold = {
        (row[0], name): row[table.columns.index(name)].is_bold for row in table.rows[1:] for name in ("attic", "hall")
    }
    tests = {(one.run, name): test for one in study.comparisons() for name, test in one.breakdowns["room"].items()}
    assert bold == {key: not test.is_clear for key, test in tests.items()} and set(bold.values()) == {True, False}


def test_the_overview_links_each_column_to_its_own_ranking(runs, tmp_path):
    for task in ("spatial_demo", "spatial_demo_mirror"):
        write_run(runs / f"{task}.jsonl", task, model="m")
    load_runs(runs).report(tmp_path / "report.html", image_mb=0)
    page = (tmp_path / "report.html").read_text()
    address = re.search(r'<th class="number"><a href="#([^"]*)">spatial_demo_mirror<', page)[1]
    [part] = parse_qs(address.replace("&amp;", "&"))["part"]
    assert re.search(rf'data-part="{part}"[^>]*><a [^>]*>Ranking on spatial_demo_mirror<', page)
