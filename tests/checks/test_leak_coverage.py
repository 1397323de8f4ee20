"""`spatial-tasks leaks` looks at every image that a row names, or says that it did not."""

import base64
import json
from random import Random

import pytest
from PIL import Image

from support.files import encoded, jsonl, write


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
    ],
    ids=range(5),
)
def test_a_name_that_stands_for_no_further_image_is_not_missed(search, row):
    found = search([row])
    assert (found["pictures"], found["unreadable"]) == (1, {})
