"""The agent's native tool calls and `measure_first`, through both real hosts and `evaluate()`."""

import json
import re
import shutil

import pytest

import spatial_tasks
from spatial_tasks.record import Record
from support.agents import write_motions
from support.host import evaluate
from support.tool_server import ToolEndpoint, calling

NO_MODELS = "detector=none,segmenter=none,depth=none,matcher=none"
PAIR = {"first": "image-0", "second": "image-1"}


def only_from_tools(request):
    """It never looks at the images. Without tools in the request, it speaks JSON if it is told of some."""
    texts = [part.get("text", "") for part in request["messages"][0]["content"]]
    texts += [message["content"] for message in request["messages"] if message["role"] == "tool"]
    text = "".join(texts)
    if found := re.search(r'\{"(?:mean_flow_px": \[|turned_deg": \{"right": )(-?[\d.]+)', text):
        return f"The answer is {round(float(found[1]))}."
    call = ("camera_extrinsics", PAIR | {"focal_length_px": 400}) if "is 400" in text else ("optical_flow", PAIR)
    if "tools" in request:
        return calling(call)
    return json.dumps({"tool": call[0], "arguments": call[1]}) if "Tools (" in text else "I cannot tell."


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("SPATIAL_TASKS_PATH", write_motions(tmp_path))
    with ToolEndpoint(only_from_tools) as server:
        yield server
    assert not server.invalid


def in_lmms_eval(arguments, **options):
    output = evaluate(["motions"], "spatial_agent", f"{NO_MODELS},{arguments}", **options)
    return [Record(**sample["record"]) for sample in output["samples"]["motions"]]


def check_conversations(server):
    """Each of the seven questions took two requests, of which the second repeats the first."""
    firsts = [request for request in server.asked if len(request["messages"]) == 1]
    seconds = [request for request in server.asked if len(request["messages"]) > 1]
    assert len(firsts) == len(seconds) == 7
    for request in seconds:
        assert [message["role"] for message in request["messages"][:3]] == ["user", "assistant", "tool"]
        assert sum(part["type"] == "image_url" for part in request["messages"][0]["content"]) == 2
        assert any((request["messages"][:1], request["tools"]) == (one["messages"], one["tools"]) for one in firsts)


@pytest.mark.parametrize(
    ("paradigm", "backbone"),
    [
        ("react", "openai"),
        ("plan_execute", "openai"),
        ("react", "openai,force_simple=True"),
        ("react", "async_openai,model_version=m"),
    ],
)
def test_in_lmms_eval(server, paradigm, backbone):
    address = server.model_args.removeprefix("model=scripted," if "async" in backbone else "")
    records = in_lmms_eval(f"paradigm={paradigm},backbone={backbone},{address}")
    assert {(record.score, record.trace.native, record.aid) for record in records} == {(1, True, "measured")}
    assert not {"tools", "tool_choice"} & {name for name, value in records[0].run.generation.items() if value != "all"}
    check_conversations(server)


@pytest.mark.parametrize("paradigm", ["react", "plan_execute"])
def test_in_evaluate(server, paradigm):
    from lmms_eval.models import get_model

    arguments = dict(pair.split("=") for pair in f"{NO_MODELS},{server.model_args}".split(","))
    agent = get_model("spatial_agent")(backbone="openai", paradigm=paradigm, **arguments)
    assert spatial_tasks.evaluate(agent, "motions", name="agent").scores()["score"].tolist() == [1]
    check_conversations(server)


def run_vlmevalkit(server, in_vlmeval, arguments):
    address = f"model=m,api_base={server.url}/v1/chat/completions,key=sk-none"
    done = in_vlmeval(
        "--data", "motions", "--model", "spatial_agent", "--model-args", f"{arguments},{NO_MODELS},{address}"
    )
    assert done.returncode == 0, done.output
    return done


@pytest.mark.parametrize("arguments", ["backbone=LMDeployAPI,paradigm=react", "backbone=GPT4V,paradigm=plan_execute"])
def test_in_vlmevalkit(server, in_vlmeval, spatial_tasks, tmp_path, arguments):
    done = run_vlmevalkit(server, in_vlmeval, arguments)
    summary = spatial_tasks("score", tmp_path / "outputs", "--json")
    assert (summary["score"], summary["agent"]["measured"], "NoneType" in done.output) == (1, 1, False)
    check_conversations(server)


@pytest.mark.parametrize(("tools", "said"), [("refused", "--enable-auto-tool-choice"), ("dropped", "drops the tools")])
def test_a_server_that_takes_no_tools_is_told_of_them_in_words(server, caplog, tools, said):
    server.tools = tools
    records = in_lmms_eval(f"backbone=openai,{server.model_args}")
    assert {(record.score, record.trace.native, record.aid) for record in records} == {(1, False, "measured")}
    assert caplog.text.count(said) == 1


def test_in_vlmevalkit_too_a_server_may_take_no_tools(server, in_vlmeval, spatial_tasks, tmp_path):
    server.tools = "refused"
    run_vlmevalkit(server, in_vlmeval, "backbone=LMDeployAPI")
    assert spatial_tasks("score", tmp_path / "outputs", "--json")["score"] == 1


def test_a_server_that_has_the_tools_keeps_them_though_its_model_calls_none(server):
    server.reply = lambda request: "7"
    records = in_lmms_eval(f"backbone=openai,{server.model_args}")
    assert {(record.trace.native, record.aid) for record in records} == {(True, "unmeasured")}
    assert sum("tools" not in request for request in server.asked) == 1


def from_the_notes(request):
    text = request["messages"][0]["content"][-1]["text"]
    turn = re.match(r"Measured in the images: .* turned to the (\w+) by about (\d+)°\.\nThe focal length is 400", text)
    return f"{'-' * (turn[1] == 'left')}{turn[2]}" if turn else "I cannot tell."


@pytest.mark.parametrize("host", ["chat", "simple", "VLMEvalKit"])
def test_measure_first_asks_the_tasks_own_prompt_once_with_its_notes(server, request, spatial_tasks, tmp_path, host):
    server.reply = from_the_notes
    if host == "VLMEvalKit":
        run_vlmevalkit(server, request.getfixturevalue("in_vlmeval"), "backbone=LMDeployAPI,paradigm=measure_first")
        score = spatial_tasks("score", tmp_path / "outputs", "--json")["score"]
    else:
        arguments = f"backbone=openai,paradigm=measure_first,force_simple={host == 'simple'},{server.model_args}"
        server.reply = lambda given: from_the_notes(with_text_last(given))
        score = sum(record.score for record in in_lmms_eval(arguments)) / 7
    assert (score, len(server.asked)) == (pytest.approx(3 / 7), 7)
    assert not any("tools" in asked for asked in server.asked)


def with_text_last(request):
    parts = sorted(request["messages"][0]["content"], key=lambda part: part["type"] == "text")
    return {"messages": [{"content": parts}]}


TEMPLATE_WITH_TOOLS = (
    "{% for tool in tools or [] %}{{ tool | tojson }}{% endfor %}{% for m in messages %}<|im_start|>{{ m.role }}\n"
    "{% for c in m.content %}{{ c.text if c.type == 'text' else '<|vision_start|><|image_pad|><|vision_end|>' }}"
    "{% endfor %}{% for call in m.tool_calls or [] %}<tool_call>{{ call.function | tojson }}</tool_call>{% endfor %}"
    "<|im_end|>{% endfor %}<|im_start|>assistant:"
)


def test_a_chat_template_that_has_tools_gets_them_and_the_turns(server, qwen, tmp_path, monkeypatch):
    import torch
    from transformers import AutoTokenizer, GenerationMixin

    folder = shutil.copytree(qwen, tmp_path / "with_tools")
    (folder / "chat_template.jinja").write_text(TEMPLATE_WITH_TOOLS)
    tokenizer, prompts = AutoTokenizer.from_pretrained(folder), []

    def generate(self, input_ids, image_grid_thw, **_):
        prompts.append((tokenizer.decode(input_ids[0]), len(image_grid_thw)))
        call = json.dumps({"name": "camera_extrinsics", "arguments": PAIR | {"focal_length_px": 400}})
        found = re.search(r'<\|im_start\|>tool\n\{"turned_deg": \{"right": (-?[\d.]+)', prompts[-1][0])
        reply = str(round(float(found[1]))) if found else f"<tool_call>{call}</tool_call>"
        return torch.cat([input_ids, torch.tensor([tokenizer.encode(f"{reply}<|im_end|>")])], dim=1)

    monkeypatch.setattr(GenerationMixin, "generate", generate)
    [record] = in_lmms_eval(f"backbone=spatial_hf,pretrained={folder},tools=camera_extrinsics", device="cpu", limit=1)
    (first, images), (second, again) = prompts
    assert (record.score, record.trace.native, images, again) == (1, True, 2, 2)
    assert '"name": "camera_extrinsics"' in first and second.startswith(first.removesuffix(":"))


def test_a_chat_template_without_tools_is_told_of_them_in_words(server, qwen):
    [record] = in_lmms_eval(f"backbone=spatial_hf,pretrained={qwen},tools=optical_flow", device="cpu", limit=1)
    assert (record.response, record.trace.native) == ("B", False)
