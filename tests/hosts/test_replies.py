"""Replies that are cut off, empty, filtered or malformed, and the texts that can be added to a prompt."""

import json

import pytest

from spatial_tasks import SpatialTasksError
from spatial_tasks.tasks import load_task
from support.command import refusal
from support.files import jsonl, write
from support.host import ask, evaluate, records_in, results_in, simple_wrapper
from support.servers import completion

SAVING = ("--log_samples", "--output_path", "out")


@pytest.fixture
def published_name(spatial_tasks, tmp_path):
    def call(records):
        file = write(tmp_path / "records.jsonl", jsonl(records))
        return spatial_tasks("publish", file, "--repo", "me/results", "--dry-run", "--json")["task"]

    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path)
        yield call


@pytest.mark.parametrize(("content", "failed"), [("", 0), (" \n", 0), (None, 1)])
def test_a_task_with_no_reply_at_all_scores_nothing_and_fails(
    annotations, lmms_eval, endpoint, spatial_tasks, tmp_path, content, failed
):
    endpoint.reply = lambda _: completion(content)
    done = lmms_eval("--tasks", "spatialmqa_blind", *SAVING)
    assert done.returncode == 1
    assert "spatialmqa_blind" in done.stderr.splitlines()[-1]
    metrics = results_in(tmp_path / "out")["spatialmqa_blind"]
    assert [metrics[f"{name},none"] for name in ("score", "official_score", "one_way_score")] == [0, 0, 0]
    assert metrics["failed,none"] == failed
    assert "no result to publish" in refusal(
        spatial_tasks, "publish", tmp_path / "out", "--repo", "me/results", "--dry-run"
    )


def test_spatialmqa_has_both_of_the_authors_rules(annotations, endpoint):
    endpoint.reply = lambda _: "The jug is left of the tray"
    metrics, _ = ask(endpoint, "spatialmqa_blind")
    assert [metrics[name] for name in ("score", "official_score", "one_way_score")] == [0.5, 0.5, 0]


@pytest.mark.parametrize(
    ("content", "value"),
    [
        ("<think>The jug seems to be left of the tray. But wait, the", None),
        ("Okay, the jug seems to be left of the tray. But wait, the", None),
        ("Let me look at the picture. The jug is left of the tray, and the", None),
        (None, None),  # The server keeps the reasoning in a field of its own.
        ("<think>Hmm.</think>The answer is left of. This is because the", "left of"),
        ("left of\n\nThe jug stands nearer to the", "left of"),
    ],
)
def test_a_reply_that_is_cut_off_counts_only_if_it_had_answered(annotations, endpoint, choose_items, content, value):
    choose_items("0")
    endpoint.reply = lambda _: completion(content, "length")
    metrics, [record] = ask(endpoint, "spatialmqa_blind")
    assert (record["truncated"], record["reading"]["value"]) == (True, value)
    assert [metrics[name] for name in ("truncated", "failed", "score")] == [1, 0, bool(value)]


def test_truncation_is_counted_and_the_flag_that_mends_it_is_named(lmms_eval, endpoint, spatial_tasks, tmp_path):
    def thinker(asked):
        is_cut = "many" in asked.text and asked.settings["max_tokens"] < 10_000
        return completion("<think>I see 3, or", "length") if is_cut else "<think>Hmm.</think>2"

    endpoint.reply = thinker
    done = lmms_eval("--tasks", "spatial_demo_blind", *SAVING)
    cut = sum("many" in asked.text for asked in endpoint.asked)
    assert done.returncode == 0
    assert f"{cut} of 32 replies reached the token limit" in done.stderr
    assert "--gen_kwargs max_new_tokens=16384" in done.stderr
    assert 0 < results_in(tmp_path / "out")["spatial_demo_blind"]["truncated,none"] == cut / 32
    assert spatial_tasks("score", tmp_path / "out", "--json")["truncated"] == cut / 32
    assert ask(endpoint, "spatial_demo_blind", gen_kwargs="max_new_tokens=16384")[0]["truncated"] == 0


def test_credit_that_the_authors_scorer_gives_to_cut_off_reasoning_is_flagged(
    annotations, endpoint, spatial_tasks, tmp_path, caplog
):
    endpoint.reply = lambda _: completion("<think>The options are left of, behind, on/above. Hmm, I need", "length")
    metrics, records = ask(endpoint, "spatialmqa_blind")
    assert (metrics["score"], metrics["official_score"]) == (0, 1)
    assert "credits 4 of them anyway, which inflates official_score" in caplog.text
    flags = ("--repo", "me/results", "--pull-request", "me/model", "--dry-run", "--output", tmp_path / "rows")
    spatial_tasks("publish", write(tmp_path / "records.jsonl", jsonl(records)), *flags)
    [proposed] = (tmp_path / "rows").rglob("*.yaml")
    assert "100.0% of the replies reached the token limit" in " ".join(proposed.read_text().split())


@pytest.mark.parametrize("model", ["spatial_hf", "qwen2_vl"])
def test_truncation_is_seen_at_a_local_model(qwen, model):
    arguments = f"pretrained={qwen}" + ",device_map=cpu" * (model == "qwen2_vl")
    for limit, share in ((1, 1), (2, 0)):  # Its reply is "B" and an end token.
        options = {"gen_kwargs": f"max_new_tokens={limit}", "device": "cpu", "limit": 2, "batch_size": 2}
        results = evaluate(["spatial_demo_blind"], model, arguments, **options)["results"]
        assert results["spatial_demo_blind"]["truncated,none"] == share


def test_truncation_is_unknown_where_the_wrapper_does_not_tell():
    output = evaluate(["spatial_demo_blind"], simple_wrapper(lambda openers: ["A"] * len(openers)), limit=2)
    assert output["spatial_tasks"]["spatial_demo_blind"]["truncated"] is None


@pytest.mark.parametrize("model", ["openai", "async_openai"])
@pytest.mark.parametrize("bad", [completion(None), completion("A", "content_filter")], ids=["null", "filtered"])
def test_what_is_no_reply_fails_and_can_be_retried(endpoint, spatial_tasks, tmp_path, model, bad):
    first = next(iter(load_task("spatial_demo_blind").items.values()))
    endpoint.reply = lambda asked: bad if first.question in asked.text else "A"
    arguments = f"model_version=m,base_url={endpoint.url}/v1,api_key=none,max_retries=1"
    samples = evaluate(["spatial_demo_blind"], model, arguments, limit=2)["samples"]["spatial_demo_blind"]
    assert [sample["record"]["failed"] for sample in samples] == [True, False]
    spatial_tasks(
        "score", write(tmp_path / "r.jsonl", jsonl(s["record"] for s in samples)), "--retry", tmp_path / "ids"
    )
    assert (tmp_path / "ids").read_text().split()[0] == first.id


@pytest.mark.parametrize(
    "text", ["Error: can only concatenate str (not 'NoneType') to str", "[SAFETY_BLOCKED:FinishReason.SAFETY]", None]
)
def test_a_wrappers_error_text_is_a_failure(text):
    output = evaluate(["spatial_demo_blind"], simple_wrapper(lambda openers: [text] * len(openers)), limit=1)
    metrics = output["results"]["spatial_demo_blind"]
    assert [metrics[f"{name},none"] for name in ("failed", "unread", "official_score")] == [1, 0, 0]


def test_every_row_is_saved_whatever_the_content(lmms_eval, endpoint, tmp_path):
    contents = iter(["A", "B \ud83d", [{"type": "text", "text": "C"}, {"type": "text", "text": "."}], "D"])
    endpoint.reply = lambda _: completion(next(contents))
    done = lmms_eval("--tasks", "spatial_demo_blind", "--limit", "4", *SAVING)
    assert done.returncode == 0, done.output
    replies = [record["response"] for record in records_in(tmp_path / "out", "spatial_demo_blind")]
    assert sorted(replies) == ["A", "B \N{REPLACEMENT CHARACTER}", "C.", "D"]


@pytest.mark.parametrize("force_simple", [False, True])
@pytest.mark.parametrize("by_flag", [False, True])
def test_a_system_prompt_is_sent_recorded_and_in_the_published_name(
    endpoint, monkeypatch, published_name, by_flag, force_simple
):
    _, plain = ask(endpoint, "spatial_demo_blind", force_simple=force_simple)
    texts, endpoint.asked = sorted(asked.text for asked in endpoint.asked), []
    if not by_flag:
        monkeypatch.setenv("SPATIAL_TASKS_SYSTEM_PROMPT", "Think, then answer.")
    flag = {"system_instruction": "Think, then answer."} if by_flag else {}
    _, records = ask(endpoint, "spatial_demo_blind", force_simple=force_simple, **flag)
    assert {asked.system for asked in endpoint.asked} == {"Think, then answer."}
    assert sorted(asked.text for asked in endpoint.asked) == texts == sorted(record["prompt"] for record in records)
    assert {record["settings"]["system_prompt"] for record in records} == {"Think, then answer."}
    assert [published_name(plain), published_name(records)] == [
        "spatial_demo_blind",
        "spatial_demo_blind_system_prompt",
    ]


def test_a_text_after_the_prompt_is_sent_recorded_and_in_the_published_name(endpoint, monkeypatch, published_name):
    monkeypatch.setenv("SPATIAL_TASKS_POST_PROMPT", "Put it in \\boxed{}.")
    _, records = ask(endpoint, "spatial_demo")
    assert all(asked.parts[-1].endswith("\nPut it in \\boxed{}.") for asked in endpoint.asked)
    assert sorted(asked.text for asked in endpoint.asked) == sorted(record["prompt"] for record in records)
    assert published_name(records) == "spatial_demo_post_prompt"


def test_a_wrapper_with_no_system_turn_is_refused_one(monkeypatch):
    monkeypatch.setenv("SPATIAL_TASKS_SYSTEM_PROMPT", "Think.")
    with pytest.raises(SpatialTasksError, match=r"cannot send a system prompt.*SPATIAL_TASKS_POST_PROMPT"):
        evaluate(["spatial_demo_blind"], simple_wrapper(pytest.fail))


def test_a_chat_template_that_drops_the_system_turn_stops_the_run(tmp_path, monkeypatch):
    from support import tiny_qwen

    template = tiny_qwen.build(tmp_path / "model") / "chat_template.jinja"
    template.write_text(template.read_text().replace("for m in messages", "for m in messages if m.role == 'user'"))
    monkeypatch.setenv("SPATIAL_TASKS_SYSTEM_PROMPT", "Think.")
    with pytest.raises(SpatialTasksError, match="The system prompt did not reach the model"):
        evaluate(["spatial_demo_blind"], "spatial_hf", f"pretrained={template.parent}", device="cpu", limit=1)


def test_a_record_has_only_the_settings_that_were_sent(endpoint, caplog):
    arguments = f"{endpoint.model_args},max_pixels=1000,system_prompt=Never sent"
    output = evaluate(["spatial_demo_blind"], "openai", arguments, limit=1, gen_kwargs="temperature=0.5,num_beams=4")
    [asked], [sample] = endpoint.asked, output["samples"]["spatial_demo_blind"]
    assert "Never sent" not in repr(asked) + json.dumps(sample["record"])
    assert sample["record"]["run"]["generation"].keys() == {"do_sample", "max_new_tokens", "temperature", "wrapper"}
    assert "did not apply max_pixels, system_prompt, num_beams" in caplog.text


@pytest.mark.parametrize("model", ["openai", "spatial_agent"])
def test_arguments_that_an_api_wrapper_swallows_are_not_recorded(endpoint, model):
    agent = ",backbone=openai,tools=none" * (model == "spatial_agent")
    arguments = f"{endpoint.model_args.replace('scripted', 'gpt-5')},reasoning_effort=high,top_p=0.5{agent}"
    output = evaluate(["spatial_demo_blind"], model, arguments, limit=1, gen_kwargs="top_k=20")
    recorded = output["samples"]["spatial_demo_blind"][0]["record"]["run"]["generation"]
    assert not {"reasoning_effort", "top_p", "top_k"} & endpoint.asked[-1].settings.keys()
    assert recorded.keys() - {"backbone", "tools", "num_beams"} == {
        "do_sample",
        "max_new_tokens",
        "temperature",
        "wrapper",
    }
    assert recorded["max_new_tokens"] == 32


@pytest.mark.parametrize(("own_limit", "sent"), [(16384, 16384), (100, 4096)])
def test_chain_of_thought_keeps_an_own_tasks_larger_limit(endpoint, tmp_path, monkeypatch, own_limit, sent):
    write(tmp_path / "rows.jsonl", jsonl([{"id": 1, "question": "Is it?", "kind": "yesno", "gold": "no", "media": []}]))
    short = f"task: mine\nitems: rows.jsonl\ngeneration_kwargs: {{max_new_tokens: {own_limit}}}"
    monkeypatch.setenv("SPATIAL_TASKS_PATH", str(write(tmp_path / "mine.yaml", short.encode())))
    ask(endpoint, "mine_cot")
    assert endpoint.asked[0].settings["max_tokens"] == sent
