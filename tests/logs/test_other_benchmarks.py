"""The hosts' own benchmarks, which we know only from their logs."""

import csv
import json
from statistics import fmean

import pytest

from spatial_tasks import load_runs
from support.command import refusal
from support.files import jsonl, read_jsonl, shared, write
from support.layouts import table
from support.runs import write_run

CHOICE = "Which is nearer?\nA. the cup\nB. the jar\nAnswer with the letter."


def sample(number, gold, reply, question=CHOICE, **metrics):
    return {"doc_id": number, "target": gold, "filtered_resps": reply, "input": question, **metrics}


@pytest.fixture
def lmms_log(tmp_path):
    def call(rows, *, model="m", task="roombench", overall=None, size=None):
        results = {"config": {"model": "hf", "model_args": f"pretrained={model}", "torch_seed": 1}}
        results |= {"results": {task: overall or {}}, "n-samples": {task: {"original": size or len(rows)}}}
        write(tmp_path / f"runs/{model}/1_results.json", json.dumps(results).encode())
        return write(tmp_path / f"runs/{model}/1_samples_{task}.jsonl", jsonl(rows))

    return call


def test_our_reading_stands_beside_the_hosts_marks_and_is_never_official(lmms_log, spatial_tasks, tmp_path):
    def marked(kind, scene, **mark):
        return {"room_overall": {"question_type": kind, "scene_name": scene, **mark}}

    rows = [
        sample(0, "B", "A jar is nearer, so B.", **marked("near", "hall", accuracy=0.0)),
        sample(1, "(A)", "A", **marked("near", "hall", accuracy=1.0)),
        sample(2, "4", "Four.", "How many chairs?", **marked("near", "attic", **{"MRA:.5:.95:.05": 0.0})),
        sample(
            3, "200", "2 m", "How wide is it, in centimeters?", **marked("size", "attic", **{"MRA:.5:.95:.05": 0.0})
        ),
    ]
    log = lmms_log(rows, overall={"room_overall,none": 1 / 6})
    summary = spatial_tasks("score", log, "--json", "--items", tmp_path / "records.jsonl")
    assert [summary[key] for key in ("task", "model", "score", "host_score")] == ["roombench", "m", 1, 0.25]
    assert (summary["official_score"], summary["published"], summary["complete"]) == (None, None, True)
    assert list(summary["breakdowns"]["question_type"]) == ["near", "size"]
    notes = " ".join(summary["notes"])
    assert "not the benchmark's official score" in notes and "host_score is 75.0 points below score" in notes
    assert "reported 16.67 as `room_overall` for this run, giving each question_type the same weight" in notes
    assert "share a scene" not in notes
    assert len({record["cluster"] for record in read_jsonl(tmp_path / "records.jsonl")}) == 2
    again = spatial_tasks("score", tmp_path / "records.jsonl", "--json")
    assert again | {"notes": []} == summary | {"notes": []}
    assert "no score of it to publish" in refusal(spatial_tasks, "publish", log, "--repo", "me/a", "--dry-run")


@pytest.mark.parametrize(
    ("row", "score", "rule"),
    [
        (sample(0, "the jar", "B", acc=0), 1, None),
        (sample(0, "1", "B", x_acc={"gt_content": "B", "is_correct": False}), 1, None),
        (sample(0, "yes", "Yes, it is.", "Is it lit?", acc=0), 1, None),
        (sample(0, "B", "B", "Which?", doc={"options": ["A. cup", "B. jar"]}, acc=0), 1, None),
        # The number may be the option's place, the options may be in the image, and a caption has no one answer.
        (sample(0, "1", "A", "How many?\nA. 1\nB. 2", acc=0), 0, "marked_by_the_host"),
        (sample(0, "B", "B", "Which?", acc=0), 0, "marked_by_the_host"),
        (sample(0, "A dog runs along a beach.", "A dog.", "Describe it.", f1=0.4), 0.4, "marked_by_the_host"),
        (sample(0, "0", [[-1.5, True], [-2.5, False]], acc=1), 1, "marked_by_the_host"),
    ],
)
def test_a_reply_is_read_only_where_its_kind_is_known(lmms_log, row, score, rule):
    [reply] = load_runs(lmms_log([row])).replies().itertuples()
    assert reply.score == score
    assert (reply.rule == "marked_by_the_host") == bool(rule)


@pytest.mark.parametrize(
    ("metrics", "expected"),
    [
        ({"acc_position": 0.0, "acc": 1.0}, 1),
        ({"near_accuracy": {"score": 0.0}, "overall_accuracy": {"score": 1.0}}, 1),
        ({"wer": 0.5}, None),
        ({"gpt_score": 7}, None),
        ({"mmmu_acc": {"answer": "A", "parsed_pred": "A"}}, None),
    ],
)
def test_which_metric_holds_the_marks(lmms_log, spatial_tasks, metrics, expected):
    assert spatial_tasks("score", lmms_log([sample(0, "A", "A", **metrics)]), "--json").get("host_score") == expected


def test_vlmevalkits_folder_with_the_files_that_it_derives(tmp_path, caplog):
    rows = [
        {"index": n, "question": "Where?", "A": "left", "B": "right", "C": "", "answer": "AB"[n % 2]}
        | {"category": "ab"[n > 0], "prediction": "It is on the left."}
        for n in range(4)
    ]
    folder = tmp_path / "outputs/my_model/T1"
    write(folder / "my_model_Room_DEV.tsv", table(rows))
    write(folder / "my_model_Room_DEV_openai_result.tsv", table([row | {"hit": int(not row["index"])} for row in rows]))
    write(folder / "my_model_Room_DEV_acc.csv", b'"split","Overall","a","b"\n"dev","0.25","1.0","0.0"\n')
    (folder.parent / "my_model_Room_DEV.tsv").symlink_to(folder / "my_model_Room_DEV.tsv")
    [run] = load_runs(tmp_path / "outputs").runs
    assert (run.name, run.summary.task, run.summary.means) == (
        "my_model",
        "Room_DEV",
        {"score": 0.5, "host_score": 0.25},
    )
    assert "The host reported 25.00 for this run, which is the mean of its marks." in run.summary.notes
    assert caplog.text == ""


def test_they_join_the_tables_comparisons_and_report(lmms_log, spatial_tasks, tmp_path, browse):
    for model, reply in (("good", "A"), ("poor", "B")):
        lmms_log([sample(n, "A", reply, acc=int(reply == "A")) for n in range(30)], model=model)
        write_run(tmp_path / f"runs/{model}/1_samples_spatial_demo.jsonl", "spatial_demo", model=model)
    study = load_runs(tmp_path / "runs")
    assert study.table().to_dict("index") == {
        "good": {"spatial_demo": 1, "roombench": 1, "Average": 1},
        "poor": {"spatial_demo": 1, "roombench": 0, "Average": 0.5},
    }
    assert list(study.table("official_score")) == ["spatial_demo"]
    printed = spatial_tasks("table", tmp_path / "runs")
    assert all(words in printed for words in ("host's own marks", "not the official score", "share a scene"))
    assert dict(study.compare("poor", "good")[["task", "difference"]].values) == {"spatial_demo": 0, "roombench": 1}
    study.report(tmp_path / "report.html")
    page = browse(tmp_path / "report.html", "#task=roombench&view=questions&better=good&than=poor")
    assert page.locator("output").first.inner_text() == "1 to 20 of 30"
    assert "official" not in page.locator(".cards").inner_text()
    # A command that takes one run still finds ours.
    assert spatial_tasks("score", tmp_path / "runs/good", "--json")["task"] == "spatial_demo"


def test_the_subtasks_of_a_group_are_one_benchmark(spatial_tasks, tmp_path):
    sizes = {"room_near": 1, "room_far": 3, "yard": 2}
    results = {"group_subtasks": {"room": ["room_near", "room_far"], "mine": ["room", "yard"]}}
    results |= {"n-samples": {task: {"original": size} for task, size in sizes.items()}}
    results |= {"results": {"room": {"acc,none": 0.5}}, "config": {"model_args": "model=m"}}
    write(tmp_path / "runs/1_results.json", json.dumps(results).encode())
    for task, size in sizes.items():
        rows = [sample(n, "A", "AB"[size > 2], acc=int(size < 3)) for n in range(size)]
        write(tmp_path / f"runs/1_samples_{task}.jsonl", jsonl(rows))
    assert load_runs(tmp_path / "runs").table().to_dict("index") == {"m": {"room": 0.25, "yard": 1, "Average": 0.625}}
    summary = spatial_tasks("score", tmp_path / "runs", "--task", "room", "--json")
    assert summary["complete"] and "giving each subtask the same weight" in summary["notes"][-1]
    assert load_runs(tmp_path / "runs", task="room_far,yard").tasks == ["room_far", "yard"]


def test_the_hosts_own_files_choose_the_metric_and_its_scale(lmms_log, spatial_tasks):
    rows = [sample(n, "A", "A", flip_acc=1, plain_accuracy=int(n == 0)) for n in range(200)]
    results = (log := lmms_log(rows, overall={"plain_accuracy,none": 0.5})).with_name("1_results.json")
    declared = {"configs": {"roombench": {"metric_list": [{"metric": "plain_accuracy"}, {"metric": "flip_acc"}]}}}
    results.write_text(json.dumps(json.loads(results.read_text()) | declared))
    summary = spatial_tasks("score", log, "--json")
    assert summary["host_score"] == 0.005
    assert summary["notes"][-1].startswith("The host reported 0.50 as `plain_accuracy` for this run, which is the mean")


def test_marks_under_two_names_and_options_that_are_absent(lmms_log, spatial_tasks):
    rows = [sample(n, "A", "A", "Which?\nA. x\nB. y\nC. nan", **{name: {"score": n}}) for n, name in enumerate("pq")]
    summary = spatial_tasks("score", lmms_log(rows), "--json")
    assert (summary["host_score"], summary["baselines"]["chance"]) == (0.5, 0.5)


def test_categories_that_look_alike_are_one(lmms_log, spatial_tasks):
    labels = ["caf\u00e9", " caf\u00e9 ", "cafe\u0301", "hall"]
    log = lmms_log([sample(number, "A", "A", category=label) for number, label in enumerate(labels)])
    found = spatial_tasks("score", log, "--json")["breakdowns"]["category"]
    assert {name: row["n"] for name, row in found.items()} == {"caf\u00e9": 3, "hall": 1}


def test_a_chance_level_that_lacks_some_options_comes_with_a_warning(lmms_log, spatial_tasks):
    log = lmms_log([sample(0, "A", "A", acc=1.0), sample(1, "B", "B", "Which is nearer?", acc=1.0)])
    summary = spatial_tasks("score", log, "--json")
    assert summary["baselines"]["chance"] == 0.25
    assert any("1 of 2 questions" in note and "too low if they have options" in note for note in summary["notes"])


def test_loose_predictions_files(tmp_path, caplog):
    for name, size in (("a_Room_DEV", 4), ("b_Room_DEV", 2), ("a_room-dev", 4), ("a_Yard", 4)):
        write(
            tmp_path / f"runs/{name}.csv",
            table([{"index": n, "answer": "no", "prediction": "no"} for n in range(size)], ","),
        )
    cells = load_runs(tmp_path / "runs", task="Room_DEV,Attic").table(details=True)
    assert cells[["model", "task", "partial"]].values.tolist() == [["a", "Room_DEV", False], ["b", "Room_DEV", True]]
    assert "there is no log of Attic" in caplog.text
    study = load_runs(tmp_path / "runs", task="Room_DEV,room-dev,Yard").select(models="a")
    assert "gives each of Room_DEV, Yard the same weight" in " ".join(study.tables()[0].notes)


def test_two_benchmarks_or_two_orders_of_one_are_not_paired(lmms_log, spatial_tasks):
    first = lmms_log([sample(n, "AB"[n % 2], "A") for n in range(4)])
    other = lmms_log([sample(n, "AB"[n % 2], "A") for n in range(4)], task="yardbench")
    assert "Compare runs of one benchmark" in refusal(spatial_tasks, "compare", first, other)
    shuffled = lmms_log([sample(n, "AB"[n // 2], "A") for n in range(4)], model="n")
    assert "Cannot pair" in refusal(spatial_tasks, "compare", first, shuffled)


def test_what_cannot_be_scored_is_named(lmms_log, spatial_tasks, tmp_path, caplog):
    caption = sample(0, "A dog runs along a beach.", "A dog.", "Describe it.")
    assert "we cannot grade them" in refusal(spatial_tasks, "score", lmms_log([caption], task="captions"))
    summary = spatial_tasks("score", lmms_log([caption, sample(1, "A", "A")], size=9), "--json")
    assert (summary["n"], summary["missing"], summary["complete"]) == (1, 8, False)
    assert load_runs(tmp_path / "runs").tasks == ["roombench"]
    assert "left out captions" in caplog.text
    predictions = write(tmp_path / "a.csv", b"index,answer,prediction\n0,yes,yes\n")
    assert "Did you mean spatialmqa" in refusal(spatial_tasks, "score", predictions, "--task", "spatailmqa")
    assert spatial_tasks("score", predictions, "--task", "POPE", "--json")["task"] == "POPE"


@pytest.mark.parametrize(("split", "weighted_by"), [("2D", "source"), ("3D", "category")])
def test_the_real_workbooks_come_within_a_point_of_their_owners_scores(spatial_tasks, split, weighted_by):
    path = shared(f"data/logs/gpt-4.1-2025-04-14_CV-Bench-{split}.xlsx")
    [owners] = csv.DictReader(path.with_name(f"{path.stem}_acc.csv").read_text().splitlines())
    summary = spatial_tasks("score", path, "--json")
    alike = fmean(row["score"] for row in summary["breakdowns"][weighted_by].values())
    assert alike == pytest.approx(float(owners["Overall"]), abs=0.01)
    assert (summary["model"], summary["task"]) == ("gpt-4.1-2025-04-14", f"CV-Bench-{split}")
    assert ("giving each source the same weight" in summary["notes"][-1]) == (split == "2D")


@pytest.mark.parametrize(
    ("name", "metric"),
    [
        ("lmms_eval_samples_toy_spatial.jsonl", "acc"),
        ("lmms_eval_samples_smolvlm.jsonl", "acc"),
        ("samples_scienceqa_img.first20.jsonl", "exact_match"),
    ],
)
def test_the_real_samples_give_their_own_marks(name, metric):
    path = shared(f"data/logs/{name}")
    assert list(load_runs(path).replies().host_score) == [row[metric] for row in read_jsonl(path)]


def test_the_real_log_in_the_oldest_layout(spatial_tasks):
    summary = spatial_tasks("score", shared("data/logs/vsibench.json"), "--json")
    assert [summary[key] for key in ("task", "n", "host_score", "complete")] == ["vsibench", 2, 0, False]
