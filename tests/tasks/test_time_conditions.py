"""`_one_frame` and `_shuffled`, and what the mirror does to a video."""

import numpy as np
import pytest

from spatial_tasks import SpatialTasksError
from spatial_tasks.catalog.names import matching
from spatial_tasks.catalog.specs import all_offers, get_spec
from spatial_tasks.conditions.time.shuffled import wrong_order
from spatial_tasks.options import TaskOptions
from spatial_tasks.scoring import score_reply
from spatial_tasks.tasks import load_task
from support.files import jsonl, png_of, write
from support.layouts import video

CLIP = video(range(0, 210, 10), size=(128, 96))
QUESTION = {"question": "Is the cat there?", "kind": "yesno", "gold": "yes"}
ROWS = [
    {"id": "clip", "media": ["clip.mp4"]},
    {"id": "both", "media": ["map.png", "clip.mp4"]},
    {"id": "photo", "media": ["map.png"]},
]


@pytest.fixture
def own(tmp_path):
    """Load a task of one's own with these rows, under a condition."""
    write(tmp_path / "clip.mp4", CLIP)
    write(tmp_path / "map.png", png_of("map"))

    def load(ending, rows=ROWS, **options):
        write(tmp_path / "rows.jsonl", jsonl([QUESTION | row for row in rows]))
        write(tmp_path / "mine.yaml", b"task: mine\nitems: rows.jsonl")
        return load_task(f"mine{ending}", TaskOptions(task_path=tmp_path, **options))

    return load


def shown(task, id_):
    return [part for part in task.stored_parts(task.items[id_]) if not isinstance(part, str)]


def shade(frame):
    return round(frame.decoded().getpixel((120, 90))[0], -1)


@pytest.mark.parametrize("length", [2, 3, 4, 5, 8, 32, 1000])
def test_a_wrong_order_moves_every_frame_and_is_not_the_reverse(length):
    places = list(range(length))
    for number in range(3 if length > 32 else 60):
        order = wrong_order(length, video=f"{number}.mp4")
        assert sorted(order) == places
        assert not any(frame == place for place, frame in enumerate(order))
        assert length == 2 or order != places[::-1]


def test_the_order_is_fixed_by_the_video():
    assert wrong_order(8, video="a.mp4") == [2, 6, 1, 5, 7, 3, 4, 0]
    assert wrong_order(8, video="b.mp4") != wrong_order(8, video="a.mp4")


@pytest.mark.parametrize("way", ["frames", "native"])
def test_one_frame_is_the_middle_one_as_an_image_and_pairs_with_the_plain_run(own, way):
    task = own("_one_frame", frames=4, video=way)
    [photo, frame] = shown(task, "both")
    assert (photo.data, shade(frame), frame.moment.seconds) == (png_of("map"), 100, 1)
    assert task.shown_media(task.items["both"]) == [photo, frame]
    assert not any(map(task.condition.is_video, task.media_paths(task.items.values())))
    assert task.left_out == {"photo": "no video"}
    assert task.origin.settings == own("", frames=4, video=way).origin.settings
    assert score_reply(task.items["clip"], "yes", task.origin).plain_task == "mine"


@pytest.mark.parametrize("frames", [2, 6, 50])
def test_shuffled_frames_take_the_times_of_their_places(own, frames):
    plain, task = own("", frames=frames), own("_shuffled", frames=frames)
    before, after = shown(plain, "clip"), shown(task, "clip")
    assert {frame.data for frame in after} == {frame.data for frame in before}
    assert all(old.data != new.data and old.moment == new.moment for old, new in zip(before, after, strict=True))
    assert shown(task, "both") == [*shown(plain, "photo"), *after]
    prompt = task.prompt(task.items["both"])
    assert prompt.text == plain.prompt(plain.items["both"]).text
    assert list(map(task.condition.is_video, prompt.images)) == [False, True]


def clock(frame):
    """Where a frame's top left corner is white, which the video itself never is."""
    return np.asarray(frame.decoded().convert("L"))[:20, :50] > 235


def test_timestamps_are_drawn_only_on_frames_and_only_when_asked(own):
    assert not any(clock(frame).any() for frame in shown(own("", frames=2), "clip"))
    photo, first, second = shown(own("", frames=2, timestamps=True), "both")
    assert photo.data == png_of("map")
    assert clock(first).any() and (clock(first) != clock(second)).any()
    assert np.ptp(np.asarray(first.decoded())[40:]) < 5


@pytest.mark.parametrize(
    ("ending", "options"),
    [("_shuffled", {}), ("_mirror", {}), ("", {"max_pixels": 3072})],
    ids=["moved", "flipped", "shrunk"],
)
def test_a_drawn_time_is_that_of_its_place_whatever_happens_to_the_frame(own, ending, options):
    row = {"id": "clip", "media": ["clip.mp4"], "question": "Is the cat on the left?"}
    plain = [clock(frame) for frame in shown(own("", [row], frames=4, timestamps=True), "clip")]
    task = own(ending, [row], frames=4, timestamps=True, **options)
    frames = task.shown_media(task.requests(task.items.values())[-1])
    for place, frame in enumerate(frames):
        errors = [(clock(frame) != other).sum() for other in plain]
        assert np.argmin(errors) == place


def test_what_has_nothing_to_shuffle_is_refused(own, tmp_path):
    with pytest.raises(SpatialTasksError, match="`frames` is 1, and one frame cannot be shuffled"):
        own("_shuffled", frames=1)
    with pytest.raises(SpatialTasksError, match=r"mine_shuffled has no question to ask: .* they have no video"):
        own("_shuffled", ROWS[2:])
    write(tmp_path / "clip.mp4", video([90]))
    task = own("_shuffled")
    with pytest.raises(SpatialTasksError, match=r"only one distinct frame of clip\.mp4"):
        task.prepare_media(task.media_paths(task.items.values()))


def test_an_own_task_keeps_a_name_that_ends_like_a_condition(tmp_path):
    for name in ("mine", "mine_shuffled", "sibench_one_frame"):
        write(tmp_path / f"{name}.yaml", f"task: {name}\nitems: {name}.jsonl".encode())
    for name in ("mine_shuffled", "sibench_one_frame"):
        assert (get_spec(name, [tmp_path]).condition, get_spec(name, [tmp_path]).whole_task) == (None, name)
    assert get_spec("mine_shuffled_one_frame", [tmp_path]).whole_task == "mine_shuffled"


def test_a_wildcard_does_not_take_an_own_task_to_have_video(tmp_path):
    write(tmp_path / "mine.yaml", b"task: mine\nitems: rows.jsonl")
    offers = all_offers([tmp_path])
    assert matching("mine*", offers) == ["mine", "mine_blind", "mine_cot", "mine_circular", "mine_mirror"]
    assert matching("min*_shuffled", offers) == ["mine_shuffled"]


@pytest.mark.parametrize(
    ("name", "ids"),
    [("spatial_demo", {"28", "29", "30", "31"}), ("spatialscore_hard", {"3", "31"}), ("spatialscore", {"0"})],
)
def test_ready_made_frames(everything, name, ids):
    options = TaskOptions.from_environment(frames=1)  # The count does not apply to them.
    plain, one, shuffled = (load_task(name + ending, options) for ending in ("", "_one_frame", "_shuffled"))
    assert set(one.items) == set(shuffled.items) == ids
    for item in one.items.values():
        frames, mixed = list(item.media), shuffled.prompt(item).images
        assert one.prompt(item).images == [frames[len(frames) // 2]]
        assert sorted(mixed) == sorted(frames) and all(a != b for a, b in zip(mixed, frames, strict=True))
        assert one.prompt(item).text == shuffled.prompt(item).text == plain.prompt(item).text


def test_sibenchs_preamble_names_the_one_frame(everything):
    task = load_task("sibench_one_frame", TaskOptions.from_environment(video="native"))
    item = next(iter(task.items.values()))
    text, frame = task.stored_parts(item)
    assert "You will receive 1 distinct" in text
    assert frame.decoded().getpixel((0, 0))[0] == pytest.approx(120, abs=3)


def test_the_mirror_keeps_a_videos_times(own):
    task = own("_mirror", frames=3)
    as_it_is, flipped = (task.prompt(request).images[0] for request in task.requests([task.items["clip"]]))
    moments = [frame.moment for frame in task.media.stored(flipped)]
    assert all(moments) and moments == [frame.moment for frame in task.media.stored(as_it_is)]
    assert task.condition.is_video(flipped) and task.condition.is_video(as_it_is)
