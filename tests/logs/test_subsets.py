"""--only, --without and --clean."""

import json

import pytest

from spatial_tasks import SpatialTasksError, load_runs
from spatial_tasks.checks.defects import clean_ids, defects
from spatial_tasks.tasks import load_task
from support.command import refusal
from support.files import HARD_ROWS, jsonl, read_jsonl, write
from support.runs import right_at, write_run

HARD = "spatialscore_hard"
JARS, FACES = HARD_ROWS[1], HARD_ROWS[3]
FLAWED = [
    JARS | {"index": 100},
    JARS | {"index": 9},
    FACES | {"index": 101, "answer": "B"},
    JARS | {"index": 102, "question": "How many cups?\n(A) 2\n(B) 2\n(C) 1"},
    JARS | {"index": 103, "question": "How many mugs?\n(A) 1\n(B) 2\n(C) 1"},
]
CLEAN = {"3", "9", "11", "25", "31", "42", "57", "58", "66", "103"}


@pytest.fixture
def flawed(annotations):
    write(annotations / "spatialscore/SpatialScore-Hard.json", json.dumps(HARD_ROWS + FLAWED).encode())
    return annotations


def ids_file(tmp_path, *ids, name="ids.txt"):
    return write(tmp_path / name, "".join(f"{id_}\n" for id_ in ids).encode())


def right_on(*ids):
    return lambda item: item.target if item.id in ids else "No idea."


def test_clean_keeps_one_duplicate_and_no_contradiction_or_repeated_gold(flawed, tmp_path, spatial_tasks, monkeypatch):
    run = write_run(tmp_path / "a.jsonl", HARD, right_on("9", "10", "100", "24", "102"))
    monkeypatch.delenv("SPATIAL_TASKS_DATA")  # A whole run's Records are enough.
    summary = spatial_tasks("score", run, "--clean", "--json", "--items", tmp_path / "kept.jsonl")
    assert {record["id"] for record in read_jsonl(tmp_path / "kept.jsonl")} == CLEAN
    assert (summary["subset"], summary["n"], summary["missing"], summary["score"]) == ("clean", 10, 0, 0.1)


def test_clean_keeps_the_same_questions_of_a_shard_or_a_circular_run(flawed, tmp_path, spatial_tasks):
    shard = write_run(tmp_path / "shard.jsonl", HARD, ids={"100", "101", "3"})
    summary = spatial_tasks("score", shard, "--clean", "--json", "--retry", tmp_path / "retry.txt")
    assert (summary["n"], summary["missing"], summary["complete"]) == (1, 9, False)
    assert set((tmp_path / "retry.txt").read_text().split()) == CLEAN - {"3"}
    circular = write_run(tmp_path / "circular.jsonl", f"{HARD}_circular")
    assert set(load_runs(circular, clean=True).replies()["id"]) == CLEAN


def test_a_partial_run_whose_data_is_gone_is_cleaned_with_a_warning(flawed, tmp_path, spatial_tasks, caplog):
    shard = write_run(tmp_path / "shard.jsonl", HARD, ids={"10", "100", "3"})
    write(flawed / "spatialscore/SpatialScore-Hard.json", json.dumps(HARD_ROWS).encode())
    summary = spatial_tasks("score", shard, "--clean", "--json")
    assert (summary["n"], summary["complete"]) == (2, False)
    assert "only among the questions that it answers" in caplog.text


def test_real_hard_is_left_with_no_duplicate_or_contradiction(real_data, tmp_path, spatial_tasks):
    items = load_task(HARD).items
    assert len(defects(items.values())["duplicate_pairs"]) == 167
    left = defects(items[id_] for id_ in clean_ids(items.values()))
    assert left["duplicate_pairs"] == left["contradictory_pairs"] == left["repeated_golds"] == []
    run = write_run(tmp_path / "a.jsonl", HARD, right_at(0.4))
    whole, clean = (spatial_tasks("score", run, "--json", *flags) for flags in ([], ["--clean"]))
    assert (clean["n"], clean["complete"], clean["published"]["nearest"]) == (1232, True, [])
    assert whole["published"]["nearest"]
    spatial_tasks("report", run, "--clean", "-o", tmp_path / "report.md")
    assert "Human" not in (tmp_path / "report.md").read_text()
    assert "InternVL" not in spatial_tasks("table", run, "--clean", "--published", "all")


def test_only_and_without_combine(tmp_path, spatial_tasks):
    run = write_run(tmp_path / "a.jsonl", "spatial_demo", right_on("1", "2"))
    only, without = ids_file(tmp_path, 1, 2, 3, 4, 5), ids_file(tmp_path, 2, 30, name="leaks.txt")
    summary = spatial_tasks("score", run, "--only", only, "--without", without, "--json")
    assert (summary["n"], summary["score"], summary["complete"]) == (4, 0.25, True)
    assert summary["subset"] == "only the ids in ids.txt, without the ids in leaks.txt"
    assert spatial_tasks("score", run, "--without", ids_file(tmp_path), "--json")["n"] == 32
    assert load_runs(run, only=[1, 2, 3, 4, 5], without=without).scores()["score"].tolist() == [0.25]


def test_every_output_names_the_subset(tmp_path, spatial_tasks):
    runs = [write_run(tmp_path / f"{name}.jsonl", "spatial_demo", right_at(0.5, name)) for name in "ab"]
    flags = ["--without", ids_file(tmp_path, 0, 1)]
    assert "the subset of spatial_demo" in spatial_tasks("score", runs[0], *flags)
    assert "spatial_demo (subset: without the ids in ids.txt)" in spatial_tasks("compare", *runs, *flags)
    [comparison] = spatial_tasks("compare", *runs, *flags, "--json")["comparisons"]
    assert (comparison["n"], comparison["subset"]) == (30, "without the ids in ids.txt")
    for command, name in [("table", "t.md"), ("table", "t.csv"), ("report", "r.html"), ("report", "r.md")]:
        spatial_tasks(command, *runs, *flags, "-o", tmp_path / name)
        assert "spatial_demo (subset)" in (tmp_path / name).read_text()
    study = load_runs(runs, clean=True)
    assert list(study.table()) == ["spatial_demo (clean subset)"]
    assert study.plot().axes[0].get_title("left") + study.plot().axes[0].get_title() == "spatial_demo (clean subset)"


def test_ids_hold_for_one_benchmark_with_its_parts_and_conditions(annotations, tmp_path, spatial_tasks):
    for task in ("spatial_demo", "spatialmqa", "spatialmqa_blind", "spatialmqa_left_right"):
        write_run(tmp_path / f"runs/{task}.jsonl", task, model="m")
    ids = ids_file(tmp_path, 0, 1)
    assert "could be those of" in refusal(spatial_tasks, "table", tmp_path / "runs", "--without", ids)
    runs = spatial_tasks("table", tmp_path / "runs", "--without", f"spatialmqa={ids}", "--json")["runs"]
    sizes = {"spatial_demo": 32, "spatialmqa": 2, "spatialmqa_blind": 2, "spatialmqa_left_right": 1}
    assert {run["task"]: run["n"] for run in runs} == sizes
    frame = load_runs(tmp_path / "runs", without={"spatialmqa": ids}).scores()
    assert dict(zip(frame["task"], frame["n"], strict=True)) == sizes
    assert "no run here" in refusal(spatial_tasks, "table", tmp_path / "runs", "--only", f"mmsi={ids}")


@pytest.mark.parametrize("limit", [None, 5])
def test_unknown_ids_are_refused(tmp_path, spatial_tasks, limit):
    run = write_run(tmp_path / "a.jsonl", "spatial_demo", limit=limit)
    assert "'99'" in refusal(spatial_tasks, "score", run, "--without", ids_file(tmp_path, 1, 99))
    assert "No question is left" in refusal(spatial_tasks, "score", run, "--only", ids_file(tmp_path))
    with pytest.raises(SpatialTasksError, match="Cannot read"):
        load_runs(run, only="nowhere.txt")


def test_an_output_does_not_replace_the_ids(tmp_path, spatial_tasks):
    run, ids = write_run(tmp_path / "a.jsonl", "spatial_demo"), ids_file(tmp_path, 1)
    assert "would overwrite" in refusal(spatial_tasks, "score", run, "--only", ids, "--retry", ids)


def test_another_benchmark_is_not_cleaned_since_its_images_are_unknown(tmp_path, caplog):
    rows = [{"doc_id": n, "input": "Is it near?", "target": "yes", "filtered_resps": ["yes"]} for n in range(4)]
    log = write(tmp_path / "m/20260101_000000_samples_theirs.jsonl", jsonl(rows))
    assert load_runs(log, clean=True).scores()["n"].tolist() == [4]
    assert "theirs is not cleaned" in caplog.text
    assert load_runs(log, without=["2"]).scores()["n"].tolist() == [3]
