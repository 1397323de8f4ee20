"""Native video and the settings for frames and pixels, from the user's side."""

import io
import json
import math

import av
import numpy as np
import pytest
import torch
from PIL import Image

import spatial_tasks
from spatial_tasks import SpatialTasksError
from support import greys, tiny_qwen
from support.command import refusal
from support.files import ROOT, encoded, jsonl, read_jsonl, write
from support.host import ask, evaluate, simple_wrapper
from support.layouts import video
from support.servers import as_json, completion


@pytest.fixture(autouse=True)
def _task(tmp_path, monkeypatch):
    greys.write_task(tmp_path / "own", monkeypatch)


@pytest.fixture
def native(monkeypatch):
    monkeypatch.setenv("SPATIAL_TASKS_VIDEO", "native")
    monkeypatch.setenv("SPATIAL_TASKS_FRAMES", "5")


def played(data):
    """An MP4's frames, and its duration."""
    with av.open(io.BytesIO(data)) as file:
        return [frame.to_ndarray(format="rgb24") for frame in file.decode(video=0)], file.duration / 1e6


def saved_in(folder):
    [file] = folder.rglob("*.jsonl")
    return read_jsonl(file)


def assert_is_our_clip(data, question, count):
    frames, duration = played(data)
    assert [frame.mean() for frame in frames] == pytest.approx(greys.greys_of(count), abs=3)
    assert duration == pytest.approx(greys.duration_of(question), rel=0.01)


def test_a_function_gets_the_frames_with_their_times(tmp_path):
    contents = []

    def model(conversations):
        contents.extend(turns[0]["content"] for turns in conversations)
        return ["1"] * len(conversations)

    spatial_tasks.evaluate(model, "greys", name="m", video="native", frames=3, max_pixels=900, output=tmp_path / "runs")
    assert saved_in(tmp_path / "runs")[0]["settings"] == {
        "frames": 3,
        "timestamps": False,
        "video": "native",
        "max_pixels": 900,
    }
    assert len(contents) == greys.QUESTIONS
    for clip, text in contents:
        question = int(text["text"].split()[1].rstrip(":"))
        assert (clip["type"], [frame.size for frame in clip["video"]]) == ("video", [(30, 30)] * 3)
        assert [np.mean(frame) for frame in clip["video"]] == pytest.approx(greys.greys_of(3), abs=3)
        assert clip["times"] == pytest.approx(greys.times_of(question, 3))
        assert clip["duration"] == pytest.approx(greys.duration_of(question), rel=0.01)


def test_qwen_2_5_takes_half_the_tokens_and_its_time_spans_the_video(tmp_path):
    import transformers as tf

    write(tmp_path / "own/0.mp4", video(range(0, 240, 2), times_ms=range(0, 60_000, 500), size=(392, 280)))
    folder = tiny_qwen.build(tmp_path / "qwen", "qwen2_5_vl")
    model, processor = tf.AutoModelForImageTextToText.from_pretrained(folder), tf.AutoProcessor.from_pretrained(folder)
    positions = []
    rotary = getattr(model.model, "language_model", model.model).rotary_emb
    rotary.register_forward_pre_hook(lambda _, arguments: positions.append(arguments[1]))

    tokens = {}
    for way in ("frames", "native"):
        positions.clear()
        options = {"name": "m", "processor": processor, "video": way, "frames": 32, "items": ["0"]}
        spatial_tasks.evaluate(model, "greys", output=tmp_path / way, **options)
        tokens[way] = saved_in(tmp_path / way)[0]["input_tokens"]
    assert tokens["native"] / tokens["frames"] == pytest.approx(0.5, abs=0.03)

    times, counts = torch.unique(positions[0][-3, 0], return_counts=True)
    steps = times[counts >= 14 * 10].float() / model.config.vision_config.tokens_per_second
    assert len(steps) == 16
    true = np.reshape([int(step * 120 / 33) / 2 for step in range(1, 33)], (-1, 2)).mean(1)
    assert (steps - steps[0]).tolist() == pytest.approx(true - true[0], abs=0.5)
    assert float(steps[-1] - steps[0]) * 16 / 15 == pytest.approx(60, abs=2)  # Each step lasts until the next.


def test_a_real_qwen_wrapper_takes_a_batch_of_videos_images_and_both(native, qwen, tmp_path):
    write(tmp_path / "own/still.gif", encoded(Image.new("RGB", (56, 56), "red"), "GIF"))
    media = [["0.mp4"], ["still.gif"], ["1.mp4", "still.gif", "0.mp4"], []]
    question = {"question": "How many?", "prompt": "How many?", "kind": "count", "gold": 1}
    write(tmp_path / "own/greys.jsonl", jsonl([question | {"id": n, "media": one} for n, one in enumerate(media)]))
    output = evaluate(["greys"], "qwen2_vl", f"pretrained={qwen},device_map=cpu", batch_size=4, device="cpu")
    records = sorted((row["record"] for row in output["samples"]["greys"]), key=lambda record: record["id"])
    assert [record["response"] for record in records] == ["B"] * 4
    one_video, image, both, neither = (record["input_tokens"] for record in records)
    assert (one_video > neither, both - neither) == (True, 2 * (one_video - neither) + image - neither)


def test_a_saved_reply_is_reused_only_for_the_same_way_and_frames(native, endpoint, tmp_path, monkeypatch):
    endpoint.checkpoint = "weights"

    def resumed(**variables):
        with monkeypatch.context() as patch:
            for name, value in variables.items():
                patch.setenv(f"SPATIAL_TASKS_{name}", value)
            _, records = ask(endpoint, "greys", use_cache=str(tmp_path / "cache"))
        return sum(record.get("resumed", False) for record in records)

    assert [resumed(), resumed()] == [0, 4]
    assert [resumed(VIDEO="frames"), resumed(FRAMES="6"), resumed(MAX_PIXELS="900")] == [0, 0, 0]


def test_a_native_run_that_was_stopped_goes_on(tmp_path):
    asked = []

    def model(conversations, stops_at=math.inf):
        if len(asked) >= stops_at:
            raise KeyboardInterrupt
        asked.extend(conversations)
        return ["1"]

    options = {"name": "m", "video": "native", "frames": 2, "batch_size": 1, "output": tmp_path / "runs"}
    with pytest.raises(KeyboardInterrupt):
        spatial_tasks.evaluate(lambda conversations: model(conversations, 3), "greys", **options)
    spatial_tasks.evaluate(model, "greys", **options)
    assert sorted("resumed" in record for record in saved_in(tmp_path / "runs")) == [False, True, True, True]


def test_the_mirror_and_the_shuffle_are_videos_too_and_one_frame_is_an_image(native, endpoint, tmp_path):
    write(tmp_path / "own/0.mp4", video(range(20, 220, 2), rotation=90))  # It has a white corner.
    row = {"id": 0, "question": "Which side is the square on?", "kind": "choice", "options": ["left", "right"]}
    write(tmp_path / "own/greys.jsonl", jsonl([row | {"gold": "B", "media": ["0.mp4"]}]))
    evaluate(["greys_mirror", "greys_shuffled", "greys_one_frame"], "openai", endpoint.model_args + ",num_concurrent=1")
    [still] = (asked for asked in endpoint.asked if not asked.videos)
    assert len(still.images) == 1

    clips = [played(asked.videos[0]) for asked in endpoint.asked if asked.videos]
    assert [duration for _, duration in clips] == [10] * 3
    kinds = set()
    for frames, _ in clips:
        shades = [int(frame[40, 24, 0]) for frame in frames]
        assert sorted(shades) == pytest.approx(greys.greys_of(5), abs=3)
        kinds.add((shades == sorted(shades), "left" if frames[0][4, 4, 0] > 240 else "right"))
    assert kinds == {(True, "right"), (True, "left"), (False, "right")}


@pytest.mark.parametrize(("name", "template_tokens"), [("openai", 12), ("async_openai", 5000)])
def test_a_server_that_passes_over_the_video_is_not_scored(native, endpoint, tmp_path, name, template_tokens):
    endpoint.reply = lambda asked: completion("1", prompt_tokens=template_tokens + len(asked.text) // 4)
    with pytest.raises(SpatialTasksError, match="The server dropped the video"):
        evaluate(["greys"], name, f"model_version=m,base_url={endpoint.url}/v1,api_key=none")
    assert not [file for file in tmp_path.rglob("*.replies") if file.stat().st_size]


@pytest.mark.parametrize(
    ("reply", "more_requests", "is_in_doubt"),
    [
        (lambda asked: completion("1", prompt_tokens=30 + 8 * len(asked.videos)), 1, False),
        (lambda _: completion("1", prompt_tokens=30), 2, True),
        (lambda _: completion("1", prompt_tokens=0), 0, True),
        (lambda asked: completion("1", prompt_tokens=30) if asked.videos else None, 3, True),
    ],
    ids=["it counts the video", "one number for all", "no count", "the check fails"],
)
def test_one_that_may_have_used_it_is_scored(native, endpoint, caplog, reply, more_requests, is_in_doubt):
    endpoint.reply = reply
    metrics, _ = ask(endpoint, "greys")
    assert (metrics["score"], len(endpoint.asked)) == (1, greys.QUESTIONS + more_requests)
    assert caplog.text.count("cannot see whether it uses the video") == is_in_doubt


def test_a_server_that_refuses_video_stops_the_run_at_once(native, endpoint):
    endpoint.reply = lambda _: as_json({"error": {"message": "Invalid value: 'video_url'."}}, 400)
    with pytest.raises(SpatialTasksError, match=r"The server refuses the video.*Invalid value"):
        evaluate(["greys"], "openai", f"{endpoint.model_args},num_concurrent=1")
    assert len(endpoint.asked) == 1


def test_a_run_fails_as_a_whole_if_only_its_questions_without_video_were_answered(tmp_path):
    rows = [{"id": n, "question": "How many?", "kind": "count", "gold": 1, "media": ["0.mp4"] * n} for n in (0, 1)]
    write(tmp_path / "own/greys.jsonl", jsonl(rows))

    def model(conversations):
        return ["1" if len(turns[0]["content"]) == 1 else None for turns in conversations]

    with pytest.raises(SpatialTasksError, match="every request of greys that has a video failed"):
        spatial_tasks.evaluate(model, "greys", name="m", video="native", frames=2)


def test_someones_own_wrapper_must_have_a_processor_to_watch(native):
    with pytest.raises(SpatialTasksError, match="Own has no `processor`"):
        evaluate(["greys"], simple_wrapper(lambda openers: ["1" for opener in openers if opener()]))


def test_the_agent_takes_no_native_video(native, endpoint):
    with pytest.raises(SpatialTasksError, match="agent's tools work on images"):
        evaluate(["greys"], "spatial_agent", f"backbone=openai,{endpoint.model_args}")


@pytest.mark.parametrize("host", [[], ["--for", "lmms-eval"]])
def test_an_export_cannot_hold_it(native, spatial_tasks, tmp_path, host):
    assert "SPATIAL_TASKS_VIDEO is native" in refusal(
        spatial_tasks, "export", "greys", *host, "--output", tmp_path / "export"
    )
    assert not (tmp_path / "export").exists()


@pytest.mark.parametrize("count", [8, 16])
def test_a_wrappers_own_number_of_frames_is_obeyed_and_recorded_as_ours(endpoint, count):
    output = evaluate(["greys"], "openai", f"{endpoint.model_args},max_frames_num={count}")
    assert [len(asked.images) for asked in endpoint.asked] == [count] * greys.QUESTIONS
    record = output["samples"]["greys"][0]["record"]
    assert (record["settings"]["frames"], "max_frames_num" in json.dumps(record["run"])) == (count, False)


@pytest.mark.parametrize(
    ("argument", "said"),
    [
        ("max_frames_num=8", "max_frames_num=8, but greys gives the model 4 frames"),
        ("max_frames_num=all", "max_frames_num=all, but"),
        ("max_frames=64", "max_frames=64, but"),
        ("video_fps=1", "the same number of frames from every video"),
        ("pass_video_url=True", "or set SPATIAL_TASKS_VIDEO=native"),
    ],
)
def test_one_that_cannot_be_obeyed_is_refused(endpoint, monkeypatch, argument, said):
    monkeypatch.setenv("SPATIAL_TASKS_FRAMES", "4")
    with pytest.raises(SpatialTasksError, match=said):
        evaluate(["greys"], "openai", f"{endpoint.model_args},{argument}")
    assert endpoint.asked == []


def test_a_rate_is_not_passed_over_in_silence_where_no_video_is_sent(endpoint, caplog):
    evaluate(["greys_one_frame"], "openai", f"{endpoint.model_args},video_fps=2,max_frames_num=8")
    assert "did not apply video_fps to greys_one_frame" in caplog.text


def test_a_wrapper_in_memory_must_have_our_number_of_frames(endpoint):
    from lmms_eval.models import get_model

    wrapper = get_model("openai")(model_version="m", base_url=f"{endpoint.url}/v1", api_key="none", max_frames_num=8)
    with pytest.raises(SpatialTasksError, match="max_frames_num=8, but greys gives the model 30 frames"):
        spatial_tasks.evaluate(wrapper, "greys", name="m")
    spatial_tasks.evaluate(wrapper, "greys", name="m", frames=8, video="native", items=["1"])
    assert_is_our_clip(endpoint.asked[0].videos[0], 1, 8)


def test_ready_made_frames_stay_as_they_are_and_the_user_is_told(native, endpoint, caplog):
    output = evaluate(["spatial_demo_shuffled"], "openai", f"{endpoint.model_args},max_frames_num=8", limit=1)
    record = output["samples"]["spatial_demo_shuffled"][0]["record"]
    assert (len(endpoint.asked[0].images), record["settings"]) == (len(record["media"]), {})
    assert "do not follow SPATIAL_TASKS_FRAMES or SPATIAL_TASKS_VIDEO" in caplog.text
    assert "did not apply max_frames_num" in caplog.text


def test_the_user_is_told_that_our_settings_miss_a_task_of_the_host(endpoint, tmp_path, monkeypatch, caplog):
    from lmms_eval.tasks import TaskManager

    rows = write(tmp_path / "theirs/rows.jsonl", jsonl([{"q": "Which?", "a": "B"}]))
    task = {"task": "vsibench", "dataset_path": "json", "dataset_kwargs": {"data_files": {"test": str(rows)}}}
    task |= {"test_split": "test", "output_type": "generate_until", "doc_to_text": "q", "doc_to_target": "a"}
    write(tmp_path / "theirs/vsibench.yaml", json.dumps(task | {"metric_list": []}).encode())
    monkeypatch.setenv("SPATIAL_TASKS_FRAMES", "4")
    monkeypatch.setenv("SPATIAL_TASKS_SYSTEM_PROMPT", "Look.")
    manager = TaskManager(include_path=str(tmp_path / "theirs"), include_defaults=False)
    with pytest.raises(SpatialTasksError, match="There is no --model"):
        evaluate(["vsibench", "greys"], "none", task_manager=manager)
    assert "SPATIAL_TASKS_FRAMES, SPATIAL_TASKS_SYSTEM_PROMPT will not reach vsibench," in caplog.text
    assert "Use spatial_vsibench" in caplog.text


def test_shrinking_spares_only_the_questions_that_measure_in_pixels(endpoint, tmp_path, monkeypatch, caplog):
    questions = ["How many balls are there?", "How many balls are left of the point at pixel (40, 12)?"]
    rows = [{"id": n, "question": q, "kind": "count", "gold": 1, "media": ["0.mp4"]} for n, q in enumerate(questions)]
    write(tmp_path / "own/greys.jsonl", jsonl(rows))
    monkeypatch.setenv("SPATIAL_TASKS_MAX_PIXELS", "900")
    ask(endpoint, "greys")
    sizes = {"pixel" in asked.text: {size for size, _ in asked.images} for asked in endpoint.asked}
    assert sizes == {False: {(30, 30)}, True: {(56, 56)}}
    assert "1 of 2 questions of greys measure in pixels" in caplog.text


def test_vlmevalkit_sends_a_server_the_same_clips(native, in_vlmeval, endpoint, tmp_path, monkeypatch):
    command = ["--model", "m", "--base-url", f"{endpoint.url}/v1", "--retry", "1", "--data", "greys"]
    done = in_vlmeval(*command, "--work-dir", "out")
    assert done.returncode == 0, done.output
    theirs, endpoint.asked = endpoint.asked, []
    _, records = ask(endpoint, "greys")

    def essence(requests):
        fields = ("media_io_kwargs", "mm_processor_kwargs")
        return {asked.text: (asked.videos, [asked.settings[name] for name in fields]) for asked in requests}

    assert essence(theirs) == essence(endpoint.asked)
    for asked in theirs:
        assert_is_our_clip(asked.videos[0], int(asked.text.split()[1].rstrip(":")), 5)
    [file] = (tmp_path / "out").rglob("*_records.jsonl")
    assert [record["images"] for record in read_jsonl(file)] == [record["images"] for record in records]

    endpoint.reply = lambda asked: completion("1", prompt_tokens=12 + len(asked.text) // 4)
    done = in_vlmeval(*command, "--work-dir", "blind")
    assert (done.returncode, "The server dropped the video" in done.output) == (1, True)
    monkeypatch.delenv("SPATIAL_TASKS_VIDEO")
    done = in_vlmeval(*command, "--work-dir", "flag", "--video-llm")
    assert (done.returncode, "set SPATIAL_TASKS_VIDEO=native" in done.output) == (1, True)


def test_vlmevalkits_qwen_wrappers_give_the_model_our_frames_and_times(native, in_vlmeval, tmp_path):
    models = ["qwen2_5", "qwen3", "qwen3_engine"]
    script = ROOT / "tests/support/vlmeval_video.py"
    done = in_vlmeval("--model", *models, "unfit", "eight", "--data", "greys", "--work-dir", "out", script=script)
    assert "Unfit cannot be given our frames as a video" in done.output, done.output
    assert "nframe=8, but greys gives the model 5 frames" in done.output
    seen = json.loads((tmp_path / "seen.json").read_text())
    assert {name: len(found) for name, found in seen.items()} == dict.fromkeys(models, greys.QUESTIONS), done.output
    for question, shades, is_video, times, seconds_a_step in (one for found in seen.values() for one in found):
        true = greys.times_of(question, 5)
        assert (is_video, shades[:5]) == (True, pytest.approx(greys.greys_of(5), abs=3))
        if times:
            assert times == pytest.approx(np.reshape([*true, true[-1]], (-1, 2)).mean(1), abs=0.051)
        else:
            assert seconds_a_step == pytest.approx(2 * np.diff(true).mean(), rel=0.002)
