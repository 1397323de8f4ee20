"""SpatialCorpus on a loopback Hub. Its rows are made up, in the form that its authors' trainer reads."""

import json

import pytest

from support.annotated import texture
from support.command import refusal
from support.files import encoded, jsonl, read_jsonl, write, zipped

IMAGES = {f"SpatialCorpus/images/set/{number}.png": encoded(texture(number)) for number in range(3)}
TURNS = [{"from": "human", "value": "<image>\nHow far is it?"}, {"from": "gpt", "value": "2 m"}]
PATHS = ["./images/set/0.png", ["/their/disk/SpatialCorpus/images/set/1.png", "images/set/0.png"], "images/set/2.png"]


@pytest.fixture
def publish(hub):
    def call(rows=tuple({"image": path, "conversations": TURNS, "depth": 2.5} for path in PATHS)):
        parts = {"absolute_depth": rows, "homography": []}
        files = {
            f"SpatialCorpus/jsons/SpatialCorpus_{name}.json": json.dumps(own).encode() for name, own in parts.items()
        }
        archive = zipped({"SpatialCorpus/images/other.png": bytes(3_000_000)} | IMAGES | files)
        hub.commit("haoningwu/SpatialCorpus", {"SpatialCorpus.zip": archive})

    return call


def test_parts_are_listed_with_the_caveat(publish, spatial_tasks, caplog):
    publish()
    assert [one["part"] for one in spatial_tasks("spatialcorpus", "--json")] == ["absolute_depth", "homography"]
    assert "No row of SpatialCorpus has been seen" in caplog.text


def test_a_part_is_fetched_alone_and_resumes(publish, hub, spatial_tasks, tmp_path):
    publish()
    sent = []
    hub.interfere = lambda request, response: (sent.append(len(response.body) * (request.command == "GET")), response)[
        1
    ]
    [first] = spatial_tasks("spatialcorpus", "absolute_depth", "-o", tmp_path / "out", "--limit", 2, "--json")
    assert (first["rows"], first["pictures"]) == (2, 2)
    spatial_tasks("spatialcorpus", "absolute_depth", "-o", tmp_path / "out")
    rows = read_jsonl(tmp_path / "out/absolute_depth.jsonl")
    assert [[(tmp_path / "out" / path).read_bytes() for path in row["image"]] for row in rows] == [
        [list(IMAGES.values())[number] for number in numbers] for numbers in ([0], [1, 0], [2])
    ]
    assert rows[0]["conversations"] == TURNS and rows[0]["depth"] == 2.5 and sum(sent) < 500_000


def test_leaks_checks_a_fetched_part(publish, spatial_tasks, tmp_path, monkeypatch):
    publish()
    spatial_tasks("spatialcorpus", "absolute_depth", "-o", tmp_path / "out")
    for number in (1, 9):
        write(tmp_path / f"{number}.jpg", encoded(texture(number), "JPEG"))
    rows = [
        {"id": f"q{n}", "question": "Is it near?", "kind": "yesno", "gold": "no", "media": [f"{n}.jpg"]} for n in (1, 9)
    ]
    write(tmp_path / "mine.jsonl", jsonl(rows))
    monkeypatch.setenv("SPATIAL_TASKS_PATH", str(write(tmp_path / "mine.yaml", b"task: mine\nitems: mine.jsonl")))
    assert spatial_tasks("leaks", tmp_path / "out/absolute_depth.jsonl", "--task", "mine", "--json")["ids"] == ["q1"]


def test_the_whole_archive_is_never_downloaded(publish, hub, spatial_tasks, tmp_path):
    publish()
    hub.ranges = False
    assert "the whole of it has 3 MB" in refusal(spatial_tasks, "spatialcorpus")
    assert not list(tmp_path.rglob("*.zip"))


@pytest.mark.parametrize(
    ("part", "rows", "expected"),
    [
        ("absolute_dept", [], "Did you mean absolute_depth?"),
        ("absolute_depth", [{"picture": "0.png"}], "row 1 has no paths under `image`, only the fields picture"),
        ("absolute_depth", [{"image": "elsewhere/0.png"}], "row 1 shows elsewhere/0.png, which the archive lacks"),
    ],
)
def test_what_is_not_as_expected_is_named(publish, spatial_tasks, tmp_path, part, rows, expected):
    publish(rows)
    assert expected in refusal(spatial_tasks, "spatialcorpus", part, "-o", tmp_path / "out")
