"""The host's real wrappers on a video, both ways, with its frames and their times read behind the real processors.

The docs' table comes from here. To accept a change to it, run with UPDATE_SNAPSHOTS=1.
"""

import os
import re
import sys
from types import SimpleNamespace

import av
import numpy as np
import pytest

from spatial_tasks import SpatialTasksError
from support import greys, stubs, video_models
from support.files import ROOT, jsonl, png_of, write
from support.host import evaluate, simple_wrapper

PAGE = ROOT / "docs/video.md"
COUNT = 7  # Qwen's loader takes only an even number, and four or more.
# Each wrapper's family of models. InternVL's "own" has no processor.
FAMILIES = {
    "spatial_hf": "smolvlm",
    "qwen2_vl": "qwen2",
    "qwen2_5_vl": "qwen2_5",
    "qwen3_vl": "qwen3",
    "qwen3_5": "qwen3",
    "llava_onevision1_5": "qwen2",
    "llava_hf": "onevision",
    "internvl_hf": "internvl",
    "llava_onevision": "llava",
    "internvl2": "own",
    "internvl3": "own",
    "internvl3_5": "own",
    "vllm_generate": "qwen3",
    "openai": "qwen3",
    "async_openai": "qwen3",
}
ONE_AT_A_TIME = ("llava_hf", "internvl_hf", "llava_onevision", "internvl2", "internvl3", "internvl3_5")
REFUSED = ["huggingface", "gemma3", "idefics2", "llava", "vllm", "litellm", "claude", "gemini"]


@pytest.fixture(autouse=True)
def _task(tmp_path, monkeypatch):
    greys.write_task(tmp_path / "own", monkeypatch)
    monkeypatch.setenv("SPATIAL_TASKS_FRAMES", str(COUNT))


@pytest.fixture
def seen():
    return []


@pytest.fixture
def arguments(name, seen, endpoint, monkeypatch):
    """Put a model that watches behind the wrapper, and give its --model_args."""
    from lmms_eval.models import get_model

    wrapper, family = get_model(name), FAMILIES[name]
    if name.endswith("openai"):
        endpoint.reply = video_models.LikeVllm(seen).server
        return f"model_version=m,base_url={endpoint.url}/v1,api_key=none,max_retries=1"
    kind = video_models.watcher(family, seen)
    if name == "vllm_generate":
        stubs.transformers_model(monkeypatch, family, [])
        monkeypatch.setattr("lmms_eval.models.simple.vllm.LLM", video_models.LikeVllm(seen).engine())
        monkeypatch.setattr("lmms_eval.models.chat.vllm_generate.SamplingParams", SimpleNamespace)
        return "disable_log_stats=True"
    if name == "llava_onevision":
        stubs.llava_package(monkeypatch, sys.modules[wrapper.__module__], [], kind)
    else:
        stubs.transformers_model(monkeypatch, family.replace("own", "llava"), [], family != "own", kind)
    stubs.on_the_cpu(monkeypatch, wrapper)
    return "pretrained=stub" + (",enable_thinking=False" if name == "qwen3_5" else "")


def ask(name, arguments, seen, **options):
    seen.clear()
    batch_size = 1 if name in ONE_AT_A_TIME else 4
    output = evaluate(["greys"], name, arguments, batch_size=batch_size, device="cpu", **options)
    assert [row["record"]["response"] for row in output["samples"]["greys"]] == ["1"] * greys.QUESTIONS
    assert sorted(one.question for one in seen) == list(range(greys.QUESTIONS))
    return list(seen)


def times_told(one):
    """Say what the model was told of the times, and fail if that is not true."""
    true, duration = greys.times_of(one.question, COUNT), greys.duration_of(one.question)
    if one.seconds_a_step:
        assert one.seconds_a_step == pytest.approx(2 * np.diff(true).mean(), rel=0.002)
        return "the true rate"
    if not one.times:
        return "none"
    if len(one.times) == COUNT:  # SmolVLM counts whole seconds.
        assert one.times == [int(time) for time in true]
        return "each frame's"
    of_pairs = np.reshape([*true, true[-1]], (-1, 2)).mean(1)
    if one.times == pytest.approx(of_pairs, abs=0.051):
        return "each frame's"
    assert one.times == pytest.approx(of_pairs, abs=duration / COUNT)
    return "rounded"


def assert_in_table(row):
    if os.environ.get("UPDATE_SNAPSHOTS"):
        PAGE.write_text(re.sub(rf"(?m)^{re.escape(row.partition(' | ')[0])} \|.*$", row, PAGE.read_text()))
    assert row in PAGE.read_text().splitlines()


@pytest.mark.parametrize("name", FAMILIES)
def test_the_model_gets_our_frames_and_no_others_either_way(name, arguments, seen, monkeypatch):
    wanted = greys.greys_of(COUNT)
    for one in ask(name, arguments, seen):
        assert (one.is_video, one.greys, one.times) == (False, pytest.approx(wanted, abs=3), None)

    monkeypatch.setenv("SPATIAL_TASKS_VIDEO", "native")
    native = ask(name, arguments, seen)
    merges_pairs = FAMILIES[name].startswith("qwen")
    for one in native:
        assert (one.is_video, one.greys) == (
            True,
            pytest.approx([*wanted, wanted[-1]] if merges_pairs else wanted, abs=3),
        )
    [told] = set(map(times_told, native))
    assert_in_table(f"| `{name}` | yes | yes | {told} |")


@pytest.mark.parametrize("name", ["qwen2_5_vl", "qwen3_vl"])
def test_so_it_does_through_the_simple_form_of_a_wrapper(name, arguments, seen, monkeypatch):
    from lmms_eval.models import get_model

    stubs.on_the_cpu(monkeypatch, get_model(name, True))
    monkeypatch.setenv("SPATIAL_TASKS_VIDEO", "native")
    for one in ask(name, arguments, seen, force_simple=True):
        assert one.greys[:COUNT] == pytest.approx(greys.greys_of(COUNT), abs=3)
        assert times_told(one) in ("the true rate", "each frame's")


@pytest.mark.parametrize("name", ["spatial_hf", "qwen2_5_vl", "qwen3_vl", "internvl3"])
def test_a_video_may_have_a_single_frame(name, arguments, seen, monkeypatch):
    monkeypatch.setenv("SPATIAL_TASKS_VIDEO", "native")
    monkeypatch.setenv("SPATIAL_TASKS_FRAMES", "1")
    for one in ask(name, arguments, seen):
        assert (one.is_video, list(set(one.greys))) == (True, pytest.approx(greys.greys_of(1), abs=3))


@pytest.mark.parametrize("name", REFUSED)
def test_any_other_wrapper_is_refused_before_it_is_built(name, monkeypatch):
    from lmms_eval.models import get_model

    monkeypatch.setattr(get_model(name), "__init__", None)
    monkeypatch.setenv("SPATIAL_TASKS_VIDEO", "native")
    with pytest.raises(SpatialTasksError, match=f"{name} cannot be given our frames as a video"):
        evaluate(["greys"], name)
    assert f"`{name}`" in PAGE.read_text()


def test_the_table_has_no_other_wrapper():
    assert re.findall(r"(?m)^\| `(\w+)` \| yes ", PAGE.read_text()) == list(FAMILIES)


@pytest.mark.parametrize("name", ["qwen2_vl"])
def test_a_wrapper_that_drops_the_video_after_an_error_is_not_scored(name, arguments, monkeypatch, tmp_path):
    def fail(*_):
        raise RuntimeError("cannot decode")

    monkeypatch.setattr("lmms_eval.models.simple.qwen2_vl.decord", SimpleNamespace(VideoReader=fail))
    monkeypatch.setattr("support.video_models.seen_in", lambda *_: [])
    monkeypatch.setenv("SPATIAL_TASKS_VIDEO", "native")
    with pytest.raises(SpatialTasksError, match="without having given its video to the model, so nothing is scored"):
        evaluate(["greys"], name, arguments, device="cpu")
    assert not [file for file in (tmp_path).rglob("*.replies") if file.stat().st_size]


@pytest.mark.parametrize("name", ["llava_onevision"])
def test_nor_is_one_that_drops_it_while_it_prepares_the_frames(name, arguments, monkeypatch):
    monkeypatch.setattr("transformers.SiglipImageProcessor.preprocess", None)
    monkeypatch.setattr("support.video_models.seen_in", lambda *_: [])
    monkeypatch.setenv("SPATIAL_TASKS_VIDEO", "native")
    with pytest.raises(SpatialTasksError, match="without having given its video to the model"):
        evaluate(["greys"], name, arguments, device="cpu")


@pytest.mark.parametrize("name", ["qwen2_5_vl"])
def test_nor_one_that_takes_other_frames(name, arguments, monkeypatch):
    monkeypatch.setattr("qwen_vl_utils.vision_process.smart_nframes", lambda *_, **__: 4)
    monkeypatch.setenv("SPATIAL_TASKS_VIDEO", "native")
    with pytest.raises(SpatialTasksError, match="gave the model 4 frames of a video in place of our 7"):
        evaluate(["greys"], name, arguments, device="cpu")


@pytest.mark.parametrize("name", ["internvl3"])
def test_a_wrapper_that_was_set_up_for_video_still_takes_the_images_of_a_task(
    name, arguments, seen, monkeypatch, tmp_path
):
    media = ["0.mp4", write(tmp_path / "own/a.png", png_of("a")).name, "1.mp4", "a.png"]
    rows = [
        {"id": n, "question": f"Question {n}?", "kind": "count", "gold": 1, "media": [m]} for n, m in enumerate(media)
    ]
    write(tmp_path / "own/greys.jsonl", jsonl(rows))
    monkeypatch.setenv("SPATIAL_TASKS_VIDEO", "native")
    found = sorted(ask(name, f"{arguments},modality=video", seen))
    assert [(one.is_video, len(one.greys)) for one in found] == [(True, COUNT), (False, 1)] * 2


@pytest.mark.parametrize(
    ("name", "argument", "count"),
    [("qwen3_5", "max_frames=32", 32), ("async_openai", "max_frames=64", 30), ("async_openai", "max_frames=4", 4)],
)
def test_an_argument_is_a_number_or_a_ceiling_as_its_wrapper_has_it(
    name, arguments, seen, monkeypatch, argument, count
):
    monkeypatch.delenv("SPATIAL_TASKS_FRAMES")
    evaluate(["greys"], name, f"{arguments},{argument}", device="cpu", limit=1)
    assert [len(one.greys) for one in seen] == [count]


@pytest.mark.parametrize("name", ["vllm_generate"])
def test_an_engine_is_told_the_rate_of_each_video_of_a_question(name, arguments, monkeypatch, tmp_path):
    row = {"id": 0, "question": "Question 0?", "kind": "count", "gold": 1, "media": ["0.mp4", "1.mp4"]}
    write(tmp_path / "own/greys.jsonl", jsonl([row]))
    told = []
    monkeypatch.setattr(video_models.LikeVllm, "_process", lambda *given: told.append(given[-1]["fps"]))
    monkeypatch.setenv("SPATIAL_TASKS_VIDEO", "native")
    evaluate(["greys"], name, arguments)
    assert told == [pytest.approx([1 / np.diff(greys.times_of(video, COUNT)).mean() for video in (0, 1)])]


def test_someones_own_wrapper_may_give_its_processor_a_list_of_frames(seen, monkeypatch, choose_items):
    def answer(openers):
        for opener in openers:
            with av.open(*opener()) as file:
                frames = [frame.to_image() for frame in file.decode(video=0)]
            text = "Question 0 <|vision_start|><|video_pad|><|vision_end|>"
            inputs = wrapper.processor(text=[text], videos=[frames], return_tensors="pt")
            seen.extend(video_models.seen_in("qwen3", wrapper.processor.batch_decode(inputs["input_ids"]), inputs))
        return ["1"] * len(openers)

    wrapper = simple_wrapper(answer)
    wrapper.processor, _ = stubs.processor("qwen3")
    monkeypatch.setenv("SPATIAL_TASKS_VIDEO", "native")
    choose_items("0")
    evaluate(["greys"], wrapper)
    [one] = seen
    assert (one.greys[:COUNT], times_told(one)) == (pytest.approx(greys.greys_of(COUNT), abs=3), "each frame's")
