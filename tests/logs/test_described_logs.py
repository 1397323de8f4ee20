"""A host's own log of a described benchmark gets that benchmark's grading, clusters and weighting."""

import json
from statistics import fmean

import pytest

from spatial_tasks import load_runs
from support.files import jsonl, read_jsonl, shared, write

CHOICE = "Which is nearer?\nA. the cup\nB. the jar\nAnswer with the letter."


@pytest.fixture
def log(tmp_path):
    def call(task, rows, size=None):
        results = {"config": {"model": "hf", "model_args": "pretrained=m"}}
        results |= {"n-samples": {task: {"original": size or len(rows)}}}
        write(tmp_path / "runs/1_results.json", json.dumps(results).encode())
        numbered = [{"doc_id": number, **row} for number, row in enumerate(rows)]
        return write(tmp_path / f"runs/1_samples_{task}.jsonl", jsonl(numbered))

    return call


def sample(gold, reply, question=CHOICE, **metrics):
    return {"target": gold, "filtered_resps": reply, "input": question, **metrics}


def test_vsibench_is_graded_and_weighted_as_its_authors_do(log, spatial_tasks, tmp_path):
    def asked(number, kind, gold, reply, question, **mark):
        doc = {"id": number, "question_type": kind, "scene_name": f"room{number % 2}", "ground_truth": gold}
        return sample(gold, reply, question, vsibench_overall=doc | mark)

    rows = [
        asked(0, "object_counting", "10", "9", "How many chairs?", **{"MRA:.5:.95:.05": 0.9}),
        asked(1, "object_rel_direction_easy", "A", "A", CHOICE, accuracy=1),
        *(asked(n, "object_rel_direction_hard", "A", "B", CHOICE, accuracy=0) for n in (2, 3)),
        asked(4, "object_rel_direction_hard", "B", "Answer: B", CHOICE, accuracy=0),
    ]
    summary = spatial_tasks("score", log("vsibench", rows, 5130), "--json", "--items", tmp_path / "records.jsonl")
    records = read_jsonl(tmp_path / "records.jsonl")
    assert (records[0]["grading"], len({record["cluster"] for record in records})) == ("mra", 2)
    assert 0.8 <= records[0]["score"] < 1
    assert summary["score"] == pytest.approx((records[0]["score"] + (1 + 1 / 3) / 2) / 2)
    assert summary["official_score"] == pytest.approx((0.9 + (1 + 0) / 2) / 2)
    assert load_runs(tmp_path / "runs").table("official_score").loc["m", "vsibench"] == pytest.approx(0.7)


def test_a_question_of_3dsrbench_circular_needs_all_of_its_rotations(log, spatial_tasks):
    def asked(qid, gold, reply):
        marked = {"qid": qid, "category": "height_higher", "score": float(gold == reply)}
        return sample(gold, reply, circular_accuracy=marked)

    rows = [asked("AAAAAAAA", "A", "A"), asked("AAAAAAAA-1", "B", "B")]
    rows += [asked("BBBBBBBB", "A", "A"), asked("BBBBBBBB-1", "B", "A")]
    summary = spatial_tasks("score", log("3dsrbench_circular", rows), "--json")
    assert [summary[key] for key in ("n", "score", "official_score", "complete")] == [2, 0.5, 0.5, True]


def test_a_gold_in_answer_tags_is_an_option(log, spatial_tasks):
    question = "What is behind me? A. Door B. Sofa C. Window D. Desk"
    summary = spatial_tasks(
        "score", log("rooms", [sample("<answer>C. Window</answer>", "The window.", question)]), "--json"
    )
    assert (summary["score"], summary["baselines"]["chance"]) == (1, 0.25)


def test_golds_of_0_and_1_that_are_labels_are_not_counts(log, spatial_tasks):
    rows = [
        sample(gold, reply, "The cup is left of the jar.", acc=1) for gold, reply in (("1", "True"), ("0", "False"))
    ]
    assert spatial_tasks("score", log("captions", rows), "--json")["score"] == 1


@pytest.mark.parametrize("size", [None, 5130])
def test_an_older_log_is_not_taken_for_the_whole_benchmark(spatial_tasks, tmp_path, size):
    path = write(tmp_path / "old/vsibench.json", shared("data/logs/vsibench.json").read_bytes())
    if size:
        results = {"results": {"vsibench": {}}, "n-samples": {"vsibench": {"original": size, "effective": 2}}}
        write(tmp_path / "old/results.json", json.dumps(results).encode())
    assert "2 of 5,130 questions" in spatial_tasks("score", path)


def test_real_replies_to_blink_come_within_a_point_of_the_authors_readings(log):
    rows = read_jsonl(shared("data/host_tasks/blink/val.jsonl"))
    subtasks = {row["sub_task"] for row in rows}
    theirs = []
    for subtask in subtasks:
        own = [row for row in rows if row["sub_task"] == subtask]
        theirs.append(fmean(row["authors_reading"] == row["answer"] for row in own))
        path = log(f"blink_{subtask.lower()}", [sample(row["answer"], row["reply"], row["prompt"]) for row in own])
    ours = [run.summary.score.mean for run in load_runs(path.parent).runs]
    assert fmean(ours) == pytest.approx(fmean(theirs), abs=0.01)
