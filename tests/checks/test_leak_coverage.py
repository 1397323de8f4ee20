"""`spatial-tasks leaks` looks at every image that a row names, or says that it did not."""

import base64
import json
from random import Random

import pytest
from PIL import Image

from support.command import refusal
from support.files import encoded, jsonl, write, zipped
from support.leaks import incomplete_search
from support.runs import write_run


def photo(seed):
    return Image.frombytes("RGB", (8, 6), Random(seed).randbytes(144)).resize((160, 120), Image.Resampling.BICUBIC)


COPY, OTHER = encoded(photo("test"), "JPEG"), encoded(photo("other"), "JPEG")
COPY_AS_TEXT, OTHER_AS_TEXT = base64.b64encode(COPY).decode(), base64.b64encode(OTHER).decode()


@pytest.fixture
def train(tmp_path, monkeypatch):
    """A folder with an unrelated image, and a copy of the one that the task `mine` shows in its question q."""
    question = {"question": "Is it near?", "kind": "yesno", "gold": "no"}
    write(tmp_path / "tasks/mine.jsonl", jsonl(question | {"id": name, "media": [f"{name}.png"]} for name in "qr"))
    write(tmp_path / "tasks/mine.yaml", b"task: mine\nitems: mine.jsonl\n")
    write(tmp_path / "tasks/q.png", encoded(photo("test")))
    write(tmp_path / "tasks/r.png", encoded(photo("unseen")))
    monkeypatch.setenv("SPATIAL_TASKS_PATH", str(tmp_path / "tasks"))
    write(tmp_path / "train/copy.jpg", COPY)
    write(tmp_path / "train/other.jpg", OTHER)
    return tmp_path / "train"


@pytest.fixture
def search(train, spatial_tasks):
    def searched(rows, *arguments):
        file = write(train / "rows.jsonl", jsonl(rows))
        return spatial_tasks("leaks", file, "--task", "mine", *arguments, "--json")

    return searched


@pytest.mark.parametrize(
    "further",
    [
        {"reference": "copy.jpg"},
        {"views": {"left": "other.jpg", "right": ["copy.jpg"]}},
        {"meta": json.dumps({"goal": "copy.jpg"})},
        {"target": f"data:image/jpeg;base64,{COPY_AS_TEXT}"},
        {"target": COPY_AS_TEXT},
        {"target": "copy.jpg "},
        {"messages": [{"role": "tool", "content": "copy.jpg"}]},
        {"messages": [{"role": "user", "content": "Is it near? ![view](copy.jpg)"}]},
        {"messages": [{"role": "user", "content": 'Is it near? <img alt="view" src="copy.jpg">'}]},
        {"chosen": [{"role": "user", "content": [{"type": "image", "image": "copy.jpg"}]}]},
    ],
    ids=range(10),
)
def test_an_image_in_a_further_field_is_found(search, further):
    assert search([{"image": "other.jpg"} | further])["ids"] == ["q"]


@pytest.mark.parametrize(
    "row",
    [
        {"image": "copy.jpg", "bytes": len(COPY)},
        {"image": {"path": "copy.jpg", "bytes": len(COPY)}},
        {"bytes": OTHER_AS_TEXT, "path": "gone.jpg", "reference": "copy.jpg"},
    ],
    ids=range(3),
)
def test_a_field_named_bytes_hides_no_image(search, row):
    assert search([row])["ids"] == ["q"]


def test_a_row_with_several_objects_keeps_its_own_images(search):
    assert search([{"views": ["copy.jpg"], "camera": {"fov": 60}, "scene": {"name": "a"}}])["ids"] == ["q"]


@pytest.mark.parametrize(
    "row",
    [
        {"image": "other.jpg", "question": "What is in cat.png", "answer": "cat.png"},
        {"image": "other.jpg", "id": "17.jpg"},
        {"image": "other.jpg", "coco_url": "https://example.invalid/other.jpg"},
        {"image": OTHER_AS_TEXT, "file_name": "17.jpg"},
        {"image": "other.jpg", "answer": "Write <img src='cat.png'> or ![cat](cat.png)."},
        {"image": "other.jpg", "frame": "camera"},
    ],
    ids=range(6),
)
def test_a_name_that_stands_for_no_further_image_is_not_missed(search, row):
    found = search([row])
    assert (found["pictures"], found["unreadable"]) == (1, {})


@pytest.fixture
def incomplete(train, capsys):
    def searched(rows, *arguments):
        return incomplete_search(capsys, write(train / "rows.jsonl", jsonl(rows)), "--task", "mine", *arguments)

    return searched


def message(*parts):
    return {"messages": [{"role": "user", "content": list(parts)}]}


@pytest.mark.parametrize(
    "row",
    [
        {"image": "gone.jpg"},
        {"video": "gone.mp4"},
        {"image": "other.jpg", "reference": "gone.jpg"},
        {"image": "other.jpg", "reference": "https://example.invalid/a.jpg?size=2"},
        {"image": OTHER_AS_TEXT, "image_2": "gone.jpg"},
        {"image": OTHER_AS_TEXT, "video_url": "https://example.invalid/a.mp4"},
        {"views": [{"file_name": "other.jpg"}, {"file_name": "right/other.jpg"}]},
        {"image": OTHER_AS_TEXT} | message({"type": "image_url", "image_url": {"url": "https://example.invalid/a"}}),
        {"scene": "scene0011_00", "question": "<video> Is it near?"},
        message({"type": "image"}),
    ],
    ids=range(10),
)
def test_one_image_or_video_out_of_reach_makes_the_search_incomplete(incomplete, row):
    found = incomplete([{"image": "other.jpg"}, row], "--json")
    assert (found["complete"], found["ids"], found["unreadable_count"]) == (False, [], 1)


def test_rows_of_text_alone_leave_the_search_complete(search):
    assert search([{"image": "other.jpg"}, {"question": "Why?"}])["complete"]


def test_a_source_without_any_image_makes_the_search_incomplete(incomplete, train):
    found = incomplete([{"scene": "scene0011_00"}], train / "other.jpg", "--json")
    assert list(found["unreadable"]) == [str(train / "rows.jsonl")]


def test_a_search_of_some_questions_is_incomplete(incomplete, tmp_path, monkeypatch):
    monkeypatch.setenv("SPATIAL_TASKS_ITEMS", str(write(tmp_path / "some.txt", b"r")))
    assert "Unset SPATIAL_TASKS_ITEMS" in incomplete([{"image": "copy.jpg"}])


def test_an_incomplete_search_says_so_first_with_cause_and_remedy(incomplete, caplog):
    printed = incomplete([{"image": "other.jpg"}, {"image": "gone.jpg"}])
    assert printed.startswith("mine: the search is INCOMPLETE. At least 0 of 2 questions")
    assert "gone.jpg" in caplog.text and "Give --images" in caplog.text


def test_the_current_folder_is_named_in_full(train, capsys, caplog, monkeypatch):
    monkeypatch.chdir(train)
    write(train / "rows.jsonl", jsonl([{"image": "other.jpg"}, {"image": "gone.jpg"}]))
    incomplete_search(capsys, "rows.jsonl", "--task", "mine")
    assert f"it is not in {train}. " in caplog.text


@pytest.mark.parametrize(
    "command", ["score --without", "table --without", "report -o r.md --without", "report -o r.md --leaks"]
)
def test_no_score_is_given_without_the_ids_of_an_incomplete_search(
    incomplete, spatial_tasks, tmp_path, monkeypatch, command
):
    monkeypatch.chdir(tmp_path)
    incomplete([{"image": "copy.jpg"}, {"image": "gone.jpg"}], "--output", "ids.txt")
    arguments = [*command.split(), "ids.txt", write_run(tmp_path / "run.jsonl", "mine")]
    assert "ids.txt is from an incomplete search" in refusal(spatial_tasks, *arguments)


def test_the_ids_of_an_incomplete_search_serve_once_its_first_line_is_deleted(incomplete, spatial_tasks, tmp_path):
    incomplete([{"image": "copy.jpg"}, {"image": "gone.jpg"}], "--output", ids := tmp_path / "ids.txt")
    ids.write_text(ids.read_text().partition("\n")[2])
    assert spatial_tasks("score", write_run(tmp_path / "run.jsonl", "mine"), "--without", ids, "--json")["n"] == 1


@pytest.mark.parametrize("root", ["data", "data/coco", "data/coco/train", "data.zip"])
@pytest.mark.parametrize(
    "path",
    [
        "/mnt/cluster/coco/train/1.jpg",
        "D:\\sets\\coco\\train\\1.jpg",
        "\\\\server\\sets\\coco\\train\\1.jpg",
        "file:///D:/my%20sets/coco/train/1.jpg",
        "~/coco/train/1.jpg",
    ],
)
def test_another_machines_path_is_found_under_images(search, tmp_path, path, root):
    files = {"data/coco/train/1.jpg": COPY, "data/coco/val/1.jpg": OTHER, "data/1.jpg": OTHER}
    for name, data in (files | {"data.zip": zipped(files)}).items():
        write(tmp_path / name, data)
    assert search([{"image": path}], "--images", tmp_path / root)["ids"] == ["q"]


def test_each_path_goes_to_the_root_that_it_names(search, tmp_path):
    roots = [write(tmp_path / "val/1.jpg", OTHER).parent, write(tmp_path / "test/1.jpg", COPY).parent]
    rows = [{"image": "/mnt/val/1.jpg"}, {"image": "/mnt/test/1.jpg"}]
    [leak] = search(rows, "--images", roots[0], "--images", roots[1])["leaks"]
    assert leak["sample"].endswith("line 2")


@pytest.mark.parametrize(
    ("files", "roots", "paths"),
    [
        (["data/val/1.jpg"], ["data"], ["/mnt/train/1.jpg"]),
        (["data/1.jpg", "data/train/2.jpg"], ["data"], ["/mnt/train/1.jpg"]),
        (["a/1.jpg", "b/1.jpg"], ["a", "b"], ["/mnt/train/1.jpg"]),
        (["a/1.jpg", "b/2.jpg"], ["a", "b"], ["/mnt/b/1.jpg"]),
        (["data/rgb/1.jpg"], ["data"], ["/mnt/room1/rgb/1.jpg", "/mnt/room2/rgb/1.jpg"]),
    ],
)
def test_a_file_of_the_same_name_does_not_stand_in_for_another(incomplete, tmp_path, files, roots, paths):
    for name in files:
        write(tmp_path / name, OTHER)
    flags = [word for root in roots for word in ("--images", tmp_path / root)]
    found = incomplete([{"image": path} for path in ("other.jpg", *paths)], *flags, "--json")
    [where] = found["unreadable"]
    assert where.startswith(paths[-1])
