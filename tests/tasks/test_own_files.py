"""The forms in which people have the questions and images of their own benchmarks."""

import base64
import io
import json

import pytest
from PIL import ExifTags, Image

from spatial_tasks import SpatialTasksError
from spatial_tasks.benchmarks import get_benchmark
from spatial_tasks.tasks import load_task
from support.clips import SHADES, animation, clip, grey, shades
from support.files import colour_of, encoded, jsonl, png_of, write, zipped
from support.layouts import table


@pytest.fixture
def load(tmp_path, monkeypatch):
    def call(name, content):
        write(tmp_path / name, content)
        task = write(tmp_path / f"{name}.yaml", f"task: mine\nitems: {name}".encode())
        monkeypatch.setenv("SPATIAL_TASKS_PATH", str(task))
        return load_task("mine")

    return call


def test_a_phones_photo_is_upright_in_ones_own_task_and_as_stored_in_a_benchmark(load, annotations, tmp_path):
    photo, exif = Image.new("RGB", (40, 20), "white"), Image.Exif()
    photo.paste("black", (0, 0, 20, 20))
    exif[ExifTags.Base.Orientation] = 6  # Its left side is its top.
    photo.save(saved := io.BytesIO(), "JPEG", exif=exif)
    for place in (tmp_path / "a.jpg", annotations / "spatialmqa/images/a.jpg"):
        write(place, saved.getvalue())
    task = load(
        "a.jsonl", jsonl([{"id": 1, "question": "Is it dark?", "kind": "yesno", "gold": "no", "media": "a.jpg"}])
    )
    [stored] = task.media.stored("a.jpg")
    for image in (stored.decoded(), Image.open(io.BytesIO(stored.plain_file("items").read_bytes()))):
        assert (image.size, image.getpixel((15, 5)), image.getexif()) == ((20, 40), (0, 0, 0), {})
    assert get_benchmark("spatialmqa").media().open("images/a.jpg")[0].size == (40, 20)


GREYS = [grey(shade) for shade in SHADES[:20]]


@pytest.fixture
def showing(load, tmp_path):
    def task_with(name, data):
        write(tmp_path / name, data)
        return load("a.jsonl", jsonl([{"id": 1, "question": "Is it?", "kind": "yesno", "gold": "no", "media": name}]))

    return task_with


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("a.m4v", clip),
        ("A.MTS", lambda images: clip(images, "mpegts")),
        ("a.264", lambda images: clip(images, "h264")),
        ("a.gif", animation),
        ("an mp4.gif", clip),
        ("a.apng", lambda images: animation(images, "PNG")),
    ],
)
def test_a_video_of_any_kind_is_sampled_and_its_settings_need_no_media(showing, monkeypatch, tmp_path, name, make):
    monkeypatch.setenv("SPATIAL_TASKS_FRAMES", "3")
    assert shades(showing(name, make(GREYS)).media.open(name)) == pytest.approx(SHADES[5:20:5], abs=6)
    (tmp_path / name).unlink()
    assert load_task("mine").origin.settings["frames"] == 3


@pytest.mark.parametrize(
    ("fields", "start"),
    [
        ({"media": ["a.mp4"]}, "<a.mp4>Is it?"),
        ({"media": ["a.png", "b.gif"]}, "<a.png><b.gif>Is it?"),
        ({"media": ["a.mp4", "b.mov"]}, "Video 1: <a.mp4>\nVideo 2: <b.mov>\nIs it?"),
        ({"media": ["a.png", "b.mp4", "c.GIF"]}, "Image 1: <a.png>\nVideo 1: <b.mp4>\nGIF 1: <c.GIF>\nIs it?"),
        ({"media": ["a.mp4", "b.mov"], "prompt": "Say."}, "<a.mp4><b.mov>Say."),
    ],
)
def test_the_default_prompt_says_where_a_video_ends(load, fields, start):
    task = load("a.jsonl", jsonl([{"id": 1, "question": "Is it?", "kind": "yesno", "gold": "no"} | fields]))
    parts = task.prompt(task.items["1"]).parts
    assert "".join(part if isinstance(part, str) else f"<{part.path}>" for part in parts).startswith(start)


def test_ones_own_video_is_sampled_evenly_in_time(showing, monkeypatch):
    monkeypatch.setenv("SPATIAL_TASKS_FRAMES", "3")
    task = showing("a.gif", animation(GREYS, duration=[20] * 19 + [5000]))
    assert shades(task.media.open("a.gif")) == pytest.approx([SHADES[19]] * 3, abs=3)


@pytest.mark.parametrize(
    ("name", "data"),
    [("a.gif", animation(GREYS[:1])), ("a.gif", encoded(grey(0), "JPEG")), ("a.jpg", animation(GREYS[:2], "MPO"))],
    ids=["a still GIF", "a JPEG named as a GIF", "a photo with a preview"],
)
def test_a_still_stays_one_image(showing, name, data):
    [image] = showing(name, data).media.stored(name)
    assert (image.data, image.moment) == (data, None)


@pytest.mark.parametrize(
    ("name", "data", "remedy"),
    [
        ("a.webp", animation(GREYS[:2], "WEBP"), "convert it to a GIF or an MP4"),
        ("a.png", animation(GREYS[:2], "PNG"), r"end its name with \.apng"),
        ("a.jpg", animation(GREYS[:2]), r"end its name with \.gif"),
        ("recording", clip(GREYS), r"a video's suffix, such as \.mp4"),
    ],
    ids=["WebP", "PNG", "GIF", "no suffix"],
)
def test_a_video_with_an_images_name_is_refused(showing, name, data, remedy):
    with pytest.raises(SpatialTasksError, match=rf"^Cannot show .*{name} .*{remedy}"):
        showing(name, data).media.prepare([name])


@pytest.mark.parametrize(
    ("name", "data"), [("a.mkv", clip(GREYS, "matroska")), ("a.png", png_of("a"))], ids=["video", "image"]
)
def test_ones_own_damaged_file_is_named_and_is_not_to_be_deleted(showing, name, data):
    media = showing(name, data[: len(data) * 3 // 4]).media
    for use in (lambda: media.prepare([name]), lambda: media.open(name)):
        with pytest.raises(SpatialTasksError, match=rf"{name} \(.+\)\. Replace it with a good copy\.$"):
            use()


def test_deeply_nested_yaml_is_refused_in_one_message(tmp_path, monkeypatch):
    task = write(tmp_path / "deep.yaml", b"task: mine\nitems: " + b"[" * 5000 + b"]" * 5000)
    monkeypatch.setenv("SPATIAL_TASKS_PATH", str(task))
    with pytest.raises(SpatialTasksError, match="nested too deeply"):
        load_task("mine")


ROWS = [
    {"id": "007", "question": "Where is it?", "kind": "choice", "gold": "B", "options": ["left", "right"], "media": []},
    {"id": "b", "question": "How far, in é?", "kind": "length", "gold": 2.5, "unit": "m", "media": ["a.png", "b.png"]},
    {"id": "c", "question": "Is it?", "kind": "yesno", "gold": "no", "media": "a.png", "categories": {"topic": "None"}},
]
COLUMNS = dict.fromkeys(("options", "unit", "categories", "A", "B"), "")
CELLS = [COLUMNS | {key: json.dumps(v) if isinstance(v, list | dict) else v for key, v in row.items()} for row in ROWS]


@pytest.mark.parametrize(
    "content",
    [
        table(CELLS, ","),
        table([{key: f" {cell}" if key != "question" else cell for key, cell in row.items()} for row in CELLS]),
        table(CELLS).decode().encode("utf-16"),
        b"\xef\xbb\xbf" + table([CELLS[0] | {"options": "", "A": "left", "B": "right"}, *CELLS[1:]], ";"),
    ],
    ids=["commas", "spaces", "tabs", "a column for each option"],
)
def test_a_table_gives_the_same_questions_as_json_lines(load, content):
    assert load("a.csv", content).items == load("a.jsonl", jsonl(ROWS)).items


def test_a_decimal_comma_in_a_gold_is_refused(load):
    with pytest.raises(SpatialTasksError, match=r"row 1: the gold '2,500' is not a plain number"):
        load("a.csv", table([CELLS[1] | {"gold": "2,500"}], ";"))


def test_a_vlmevalkit_tsv(load, tmp_path):
    one, two = (base64.b64encode(png_of(name)).decode() for name in ("one", "two"))
    write(tmp_path / "loose.png", png_of("loose"))
    rows = [
        {"index": 0, "answer": "B", "A": "left", "B": "None", "image": one, "hint": "Face north.", "category": "Side"},
        {"index": 1, "answer": "3", "image": str([one, two]), "image_path": "['x.jpg', 'y.jpg']"},
        {"index": 2, "answer": "Yes", "image": "0"},
        {"index": 3, "answer": "1.5 meters", "image_path": "['loose.png']"},
        {"index": 4, "answer": "No entry sign", "image_path": "loose.png"},
    ]
    blank = dict.fromkeys(("A", "B", "C", "image", "image_path", "hint", "category"), "") | {"question": "Which?"}
    task = load("mine.tsv", table([blank | row for row in rows]))
    items = [task.items[str(index)] for index in range(5)]
    assert [(item.kind, item.target) for item in items] == [
        *(("choice", "B"), ("count", "3"), ("yesno", "yes"), ("length", "1.5 m"), ("phrase", "no entry sign")),
    ]
    assert task.prompt(items[0]).text == "Face north.\nWhich?\nA. left\nB. None\nAnswer with the letter."
    assert (items[0].categories, items[2].cluster) == ({"category": "Side"}, items[0].cluster)
    shown = [[image.getpixel((0, 0)) for path in item.media for image in task.media.open(path)] for item in items]
    assert shown == [list(map(colour_of, names.split())) for names in ("one", "one two", "one", "loose", "loose")]


@pytest.mark.parametrize(
    ("cells", "kind", "target", "options"),
    [
        ({"answer": "B", "A": "left", "B": "right", "x": 120, "y": 44}, "choice", "B", ["A", "B"]),
        ({"answer": "C", "A": "left", "B": "", "C": "up"}, "choice", "C", ["A", "C"]),
        ({"answer": "2", "question": "How far is it, in meters?"}, "length", "2 m", []),
        ({"answer": "3.0", "question": "How many chairs?"}, "count", "3", []),
        ({"answer": "3", "kind": "number", "A": "cup", "B": "mug"}, "number", "3", []),
    ],
)
def test_the_kind_and_options_of_a_vlmevalkit_row(load, cells, kind, target, options):
    row = {"index": 0, "question": "Which?", "image_path": str(["a.jpg", "kid's room.jpg"])} | cells
    [item] = load("mine.tsv", table([row])).items.values()
    assert (item.kind, item.target, list(item.options or ())) == (kind, target, options)
    assert item.media == ("a.jpg", "kid's room.jpg")


@pytest.mark.parametrize("answer", ["B", "['cup', 'mug']"])
def test_an_answer_that_cannot_stand_without_options_is_refused(load, answer):
    with pytest.raises(SpatialTasksError, match="needs options, in the columns A, B"):
        load("mine.tsv", table([{"index": 0, "question": "Which?", "answer": answer, "image_path": "a.jpg"}]))


def test_a_cut_off_row_of_questions_is_not_silent(load, caplog):
    load("a.csv", b"id,question,kind,gold,media,A,B,C\n1,Where?,choice,A,[],left,ri")
    assert "may be cut off" in caplog.text


def test_a_missing_image_is_not_taken_from_an_archive_that_lies_beside_the_questions(load, tmp_path):
    write(tmp_path / "backup.zip", zipped({"train/a.png": png_of("other")}))
    with pytest.raises(SpatialTasksError, match=r"Missing media: a\.png"):
        load("a.jsonl", jsonl(ROWS[2:])).media.prepare(["a.png"])
