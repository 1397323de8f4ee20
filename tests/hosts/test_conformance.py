"""The host's real wrappers on our questions, with the images counted at the model. The docs' table comes from here.

To accept a change to that table, run with UPDATE_SNAPSHOTS=1.
"""

import os
import re
import sys
from dataclasses import replace

import pytest

from spatial_tasks import SpatialTasksError
from spatial_tasks.hosts.lmms import quirks
from support import stubs
from support.files import ROOT, jsonl, png_of, write
from support.host import evaluate

PAGE = ROOT / "docs/wrappers.md"
SYSTEM_PROMPT = "Count with care."
# The numbers of images. Each question has words of another length, so that wrappers sort and pad them.
TASKS = {"single": [1, 1, 1, 1, 1], "several": [2, 5, 1, 3, 2, 4], "several_blind": [0] * 6}
PROCESSORS = {
    "spatial_hf": "qwen2",
    "qwen2_vl": "qwen2",
    "qwen2_5_vl": "qwen2",
    "qwen3_vl": "qwen3",
    "qwen3_5": "qwen3",
    "llava_onevision1_5": "qwen2",
    "llava_hf": "llava",
    "internvl_hf": "internvl",
    "gemma3": "gemma3",
    "idefics2": "idefics2",
    "lfm2_5_vl": "lfm",
}
ENDPOINTS = ["openai", "async_openai", "litellm", "claude", "gemini"]
WRAPPERS = [*PROCESSORS, "llava", "llava_onevision", "internvl2", "internvl3", "vllm", *ENDPOINTS]


@pytest.fixture(autouse=True)
def questions(tmp_path, monkeypatch):
    for name in ("single", "several"):
        rows = [
            {"id": n, "question": f"How many{'?' * n}", "kind": "count", "gold": count, "media": ["a.png"] * count}
            for n, count in enumerate(TASKS[name])
        ]
        write(tmp_path / f"own/{name}.jsonl", jsonl(rows))
        short = f"task: {name}\nitems: {name}.jsonl\ngeneration_kwargs: {{max_new_tokens: 14}}"
        write(tmp_path / f"own/{name}.yaml", short.encode())
    write(tmp_path / "own/a.png", png_of("a"))
    monkeypatch.setenv("SPATIAL_TASKS_PATH", str(tmp_path / "own"))


@pytest.fixture
def prompts():
    return []


@pytest.fixture
def arguments(name, prompts, monkeypatch):
    """Put a stub behind the wrapper, and give its --model_args."""
    from lmms_eval.models import get_model

    wrapper = get_model(name)
    if name in ENDPOINTS:
        with stubs.Providers(prompts) as server:
            stubs.litellm_package(monkeypatch)
            for variable in ("ANTHROPIC_BASE_URL", "GOOGLE_GEMINI_BASE_URL", "OPENAI_API_BASE"):
                monkeypatch.setenv(variable, server.url)
            for variable in ("ANTHROPIC_API_KEY", "GOOGLE_API_KEY", "OPENAI_API_KEY"):
                monkeypatch.setenv(variable, "none")
            yield "model_version=m"
        return
    if name == "vllm":
        stubs.vllm_engine(monkeypatch, prompts)
        yield "disable_log_stats=True"
        return
    if name in ("llava", "llava_onevision"):
        stubs.llava_package(monkeypatch, sys.modules[wrapper.__module__], prompts)
    else:
        stubs.transformers_model(monkeypatch, PROCESSORS.get(name, "llava"), prompts, name in PROCESSORS)
    stubs.on_the_cpu(monkeypatch, wrapper)
    yield "pretrained=stub" + ",enable_thinking=False" * (name == "qwen3_5")


def records_of(name, arguments, tasks, batch_size=1):
    """Each task's Records in the order of their ids, or None if the run is refused."""
    try:
        output = evaluate(list(tasks), name, arguments, batch_size=batch_size, device="cpu")
    except SpatialTasksError as error:
        assert re.search("Use spatial_hf|one question at a time|cannot send a system prompt", str(error)), error
        return None
    return {task: sorted((row["record"] for row in output["samples"][task]), key=lambda r: r["id"]) for task in tasks}


def counted(records):
    """How many images the model had for each question, by task."""
    return {
        task: [None if r["failed"] else int(re.search(r"\d|$", r["response"])[0] or -1) for r in found]
        for task, found in records.items()
    }


@pytest.mark.parametrize("name", WRAPPERS)
def test_every_image_reaches_the_model_or_the_run_is_refused(name, arguments, prompts, monkeypatch):
    found = records_of(name, arguments, TASKS)
    if found is None:
        assert prompts == []
        alone = {task: records_of(name, arguments, [task]) for task in TASKS}
        found = {task: records[task] for task, records in alone.items() if records}
    assert counted(found) == {task: TASKS[task] for task in found}
    if batched := records_of(name, arguments, found, batch_size=4):
        assert counted(batched) == counted(found)

    flags = [r.get("truncated") for records in (found, batched or {}) for r in records.get("several", ())]
    assert flags in ([None] * len(flags), [count == stubs.RAMBLES_AT for count in TASKS["several"] * 2][: len(flags)])
    prompts.clear()
    with monkeypatch.context() as patch:
        patch.setenv("SPATIAL_TASKS_SYSTEM_PROMPT", SYSTEM_PROMPT)
        has_system_prompt = records_of(name, arguments, ["single"])
    assert [prompt.count(SYSTEM_PROMPT) for prompt in prompts] == [1] * 5 * bool(has_system_prompt)

    for task in TASKS.keys() - found.keys():  # Each refusal is needed.
        with monkeypatch.context() as patch:
            allowed = {key: replace(one, blind=True, several_images=True) for key, one in quirks._KNOWN.items()}
            patch.setattr(quirks, "_KNOWN", allowed)
            assert counted(records_of(name, arguments, [task]))[task] != TASKS[task]

    cells = [
        "yes" if works else "refused" for works in (*(task in found for task in TASKS), batched, has_system_prompt)
    ]
    is_told = all(record.get("truncated") is not None for record in found["single"])
    row = f"| `{name}` | {' | '.join(cells)} | {'yes' if is_told else 'unknown'} |"
    if os.environ.get("UPDATE_SNAPSHOTS"):
        PAGE.write_text(re.sub(rf"(?m)^\| `{name}` \|.*$", row, PAGE.read_text()))
    assert row in PAGE.read_text().splitlines()


@pytest.mark.parametrize("name", ["llava_onevision"])
def test_a_wrapper_that_takes_only_plain_images_gets_those_of_a_built_in_task(name, arguments):
    found = records_of(name, arguments, ["spatial_demo_blind", "spatial_demo"])
    sighted = [len(record["media"]) for record in found["spatial_demo"]]
    assert counted(found) == {"spatial_demo_blind": [0] * 32, "spatial_demo": sighted}


@pytest.mark.parametrize("name", ENDPOINTS)
def test_a_setting_is_recorded_only_if_it_reached_the_api(name, arguments, prompts):
    settings = {"temperature": 0.625, "top_p": 0.375, "top_k": 4321, "repetition_penalty": 1.125}
    output = evaluate(
        ["single"], name, arguments, limit=1, gen_kwargs=",".join(f"{k}={v}" for k, v in settings.items())
    )
    recorded = output["samples"]["single"][0]["record"]["run"]["generation"]
    assert settings.keys() & recorded == {key for key, value in settings.items() if f": {value}" in prompts[0]}


def test_the_table_has_no_other_wrapper():
    assert re.findall(r"(?m)^\| `(\w+)` \| (?:yes|refused) ", PAGE.read_text()) == WRAPPERS


def test_every_wrapper_with_quirks_exists():
    import lmms_eval.models

    folder = ROOT.joinpath(lmms_eval.models.__file__).parent
    sources = {key: (folder / f"{key.replace('.', '/')}.py").read_text() for key in quirks._KNOWN}
    assert [key for key, source in sources.items() if "def generate_until(" not in source] == ["chat.litellm"]


@pytest.mark.parametrize("name", ["qwen2_vl"])
def test_an_argument_under_which_the_wrapper_drops_every_image_is_refused(name, arguments, monkeypatch):
    with pytest.raises(SpatialTasksError, match="drops every image of single when it has interleave_visuals"):
        evaluate(["single"], name, f"{arguments},interleave_visuals=True")
    monkeypatch.setitem(quirks._KNOWN, "simple.qwen2_vl", quirks.Quirks())
    assert counted(records_of(name, f"{arguments},interleave_visuals=True", ["single"])) == {"single": [0] * 5}
