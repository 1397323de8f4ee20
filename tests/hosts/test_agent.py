"""`spatial_agent` in both real hosts."""

import json
import random
import re
import sys

import pytest

from spatial_tasks.record import Record
from spatial_tasks.study.agent_cost import agent_cost
from support.agents import write_motions
from support.files import colour_of, read_jsonl, write
from support.host import as_if_fresh, evaluate, run, two_processes

NO_MODELS = "detector=none,segmenter=none,depth=none,matcher=none,tool_calls=json"
PARADIGMS = ["react", "plan_execute"]


@pytest.fixture
def motions(tmp_path, monkeypatch):
    monkeypatch.setenv("SPATIAL_TASKS_PATH", write_motions(tmp_path))


def only_from_tools(asked):
    """It never looks at the images."""
    if found := re.search(r'Observation: \{"(?:mean_flow_px": \[|turned_deg": \{"right": )(-?[\d.]+)', asked.text):
        return json.dumps({"thought": "The tool says so.", "answer": round(float(found[1]))})
    if "Tools (" not in asked.text:
        return "I cannot tell."
    pair = {"first": "image-0", "second": "image-1"}
    call = {"tool": "optical_flow", "arguments": pair}
    if "The focal length is 400" in asked.text:
        call = {"tool": "camera_extrinsics", "arguments": pair | {"focal_length_px": 400}}
    return json.dumps({"plan": [call]} if '"plan"' in asked.text else call)


def agent_run(task, arguments, **options):
    output = evaluate([task], "spatial_agent", f"{NO_MODELS},{arguments}", **options)
    return output["results"][task], [Record(**sample["record"]) for sample in output["samples"][task]]


@pytest.mark.parametrize("form", ["", ",force_simple=True"])
@pytest.mark.parametrize("paradigm", PARADIGMS)
def test_tools_solve_what_the_backbone_cannot(motions, endpoint, paradigm, form):
    endpoint.reply = only_from_tools
    arguments = f"backbone=openai,paradigm={paradigm},{endpoint.model_args}{form}"
    metrics, records = agent_run("motions", arguments)
    assert (metrics["score,none"], len(endpoint.asked)) == (1, 14)
    assert {len(asked.images) for asked in endpoint.asked} == {2}
    assert [getattr(agent_cost(records), name) for name in ("model_calls", "tool_calls", "fallback")] == [2, 1, 0]
    assert "metric_depth" not in endpoint.asked[0].text
    assert agent_run("motions", f"{arguments},tools=none")[0]["score,none"] == 0


@pytest.mark.parametrize("paradigm", PARADIGMS)
def test_garbage_still_gives_one_answer_a_question_from_the_tasks_own_prompt(everything, endpoint, paradigm, caplog):
    evaluate(["spatialmqa_circular"], "openai", endpoint.model_args)
    plain, endpoint.asked = endpoint.asked, []
    rng, junk = (
        random.Random(0),
        ['{"tool": ', "\x00<tool_call><image>}}", "", '{"tool": "rm", "arguments": "-rf"}', "[" * 5000, None],
    )
    endpoint.reply = lambda asked: rng.choice(junk) if "Tools (" in asked.text else "left of"
    _, records = agent_run("spatialmqa_circular", f"backbone=openai,paradigm={paradigm},{endpoint.model_args}")
    assert [record.response for record in records] == ["left of"] * 14
    assert agent_cost(records).fallback == 1
    assert "fell back to the plain prompt on 14 of 14" in caplog.text
    assert sorted(repr(asked) for asked in endpoint.asked if "Tools (" not in asked.text) == sorted(map(repr, plain))


@pytest.mark.parametrize("backbone", ["qwen2_vl,device_map=cpu", "spatial_hf"])
def test_a_local_backbone_gets_its_arguments_and_every_image(data, qwen, monkeypatch, backbone):
    from transformers import GenerationMixin

    counts, generate = [], GenerationMixin.generate
    monkeypatch.setattr(
        GenerationMixin,
        "generate",
        lambda self, **inputs: counts.append(len(inputs["image_grid_thw"])) or generate(self, **inputs),
    )
    arguments = f"backbone={backbone},pretrained={qwen},step_tokens=4,tools=optical_flow"
    _, records = agent_run("spatialscore_hard_counting", arguments, device="cpu")
    assert ([record.response for record in records], sorted(counts)) == (["B", "B"], [1, 8])


def test_a_wrapper_that_opens_a_whole_batch_with_its_first_function_gets_each_questions_own_images(data, monkeypatch):
    from lmms_eval.api.model import lmms

    class Batching(lmms):
        loglikelihood = generate_until_multi_round = None

        def generate_until(self, requests):
            texts, _, to_visual, ids, tasks, splits = zip(*(request.args for request in requests), strict=True)
            seen = [str(to_visual[0](self.task_dict[tasks[0]][splits[0]][id_])[0].getpixel((0, 0))) for id_ in ids]
            # Some answer at once, and some only on the plain prompt.
            return [
                s if "Tools (" not in t else json.dumps({"answer": s if re.search(r"\bdot\b", t) else None})
                for t, s in zip(texts, seen, strict=True)
            ]

    monkeypatch.setattr("spatial_tasks.hosts.lmms.agent.get_model", lambda *_: Batching)
    _, records = agent_run("spatialscore_hard", "backbone=batching,questions_at_once=4")
    assert [record.response for record in records] == [str(colour_of(record.media[0])) for record in records]
    assert agent_cost(records).fallback == 0.8


def test_an_asynchronous_backbone_sends_each_request_once(motions, endpoint):
    endpoint.reply = only_from_tools
    metrics, _ = agent_run("motions", f"backbone=async_openai,model_version=m,base_url={endpoint.url}/v1,api_key=none")
    assert (metrics["score,none"], len(endpoint.asked)) == (1, 14)


def test_the_response_cache_keeps_traces(motions, endpoint, tmp_path):
    endpoint.reply = only_from_tools
    first, again = (
        agent_run("motions", f"backbone=openai,{endpoint.model_args}", use_cache=str(tmp_path / "c"))[1]
        for _ in range(2)
    )
    assert as_if_fresh(record.stored() for record in first) == as_if_fresh(record.stored() for record in again)
    assert all(record.trace and record.resumed for record in again)


@pytest.mark.slow
def test_two_processes_then_compare_and_report(motions, lmms_eval, endpoint, spatial_tasks, browse, tmp_path):
    endpoint.reply = only_from_tools
    common = ["--tasks", "motions", "--log_samples", "--output_path", "out"]
    agent = ["--model", "spatial_agent", "--model_args", f"backbone=openai,{NO_MODELS},{endpoint.model_args}"]
    done = run(*two_processes(sys.executable), "-m", "lmms_eval", *agent, *common, cwd=tmp_path)
    assert (done.returncode, lmms_eval(*common).returncode) == (0, 0), done.output
    samples = read_jsonl(min(tmp_path.rglob("*_samples_motions.jsonl")))
    assert sorted(int(row["filtered_resps"]) for row in samples) == [-14, -9, -6, 5, 7, 11, 16]

    [result] = spatial_tasks("compare", tmp_path / "out", "--json")["comparisons"]
    assert (result["baseline"], result["run"]) == ("scripted", "scripted + SpatialAgent (react)")
    assert (result["is_gain_from_agent"], result["difference"], result["agent"]["run"]["traces"]) == (True, 1, 7)
    printed = " ".join(spatial_tasks("compare", tmp_path / "out").split())
    assert "gain over its backbone is +100.0 points, for 2.0 times the model calls" in printed
    assert re.search(r"1.0 tool calls \(0.0 failed\), in [\d.]+ s", printed)

    spatial_tasks("report", tmp_path / "out", "-o", tmp_path / "report.html")
    page = browse(tmp_path / "report.html", "#task=motions&view=questions")
    page.fill("[name=search]", "flow11")
    page.click("text=Trace: 2 model calls, 1 tool call")
    assert '"mean_flow_px": [11.0, 0.0]' in page.locator(".trace").inner_text()


@pytest.mark.parametrize("paradigm", PARADIGMS)
def test_in_vlmevalkit(motions, endpoint, in_vlmeval, spatial_tasks, tmp_path, paradigm):
    endpoint.reply, key = only_from_tools, "key-of-the-endpoint-0123"
    arguments = f"backbone=LMDeployAPI,paradigm={paradigm},{NO_MODELS},model=org/m,"
    arguments += f"api_base={endpoint.url}/v1/chat/completions,key={key}"
    start = ["--data", "motions", "--model", "spatial_agent", "--model-args", arguments]
    if paradigm == "plan_execute":
        model = {"class": "SpatialAgent"} | dict(pair.split("=") for pair in arguments.split(","))
        config = {"model": {"mine": model}, "data": {"motions": {"class": "SpatialTask", "dataset": "motions"}}}
        start = ["--config", write(tmp_path / "config.json", json.dumps(config).encode())]
    done = in_vlmeval(*start)
    assert done.returncode == 0, done.output
    assert key not in done.output
    [workbook] = tmp_path.rglob("*.xlsx")
    for place in (workbook, tmp_path / "outputs"):
        summary = spatial_tasks("score", place, "--json")
        assert (summary["score"], summary["agent"]["paradigm"], summary["agent"]["traces"]) == (1, paradigm, 7)
    assert summary["model"].startswith("m-spatial_agent-react-" if paradigm == "react" else "mine")


def test_nothing_of_the_agent_is_imported_unless_it_is_used(lmms_eval, endpoint, tmp_path):
    code = (
        "import sys, spatial_tasks.cli, spatial_tasks.present.report.page\n"
        "from lmms_eval.evaluator import simple_evaluate\n"
        f"simple_evaluate('openai', {endpoint.model_args!r}, tasks=['spatial_demo'], limit=1)\n"
        "print([name for name in sys.modules if name.startswith('spatial_tasks') and 'agent' in name.split('.')])"
    )
    assert lmms_eval(script=write(tmp_path / "script.py", code.encode())).stdout.splitlines()[-1] == "[]"
