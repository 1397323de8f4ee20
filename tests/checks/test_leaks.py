"""`spatial-tasks leaks`."""

import base64
import io
import json
import multiprocessing
from random import Random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from PIL import Image, ImageOps

from spatial_tasks.checks.leaks import fingerprints, hashing
from spatial_tasks.checks.leaks.fingerprints import FingerprintIndex, fingerprint, fingerprints_of_copies
from spatial_tasks.checks.leaks.samples import Sample, SampleImage
from spatial_tasks.tasks import load_task
from support.clips import animation
from support.command import refusal
from support.files import MQA_ROWS, encoded, jsonl, read_jsonl, shared, write, zipped
from support.layouts import video
from support.leaks import incomplete_search
from support.runs import write_run

JUG = MQA_ROWS[0]["question"]


def photo(name, size=(160, 120)):
    return Image.frombytes("RGB", (8, 6), Random(name).randbytes(144)).resize(size, Image.Resampling.BICUBIC)


COPY = encoded(ImageOps.mirror(photo("1.jpg")).resize((100, 100)), "JPEG", quality=50)
OTHER = encoded(photo("other"), "JPEG")
URL = f"data:image/jpeg;base64,{base64.b64encode(COPY).decode()}"


@pytest.fixture
def train(annotations, tmp_path):
    """A folder with a copy of the image of the questions 0 and 1, and an unrelated one."""
    for row in MQA_ROWS:
        write(annotations / "spatialmqa/images" / row["image"], encoded(photo(row["image"]), "JPEG", quality=95))
    write(tmp_path / "train/coco/a b.jpg", COPY)
    write(tmp_path / "train/coco/1.jpg", OTHER)
    return tmp_path / "train"


@pytest.fixture
def leaks(spatial_tasks):
    return lambda *arguments, task="spatialmqa": spatial_tasks("leaks", *arguments, "--task", task, "--json")


def parquet(rows):
    pq.write_table(pa.Table.from_pylist(rows), buffer := io.BytesIO())
    return buffer.getvalue()


def llava(image, text=JUG):
    return {
        "id": 1,
        "image": image,
        "conversations": [{"from": "human", "value": f"<image>\n{text.upper()} Be brief."}],
    }


def chat(*parts):
    return {"messages": [{"role": "user", "content": [*parts, {"type": "text", "text": JUG}]}]}


FORMATS = {
    "llava.json": json.dumps([llava("coco/1.jpg"), {"conversations": []}, llava("coco/a b.jpg")], indent=1).encode(),
    "windows.json": json.dumps([llava(["coco\\1.jpg", "coco\\a b.jpg"])]).encode("utf-16"),
    "bom.json": json.dumps([llava("./coco/a b.jpg")]).encode("utf-8-sig"),
    "nan.json": json.dumps([llava("coco/a b.jpg") | {"weight": float("nan")}]).encode(),
    "qwen.json": json.dumps([{"conversations": [{"value": f"Picture 1: <img>coco/a b.jpg</img>\n{JUG}"}]}]).encode(),
    "factory.jsonl": jsonl([{"messages": [{"role": "user", "content": f"<image>{JUG}"}], "images": ["coco/a b.jpg"]}]),
    "qwen2.jsonl": jsonl([chat({"type": "image", "image": "file://coco/a%20b.jpg"})]),
    "openai.jsonl": jsonl([chat({"type": "image_url", "image_url": {"url": URL, "detail": "low"}})]),
    "transformers.jsonl": jsonl([chat({"type": "image", "path": "coco/a b.jpg"})]),
    "base64.jsonl": jsonl([{"image": URL.partition(",")[2], "image_path": "gone.jpg", "question": JUG}]),
    "hub.parquet": parquet([chat({"type": "image"}) | {"images": [{"bytes": COPY, "path": "gone.jpg"}]}]),
    "text.parquet": parquet([{"messages": json.dumps(chat({"type": "image", "url": URL})["messages"])}]),
    "items.jsonl": jsonl([{"id": "x", "question": JUG, "kind": "yesno", "gold": "no", "media": ["coco/a b.jpg"]}]),
    "all.zip": zipped({"set/rows.jsonl": jsonl([llava("x/a.jpg")]), "set/x/a.jpg": COPY, "__MACOSX/._a.jpg": b""}),
}


@pytest.mark.parametrize("name", FORMATS)
def test_it_reads_what_people_train_on(train, leaks, name):
    found = leaks(write(train / name, FORMATS[name]))
    assert (found["ids"], found["unreadable"]) == (["0", "1"], {})
    assert [leak["same_words"] for leak in found["leaks"]] == [True, False]


def test_it_reads_folders_and_zips_of_images(train, leaks, tmp_path):
    (train / "coco/loop").symlink_to(train)
    write(train / "README.md", b"Notes")
    archive = write(tmp_path / "images.zip", zipped({"top/coco/a b.jpg": COPY, "top/frame": OTHER}))
    for source in (train, archive):
        found = leaks(source)
        assert (found["ids"], found["pictures"], found["unreadable"]) == (["0", "1"], 2, {})
    rows = write(tmp_path / "elsewhere/rows.jsonl", jsonl([llava("coco/a b.jpg")]))
    assert "Give --images" in refusal(leaks, rows)
    assert [leaks(rows, "--images", root, "--same-words")["ids"] for root in (train, archive)] == [["0"], ["0"]]


def test_a_shared_template_or_file_name_is_no_leak(train, leaks, tmp_path):
    rows = write(train / "rows.jsonl", jsonl(llava("coco/1.jpg", row["question"]) for row in MQA_ROWS))
    assert leaks(rows, "--output", tmp_path / "ids.txt")["ids"] == []
    assert (tmp_path / "ids.txt").read_text() == ""


def test_its_ids_go_to_without(train, spatial_tasks, tmp_path):
    printed = spatial_tasks("leaks", train, "--task", "spatialmqa", "--output", tmp_path / "ids.txt")
    assert "2 of 4 questions have an image in the training data, 0 of them with the same words." in printed
    run = write_run(tmp_path / "run.jsonl", "spatialmqa")
    assert spatial_tasks("score", run, "--without", tmp_path / "ids.txt", "--json")["n"] == 2


def test_it_names_what_it_cannot_read_and_goes_on(train, capsys, caplog):
    write(train / "cut.jpg", COPY[:-200])
    write(train / "shards.tar", b"")
    write(train / "broken.json", b'[{"image": "coco/1.jpg"}, {"ima')
    write(train / "rows.jsonl", jsonl([llava("gone\x1b.jpg"), llava("https://example.invalid/a.jpg")]))
    found = incomplete_search(capsys, train, "--task", "spatialmqa", "--json")
    assert (found["ids"], found["unreadable_count"]) == (["0", "1"], 5)
    for name in ("cut.jpg", "shards.tar", "broken.json, line 1", "gone\ufffd.jpg", "nothing is downloaded"):
        assert name in caplog.text


def test_bad_sources_are_refused(train, leaks, tmp_path):
    assert "no file, folder or task" in refusal(leaks, tmp_path / "nowhere")
    assert "No image could be read" in refusal(leaks, write(tmp_path / "text.jsonl", jsonl([{"text": JUG}])))
    assert "whole zip" in refusal(leaks, write(tmp_path / "a.zip", b"junk"))
    rows = write(train / "rows.jsonl", jsonl([llava("coco/1.jpg")]))
    assert "would overwrite" in refusal(leaks, rows, "--output", rows)
    write(next((tmp_path / "cache/leaks").glob("*.sqlite")), b"junk" * 1000)
    assert "Delete it" in refusal(leaks, rows)


def test_the_ids_replace_only_ids_that_we_wrote(train, leaks):
    rows = write(train / "ref.jsonl", before := jsonl([llava("coco/1.jpg")]))
    assert ("or delete it" in refusal(leaks, train, "--output", rows), rows.read_bytes()) == (True, before)
    leaks(train, "--output", train / "ids.txt")
    leaks(rows, "--output", train / "ids.txt")
    assert (train / "ids.txt").read_text() == ""


def test_images_are_decoded_once_unless_they_change(train, leaks, monkeypatch):
    decoded, decode = [], fingerprints.decode_image
    leaks(train)
    monkeypatch.setattr(fingerprints, "decode_image", lambda data, **how: decoded.append(data) or decode(data, **how))
    assert (leaks(train)["ids"], decoded) == (["0", "1"], [])
    write(train / "coco/a b.jpg", OTHER)
    assert (leaks(train)["ids"], decoded) == ([], [OTHER])


def test_workers_keep_the_order_and_the_stream_is_read_only_two_batches_ahead(monkeypatch, recwarn):
    monkeypatch.setattr(hashing, "cpu_count", lambda: 2)
    monkeypatch.setattr(hashing, "_IMAGES_A_CORE", 6)
    monkeypatch.setattr(hashing, "_IMAGES_BEFORE_WORKERS", 0)
    images = [encoded(photo(number, (16, 12))) for number in range(60)]
    stream = iter(
        [Sample(str(number), [SampleImage("", image), SampleImage("", b"junk")]) for number, image in enumerate(images)]
    )
    with hashing.open_hasher(frames=1) as hasher:
        hashed = hasher.hashed(stream, fingerprint)
        for image in images[:18]:
            _, outcomes = next(hashed)
            assert outcomes == [fingerprint(image), "it is not an image"]
    assert next(stream).where == "24"
    assert not multiprocessing.active_children() and not recwarn.list


def test_a_later_frame_of_an_animation_is_found(train, leaks, tmp_path):
    frames = [photo("another"), photo("1.jpg")]
    assert leaks(write(tmp_path / "clips/a.apng", animation(frames, "PNG")).parent)["ids"] == ["0", "1"]


def test_an_export_and_a_video_are_found(everything, spatial_tasks, leaks, tmp_path, monkeypatch):
    monkeypatch.setenv("SPATIAL_TASKS_TIMESTAMPS", "1")  # They are drawn only for a model.
    spatial_tasks("export", "spatialmqa_train", "--output", tmp_path / "export")
    assert leaks(tmp_path / "export")["ids"] == leaks("spatialmqa_train")["ids"] == ["3"]
    write(tmp_path / "clip.mp4", video(range(0, 240, 8)))
    rows = write(tmp_path / "rows.jsonl", jsonl([{"video": "clip.mp4"}]))
    filmed = {id_ for id_, item in load_task("sibench").items.items() if item.media[0].endswith(".mp4")}
    assert set(leaks(rows, task="sibench")["ids"]) == filmed != set()


def test_scenes_that_differ_in_one_object_are_told_apart():
    task = load_task("spatial_demo")
    images = list({task.media.stored(path)[0].data: None for path in task.media_paths(task.items.values())})
    index = FingerprintIndex(list(map(fingerprints_of_copies, images)))
    for number, data in enumerate(images):
        image = Image.open(io.BytesIO(data))
        assert set(index.close_to(fingerprint(encoded(image.reduce(2), "JPEG")))) == {number}


def test_a_photo_is_found_whether_or_not_its_exif_orientation_was_applied():
    exif = Image.Exif()
    exif[0x0112] = 6
    index = FingerprintIndex([fingerprints_of_copies(encoded(photo("a"), "JPEG", exif=exif))])
    for copy in (photo("a"), photo("a").rotate(-90, expand=True)):
        assert list(index.close_to(fingerprint(encoded(copy, "JPEG")))) == [0]


def test_real_photos_are_found_resized_recompressed_and_flipped():
    files = sorted(file for ending in ("jpg", "png") for file in shared("data").rglob(f"*.{ending}"))
    index = FingerprintIndex([fingerprints_of_copies(file.read_bytes()) for file in files])
    for number, file in enumerate(files):
        image = Image.open(file).convert("RGB")
        for copy in (ImageOps.mirror(image.reduce(2)), ImageOps.flip(image.resize((224, 224)))):
            assert set(index.close_to(fingerprint(encoded(copy, "JPEG", quality=30)))) == {number}


def test_it_finds_spatialmqas_81_photos_among_stand_ins_with_their_names(leaks, tmp_path, monkeypatch):
    names = {}
    for split in ("train", "test"):
        file = write(tmp_path / f"root/spatialmqa/{split}.jsonl", shared(f"data/spatialmqa/{split}.jsonl").read_bytes())
        names[split] = [row["image"] for row in read_jsonl(file)]
    for name in {*names["train"], *names["test"]}:
        write(tmp_path / "root/spatialmqa/images" / name, encoded(photo(name, (48, 36)), "JPEG"))
    monkeypatch.setenv("SPATIAL_TASKS_DATA", str(tmp_path / "root"))
    found = leaks("spatialmqa_train")
    assert found["ids"] == [str(row) for row, name in enumerate(names["test"]) if name in set(names["train"])]
    assert len({leak["picture"] for leak in found["leaks"]}) == 81


def test_fields_of_any_name_wrapped_rows_and_folders_of_frames(train, leaks):
    rows = [
        {"filename": "coco/a b.jpg", "text": "What is this?"},
        {"filename": "coco/1.jpg", "text": JUG},
        {"text": "Hi"},
    ]
    for content in ({"version": 1, "data": rows}, dict(enumerate(rows))):
        found = leaks(write(train / "rows.json", json.dumps(content).encode()))
        assert (found["ids"], found["samples"], found["samples_without_pictures"]) == (["0", "1"], 3, 1)
        assert not found["leaks"][0]["same_words"]
    write(train / "dataset_info.json", json.dumps({"mine": {"file_name": "rows.json"}}).encode())
    assert leaks(train)["unreadable"] == {}
    assert leaks(write(train / "frames.jsonl", jsonl([{"video": "coco"}])))["ids"] == ["0", "1"]


def test_small_objects_on_one_background_are_told_apart():
    def scene(seed):
        random, image = Random(seed), Image.linear_gradient("L").resize((480, 320)).convert("RGB")
        for _ in range(3):
            x, y = random.randrange(450), random.randrange(290)
            image.paste(random.choice(["red", "blue", "green", "yellow"]), (x, y, x + 24, y + 24))
        return encoded(image, "JPEG")

    index = FingerprintIndex([fingerprints_of_copies(scene(seed)) for seed in range(40)])
    assert [seed for seed in range(200) if list(index.close_to(fingerprint(scene(seed))))] == list(range(40))


def test_matches_among_images_that_all_look_alike_are_called_doubtful(annotations, leaks, tmp_path, caplog):
    def page(number):
        image = photo("page", (640, 480))
        image.paste("black", (50 * number, 0, 50 * number + 6, 6))
        return encoded(image)

    write(annotations / "spatialmqa/test.jsonl", jsonl(MQA_ROWS[0] | {"image": f"{n}.png"} for n in range(4)))
    for number in range(4):
        write(annotations / f"spatialmqa/images/{number}.png", page(number))
    assert leaks(write(tmp_path / "other.png", page(9)))["doubtful_ids"] == ["0", "1", "2", "3"]
    assert "may be no leaks" in caplog.text
