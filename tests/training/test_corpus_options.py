"""What the options of `generate` add to a corpus, and the same from Python."""

import base64
import io
import json
import re
import shutil
from functools import partial

import av
import datasets
import numpy as np
import pyarrow.parquet as pq
import pytest
import yaml
from PIL import Image

from spatial_metrics.rewards import trl_format_reward, trl_reward, verl_reward
from spatial_tasks import SpatialTasksError
from spatial_tasks.generate.drafts import yes_no
from spatial_tasks.tasks import load_task
from spatial_tasks.training import generate_corpus, generated_questions
from spatial_tasks.training.corpus import folder, plan
from spatial_tasks.training.corpus.contact_sheet import contact_sheet
from support import corpora
from support.annotated import STREET, write_kitti
from support.command import refusal
from support.files import read_jsonl

DARK, BRIGHTENING = "support.corpora:dark", "support.corpora:brightening"
FORMATS = ("items", "trl", "qwen", "verl")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def generate(spatial_tasks, out):
    def call(*arguments, n=4, family=DARK, folder=out):
        return spatial_tasks(
            "generate", "--n", n, "--family", family, "-o", folder, "--processes", 1, "--json", *arguments
        )

    return call


def rows_of(corpus, split="train"):
    """With verl's `extra_info` among the other fields."""
    files = sorted(corpus.glob(f"*/{split}-0*"))
    rows = [read_jsonl(file) if file.suffix == ".jsonl" else pq.read_table(file).to_pylist() for file in files]
    return [row | row.get("extra_info", {}) for part in rows for row in part]


def header_of(corpus):
    return yaml.safe_load((corpus / "README.md").read_text().split("---")[1])


def test_twins_with_reasoning_have_the_same_words_and_earn_both_rewards(generate, out):
    generate = partial(generate, "--twins", "--format", "trl", family="relative_position", n=2)
    assert generate("--reasoning")["rows"] == 2
    rows = datasets.load_dataset(str(out), split="train")[:]
    assert rows["pair"] == [rows["id"][0]] * 2
    assert rows["prompt"][0] == rows["prompt"][1]
    assert rows["answer"][0] != rows["answer"][1]
    assert rows["images"][0][0].tobytes() != rows["images"][1][0].tobytes()
    assert trl_reward(completions=rows["completion"], **rows) == [1, 1]
    assert trl_format_reward(completions=rows["completion"], **rows) == [1, 1]
    assert "reasoning True, not unset" in refusal(generate)


@pytest.mark.parametrize("form", FORMATS)
def test_steps_are_in_the_target_and_never_in_the_prompt(generate, out, form, monkeypatch):
    generate("--reasoning", "--format", form, n=1)
    [row], steps = rows_of(out), "Black is 1.0 m from grey.\nSo the answer is: yes."
    target = f"<think>{steps}</think><answer>yes</answer>"
    assert row["reasoning"] == steps
    if form == "items":
        monkeypatch.setenv("SPATIAL_TASKS_PATH", str(out))
        task = load_task("generated")
        [item] = task.items.values()
        prompt = task.benchmark.prompt(item).text
        assert item.gold == "yes"
    elif form == "qwen":
        prompt, reply = (turn["value"] for turn in row["conversations"])
        assert reply == target
    elif form == "trl":
        prompt = row["prompt"][0]["content"]
        assert (row["completion"][0]["content"], row["answer"]) == (target, "yes")
    else:
        prompt, gold = row["prompt"][0]["content"], row["reward_model"]["ground_truth"]
        assert (gold, verl_reward("", target, gold, row["extra_info"], format_weight=0.5)) == ("yes", 1)
    assert re.fullmatch(r"(<image>\n?)?Is card \d+ dark\?\nAnswer yes or no.", prompt)


def test_with_twins_all_passes_over_the_families_that_have_none():
    assert set(plan.Plan(2, 0).families) - set(plan.Plan(2, 0, twins=True).families) == {
        "absolute_size",
        "relative_size",
    }


def test_a_family_is_told_its_level(generate, out):
    assert generate("--level", 3, "--format", "trl", n=1)["level"] == 3
    assert Image.open(io.BytesIO(rows_of(out)[0]["images"][0]["bytes"])).width == 30


def test_without_options_the_identity_and_the_columns_have_nothing_new(generate, out):
    generate("--format", "trl", n=1)
    identity = json.loads((out / ".generation/plan.json").read_text())
    assert set(identity) == {"generator", "n", "seed", "source", "families", "inputs", "format"}
    assert not {"pair", "reasoning", "cluster", "geometry"} & set(rows_of(out)[0])


@pytest.mark.parametrize("form", FORMATS)
def test_splits_share_no_scene_and_part_no_twins(generate, out, form, monkeypatch):
    monkeypatch.setattr(plan, "_SMALLEST_PART", 5)
    result = generate("--validation", 0.25, "--twins", "--geometry", "--format", form, n=14)
    assert (result["splits"], result["parts"]) == ({"train": 10, "validation": 4}, 3)
    loaded = datasets.load_dataset(str(out))
    assert {split: len(rows) for split, rows in loaded.items()} == result["splits"]
    train, validation = rows_of(out), rows_of(out, "validation")
    assert {row["cluster"] for row in train}.isdisjoint(row["cluster"] for row in validation)
    for rows in (train, validation):
        assert [row["pair"] for row in rows[::2]] == [row["pair"] for row in rows[1::2]]
    assert len({row["pair"] for row in train + validation}) == 7
    if form == "qwen":
        assert read_jsonl(out / "conversations.jsonl") == train
        assert read_jsonl(out / "conversations-validation.jsonl") == validation
    if form == "verl":
        assert {row["split"] for row in validation} == {"validation"}
    if form == "items":
        monkeypatch.setenv("SPATIAL_TASKS_PATH", str(out))
        assert set(load_task("generated").items) == {row["id"] for row in train}
        assert set(load_task("generated_validation").items) == {row["id"] for row in validation}


def test_a_photo_is_on_the_same_side_whatever_the_seed(tmp_path):
    source = f"kitti:{write_kitti(tmp_path / 'kitti', [STREET, STREET[:3], STREET[1:]] * 4)}"
    sides = {"train": set(), "validation": set()}
    for seed in (0, 1):
        corpus = plan.Plan(48, seed, source, ("counting", "existence", "absolute_size"), validation=0.4)
        for part in map(corpus.part, range(corpus.parts)):
            paths = (path for made in part.questions() for path in made.item.media)
            sides[part.split] |= {re.match(r"kitti-\d-(\d+)/", path)[1] for path in paths}
    assert min(map(len, sides.values())) >= 3
    assert sides["train"].isdisjoint(sides["validation"])


def test_a_card_for_kitti_has_its_licence_and_says_how_photos_are_split(generate, out, tmp_path):
    source = f"kitti:{write_kitti(tmp_path / 'kitti', [STREET] * 4)}"
    arguments = ("--source", source, "--validation")
    assert "none of the 4 photos falls in" in refusal(generate, *arguments, 0.001, n=1000, family="absolute_size")
    generate(*arguments, 0.5, family="absolute_size")
    assert header_of(out)["license"] == "cc-by-nc-sa-3.0"
    assert "corpora with other seeds agree" in (out / "README.md").read_text()


def check_boxes(view):
    """Each 2D box must lie in the rectangle around its 3D box, as the card says to project that."""
    whole = [thing for thing in view["things"] if thing["visible"] > 0.95]
    for thing in whole:
        box = thing["box_3d"]
        corners = box["centre"] + (np.array(list(np.ndindex(2, 2, 2))) - 0.5) * box["size"] @ np.array(box["axes"])
        scaled = (corners - view["position"]) @ np.transpose(view["rotation"]) @ np.transpose(view["intrinsics"])
        pixels = scaled[:, :2] / scaled[:, 2:]
        low, high = np.reshape(thing["box_2d"], (2, 2))
        assert (low > pixels.min(axis=0) - 2).all() and (high < pixels.max(axis=0) + 2).all()
        assert (high - low > 0.4 * np.ptp(pixels, axis=0)).all()
    return len(whole)


def test_a_rows_geometry_projects_onto_its_boxes(generate, out):
    generate("--geometry", "--format", "trl", family="relative_position", n=1)
    [row] = rows_of(out)
    [[view]] = json.loads(row["geometry"])
    assert check_boxes(view) >= 2
    assert (view["width"], view["height"]) == Image.open(io.BytesIO(row["images"][0]["bytes"])).size
    assert row["id"].startswith(row["cluster"] + "/")


@pytest.mark.parametrize("family", ["camera_intrinsics", "camera_motion"])
def test_only_an_image_with_its_views_pixels_has_geometry(family):
    pairs = generated_questions(2, families=family, level=2, twins=True)
    shown = [found for one in pairs for found in zip(one.made.draft.images, one.geometry(), strict=True)]
    assert [bool(views) for _, views in shown] == [drawing.draw() == drawing.view.image for drawing, _ in shown]
    assert not all(views for _, views in shown)


def test_a_video_has_geometry_for_each_frame():
    [example] = generated_questions(1, families="displacement", frames=4)
    [views] = example.geometry()
    assert [view["seconds"] for view in views] == [3.3, 6.6, 9.9, 13.2]
    assert all(map(check_boxes, views))
    assert len({json.dumps([thing["box_3d"] for thing in view["things"]]) for view in views}) > 1


def frames_in(corpus, form, monkeypatch):
    """Return the first row's frames and words."""
    row = rows_of(corpus)[0]
    if form == "items":
        monkeypatch.setenv("SPATIAL_TASKS_PATH", str(corpus))
        task = load_task("generated")
        item = task.items[row["id"]]
        return task.media.open(*item.media), task.benchmark.prompt(item).text
    if form == "qwen":
        with av.open(corpus / row["video"][0]) as video:
            frames = [Image.fromarray(frame.to_ndarray(format="rgb24")) for frame in video.decode(video=0)]
        return frames, row["conversations"][0]["value"].removeprefix("<video>\n")
    if form == "trl":
        return datasets.load_dataset(str(corpus), split="train")[0]["images"], row["prompt"][0]["content"]
    jpegs = (base64.b64decode(frame.removeprefix("data:image/jpeg;base64,")) for frame in row["videos"][0]["video"])
    return [Image.open(io.BytesIO(jpeg)) for jpeg in jpegs], row["prompt"][0]["content"].removeprefix("<video>")


@pytest.mark.parametrize("form", FORMATS)
def test_a_video_is_drawn_once_and_has_all_its_frames_after_a_move(generate, out, tmp_path, form, monkeypatch):
    monkeypatch.setattr(corpora, "DRAWN", [])
    generate("--format", form, family=BRIGHTENING, n=8)
    assert len(corpora.DRAWN) == 32 + 6  # Six are for the contact sheet.
    frames, words = frames_in(out.rename(tmp_path / "moved"), form, monkeypatch)
    assert corpora.frame_numbers(frames, 32) == list(range(32))
    assert words.startswith("The video has 32 frames, which are 0.5 seconds apart.\nDoes lamp")


@pytest.mark.parametrize(("n", "parts"), [(40, 1), (100, 2), (400, 3), (100_000, 100)])
def test_video_parts_are_large_but_a_small_corpus_has_two(n, parts):
    assert plan.Plan(n, 0, video=True).parts == parts


@pytest.mark.parametrize(
    ("form", "family", "media"),
    [("qwen", DARK, "images"), ("qwen", BRIGHTENING, "videos"), ("items", BRIGHTENING, "videos")],
)
def test_images_and_videos_that_are_gone_are_written_again(generate, out, monkeypatch, form, family, media):
    monkeypatch.setattr(plan, "_SMALLEST_PART", 2)

    def run(*arguments):
        result = generate("--format", form, *arguments, family=family)
        return result["rows"], result["parts_written"]

    def files():
        return {file: file.read_bytes() for file in out.rglob("*") if file.is_file()}

    assert run() == (4, 2)
    whole = files()
    min((out / media).rglob("*.*")).unlink()
    assert run("--shard", "1/2") == (2, 0)
    assert "not finished" in (out / "README.md").read_text()
    assert (run(), files()) == ((4, 1), whole)
    shutil.rmtree(out / media)
    assert (run(), files()) == ((4, 2), whole)


def test_a_large_corpus_has_a_folder_for_each_part_unless_it_was_begun_without(generate, out, tmp_path, monkeypatch):
    monkeypatch.setattr(plan, "_SMALLEST_PART", 12)
    generate("--format", "qwen", "--shard", "0/2", n=24, folder=tmp_path / "begun")
    monkeypatch.setattr(folder, "_HUBS_MOST_ENTRIES", 3)
    for corpus, entries in ((out, 2), (tmp_path / "begun", 4)):
        generate("--format", "qwen", n=24, folder=corpus)
        paths = [path for row in read_jsonl(corpus / "conversations.jsonl") for path in row["image"]]
        assert len(paths) == 24 and all((corpus / path).is_file() for path in paths)
        assert len(list((corpus / "images").iterdir())) == entries


def test_the_largest_corpus_has_few_enough_parts_for_the_hub():
    assert plan.Plan(plan._MOST_ROWS, 0, validation=0.123).parts < 9_900


def test_the_card_shows_a_contact_sheet_with_the_twins(generate, out):
    generate("--twins", n=12)
    card = (out / "README.md").read_text()
    sheet = np.asarray(Image.open(out / re.search(r"!\[.*\]\((.+)\)", card)[1]).convert("L"))
    assert 0.9 < (sheet < 20).sum() / (2 * 240 * 240) < 1.1  # Two of the six questions, each with a black card.
    assert header_of(out)["license"] == "cc0-1.0"
    [first, twin] = (example.made for example in generated_questions(2, families=DARK, twins=True))
    alone, paired = contact_sheet([first]), contact_sheet([first, twin])
    assert (paired.width, paired.height > alone.height + 240) == (alone.width, True)


def test_python_yields_the_rows_that_it_writes(out):
    options = {"seed": 3, "families": [corpora.dark], "level": 2}
    assert generate_corpus(str(out), 3, format="trl", reasoning=True, processes=1, **options)["rows"] == 3
    examples = list(generated_questions(3, **options))
    found = [(one.id, one.prompt, one.answer, one.reasoning) for one in examples]
    assert found == [(row["id"], row["prompt"][0]["content"], row["answer"], row["reasoning"]) for row in rows_of(out)]
    twin = examples[0].twin()
    assert (twin.prompt, twin.answer, twin.twin()) == (examples[0].prompt, "no", None)
    assert [one.images()[0].getpixel((0, 0)) for one in (examples[0], twin)] == [(0, 0, 0), (255, 255, 255)]


def plain(scene, random):
    return yes_no("Is it?", [], is_true=True)


def undeclared(scene, random):
    return corpora.brightening.function(type("Clip", (), {"frames": 4}), random)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"families": plain, "reasoning": True}, "plain gives no worked steps"),
        ({"families": plain, "twins": True}, "plain found no question with a twin"),
        ({"families": undeclared}, "returned a video. Declare it"),
        ({"families": "route_walked", "frames": 4}, "Or raise --frames"),
        ({"families": lambda scene, random: None}, "has no name"),
        ({"level": 0}, "from 1 to 3"),
        ({"seed": -1}, "0 or more"),
        ({"processes": 0}, "1 or more"),
    ],
)
def test_what_cannot_be_generated_is_explained_and_leaves_the_folder_free(out, monkeypatch, options, expected):
    monkeypatch.setattr("spatial_tasks.generate.stream._PATIENCE", 1)
    with pytest.raises(SpatialTasksError, match=expected):
        generate_corpus(out, 2, **options)
    assert generate_corpus(out, 1, families=plain)["rows"] == 1


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("--n 1000000000", "from 1 to 9,000,000"),
        ("--n 3 --twins", "Give an even number"),
        ("--twins --family relative_size", "relative_size has no twins"),
        ("--twins --source photos:absent", "a photo cannot be changed"),
        ("--video --source photos:absent", "cannot be made of photos"),
        ("--family speed --source photos:absent", "cannot be made of photos"),
        ("--family speed,counting", "ask about images: counting"),
        ("--video --family counting", "ask about images: counting"),
        ("--frames 16", "Add --video"),
        ("--video --frames 100000", "from 4 to 128"),
        ("--video --frames 0", "from 4 to 128"),
        ("--video --frames 8", "name families that need fewer"),
        ("--video --frames 17 --format qwen", "would drop one"),
        ("--validation 10", "such as 0.1"),
        ("--validation nan", "such as 0.1"),
        ("--validation 0.01", "leaves a split empty"),
        ("--validation 0.99", "leaves a split empty"),
    ],
)
def test_options_that_cannot_work_are_refused_before_anything_is_written(spatial_tasks, out, arguments, expected):
    assert expected in refusal(spatial_tasks, "generate", "--n", 10, "-o", out, *arguments.split())
    assert not out.exists()
