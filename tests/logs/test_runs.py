"""Which files form a run, and what the run is called."""

import json
import random
import shutil
from functools import partial

import pytest

from spatial_tasks import SpatialTasksError, load_runs
from spatial_tasks.logs.naming import step_of
from spatial_tasks.logs.provenance import from_lmms, model_name
from spatial_tasks.tasks import load_task
from support.command import refusal
from support.files import jsonl, read_jsonl, shared, write
from support.runs import FAILED, right_at, write_run

TASK = "spatial_demo"


@pytest.fixture
def ids():
    return list(load_task(TASK).items)


@pytest.fixture
def has_ids():
    return False


@pytest.fixture
def job(tmp_path, has_ids):
    def call(
        name, reply=lambda item: item.target, *, task=TASK, failing=(), seed=1234, run=None, has_id=has_ids, **options
    ):
        path = tmp_path / "runs" / f"{name}_samples_{task}.jsonl"
        options = {"model": "m", "run": {"seed": seed} | (run or {})} | options
        options["run"] |= {"id": name} if has_id else {}
        return write_run(path, task, lambda item: FAILED if item.id in failing else reply(item), **options)

    return call


@pytest.fixture
def found(spatial_tasks, tmp_path):
    def call(*paths):
        runs = spatial_tasks("table", *paths or [tmp_path / "runs"], "--json")["runs"]
        return {run["name"]: (run["n"], run["score"], run["complete"]) for run in runs}

    return call


def wrong(_):
    return "No idea."


def as_an_earlier_release_wrote(path, **config):
    """Its Records lack the fields that came later, which only the host's results beside it have."""
    later = ("arguments", "weights", "limit", "offset")
    write(path, jsonl(r | {"run": {k: v for k, v in r["run"].items() if k not in later}} for r in read_jsonl(path)))
    results = {"config": {"model": "openai", "model_args": "model=m"} | config}
    write(path.with_name(path.name.replace(f"samples_{TASK}.jsonl", "results.json")), json.dumps(results).encode())


@pytest.mark.parametrize("trial_reply", [wrong, lambda item: item.target])
@pytest.mark.parametrize("is_old", [False, True])
def test_a_trial_of_a_shards_size_stays_apart(job, ids, found, spatial_tasks, tmp_path, caplog, trial_reply, is_old):
    shards = [job(f"{start}/1", ids=ids[start : start + 8]) for start in range(0, 32, 8)]
    trial = job("0/0", trial_reply, limit=8, run={"limit": 8})
    for path in [*shards, trial] if is_old else ():
        as_an_earlier_release_wrote(path, limit=8.0 if path == trial else None)
    assert found() == {"m": (32, 1, True), "m (trial of 8)": (8, trial_reply is not wrong, False)}
    assert spatial_tasks("score", tmp_path / "runs", "--json")["score"] == 1
    assert "left out m (trial of 8)" in caplog.text
    shards[0].unlink()
    assert found()["m"] == (24, 1, False)


def test_hard_in_fourteen_shards_and_a_trial(real_data, job, found):
    ids = list(load_task("spatialscore_hard").items)
    for start in range(0, 1400, 100):
        job(f"{start}/1", right_at(0.6), task="spatialscore_hard", ids=set(ids[start : start + 100]))
    job("trial", wrong, task="spatialscore_hard", limit=100, run={"limit": 100})
    whole = load_runs(job("../whole", right_at(0.6), task="spatialscore_hard")).runs[0].summary.score.mean
    assert found() == {"m": (1400, whole, True), "m (trial of 100)": (100, 0, False)}


def test_shards_cut_by_limit_and_offset_are_no_trial(job, ids, found, tmp_path):
    for start in range(0, 32, 8):
        job(str(start), ids=ids[start : start + 8], run={"limit": 8, "offset": start})
    assert found() == {"m": (32, 1, True)}
    job("trial", wrong, limit=8, run={"limit": 8})
    assert "The logs do not say which run each belongs to" in refusal(found)


@pytest.mark.parametrize("has_ids", [False, True])
def test_a_trial_is_finished_by_the_retry_that_score_lists(job, found, spatial_tasks, ids, tmp_path):
    spatial_tasks("score", job("1", limit=8, failing=ids[:2], run={"limit": 8}), "--retry", tmp_path / "retry.txt")
    job("2", ids=(tmp_path / "retry.txt").read_text().split())
    assert found() == {"m": (32, 1, True)}


def test_sharded_seeds_and_a_retry_are_sorted_by_seed(job, ids, found, spatial_tasks, tmp_path):
    job("a", seed=1, ids=ids[:10])
    job("b", wrong, seed=2, ids=ids[10:])
    assert found() == {"m (seed 1)": (10, 1, False), "m (seed 2)": (22, 0, False)}
    job("c", seed=1, ids=ids[10:])
    job("d", wrong, seed=2, ids=ids[:10])
    job("e", seed=3, failing=ids[:3])
    job("f", seed=3, ids=ids[:3])
    assert found() == {"m (seed 1)": (32, 1, True), "m (seed 2)": (32, 0, True), "m (seed 3)": (32, 1, True)}
    assert [run["seed"] for run in spatial_tasks("table", tmp_path / "runs", "--json")["runs"]] == [1, 2, 3]
    assert found(*sorted((tmp_path / "runs").iterdir())) == found()


def arguments(text):
    return from_lmms({"model": "qwen2_vl", "model_args": f"pretrained=org/m,{text}"}, None).model_dump()


@pytest.mark.parametrize(
    ("first", "second", "named"),
    [
        ({"generation": {"temperature": 0}}, {"generation": {"temperature": 1}}, "temperature (0 and 1)"),
        (arguments("lora_path=/a/x"), arguments("lora_path=/b/x"), "lora_path"),
        (arguments("use_cot=True"), arguments("use_cot=False"), "use_cot"),
        ({"weights": "0123abcd"}, {"weights": "4567abcd"}, "weights"),
        ({"seed": 1}, {"seed": 2}, "seed (1 and 2)"),
        ({"model": "a"}, {"model": "b"}, "model (a and b)"),
    ],
)
def test_halves_that_record_a_difference_are_not_one_run(
    job, ids, found, spatial_tasks, tmp_path, first, second, named
):
    halves = job("a", ids=ids[:16], run=first), job("b", ids=ids[16:], run=second)
    assert f"are not one run: they differ in {named}" in refusal(spatial_tasks, "score", *halves, "--json")
    assert "there are 2" in refusal(spatial_tasks, "score", tmp_path / "runs", "--json")
    assert list(found().values()) == [(16, 1, False)] * 2


def test_an_adapters_path_tells_an_earlier_releases_logs_apart(job, ids, found):
    for name, half in (("a", ids[:16]), ("b", ids[16:])):
        as_an_earlier_release_wrote(job(name, ids=half), model_args=f"model=m,lora_path=/{name}")
    assert [name.partition(" (lora_path ")[0] for name in found()] == ["m", "m"]


def test_where_and_how_fast_a_shard_ran_does_not_matter(job, ids, found):
    job("a", ids=ids[:16], run=arguments("base_url=http://a:1,api_key=one,device_map=auto") | {"weights": "0123abcd"})
    job("b", ids=ids[16:], run=arguments("base_url=http://b:2,api_key=two,num_concurrent=8,cache_dir=/tmp/b"))
    assert found() == {"org/m": (32, 1, True)}


def test_files_joined_by_hand_are_scored_with_a_warning(job, ids, spatial_tasks, tmp_path, caplog):
    halves = job("a", ids=ids[:16], seed=1), job("b", ids=ids[16:], seed=2)
    joined = write(tmp_path / "joined.jsonl", b"".join(half.read_bytes() for half in halves))
    assert spatial_tasks("score", joined, "--json")["n"] == 32
    assert "these replies differ in seed" in caplog.text


def test_logs_that_cannot_tell_are_refused_until_the_runs_are_named(job, ids, found):
    files = [job(f"{n}/{half}", (wrong, right_at(1))[n], ids=ids[half::2]) for n in (0, 1) for half in (0, 1)]
    assert "or name them: first=PATH" in refusal(found)
    named = [f"{name}={file}" for name, file in zip("aabb", files, strict=True)]
    assert found(*named) == {"a": (32, 0, True), "b": (32, 1, True)}
    assert found(files[0].parent, files[2].parent) == {"m (0)": (32, 0, True), "m (1)": (32, 1, True)}


def test_a_retry_that_fits_two_runs_is_refused(job, ids, found):
    job("1", failing=ids[:2])
    job("2", wrong, failing=ids[:2])
    job("3", ids=ids[:2])
    assert "asks 2 questions again, and the logs do not say for which run" in refusal(found)


@pytest.mark.parametrize("has_ids", [False, True])
def test_copies_of_a_run_count_once(job, ids, found, spatial_tasks, tmp_path):
    job("a", ids=ids[:16])
    shutil.copy(job("b", ids=ids[16:]), tmp_path / "runs/copy.jsonl")
    spatial_tasks("score", tmp_path / "runs", "--items", tmp_path / "runs/all.jsonl")
    assert found() == {"m": (32, 1, True)}


def test_names_say_what_differs_in_every_command_and_order(job, spatial_tasks, tmp_path):
    files = [
        job("20260101", right_at(0.3), temperature=0),
        job("20260102", right_at(0.5), temperature=0),
        job("20260103", right_at(0.7), temperature=0.7),
        job("20260104", right_at(0.9), temperature=0, seed=7),
    ]
    names = ["m (seed 1234, 20260101)", "m (seed 1234, 20260102)", "m (temperature 0.7, seed 1234)", "m (seed 7)"]
    expected = {name: [str(file)] for name, file in zip(names, files, strict=True)}
    for paths in (files, files[::-1], [tmp_path / "runs"]):
        for command in (["table"], ["report", "-o", tmp_path / "a.md"]):
            assert {run["name"]: run["files"] for run in spatial_tasks(*command, *paths, "--json")["runs"]} == expected
    printed = spatial_tasks("score", tmp_path / "runs")
    assert all(
        file.name in printed.partition(f"{name} on")[2].splitlines()[1] for name, file in zip(names, files, strict=True)
    )
    [result] = spatial_tasks("compare", files[3], files[0], "--json")["comparisons"]
    assert result["protocol"] == [{"what": "--seed", "baseline": "7", "run": "1234"}]
    assert result["files"] == {"baseline": [str(files[3])], "run": [str(files[0])]}


def test_a_model_keeps_one_label_across_tasks(job, everything, tmp_path):
    for task in ("mmsi", "spatialmqa"):
        for folder in ("sft", "dpo"):  # One name behind an endpoint.
            job(f"{folder}/1", right_at(0.5, folder), task=task)
        job("x", task=task, model="qwen", run={"checkpoint": "0123abcd"})
    job("y", task="sibench", model="qwen", run={"checkpoint": "4567abcd"})
    table = load_runs(tmp_path / "runs").table()
    assert {model: list(row.dropna().index) for model, row in table.iterrows()} == {
        **{name: ["mmsi", "spatialmqa", "Average"] for name in ("m (sft)", "m (dpo)", "qwen (path 0123abcd)")},
        "qwen (path 4567abcd)": ["sibench"],
    }


@pytest.mark.parametrize(("blind", "is_one_model"), [("tinyllava", False), ("gpt4o", True)])
def test_tables_belong_to_the_models_in_their_names(spatial_tasks, ids, tmp_path, blind, is_one_model):
    for name in ("gpt4o_spatial_demo", f"{blind}_spatial_demo_blind"):
        write(tmp_path / f"runs/{name}.jsonl", jsonl({"id": id_, "response": "A"} for id_ in ids))
    for paths in ([tmp_path / "runs"], sorted((tmp_path / "runs").iterdir())):
        [result] = spatial_tasks("compare", *paths, "--json")["comparisons"]
        assert (result["run"], result["baseline"]) == ("gpt4o", f"{blind} (blind)")
        assert result["is_gain_from_vision"] == is_one_model


def test_an_empty_log_and_a_list_of_items_get_a_warning_each(job, spatial_tasks, choose_items, ids, tmp_path, caplog):
    write(job("1").with_name(f"0_samples_{TASK}.jsonl"), b"")
    choose_items(ids[0])
    assert spatial_tasks("score", tmp_path / "runs", "--json")["n"] == 32
    assert f"0_samples_{TASK}.jsonl holds no replies, and is left out" in caplog.text
    assert "SPATIAL_TASKS_ITEMS chooses the questions that a host asks" in caplog.text


def test_the_real_runs_on_spatialmqa_give_their_owners_scores(real_data, found, spatial_tasks, tmp_path):
    folder = shared("data/spatialmqa_runs")
    assert found(folder) == {"blip": (1076, 337 / 1076, True), "llava_ft": (1076, 537 / 1076, True)}
    summary = spatial_tasks("score", folder / "blip.jsonl", "--task", "spatialmqa", "--json")
    assert summary["official_score"] == 337 / 1076


def test_each_gold_of_the_spatialmqa_authors_format_is_checked(annotations, spatial_tasks, tmp_path):
    items = load_task("spatialmqa").items.values()
    rows = [{"id": int(item.id), "result": 1, "output": item.gold, "answer": item.gold} for item in items]
    assert spatial_tasks("score", write(tmp_path / "a.json", jsonl(rows)), "--json")["score"] == 1
    rows[1]["answer"] = "below" if rows[1]["answer"] != "below" else "behind"
    assert "other ground truth" in refusal(spatial_tasks, "score", write(tmp_path / "a.json", jsonl(rows)))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        (model_name("/out/tuned/checkpoint-500"), ("tuned", 500)),
        (model_name("/out/grpo/global_step_40/actor/huggingface"), ("grpo", 40)),
        ("tuned-step2k (temperature 1)", ("tuned (temperature 1)", 2000)),
        ("org/m (revision step1000)", ("org/m (revision)", 1000)),
        ("stepfun-ai/Step3-VL-10B", None),
        ("Jupiter-7B", None),
        ("tuned-step1.5k", ("tuned", 1500)),
    ],
)
def test_training_steps_in_names(name, expected):
    assert step_of(name) == expected


def shuffled_study(rng, job, ids):
    """Write runs in shards, with failures, retries and trials. Return the files of each true run."""
    names, runs = iter(rng.sample(range(1000), 200)), []

    def one(chosen, seed, salt, run):
        failing = rng.sample(chosen, rng.choice([0, 0, 1, 2]))
        return job(str(next(names)), right_at(0.5, salt), ids=chosen, failing=failing, seed=seed, run=run), failing

    for number in range(rng.randint(1, 4)):
        seed, run = rng.randint(1, 3), {"generation": {"temperature": rng.choice([0, 1])}}
        if is_trial := rng.random() < 0.3:
            limit = rng.choice([4, 8, 16])
            written = [one(ids[:limit], seed, number, run | {"limit": limit})]
        else:
            shards = rng.choice([1, 2, 4])
            written = [
                one(ids[start : start + 32 // shards], seed, number, run) for start in range(0, 32, 32 // shards)
            ]
        files, failing = [file for file, _ in written], [id_ for _, own in written for id_ in own]
        if failing and rng.random() < 0.7:
            files.append(job(str(next(names)), right_at(0.5, number), ids=failing, seed=seed, run=run))
        runs.append((frozenset(files), (seed, run["generation"]["temperature"]), is_trial))
    return runs


def test_a_shuffled_folder_gives_the_true_runs_or_a_refusal(job, ids, tmp_path):
    refused = 0
    for seed in range(150):
        shutil.rmtree(tmp_path / "runs", ignore_errors=True)
        runs = shuffled_study(random.Random(seed), partial(job, has_id=seed % 2 == 1), ids)
        try:
            study = load_runs(tmp_path / "runs")
        except SpatialTasksError as error:
            assert "name them" in str(error), seed
            assert len({settings for _, settings, _ in runs}) < len(runs), f"{seed}: the logs do tell these apart"
            refused += 1
        else:
            found = {(frozenset(run.source.files), run.source.is_trial) for run in study.runs}
            assert found == {(files, is_trial) for files, _, is_trial in runs}, seed
            assert len({run.name for run in study.runs}) == len(runs), seed
    assert 0 < refused < 20
