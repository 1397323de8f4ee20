"""The `generate` command, and what trainers and hosts make of its files."""

import re
import sys

import datasets
import pyarrow.parquet as pq
import pytest
import yaml
from PIL import Image

from spatial_metrics.rewards import trl_reward, verl_reward
from spatial_tasks.tasks import load_task
from spatial_tasks.training.corpus import plan
from support.annotated import STREET, write_kitti
from support.command import refusal
from support.files import png_of, read_jsonl, write
from support.host import run

FAMILY = b"""
from spatial_tasks.generate.drafts import yes_no
from spatial_tasks.generate.drawing import as_it_is

def crowded(scene, random):
    view = random.choice(scene.views)
    return yes_no("Are there over three things?", [as_it_is(view)], is_true=len(view.seen) > 3)

def never(scene, random):
    return None
"""


@pytest.fixture
def street(spatial_tasks, tmp_path, monkeypatch):
    """Generates from four made-up KITTI frames, in two parts."""
    monkeypatch.setattr(plan, "_FEWEST_PHOTOS", 2)
    source = f"kitti:{write_kitti(tmp_path / 'kitti', [STREET, STREET[:3], STREET[1:], STREET])}"

    def call(*arguments, folder="out", n=60):
        return spatial_tasks(
            "generate", "--n", n, "--source", source, "-o", tmp_path / folder, "--processes", 1, "--json", *arguments
        )

    return call


def files_in(folder):
    return {
        file.relative_to(folder): file.read_bytes()
        for file in folder.rglob("*")
        if file.is_file() and file.name != "lock"
    }


def test_one_seed_gives_the_same_files_with_any_number_of_processes(tmp_path, monkeypatch):
    command = [sys.executable, "-m", "spatial_tasks", "generate", "--n", 48, "--seed", 5]
    done = run(*command, "-o", "two", "--processes", 2, cwd=tmp_path)
    assert done.returncode == 0 and "48/48" in done.stderr and "holds 48 questions" in done.stdout, done.output
    assert run(*command, "-o", "one", "--processes", 1, cwd=tmp_path).returncode == 0
    assert files_in(tmp_path / "one") == files_in(tmp_path / "two")
    monkeypatch.setenv("SPATIAL_TASKS_PATH", str(tmp_path / "two"))
    task = load_task("generated")
    assert len(task.items) == 48 and len({item.categories["family"] for item in task.items.values()}) == 23
    assert all(item.id.startswith("train-") for item in task.items.values())
    pair = next(item for item in task.items.values() if item.categories["family"] == "camera_motion")
    assert [image.size for image in task.media.open(*pair.media)] == [(640, 480)] * 2
    assert len(load_task("generated_circular").requests([pair])) == len(pair.options or "1")


def test_shards_and_a_resumed_run_give_the_files_of_one_run(street, tmp_path):
    assert street(folder="whole")["rows"] == 60
    assert [street("--shard", "1/2")[key] for key in ("rows", "parts_done")] == [30, 1]
    assert "not finished" in (tmp_path / "out/README.md").read_text()
    assert street("--shard", "0/2")["parts_written"] == 1
    (tmp_path / "out/data/train-00001.parquet").rename(tmp_path / "out/data/.train-00001.parquet.77.part")
    assert [street()["parts_written"], street()["parts_written"]] == [1, 0]
    assert files_in(tmp_path / "out") == files_in(tmp_path / "whole")
    assert "CC BY-NC-SA 3.0" in (card := (tmp_path / "out/README.md").read_text()) and str(tmp_path) not in card


def test_a_folder_is_not_mixed_with_another_corpus_or_other_files(street, tmp_path):
    street("--shard", "0/2")
    before = files_in(tmp_path / "out")
    assert "was begun with seed 0, not 1" in refusal(street, "--seed", 1)
    write_kitti(tmp_path / "kitti", [STREET[:1]])
    assert "was begun with other photos" in refusal(street)
    assert files_in(tmp_path / "out") == before
    assert "holds other files" in refusal(street, folder="kitti")


def test_a_false_start_gives_no_claim_on_what_is_put_in_the_folder_later(street, spatial_tasks, tmp_path):
    for photo in sorted((tmp_path / "kitti/image_2").iterdir())[1:]:
        photo.write_bytes(b"")
    assert "cannot be read as an image" in refusal(street, "--format", "qwen", "--processes", 1)
    for name, data in {"images/mine.jpg": png_of("mine"), "images/damaged.jpg": b"", "README.md": b"Mine"}.items():
        write(tmp_path / "out" / name, data)
    before, source = files_in(tmp_path / "out"), f"photos:{tmp_path}/out/images"
    said = refusal(spatial_tasks, "generate", "--n", 4, "--source", source, "--output", tmp_path / "out")
    assert ("holds other files" in said, files_in(tmp_path / "out")) == (True, before)


def test_workers_give_the_same_files_and_an_error_in_one_leaves_the_folder_free(street, tmp_path):
    street("--processes", 2, folder="two")
    street(folder="one")
    assert files_in(tmp_path / "one") == files_in(tmp_path / "two")
    for photo in (tmp_path / "kitti/image_2").iterdir():
        photo.write_bytes(b"")
    assert "cannot be read as an image" in refusal(street, "--processes", 2)
    assert files_in(tmp_path / "out") == {}


def test_a_card_that_someone_has_edited_is_kept(street, tmp_path, caplog):
    street("--shard", "0/2")
    write(card := tmp_path / "out/README.md", edited := card.read_bytes() + b"My own notes.")
    assert (street()["rows"], card.read_bytes(), "so it is kept" in caplog.text) == (60, edited, True)


@pytest.mark.parametrize("form", ["items", "trl", "verl"])
def test_parquet_loads_with_its_images_and_names_no_type_that_datasets_3_lacks(street, tmp_path, form):
    street("--format", form, n=4)
    [row, *_] = datasets.load_dataset(str(tmp_path / "out"), split="train")
    assert isinstance(row["images"][0], Image.Image)
    assert b"List" not in pq.read_schema(next((tmp_path / "out/data").iterdir())).metadata[b"huggingface"]


def test_a_run_that_met_a_damaged_photo_goes_on_without_it(street, tmp_path):
    (tmp_path / "kitti/image_2/000002.png").write_bytes(b"")
    assert "000002.png cannot be read as an image" in refusal(street)
    assert street("--skip-bad")["rows"] == 60
    assert "kitti-0-000002" not in pq.read_table(tmp_path / "out/data")["cluster"].to_pylist()


def test_a_source_that_runs_out_says_so(street, tmp_path, caplog):
    rows = street("--family", "absolute_size", n=500)["rows"]
    assert 0 < rows < 60 and f"ran out of different questions at {rows} of 500" in caplog.text
    assert yaml.safe_load((tmp_path / "out/generated.yaml").read_text())["rows"] == rows
    assert "gives no question" in refusal(street, "--family", "camera_motion", folder="none")


def test_trl_rows_load_and_their_completions_earn_the_whole_reward(street, tmp_path):
    street("--format", "trl")
    rows = datasets.load_dataset(str(tmp_path / "out"), split="train")[:]
    assert all(isinstance(image, Image.Image) for images in rows["images"] for image in images)
    assert trl_reward(completions=rows["completion"], **rows) == [1] * 60
    assert not any(trl_reward(completions=["I cannot tell."] * 60, **rows))


def test_datasets_does_not_take_a_corpus_for_an_earlier_one_of_the_same_name(street, tmp_path):
    for n in (4, 6):
        street("--format", "trl", folder=f"{n}/out", n=n)
        assert len(datasets.load_dataset(str(tmp_path / f"{n}/out"), split="train")) == n


def test_verl_rows_have_what_the_reward_needs(street, tmp_path):
    street("--format", "verl")
    rows = pq.read_table(tmp_path / "out/data").to_pylist()
    assert len(rows) == 60
    for row in rows:
        gold, extra = row["reward_model"]["ground_truth"], row["extra_info"]
        reply = extra["options"]["ABCD".index(gold)] if extra["options"] and "[" not in extra["options"][0] else gold
        assert verl_reward(row["data_source"], f"<answer>{reply}</answer>", gold, extra) == 1, row["prompt"]
        assert row["prompt"][0]["content"].count("<image>") == len(row["images"])


def test_qwen_rows_point_to_their_images(street, tmp_path):
    street("--format", "qwen")
    rows = read_jsonl(tmp_path / "out/conversations.jsonl")
    assert len({row["id"] for row in rows}) == 60
    for row in rows:
        assert [turn["from"] for turn in row["conversations"]] == ["human", "gpt"]
        assert row["conversations"][0]["value"].count("<image>") == len(row["image"]) > 0
        assert {Image.open(tmp_path / "out" / path).format for path in row["image"]} == {"JPEG"}


def test_a_user_can_add_a_family(street, tmp_path):
    file = write(tmp_path / "mine.py", FAMILY)
    assert street("--family", f"{file}:crowded,absolute_size", n=8)["families"] == {"absolute_size": 4, "crowded": 4}
    rows = [row for row in pq.read_table(tmp_path / "out/data").to_pylist() if "crowded" in row["id"]]
    assert {row["cluster"][-1]: row["gold"] for row in rows} == {"0": "yes", "1": "no", "2": "no", "3": "yes"}


def test_a_family_that_never_asks_does_not_run_for_ever(spatial_tasks, tmp_path, monkeypatch):
    monkeypatch.setattr("spatial_tasks.generate.stream._PATIENCE", 3)
    family = f"{write(tmp_path / 'mine.py', FAMILY)}:never"
    command = ("generate", "--n", 1, "-o", tmp_path / "out", "--family")
    assert "never found no question" in refusal(spatial_tasks, *command, family)
    assert spatial_tasks(*command, "counting", "--json")["rows"] == 1  # The folder is still free.


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["--family", "countng"], "Did you mean counting or"),
        (["--family", "absent.py:mine"], "Cannot load the family"),
        (["--format", "csv"], "one of: items, trl, qwen, verl"),
        (["--source", "kitti"], "kitti:DIR"),
        (["--source", "kitti:absent"], "has no label_2"),
        (["--source", "omni3d:absent.json"], "Cannot read absent.json"),
        (["--source", "photos:absent"], "no folder with photos"),
        (["--source", "rendered", "--images", "."], "--images is only for"),
        (["--shard", "2/2"], "Give I/N"),
    ],
)
def test_bad_arguments_are_explained_and_write_nothing(street, tmp_path, arguments, expected):
    assert expected in refusal(street, *arguments)
    assert not (tmp_path / "out").exists()


def test_the_missing_extra_is_named(spatial_tasks, tmp_path, monkeypatch):
    for name in [name for name in sys.modules if re.match("spatial_tasks.generate.rooms|embreex", name)]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "embreex", None)
    assert 'pip install ".[generate]"' in refusal(spatial_tasks, "generate", "--n", 1, "-o", tmp_path / "out")
