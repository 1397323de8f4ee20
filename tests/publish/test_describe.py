"""What `describe` says, without running its commands."""

import re
import shutil
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spatial_tasks import SpatialTasksError, evaluate, load_runs
from spatial_tasks.logs.provenance import from_lmms, from_vlmeval
from spatial_tasks.present.commands import quoted
from spatial_tasks.tasks import load_task
from support.command import refusal
from support.files import jsonl, write
from support.runs import HOSTILE, right_at, write_run

needs_bash = pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
KNOWN = {"version": "1.2.3", "host_version": "0.7.3"}


def lmms_run(model_args, wrapper="openai", **gen_kwargs):
    settings = {"generation_kwargs": {"temperature": 0, "max_new_tokens": 2048} | gen_kwargs}
    return from_lmms({"model": wrapper, "model_args": model_args, "torch_seed": 1234}, settings).model_dump() | KNOWN


@pytest.fixture
def describe(everything, spatial_tasks, tmp_path):
    def call(run, task="mmsi", **options):
        return spatial_tasks(
            "describe", write_run(tmp_path / "a.jsonl", task, right_at(0.5), run=run, **options), "--json"
        )

    return call


@needs_bash
@settings(max_examples=40)
@given(st.text(st.characters(codec="utf-8", exclude_characters="\0")))
def test_a_shell_reads_any_text_back_and_a_terminal_gets_no_control_character(text):
    word = quoted(text)
    assert subprocess.check_output(["bash", "-c", f"printf %s {word}"]).decode() == text
    assert not re.search(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", word)


@needs_bash
def test_a_strangers_records_stay_text_and_add_no_flag(describe, tmp_path):
    arguments = {"model": "$(touch a)", "dtype": "x,trust_remote_code=True", "$(touch b)": 1, "system_prompt": HOSTILE}
    run = lmms_run({"model": "m"}, wrapper="`touch c`")
    run["flags"] = {"--model_args": arguments, "--include_path": "/tmp", "; touch d": True}
    [command] = describe(run)["commands"]
    done = subprocess.run(
        ["bash", "-c", f"lmms_eval() {{ printf '%s\\0' \"$@\"; }}; YOUR_DTYPE=half; {command}"],
        cwd=tmp_path,
        capture_output=True,
        check=True,
    )
    words = done.stdout.decode().split("\0")
    assert words[:5] == ["--tasks", "mmsi", "--model", "`touch c`", "--model_args"]
    assert words[5] == f"model=$(touch a),dtype=half,__touch_b_=1,system_prompt={HOSTILE}"
    assert words[6:] == ["--log_samples", "--output_path", "repeated", ""]
    assert not any((tmp_path / name).exists() for name in "abcd")


def test_private_values_are_in_no_record_and_get_placeholders(describe, tmp_path):
    private = {
        "peft": "/home/ann/lora",
        "api_key": "abc",
        "base_url": "http://farm:8000",
        "note": "ann's",
        "port": 8123,
    }
    run = lmms_run({"pretrained": "org/base", "use_cache": True, "max_images": 8, **private}, wrapper="qwen2_vl")
    [found] = describe(run)["runs"]
    assert found["placeholders"] == ["SPATIAL_TASKS_DATA", *(f"YOUR_{name.upper()}" for name in private)]
    assert "pretrained=org/base,max_images=8," in found["command"]
    assert not re.search("ann\\b|abc|farm|8123", str(run["flags"]) + found["command"])


def test_a_model_that_is_published_under_another_name_keeps_its_own_private(everything, spatial_tasks, tmp_path):
    config = {"class": "GPT4V", "model": "ft:acme-secret", "key": "abc", "temperature": 0}
    runs = {
        "a": lmms_run({"model": "acme-secret"}),
        "b": from_vlmeval("mine", ["--config", "c.json"], config).model_dump(),
    }
    for name, run in runs.items():
        log = write_run(tmp_path / f"{name}.jsonl", "mmsi", run=run)
        assert "acme-secret" in spatial_tasks("describe", log)
        spatial_tasks("publish", log, "--repo", "me/r", "--model", "Ours", "--dry-run", "-o", tmp_path / name)
        printed = spatial_tasks("describe", tmp_path / name)
        assert ("acme-secret" in printed, "YOUR_MODEL" in printed) == (False, True)


def test_an_earlier_releases_records_give_a_command_too(describe):
    run = lmms_run({"model": "gpt-4o", "max_size_in_mb": 9}, temperature=0.5) | {"flags": {}, "seed": 7}
    [found] = describe(run, "sibench")["runs"]
    assert " ".join(found["command"].replace("\\\n", "").split()) == (
        'lmms_eval --tasks sibench --model openai --model_args model=gpt-4o,base_url="${YOUR_BASE_URL:?}",'
        'api_key="${YOUR_API_KEY:?}",max_size_in_mb=9 '
        "--gen_kwargs max_new_tokens=2048,temperature=0.5 --seed 7 --log_samples "
        "--output_path repeated"
    )
    assert "Check them." in found["notes"][1]


def test_the_paragraph_has_no_blank_that_the_log_can_fill(describe, spatial_tasks, tmp_path):
    found = describe(lmms_run({"model": "gpt-4o"}))
    score = spatial_tasks("score", tmp_path / "a.jsonl", "--json")
    assert re.findall(r"\[.*?\]", found["methods"]) == ["[yang2025mmsi]", "[TRUNCATED]"]
    for words in (
        "We evaluated gpt-4o on MMSI-Bench [yang2025mmsi] with spatial-tasks 1.2.3 and lmms-eval 0.7.3.",
        f"data revision {score['data_revision']}, 11 questions",
        "We used greedy decoding and a limit of 2,048 new tokens.",
        f"gave no answer ({score['unread']:.1%})",
        f"scored {score['score']:.1%} on MMSI-Bench",
        "treat the questions as independent",
    ):
        assert words in found["methods"]
    assert re.findall(r"@\w+\{(\w+)", found["bibtex"]) == ["yang2025mmsi"]
    latex = spatial_tasks("describe", tmp_path / "a.jsonl", "--latex", "--json")["methods"]
    assert ("MMSI-Bench~\\cite{yang2025mmsi}" in latex, re.findall(r"(?<!\\)[%_]", latex)) == (True, [])


def test_departures_from_the_protocol(describe, monkeypatch):
    monkeypatch.setenv("SPATIAL_TASKS_FRAMES", "8")
    run = lmms_run({"model": "m", "system_prompt": "Be brief."}, temperature=0.6, max_new_tokens=1024)
    found = describe(run, "sibench_shuffled", limit=3)
    assert {one["what"]: (one["baseline"], one["run"]) for one in found["runs"][0]["departures"]}.items() >= {
        "condition": ("none", "shuffled"),
        "system prompt": ("none", '"Be brief."'),
        "frames": ("30", "8"),
        "temperature": ("0", "0.6"),
    }.items()
    assert "except for shuffling each video's frames, questions (" in found["methods"]
    assert "max_new_tokens" not in found["methods"]


def test_a_table_of_replies_has_blanks_and_no_command(everything, spatial_tasks, tmp_path):
    table = write(tmp_path / "replies.jsonl", jsonl([{"id": 0, "response": "A"}, {"id": 1, "response": "B"}]))
    found = spatial_tasks("describe", table, "--task", "mmsi", "--json")
    assert found["commands"] == []
    assert {"[MODEL]", "[HOST]", "[DECODING]", "[TOKENS]", "[PROMPT]"} <= set(re.findall(r"\[\w+\]", found["methods"]))


@pytest.mark.parametrize("task", ["mmsi", "mmsi_circular", "spatialmqa_mirror", "sibench", "spatial_fresh_twin"])
def test_published_files_are_enough_without_the_questions(describe, spatial_tasks, monkeypatch, tmp_path, task):
    from_the_log = describe(lmms_run({"model": "m"}), task)
    spatial_tasks("publish", tmp_path / "a.jsonl", "--repo", "me/r", "--dry-run", "-o", tmp_path / "published")

    def lacking(*_, **__):
        raise SpatialTasksError("The questions cannot be fetched.")

    monkeypatch.setattr("spatial_tasks.logs.matching.load_task", lacking)
    found = spatial_tasks("describe", tmp_path / "published", "--json")
    assert found["commands"] == from_the_log["commands"]
    method = r"Confidence intervals .*?\. "
    assert re.sub(method, "", found["methods"]) == re.sub(method, "", from_the_log["methods"])
    assert "cannot be fetched" in refusal(spatial_tasks, "score", tmp_path / "published")


def test_decoding_that_was_not_applied_is_a_departure(describe):
    run = lmms_run({"model": "o3", "reasoning_effort": "high"}, temperature=None)
    assert "reasoning_effort (high instead of not set) and temperature (the model's own" in describe(run)["methods"]


def test_an_earlier_releases_limit_within_a_list_of_ids(describe):
    [command] = describe(lmms_run({"model": "m"}) | {"flags": {}, "limit": 2}, ids=list(load_task("mmsi").items)[-2:])[
        "commands"
    ]
    assert ("printf" in command, "--limit" in command) == (True, False)


def test_a_config_keeps_its_lists_and_dictionaries(describe):
    config = {"class": "GPT4V", "stop": ["</a>"], "extra_body": {"user": "ann", "top": 2}, "scales": {"/home/ann": 1}}
    [command] = describe(from_vlmeval("mine", ["--config", "c.json"], config).model_dump())["commands"]
    assert """"stop": ["</a>"], "extra_body": {"user": "'"${YOUR_USER:?}"'", "top": 2}""" in command
    assert "ann" not in command


def test_a_model_in_memory_gets_a_call_of_evaluate(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)

    def model(conversations):
        return [turns[0]["content"][0]["text"] for turns in conversations]

    first = evaluate(model, "spatial_demo", name=HOSTILE, limit=3, system_prompt="It's 'A'.\n", sampling_seed=3)
    [command] = first.describe().commands
    exec(command, {"YOUR_MODEL": model, "YOUR_PROCESSOR": None})
    [run], [again] = first.runs, load_runs("repeated").runs
    assert (again.source.key.settings(), again.replies) == (run.source.key.settings(), run.replies)
