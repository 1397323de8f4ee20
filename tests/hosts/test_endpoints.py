"""Endpoints as they are today, and what must not reach them or the disk."""

import base64
import json
import random
import sys
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from PIL import Image

from spatial_tasks import SpatialTasksError
from support import stubs
from support.files import PLACE, encoded, jsonl, read_jsonl, with_position, write
from support.host import BIN, evaluate, run
from support.servers import Response, Server, as_json

TASK = "spatial_demo_blind"
KEY = "key-of-the-endpoint-0123"
# The words of OpenAI's and Anthropic's APIs.
RENAMED = "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."
FIXED = "Unsupported value: 'temperature' does not support 0 with this model. Only the default (1) value is supported."
NOT_BOTH = "`temperature` and `top_p` cannot both be specified for this model. Please use only one."


def refusal(message):
    return as_json({"type": "error", "error": {"type": "invalid_request_error", "message": message}}, 400)


def reasoning_model(asked):
    if "max_tokens" in asked.settings:
        return refusal(RENAMED)
    return refusal(FIXED) if "temperature" in asked.settings else "A"


def records_of(endpoint, wrapper="openai", name="m", more="", **options):
    arguments = f"model_version={name},base_url={endpoint.url}/v1,api_key=none,max_retries=1{more}"
    arguments += ",num_cpus=1" if wrapper == "async_openai" else ",num_concurrent=1"
    return [row["record"] for row in evaluate([TASK], wrapper, arguments, limit=4, **options)["samples"][TASK]]


@pytest.mark.parametrize("force_simple", [False, True])
def test_nothing_is_guessed_from_a_models_name(endpoint, force_simple):
    records_of(endpoint, name="ckpt/grpo1", force_simple=force_simple)
    assert [asked.settings for asked in endpoint.asked] == [
        {"model": "ckpt/grpo1", "max_tokens": 32, "temperature": 0}
    ] * 4


@pytest.mark.parametrize("wrapper", ["openai", "async_openai"])
def test_refused_settings_are_adapted_once_and_recorded(endpoint, caplog, wrapper):
    endpoint.reply = reasoning_model
    records = records_of(endpoint, wrapper)
    assert ([record["response"] for record in records], len(endpoint.asked)) == (["A"] * 4, 4 + 2)
    assert (caplog.text.count("refuses max_tokens"), caplog.text.count("refuses temperature")) == (1, 1)
    sent = records[0]["run"]["generation"]
    assert (sent["max_completion_tokens"], "temperature" in sent, "do_sample" in sent) == (32, False, False)


@pytest.mark.parametrize("kind", ["LMDeployAPI", "GPT4V"])
def test_vlmevalkit_adapts_and_guesses_nothing(in_vlmeval, endpoint, tmp_path, kind):
    endpoint.reply = reasoning_model
    model = {"class": kind, "model": "grpo1", "api_base": f"{endpoint.url}/v1/chat/completions", "key": KEY}
    config = {"model": {"m": model | {"max_tokens": 9}}, "data": {TASK: {"class": "SpatialTask", "dataset": TASK}}}
    write(tmp_path / "config.json", json.dumps(config).encode())
    done = in_vlmeval("--config", "config.json", "--api-nproc", "1")
    assert (done.returncode, len(endpoint.asked), done.output.count("refuses max_tokens")) == (0, 34, 1), done.output
    assert endpoint.asked[0].settings["temperature"] == 0
    [record, *_] = read_jsonl(tmp_path / f"outputs/m/m_{TASK}_records.jsonl")
    assert record["run"]["generation"] == {"max_completion_tokens": 9, "max_new_tokens": 9}


@pytest.mark.parametrize(
    "message", ["'max_tokens' or 'max_completion_tokens' is too large: 32.", "Bad image, in {'temperature': 0}"]
)
def test_another_error_that_names_a_setting_changes_nothing(endpoint, caplog, message):
    endpoint.reply = lambda asked: refusal(message) if asked.text == endpoint.asked[0].text else "A"
    records = records_of(endpoint)
    assert ([record["failed"] for record in records], "refuses" in caplog.text) == ([True, False, False, False], False)
    assert endpoint.asked[-1].settings == {"model": "m", "max_tokens": 32, "temperature": 0}


class Anthropic(Server):
    def respond(self, request):
        body = json.loads(request.body)
        if "temperature" in body and "top_p" in body:
            return refusal(NOT_BOTH)
        usage = {"input_tokens": 9, "output_tokens": 1}
        content = [{"type": "text", "text": f"Sent {sorted(body.keys() & {'temperature', 'top_p'})}"}]
        return as_json({"type": "message", "model": "m", "content": content, "stop_reason": "end_turn", "usage": usage})


def test_claude_keeps_its_temperature_where_it_cannot_have_top_p_too(monkeypatch, caplog):
    with Anthropic() as server:
        monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url)
        monkeypatch.setenv("ANTHROPIC_API_KEY", "none")
        samples = evaluate([TASK], "claude", "model_version=m", limit=3)["samples"][TASK]
    assert {row["record"]["response"] for row in samples} == {"Sent ['temperature']"}
    assert (len(server.requests), caplog.text.count("refuses top_p")) == (4, 1)


def events(*chunks):
    lines = [f"data: {json.dumps({'model': 'm', 'choices': [chunk]}, ensure_ascii=False)}\n\n" for chunk in chunks]
    return Response(200, "".join(lines).encode(), {"Content-Type": "text/event-stream"})


def test_a_streamed_reply_in_vlmevalkit(in_vlmeval, endpoint, tmp_path):
    words = [{"delta": {"content": text}} for text in ("Über", " B")]
    ends = [[{"delta": {}, "finish_reason": "stop"}], [{"delta": {}, "finish_reason": "length"}], []]
    endpoint.reply = lambda _: events(*words, *ends[len(endpoint.asked) - 1])
    flags = ("--base-url", endpoint.url, "--extra-body", '{"stream": true}', "--api-nproc", "1", "--retry", "1")
    done = in_vlmeval("--data", TASK, "--model", "m", "--limit", "3", *flags)
    [file] = (tmp_path / "outputs").rglob("*_records*")
    found = [(one["failed"] or one["response"], one["truncated"]) for one in read_jsonl(file)]
    assert found == [("Über B", False), ("Über B", True), (True, False)], done.output


def test_vllm_gets_the_token_limit_that_was_asked_for(monkeypatch):
    stubs.vllm_engine(monkeypatch, [])
    [row] = evaluate([TASK], "vllm", "disable_log_stats=True", limit=1)["samples"][TASK]
    assert row["record"]["run"]["generation"]["max_new_tokens"] == 32


def test_openai_waits_as_long_as_its_timeout(endpoint):
    waits = []
    endpoint.reply = lambda _: waits.append(endpoint.requests[-1][2].get("x-stainless-read-timeout")) or "A"
    for more in ("", ",timeout=1800"):
        records_of(endpoint, more=more)
    assert (float(waits[0]), float(waits[-1])) == (600, 1800)


@pytest.fixture
def own_photos(tmp_path, monkeypatch):
    def write_task(*photos):
        media = [write(tmp_path / f"own/{number}.jpg", data).name for number, data in enumerate(photos)]
        row = {"id": 1, "question": "Is it?", "kind": "yesno", "gold": "no", "media": media}
        write(tmp_path / "own/rows.jsonl", jsonl([row]))
        short = write(tmp_path / "own/mine.yaml", b"task: mine\nitems: rows.jsonl")
        monkeypatch.setenv("SPATIAL_TASKS_PATH", str(short))

    return write_task


def test_gemini_gets_stored_files_and_no_request_past_its_limit(own_photos, monkeypatch):
    frame = encoded(Image.frombytes("RGB", (640, 480), random.Random(0).randbytes(640 * 480 * 3)), "JPEG")
    bodies = []
    with stubs.Providers(bodies) as server:
        monkeypatch.setenv("GOOGLE_GEMINI_BASE_URL", server.url)
        monkeypatch.setenv("GOOGLE_API_KEY", "none")
        own_photos(*[frame] * 30)
        evaluate(["mine"], "gemini", "model_version=m")
        own_photos(*[frame] * 90)
        with pytest.raises(SpatialTasksError, match="takes requests of up to 20 MB"):
            evaluate(["mine"], "gemini", "model_version=m")
    [body] = bodies
    assert (body.count("image/jpeg"), len(body) < 1.4 * 30 * len(frame)) == (30, True)


def files_with(text, folder):
    return [path for path in folder.rglob("*") if path.is_file() and text in path.read_bytes()]


def test_a_photos_position_stays_on_the_machine(own_photos, endpoint, in_vlmeval, spatial_tasks, tmp_path):
    own_photos(with_position(Image.new("RGB", (120, 120), "red")))
    evaluate(["mine"], "openai", endpoint.model_args)
    for flags in ([], ["--local-media"]):
        assert in_vlmeval("--data", "mine", "--model", "m", "--base-url", endpoint.url, *flags).returncode == 0
    for [url] in (asked.urls for asked in endpoint.asked):
        is_file = url.startswith("file://")
        assert PLACE not in (Path(url[7:]).read_bytes() if is_file else base64.b64decode(url.partition(",")[2]))
    assert len({tuple(asked.images) for asked in endpoint.asked}) == 1
    for number, flags in enumerate(([], ["--for", "lmms-eval"])):
        spatial_tasks("export", "mine", "-o", tmp_path / f"exports/{number}", *flags)
    [parquet] = (tmp_path / "exports").rglob("*.parquet")
    assert PLACE not in repr(pq.read_table(parquet).to_pylist()).encode()
    assert files_with(PLACE, tmp_path / "exports") == []


@pytest.mark.parametrize(
    "start", [[BIN / "lmms_eval"], [sys.executable, "-m", "lmms_eval"]], ids=["ours", "the host's"]
)
def test_no_key_reaches_a_file_or_the_terminal(endpoint, tmp_path, monkeypatch, start):
    for folder in ("CACHE", "CONFIG", "DATA"):
        monkeypatch.setenv(f"WANDB_{folder}_DIR", str(tmp_path / "home"))
    monkeypatch.setenv("WANDB_ERROR_REPORTING", "false")
    monkeypatch.setenv("HF_TOKEN", f"hub-{KEY}")
    endpoint.reply = lambda asked: None if "many" in asked.text else "A"  # The endpoint's error quotes the key.
    model = ("--model", "openai", "--model_args", endpoint.model_args.replace("api_key=none", f"api_key={KEY}"))
    flags = (
        "--use_cache",
        "responses",
        "--wandb_args",
        "project=p,mode=offline",
        "--log_samples",
        "--output_path",
        "o",
    )
    done = run(*start, *model, "--tasks", TASK, *flags, cwd=tmp_path)
    assert (done.returncode, "spatial-tasks: scores" in done.stdout) == (0, True), done.output
    assert files_with(f"{TASK}/score".encode(), tmp_path / "wandb")
    assert (KEY in done.output, files_with(KEY.encode(), tmp_path)) == (False, [])
