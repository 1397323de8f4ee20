"""Token counts, from the model's end to `score`."""

import json

import pytest

from support.agents import write_motions
from support.files import jsonl, read_jsonl, write
from support.host import ask, evaluate
from support.servers import completion

COUNTS = {
    "prompt_tokens": 1000,
    "completion_tokens": 50,
    "prompt_tokens_details": {"cached_tokens": 400},
    "completion_tokens_details": {"reasoning_tokens": 30},
}


def for_replies(count):
    return {
        "input_tokens": 1000 * count,
        "cached_tokens": 400 * count,
        "output_tokens": 50 * count,
        "reasoning_tokens": 30 * count,
        "uncounted": 0,
        "cost": pytest.approx(count * (600 * 2 + 400 * 0.5 + 50 * 10) / 1e6),
    }


@pytest.fixture
def usage(spatial_tasks):
    return lambda place: spatial_tasks("score", place, "--price", "2,10,0.5", "--json")["usage"]


def test_lmms_eval_with_repeats_then_published_and_an_earlier_releases_log(
    lmms_eval, endpoint, usage, spatial_tasks, tmp_path
):
    endpoint.reply = lambda _: completion("B", **COUNTS)
    done = lmms_eval("--tasks", "spatial_demo", "--limit", "5", "--repeats", "2", "--log_samples", "--output_path", "a")
    assert done.returncode == 0, done.output
    spatial_tasks("publish", tmp_path / "a", "--repo", "me/results", "--dry-run", "-o", tmp_path / "published")
    assert usage(tmp_path / "a") == usage(tmp_path / "published") == for_replies(10)

    [log] = (tmp_path / "a").rglob("*.jsonl")
    rows = read_jsonl(log)
    for record in (record for row in rows for record in (row["record"], *row["further_records"])):
        for name in ("cached_tokens", "output_tokens", "reasoning_tokens"):
            del record[name]
    earlier = usage(write(tmp_path / "earlier" / log.name, jsonl(rows)))
    assert (earlier["input_tokens"], earlier["output_tokens"], earlier["uncounted"]) == (10_000, 250, 5)


def test_vlmevalkit(in_vlmeval, endpoint, usage, tmp_path):
    endpoint.reply = lambda _: completion("B", **COUNTS)
    done = in_vlmeval("--data", "spatial_demo", "--limit", "5", "--model", "m", "--base-url", f"{endpoint.url}/v1")
    assert done.returncode == 0, done.output
    assert usage(tmp_path / "outputs") == for_replies(5)


@pytest.mark.needs_host
def test_reasoning_that_is_only_in_the_total_is_output_too(endpoint):
    endpoint.reply = lambda _: completion("B", prompt_tokens=100, completion_tokens=2, total_tokens=902)
    _, [record] = ask(endpoint, "spatial_demo_blind", limit=1)
    assert (record["output_tokens"], record["reasoning_tokens"], record["truncated"]) == (802, 800, False)


@pytest.mark.parametrize("host", ["lmms-eval", "VLMEvalKit"])
def test_an_agents_steps_are_added_up(host, lmms_eval, endpoint, usage, request, monkeypatch, tmp_path):
    monkeypatch.setenv("SPATIAL_TASKS_PATH", write_motions(tmp_path))
    endpoint.reply = lambda _: completion(json.dumps({"tool": "none such"}), **COUNTS)
    agent = "tool_calls=json,max_steps=2,detector=none,segmenter=none,depth=none,matcher=none"
    if host == "lmms-eval":
        model = ["--model", "spatial_agent", "--model_args", f"backbone=openai,{agent},{endpoint.model_args}"]
        done = lmms_eval("--tasks", "motions", *model, "--log_samples", "--output_path", "outputs")
    else:
        backbone = f"backbone=LMDeployAPI,model=m,api_base={endpoint.url}/v1/chat/completions"
        model = ["--model", "spatial_agent", "--model-args", f"{backbone},{agent}"]
        done = request.getfixturevalue("in_vlmeval")("--data", "motions", *model)
    assert done.returncode == 0, done.output
    assert len(endpoint.asked) > 7
    assert usage(tmp_path / "outputs") == for_replies(len(endpoint.asked))


def test_a_local_model_counts_no_padding(qwen):
    def counts(batch_size):
        options = {"limit": 4, "batch_size": batch_size, "gen_kwargs": "max_new_tokens=6"}
        samples = evaluate(["spatial_demo"], "qwen2_vl", f"pretrained={qwen},device_map=cpu", device="cpu", **options)
        return [
            (one["record"]["input_tokens"], one["record"]["output_tokens"])
            for one in samples["samples"]["spatial_demo"]
        ]

    alone = counts(1)
    assert counts(4) == alone
    assert all(given > 10 and 1 <= new <= 6 for given, new in alone)
