"""What reaches the model through lmms-eval, and what stops a run that would give a wrong number."""

import base64
import multiprocessing
import shutil
import textwrap

import numpy as np
import pytest
from PIL import ExifTags, Image
from tqdm import tqdm

import support.host
from spatial_tasks import SpatialTasksError
from spatial_tasks.data.images import decode_image
from spatial_tasks.hosts.lmms import patches
from spatial_tasks.running.weights import weights_digest
from spatial_tasks.tasks import load_task
from support.files import encoded, jsonl, png_of, write
from support.host import ask, evaluate, simple_wrapper, varied


@pytest.fixture
def generate_calls(monkeypatch):
    """The arguments of each call of a real `transformers` model."""
    from transformers import GenerationMixin

    calls, generate = [], GenerationMixin.generate
    monkeypatch.setattr(
        GenerationMixin, "generate", lambda self, **given: calls.append(given) or generate(self, **given)
    )
    return calls


def images_by_row(call, qwen):
    from transformers import AutoConfig

    return (call["input_ids"] == AutoConfig.from_pretrained(qwen).vision_start_token_id).sum(1).tolist()


@pytest.mark.parametrize("tasks", [["spatial_demo", "spatial_demo_blind"], ["spatial_demo_blind", "spatial_demo"]])
def test_a_task_and_its_blind_twin_never_share_a_batch(qwen, generate_calls, tasks):
    evaluate(tasks, "qwen2_vl", f"pretrained={qwen},device_map=cpu", device="cpu", batch_size=2, limit=8)
    batches = [images_by_row(call, qwen) for call in generate_calls]
    sighted = [len(item.media) for item in list(load_task("spatial_demo").items.values())[:8]]
    assert [batch for batch in batches if 0 in batch] == [[0, 0]] * 4
    assert sorted(count for batch in batches for count in batch if count) == sorted(sighted)


def test_a_wrapper_gets_plain_pillow_images(everything):
    seen = set()

    def answer(openers):
        seen.update((type(image), image.mode) for opener in openers for image in opener())
        return ["A"] * len(openers)

    evaluate(["spatial_demo", "mmsi", "spatialmqa", "sibench_occlusion"], simple_wrapper(answer), limit=2)
    assert seen == {(Image.Image, "RGB")}


def test_a_reply_given_without_opening_the_images_is_not_scored():
    guessing = simple_wrapper(lambda openers: ["A"] * len(openers))
    with pytest.raises(SpatialTasksError, match=r"question \S+ of spatial_demo without opening its images"):
        evaluate(["spatial_demo"], guessing, limit=2)
    assert evaluate(["spatial_demo_blind"], guessing, limit=2)["spatial_tasks"]["spatial_demo_blind"]["n"] == 2


def test_images_may_be_opened_in_the_wrappers_own_processes():
    def in_workers(openers):
        for opener in openers:
            (worker := multiprocessing.get_context("fork").Process(target=opener)).start()
            worker.join()
        return ["A"] * len(openers)

    assert (
        evaluate(["spatial_demo"], simple_wrapper(in_workers), limit=2)["results"]["spatial_demo"]["failed,none"] == 0
    )


@pytest.mark.parametrize("extra", [-1, 1])
def test_the_wrong_number_of_replies_stops_the_run(extra):
    wrapper = simple_wrapper(lambda openers: ["A"] * (len(openers) + extra))
    with pytest.raises(SpatialTasksError, match=f"returned {4 + extra} replies to 4 requests"):
        evaluate(["spatial_demo_blind"], wrapper, batch_size=4)


def test_a_wrapper_that_always_crashes_stops_the_run_early():
    calls = []
    with pytest.raises(SpatialTasksError, match=r"crashed on 10 requests .* last with ZeroDivisionError"):
        evaluate(["spatial_demo_blind"], simple_wrapper(lambda openers: calls.append(openers) or 1 / 0))
    assert len(calls) == 11


def test_a_wrappers_own_progress_bars_are_hidden_and_its_messages_are_not(monkeypatch, capsys):
    monkeypatch.setattr("support.host.tqdm", tqdm, raising=False)  # The module of the wrapper's class.

    def chatty(openers):
        support.host.tqdm.write("A message")
        return ["A" for _ in support.host.tqdm(openers, "Their bar")]

    evaluate(["spatial_demo_blind"], simple_wrapper(chatty), limit=3)
    printed = capsys.readouterr()
    assert (printed.out.count("A message"), "Their bar" in printed.err) == (3, False)


@pytest.fixture
def own_task(tmp_path, monkeypatch):
    """Makes the task `own`, with a question for each file."""

    def call(files):
        rows = [{"id": name, "question": name, "kind": "yesno", "gold": "yes", "media": [name]} for name in files]
        for name, data in (files | {"rows.jsonl": jsonl(rows), "own.yaml": b"task: own\nitems: rows.jsonl"}).items():
            write(tmp_path / "own" / name, data)
        monkeypatch.setenv("SPATIAL_TASKS_PATH", str(tmp_path / "own"))

    return call


@pytest.mark.parametrize("batch_size", [1, 4])
def test_an_image_that_the_model_cannot_take_fails_its_question_alone(own_task, qwen, caplog, batch_size):
    own_task({"a.png": png_of("a"), "strip.png": encoded(Image.new("RGB", (2400, 10))), "c.png": png_of("c")})
    output = evaluate(["own"], "spatial_hf", f"pretrained={qwen}", device="cpu", batch_size=batch_size)
    replies = {sample["record"]["id"]: sample["record"] for sample in output["samples"]["own"]}
    assert [replies[name]["response"] for name in ("a.png", "c.png")] == ["B", "B"]
    assert replies["strip.png"]["failed"]
    assert "question strip.png of own failed: ValueError" in caplog.text


def test_many_requests_that_crash_in_a_row_fail_if_the_wrapper_can_answer_others():
    def one_image_at_most(openers):
        return ["A" if len(opener()) == 1 else 1 / 0 for opener in openers]

    results = evaluate(["spatial_demo"], simple_wrapper(one_image_at_most), repeats=3)["results"]
    assert results["spatial_demo"]["failed,none"] == 8 / 32


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("do_sample=False,repetition_penalty=1.3", {"do_sample": False, "repetition_penalty": 1.3}),
        ("do_sample=False,temperature=0.7", {"do_sample": False, "temperature": None}),
        ("temperature=0.7,top_k=5", {"do_sample": True, "temperature": 0.7, "top_k": 5}),
    ],
)
def test_spatial_hf_generates_as_asked(annotations, qwen, generate_calls, flags, expected):
    output = evaluate(["spatialmqa_blind"], "spatial_hf", f"pretrained={qwen}", device="cpu", limit=1, gen_kwargs=flags)
    [call], [sample] = generate_calls, output["samples"]["spatialmqa_blind"]
    assert {name: call.get(name) for name in expected} == expected
    assert {name: sample["record"]["run"]["generation"].get(name) or False for name in expected} == {
        name: value or False for name, value in expected.items()
    }


@pytest.mark.parametrize("force_simple", [False, True])
def test_an_endpoint_gets_the_stored_bytes_only_where_they_have_our_pixels(own_task, endpoint, force_simple):
    photo = Image.fromarray(np.random.default_rng(0).integers(0, 256, (40, 60, 3), np.uint8))
    turned, see_through = Image.Exif(), photo.copy()
    turned[ExifTags.Base.Orientation] = 6
    see_through.putalpha(photo.convert("L"))
    plain = {"plain.jpg": encoded(photo, "JPEG"), "plain.png": encoded(photo), "jpeg.png": encoded(photo, "JPEG")}
    files = plain | {
        "turned.jpg": encoded(photo, "JPEG", exif=turned),
        "cmyk.jpg": encoded(photo.convert("CMYK"), "JPEG"),
        "alpha.png": encoded(see_through),
        "deep.png": encoded(Image.new("I;16", (60, 40), 3000)),
        "photo.webp": encoded(photo, "WEBP"),
    }
    own_task(files)
    ask(endpoint, "own", force_simple=force_simple)
    urls = {asked.text.split()[0]: asked.urls[0] for asked in endpoint.asked}
    for name, stored in files.items():
        label, _, text = urls[name].partition(";base64,")
        sent = base64.b64decode(text)
        assert (sent == stored) == (name in plain), name
        assert label == ("data:image/jpeg" if name in ("plain.jpg", "jpeg.png") else "data:image/png")
        assert decode_image(sent).tobytes() == decode_image(stored, follows_exif=True).tobytes()
        assert name in plain or b"eXIf" not in sent


@pytest.fixture
def their_task(tmp_path):
    """A task of someone else's, with an image in each question."""
    write(tmp_path / "theirs/rows.jsonl", jsonl({"question": f"Their question {n}?", "answer": "A"} for n in range(5)))
    visual = (
        "from PIL import Image\ndef visual(doc):\n    return [Image.effect_mandelbrot((40, 40), (-2, -1, 1, 1), 9)]"
    )
    write(tmp_path / "theirs/their_hooks.py", visual.encode())
    config = f"""
        task: theirs
        dataset_path: json
        dataset_kwargs: {{data_files: {{test: {tmp_path}/theirs/rows.jsonl}}}}
        test_split: test
        output_type: generate_until
        doc_to_text: question
        doc_to_target: answer
        doc_to_visual: !function their_hooks.visual
        generation_kwargs: {{max_new_tokens: 7}}
        metric_list: [{{metric: exact_match, aggregation: mean, higher_is_better: true}}]
    """
    write(tmp_path / "theirs/theirs.yaml", textwrap.dedent(config).encode())
    from lmms_eval.tasks import TaskManager

    from spatial_tasks.catalog.folder import yaml_folder

    return TaskManager(include_path=[str(yaml_folder()), str(tmp_path / "theirs")], include_defaults=False)


def test_other_peoples_tasks_are_asked_and_scored_as_without_ours(their_task, endpoint, monkeypatch):
    monkeypatch.setenv("SPATIAL_TASKS_SYSTEM_PROMPT", "Only for ours.")
    endpoint.reply, runs = varied, []
    for tasks in (["theirs"], ["spatial_demo", "theirs", "spatial_demo_blind"]):
        endpoint.asked = []
        output = evaluate(tasks, "openai", endpoint.model_args, task_manager=their_task, gen_kwargs="temperature=0.5")
        sent = sorted(repr((asked, asked.urls)) for asked in endpoint.asked if "Their" in asked.text)
        runs.append((sent, output["results"]["theirs"], output["samples"]["theirs"]))
    assert runs[0] == runs[1]
    assert len(runs[0][0]) == 5
    assert {asked.system for asked in endpoint.asked if "Their" not in asked.text} == {"Only for ours."}


@pytest.mark.parametrize("target", [t for t in patches._TARGETS if "evaluator" not in t.module], ids=lambda t: t.name)
def test_a_host_that_lacks_a_patchs_target_stops_our_tasks_by_name(their_task, endpoint, monkeypatch, target):
    if target.parameters:  # A method may have a namesake in a base class.
        monkeypatch.setattr(f"{target.module}.{target.name}", lambda renamed: None)
    else:
        monkeypatch.delattr(f"{target.module}.{target.name}")
    with pytest.raises(SpatialTasksError, match=f"spatial_demo cannot run, .* {target.module}.{target.name}"):
        evaluate(["spatial_demo"], "openai", endpoint.model_args, task_manager=their_task)
    assert endpoint.asked == []


def test_someones_wrapper_with_a_backbone_of_its_own_is_not_taken_for_the_agent():
    wrapper = simple_wrapper(lambda openers: [str(len(opener())) for opener in openers])
    wrapper.backbone = object()
    assert evaluate(["spatial_demo"], wrapper, limit=2)["spatial_tasks"]["spatial_demo"]["n"] == 2


def test_records_tell_weights_at_one_path_apart_and_copies_alike(annotations, qwen, tmp_path):
    def recorded(folder):
        output = evaluate(["spatialmqa_blind"], "spatial_hf", f"pretrained={folder}", device="cpu", limit=1)
        return output["samples"]["spatialmqa_blind"][0]["record"]["run"]

    first, copy = recorded(qwen), shutil.copytree(qwen, tmp_path / "copy")
    assert (first["limit"], len(first["weights"])) == (1, 8)
    assert weights_digest([str(copy)]) == first["weights"]
    [file] = copy.glob("*.safetensors")
    data = file.read_bytes()
    file.write_bytes(data[: len(data) // 2].ljust(len(data), b"\0"))
    assert weights_digest([str(copy)]) not in (None, first["weights"])
