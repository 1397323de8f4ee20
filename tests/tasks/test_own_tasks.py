"""Users' own benchmarks, and `export`, which writes ours in their format."""

import csv
import json
import os
import sys

import pytest

from spatial_tasks import SpatialTasksError
from spatial_tasks.hosts.lmms.registration import register
from spatial_tasks.options import TaskOptions
from spatial_tasks.tasks import load_task
from support.command import refusal
from support.files import ROOT, colour_of, jsonl, png_of, write
from support.host import results_in, run
from support.layouts import video
from support.runs import write_run
from support.writable_hub import Repo

ROWS = [
    {
        "id": 1,
        "question": "Where is the mug?",
        "kind": "choice",
        "options": ["left", "right"],
        "gold": "B",
        "media": ["a.png"],
    },
    {"id": 2, "question": "How far is it?", "kind": "length", "unit": "m", "gold": 2.5, "media": "b.png"},
    {
        "id": 3,
        "question": "Does it move?",
        "kind": "yesno",
        "gold": True,
        "media": ["v.mp4"],
        "categories": {"skill": "Motion"},
    },
    {
        "id": "x",
        "question": "Same?",
        "kind": "count",
        "gold": "2",
        "media": ["a.png", "b.png"],
        "prompt": "1: <image> 2: <image> Count.",
    },
]


@pytest.fixture
def own(tmp_path, monkeypatch):
    def define(rows=ROWS, text="task: mine\nitems: questions.jsonl\n"):
        write(tmp_path / "own/questions.jsonl", jsonl(rows))
        for name in ("a.png", "b.png"):
            write(tmp_path / "own" / name, png_of(name))
        write(tmp_path / "own/v.mp4", video(range(0, 240, 8)))
        monkeypatch.setenv("SPATIAL_TASKS_PATH", str(write(tmp_path / "own/mine.yaml", text.encode()).parent))

    return define


def seen(name):
    task = load_task(name)
    return {
        item.id if item.rotations == 1 else f"{item.id}/{item.rotation}": (
            [
                p if isinstance(p, str) else [i.tobytes() for i in task.media.open(p.path)]
                for p in task.prompt(item).parts
            ],
            (item.gold, item.kind, item.unit, item.grading, item.options, item.cluster, item.categories),
        )
        for item in task.requests(task.items.values())
    }


def flattened(found):
    return {
        key: ([x for part in parts for x in ([part] if isinstance(part, str) else part)], rest)
        for key, (parts, rest) in found.items()
    }


@pytest.mark.parametrize(
    "name", ["spatialscore", "spatialscore_hard_circular", "mmsi_blind", "spatialmqa_2shot", "sibench"]
)
def test_an_exported_task_is_the_same_task(everything, spatial_tasks, tmp_path, monkeypatch, caplog, name):
    assert spatial_tasks("export", name, "-o", tmp_path / "out", "--json")["new_task"] == f"{name}_export"
    assert "keep the terms" in caplog.text
    assert "not an empty folder" in refusal(spatial_tasks, "export", name, "-o", tmp_path / "out")
    original = seen(name)
    monkeypatch.delenv("SPATIAL_TASKS_DATA")
    monkeypatch.setenv("SPATIAL_TASKS_PATH", str(tmp_path / "out"))
    assert flattened(seen(f"{name}_export")) == flattened(original)


def test_an_export_loads_in_datasets_and_runs_from_the_hub(everything, spatial_tasks, writable_hub, tmp_path, own):
    import datasets

    spatial_tasks("export", "mmsi", "-o", tmp_path / "out")
    row = next(row for row in datasets.load_dataset(str(tmp_path / "out"))["test"] if row["id"] == "1")
    assert [image.getpixel((0, 0)) for image in row["images"]] == [colour_of(f"mmsi 1 {view}") for view in range(3)]
    assert "SECRET" not in str(row)
    spatial_tasks("export", "spatial_probe", "-o", tmp_path / "later/out")
    assert len(datasets.load_dataset(str(tmp_path / "later/out"))["test"]) == 54

    repo = writable_hub.repos["datasets", "me/mine"] = Repo()
    sha = repo.add({str(f.relative_to(tmp_path / "out")): f.read_bytes() for f in (tmp_path / "out").rglob("*.*")})
    own(text=f"task: mine\nitems: hf://datasets/me/mine@{sha}\n")
    assert flattened(seen("mine")) == flattened(seen("mmsi"))


@pytest.mark.needs_host
def test_a_short_yaml_makes_a_task_in_both_hosts(
    own, endpoint, in_vlmeval, lmms_eval, tmp_path, monkeypatch, spatial_tasks
):
    own()
    answers = {"mug": "right", "far": "250 cm", "move": "No", "Count": "Two."}
    endpoint.reply = lambda asked: next(answer for word, answer in answers.items() if word in asked.text)
    model = ["--model", "m", "--base-url", endpoint.url, "--local-media"]
    done = in_vlmeval("--data", "mine", "mine_circular", *model)
    assert done.returncode == 0, done.output
    theirs = json.loads((tmp_path / "outputs/m/status.json").read_text())["datasets"]["mine"]["metrics"]
    sent, endpoint.asked = endpoint.asked, []

    monkeypatch.delenv("SPATIAL_TASKS_PATH")
    done = lmms_eval("--include_path", "own", "--tasks", "mine,mine_circular", "--log_samples", "--output_path", "out")
    assert done.returncode == 0, done.output
    ours = results_in(tmp_path / "out")["mine"]
    assert (
        (ours["score,none"], ours["score_skill_motion,none"])
        == (theirs["score"], theirs["score_skill_motion"])
        == (0.75, 0)
    )
    assert sorted(repr(asked.parts) for asked in sent) == sorted(repr(asked.parts) for asked in endpoint.asked)
    assert ["1: ", colour_of("a.png"), " 2: ", colour_of("b.png"), " Count."] in [asked.parts for asked in sent]
    assert "Where is the mug?\nA. right\nB. left\nAnswer with the letter." in [asked.text for asked in sent]
    assert (
        spatial_tasks("score", tmp_path / "out", "--task", "mine", "--json")["breakdowns"]["skill"]["Motion"]["n"] == 1
    )
    assert "Wrote" in spatial_tasks("report", tmp_path / "out", "-o", tmp_path / "report.html")


@pytest.mark.parametrize(
    ("name", "hides_ours"),
    [
        *((name, False) for name in ("mine_mirror", "spatial_fresh_v2", "sibench_overlap")),
        *((name, True) for name in ("spatial_fresh", "spatialmqa_train", "spatialmqa_mirror", "mmsi_msr_blind")),
    ],
)
def test_a_users_task_keeps_its_name_and_does_not_pass_for_ours(own, tmp_path, caplog, name, hides_ours):
    own()
    write(tmp_path / "own/a_second.yaml", f"task: {name}\nitems: questions.jsonl".encode())
    origin = load_task(name).origin
    assert (origin.benchmark, origin.condition) == ("items", None)
    assert ("hides ours" in caplog.text) == hides_ours
    assert load_task(f"{name}_blind").spec.whole_task == name


def test_no_users_task_can_take_a_name_that_has_published_scores(tmp_path):
    with (ROOT / "spatial_tasks/study/published.csv").open(encoding="utf-8") as file:
        names = {row["task"] for row in csv.DictReader(file)}
    assert "mmsi_blind" in names
    for name in names:
        own_file = write(tmp_path / f"{name}.yaml", f"task: {name}\nitems: questions.jsonl".encode())
        with pytest.raises(SpatialTasksError, match="exists already"):
            load_task(name, TaskOptions(task_path=own_file))


def test_a_users_task_is_refused_a_condition_as_ours_are(own):
    own()
    with pytest.raises(SpatialTasksError, match=r"mine_1shot is not offered. .* training split"):
        load_task("mine_1shot")


@pytest.mark.needs_host
def test_a_worker_process_finds_a_task_that_only_a_flag_names(own, tmp_path, monkeypatch):
    from lmms_eval.tasks import TaskManager

    own()
    monkeypatch.delenv("SPATIAL_TASKS_PATH")
    register()
    manager = TaskManager(include_path=str(tmp_path / "own"), include_defaults=False)
    rows = manager.load_task_or_group("mine_cot")["mine_cot"].task_docs
    assert "SPATIAL_TASKS_PATH" not in os.environ
    code = f"from spatial_tasks.hosts.lmms.hooks import doc_to_text; print(doc_to_text({rows[0]!r}))"
    assert "think step by step" in run(sys.executable, "-c", code, cwd=tmp_path).stdout


def test_categories_that_would_share_a_metric_are_refused(own):
    own([ROWS[0] | {"categories": {"range": "<1m"}}, ROWS[1] | {"categories": {"range": ">1m"}}])
    with pytest.raises(SpatialTasksError, match="would both be the metric score_range_1m"):
        load_task("mine")


def test_a_gold_that_changed_after_the_run_is_pointed_out(own, spatial_tasks, tmp_path, caplog):
    own()
    log = write_run(tmp_path / "run.jsonl", "mine")
    own([ROWS[0] | {"gold": "A"}, *ROWS[1:]])
    assert spatial_tasks("score", log, "--json")["score"] == 1
    assert "have changed since this run" in caplog.text


def test_the_data_commands_know_it(own, spatial_tasks, tmp_path):
    own()
    assert "mine_blind" in spatial_tasks("list", "mine")
    assert "mine: complete" in spatial_tasks("check", "mine")
    (tmp_path / "own/b.png").unlink()
    assert "Missing media: b.png" in refusal(spatial_tasks, "fetch", "mine")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"gold": "C"}, "line 1: the gold 'C' is none of the options' labels"),
        ({"media": None, "images": ["a.png"]}, "it has no `media`"),
        ({"media": ["../a.png"]}, "does not stay inside"),
        ({"kind": "essay"}, "the kind .essay. is none of"),
        ({"kind": "length", "options": None, "gold": "2 m", "unit": "m"}, "not a plain number"),
        ({"kind": "length", "options": None, "gold": 2, "unit": "parsec"}, "Cannot convert lengths"),
        ({"grading": "mra"}, "needs a number"),
        ({"prompt": "<image><image>"}, "the prompt has 2"),
        ({"question": "Which?\nA. right\nB. left"}, "the question lists the options"),
        ({"id": 2}, "repeats the id 2"),
    ],
)
def test_a_bad_row_is_named(own, change, message):
    own([ROWS[0] | change, ROWS[1]])
    with pytest.raises(SpatialTasksError, match=message):
        load_task("mine")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("task: mmsi\nitems: questions.jsonl", "exists already"),
        ("task: spatial_suite\nitems: questions.jsonl", "exists already"),
        ("task: mmsi_msr\nitems: questions.jsonl", "exists already"),
        ("task: My Task\nitems: questions.jsonl", "in lower case"),
        ("task: mine\nitems: absent.jsonl", "There is no Parquet or JSONL file"),
        ("task: mine\nitems: [", "not valid YAML"),
        ("task: mine\ndata: questions.jsonl", "no YAML file with `task` and `items`"),
    ],
)
def test_a_bad_yaml_is_named(own, text, message):
    own(text=text)
    with pytest.raises(SpatialTasksError, match=message):
        load_task("mine")
