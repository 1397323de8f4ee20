"""spatial_fresh_video: its frames, and the questions that other numbers of frames cannot answer."""

import io

import av
import numpy as np
import pytest

from spatial_tasks import SpatialTasksError
from spatial_tasks.benchmarks.generated import keeping
from spatial_tasks.generate.filming import filming_of
from spatial_tasks.generate.rendered import scene_named
from spatial_tasks.options import TaskOptions
from spatial_tasks.tasks import load_task
from support.runs import write_run

pytestmark = pytest.mark.usefixtures("small_fresh")


def maze_in(task):
    return next(item for item in task.items.values() if "maze" in item.id)


def test_a_question_has_32_frames_at_the_times_that_its_prompt_states():
    task = load_task("spatial_fresh_video")
    *frames, text = task.shown_parts(maze_in(task))
    assert text.startswith("The video has 32 frames, which are 0.5 seconds apart.\n")
    assert [frame.moment.seconds for frame in frames] == pytest.approx(np.arange(1, 33) / 2)
    assert (task.origin.settings["frames"], task.left_out) == (32, {})


def test_a_native_video_has_the_same_frames():
    task = load_task("spatial_fresh_video", TaskOptions(video="native"))
    [clip] = task.clips(maze_in(task))
    assert list(clip.frames) == load_task("spatial_fresh_video").shown_media(maze_in(task))


def test_what_few_frames_cannot_answer_is_left_out_and_counted(spatial_tasks, tmp_path, monkeypatch):
    whole = load_task("spatial_fresh_video")
    monkeypatch.setenv("SPATIAL_TASKS_FRAMES", "4")
    task = load_task("spatial_fresh_video")
    assert task.left_out and task.items.keys() | task.left_out.keys() == whole.items.keys()
    assert task.origin.data_revision == whole.origin.data_revision
    assert load_task("spatial_fresh_video_blind").items.keys() == task.items.keys()
    [item, *_] = task.items.values()
    assert len(task.shown_media(item)) == 4 and "4 frames, which are 3.3 seconds apart" in task.prompt(item).text
    said = spatial_tasks("score", write_run(tmp_path / "m.jsonl", "spatial_fresh_video"))
    assert f"{len(task.left_out)} of 3 questions are left out, since they have too few frames" in " ".join(said.split())


def test_a_part_with_no_question_left_says_to_take_more_frames(monkeypatch):
    monkeypatch.setenv("SPATIAL_TASKS_FRAMES", "1")
    with pytest.raises(SpatialTasksError, match=r"too few frames .* Raise SPATIAL_TASKS_FRAMES"):
        load_task("spatial_fresh_video_appearance_order")


def test_the_controls_for_time_ask_every_question_of_the_plain_task():
    plain, one_frame, shuffled = (load_task(f"spatial_fresh_video{end}") for end in ("", "_one_frame", "_shuffled"))
    assert plain.items == one_frame.items == shuffled.items
    item = maze_in(plain)
    assert len(one_frame.shown_media(item)) == 1 and one_frame.prompt(item).text.startswith("This is one frame")
    in_order, mixed = ([frame.data for frame in task.shown_media(item)] for task in (plain, shuffled))
    assert in_order != mixed and sorted(in_order) == sorted(mixed)


def test_damaged_frames_in_the_cache_are_drawn_again():
    task = load_task("spatial_fresh_video")
    [path] = maze_in(task).media
    before = task.media.stored(path)
    keeping.in_cache(f"{path}.32.zip").write_bytes(b"PK")
    assert task.media.stored(path) == before


def test_an_mp4_has_just_the_chosen_frames_at_their_true_rate():
    video = filming_of(scene_named("mp4-walk1-0", frames=4), is_shared=True)
    with av.open(io.BytesIO(video.mp4())) as container:
        frames = list(container.decode(video=0))
    assert [frame.time for frame in frames] == pytest.approx([0, 3.3, 6.6, 9.9], abs=0.01)
    for frame, image in zip(frames, video.images(), strict=True):
        assert np.abs(frame.to_ndarray(format="rgb24").astype(int) - np.asarray(image)).mean() < 4
