"""A run's key, and what is read from it: labels, twins, commands and versions."""

from importlib.metadata import version

import pytest

from spatial_tasks import load_runs
from spatial_tasks.files.outputs import write_records
from spatial_tasks.logs.finding import Argument, find_runs, runs_of
from spatial_tasks.logs.naming import named, step_of
from spatial_tasks.logs.runs import is_same_model
from spatial_tasks.record import RunInfo, load_record
from spatial_tasks.run_key import differing, key_of, sorted_into_parts
from spatial_tasks.running.identity import digest, reuse_key
from spatial_tasks.scoring import score_reply
from spatial_tasks.tasks import load_task
from support.files import jsonl, read_jsonl, write
from support.runs import right_at, write_run

TASK = "spatial_demo"
SEED_1, SEED_2 = "seed-1:generator-1:0123abcd", "seed-2:generator-1:4567abcd"


def records(task=TASK, *, origin=None, first=2, **run):
    """The first questions of the demo, as if the task had only those."""
    task = load_task(task)
    origin = task.origin.model_copy(update={"task_size": first} | (origin or {}))
    info = RunInfo(**{"model": "m", "host": "lmms-eval"} | run)
    return [score_reply(item, item.target, origin, run=info) for item in list(task.items.values())[:first]]


def sources(*runs):
    return [run.source for run in runs_of(record for own in runs for record in own)]


def test_the_table_sorts_each_setting():
    names = ("peft", "load_in_4bit", "never_seen", "dtype", "max_pixels", "top_p", "base_url", "device_map", "api_key")
    assert [list(part) for part in sorted_into_parts(dict.fromkeys(names, 1))] == [
        ["peft", "load_in_4bit", "never_seen"],
        ["dtype", "max_pixels"],
        ["top_p"],
        ["base_url", "device_map", "api_key"],
    ]


@pytest.mark.parametrize(
    ("argument", "is_reused"),
    [("base_url", False), ("never_seen", False), ("dtype", False), ("top_p", False), ("tp", True), ("api_key", True)],
)
def test_a_reply_is_reused_only_if_the_arguments_differ_in_how_fast_or_with_which_key(argument, is_reused):
    first, second = (reuse_key({argument: value}, weights={}, protocol={}, sampling={}) for value in "ab")
    assert (digest(first) == digest(second)) == is_reused


def test_a_saved_hash_of_an_argument_splits_runs_unless_the_table_calls_it_operational():
    [one, _], [two, _] = (records(arguments={"never_seen": digit, "timeout": digit}) for digit in "12")
    assert differing(key_of(record, record) for record in (one, two)) == ["never_seen"]


def test_keys_are_compared_part_by_part():
    [one, _] = records(generation={"temperature": 0}, version="0.5.0")
    [two, _] = records(generation={"temperature": 1, "load_in_4bit": True}, version="0.6.0")
    keys = [key_of(record, record) for record in (one, two)]
    assert sorted(differing(keys)) == ["load_in_4bit", "temperature"]
    assert [differing(keys, part) for part in ("weights", "protocol", "operational")] == [
        ["load_in_4bit"],
        [],
        ["version"],
    ]


@pytest.mark.parametrize(
    ("condition", "plain", "other", "label"),
    [
        ("blind", {}, {"generation": {"load_in_4bit": True}}, "m (load_in_4bit True)"),
        ("blind", {}, {"arguments": {"lora_path": "0123abcd"}}, "m (lora_path 0123abcd)"),
        ("blind", {}, {"generation": {"temperature": 0.7}}, "m (temperature 0.7)"),
        ("blind", {}, {"origin": {"settings": {"system_prompt": "Be brief."}}}, "m (system_prompt Be brief.)"),
        ("cot", {}, {"origin": {"settings": {"frames": 8}}}, "m (frames 8)"),
        ("blind", {"seed": 1, "version": "0.5.0"}, {"seed": 2, "version": "0.6.0", "host_version": "1"}, "m"),
        ("blind", {"media": "0123abcd", "origin": {"settings": {"frames": 8}}}, {}, "m"),
        ("cot", {"generation": {"max_new_tokens": 64}}, {"generation": {"max_new_tokens": 4096}}, "m"),
    ],
)
def test_a_run_has_a_twin_just_where_the_two_share_a_label(condition, plain, other, label):
    one, two = sources(records(**plain), records(f"{TASK}_{condition}", **other))
    assert (one.label, two.label) == ("m", label)
    assert is_same_model(one, two) == is_same_model(two, one) == (label == "m")


def test_weights_that_the_path_does_not_tell_apart_are_in_the_label():
    first, second = {"checkpoint": "a", "weights": "1"}, {"checkpoint": "a", "weights": "2"}
    found = sources(records(**first), records(f"{TASK}_blind", **second), records(checkpoint="b", weights="3"))
    assert len({source.label for source in found}) == 3


def test_test_seeds_are_separate_runs_under_one_label():
    seeds = [records(origin={"task": "generated", "data_revision": revision}) for revision in (SEED_1, SEED_2)]
    found = sources(*seeds, records())
    assert [(source.name, source.label, source.test_seed) for source in found] == [
        ("m (test seed 1)", "m", 1),
        ("m (test seed 2)", "m", 2),
        ("m", "m", None),
    ]
    assert is_same_model(found[0], found[1])


def test_another_copy_of_one_tasks_data_splits_no_other_task():
    copies = [records(origin={"task": "own", "data_revision": revision}) for revision in "ab"]
    assert [source.label for source in sources(*copies, records())] == ["m (data a)", "m (data b)", "m"]


def test_records_in_memory_are_named_as_their_files_are(tmp_path):
    runs = [
        records(task, model=f"tuned-step{step}", weights=str(step))
        for step in (2, 10)
        for task in (TASK, f"{TASK}_blind")
    ]
    runs.append(records(origin={"task_size": 32}, model="tuned-step2", weights="2", limit=2, seed=7))
    for number, own in enumerate(runs):
        write_records(own, tmp_path / f"runs/{number}.jsonl")
    from_files = named([run.source for run in find_runs([Argument([tmp_path / "runs"])], None)])
    described = [{(s.name, s.label, s.task, s.n, s.is_trial) for s in found} for found in (sources(*runs), from_files)]
    assert described[0] == described[1] and len(described[0]) == 5
    assert {step_of(source.label) for source in from_files} == {("tuned", 2), ("tuned", 10)}


def test_the_pieces_of_two_commands_with_one_key_are_sorted_by_their_ids(tmp_path):
    for command, share in (("first", 0), ("second", 1)):
        rows = read_jsonl(write_run(tmp_path / "whole.jsonl", TASK, right_at(share), model="m", run={"id": command}))
        for half in (0, 1):
            write(tmp_path / f"runs/{command}{half}.jsonl", jsonl(rows[half::2]))
    runs = load_runs(tmp_path / "runs").runs
    assert {(run.source.n, run.summary.score.mean, len(run.source.files)) for run in runs} == {(32, 0, 2), (32, 1, 2)}


def test_a_copy_with_edited_replies_is_another_run(tmp_path):
    for name, share in (("log", 0), ("edited", 1)):
        write_run(tmp_path / f"runs/{name}.jsonl", TASK, right_at(share), model="m", run={"id": "one"})
    assert {run.summary.score.mean for run in load_runs(tmp_path / "runs").runs} == {0, 1}


def test_joined_shards_that_began_with_a_limit_are_no_trial(tmp_path):
    ids, rows = list(load_task(TASK).items), []
    for start in (0, 8):
        run = {"limit": 8, "offset": start}
        rows += read_jsonl(write_run(tmp_path / "shard.jsonl", TASK, ids=ids[start : start + 8], run=run))
    [run] = load_runs(write(tmp_path / "joined.jsonl", jsonl(rows))).runs
    assert (run.source.n, run.source.is_trial) == (16, False)


def test_compare_names_versions_that_differ(spatial_tasks, tmp_path):
    recorded = {"a": {"version": "0.5.0", "host_version": "0.7"}, "b": {"version": "0.6.0", "host_version": "0.8"}}
    a, b, old = (write_run(tmp_path / f"{name}.jsonl", TASK, run=recorded.get(name)) for name in ("a", "b", "old"))
    assert spatial_tasks("compare", a, b, "--json")["comparisons"][0]["protocol"] == [
        {"what": "spatial-tasks version", "baseline": "0.5.0", "run": "0.6.0"},
        {"what": "host version", "baseline": "0.7", "run": "0.8"},
    ]
    assert spatial_tasks("compare", a, old, "--json")["comparisons"][0]["protocol"] == []


def test_the_id_and_the_versions_are_stored_only_where_set():
    later = {"id": "0123abcd", "version": "0.5.0", "host_version": "0.7"}
    stored = records(**later)[0].stored()
    assert later.items() <= load_record(stored, "").run.model_dump().items() and stored["format_version"] == 1
    assert later.keys().isdisjoint(records()[0].stored()["run"])


def test_the_command_prints_its_version(spatial_tasks):
    assert spatial_tasks("--version") == f"spatial-tasks {version('spatial-tasks')}\n"
