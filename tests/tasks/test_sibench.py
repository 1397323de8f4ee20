"""SIBench's real tables have not been seen, so these are all the forms that they might take."""

import pytest

from spatial_tasks import SpatialTasksError
from spatial_tasks.options import TaskOptions
from spatial_tasks.scoring import score_reply
from spatial_tasks.tasks import load_task
from support.files import colour_of, png_of, write, zipped
from support.layouts import sibench_files, sibench_row, table


@pytest.fixture
def load(annotations):
    def load_height(content, path="data/Height.tsv"):
        write(annotations / "sibench" / path, content if isinstance(content, bytes) else table(content))
        return load_task("sibench_height")

    return load_height


# The stems of the authors' files, as their loader lists them, with the levels of the paper's Table V.
STEMS = {
    "Basic Perception": "Reach_Prediction Height Existence Occlusion Object_Shape Counting Object_Size_Estimation",
    "Spatial Understanding": (
        "Spatial_Compatibility Coordinate_Conversion Trajectory_Description Geometric_Reasoning Spatial_Imagination "
        "Spatial_Grid Temporal-Appearance_Order multi-view_reasoning Situational_QA Velocity_Acceleration "
        "relative_distance Camera_Pose Spatial_Relation Object_Localization"
    ),
    "Planning": "Maze_Navigation Route_Planning",
}


@pytest.mark.parametrize(("name", "folder"), [("sibench", "data"), ("sibench_mini", "SIBench-mini")])
def test_each_of_the_authors_tables_is_read_at_its_level(annotations, name, folder):
    levels = {stem: level for level, stems in STEMS.items() for stem in stems.split()}
    for stem in levels:
        write(annotations / "sibench" / folder / f"{stem}.tsv", table([sibench_row()]))
    found = {item.id: item.categories["level"] for item in load_task(name).items.values()}
    assert found == {f"{stem}/0": level for stem, level in levels.items()}


CLEAN = table([sibench_row(7)])


@pytest.mark.parametrize(
    ("path", "content"),
    [
        ("Height.tsv", CLEAN),
        ("SIBench_tsv/Height.tsv", CLEAN),
        ("SIBench.tsv", table([sibench_row(7, task="Height"), sibench_row(7, task="multi-view_reasoning")])),
        ("download.zip", zipped({"SIBench/data/Height.tsv": CLEAN})),
        (
            "data/Height.tsv",
            b"\xef\xbb\xbfA title\r\n\r\n" + CLEAN.replace(b"\n", b"\r\n").replace(b"index", b"Index "),
        ),
        ("data/Height.tsv", CLEAN.decode().encode("utf-16")),
        ("data/Height.tsv", table([sibench_row("7.0", extra="x")], ";")),
    ],
)
def test_every_layout_gives_the_same_question(load, caplog, path, content):
    [item] = load(content, path).items.values()
    assert (item.id, item.options, item.gold) == ("Height/7", {"A": "jar", "B": "None"}, "B")
    assert "should have 600 questions, and this copy of the data has 1" in caplog.text


@pytest.mark.parametrize(
    ("changes", "reply", "score", "official"),
    [
        ({"question": "Pick one of the marked boxes."}, "**B**", 1, 0),
        ({"type": "YN", "answer": "Yes, it is"}, "yes", 1, 1),
        ({"type": "YN", "answer": "True"}, "Yes", 1, 0),
        ({"type": "YN", "answer": "left"}, "It is left.", 1, 0),
        ({"type": "YN", "answer": "None"}, "none", 1, 1),
        ({"type": "Number", "answer": "5/2"}, "2.5", 1, 1),
        ({"type": "Number", "answer": "100"}, "110", 0.8, 0.8),
        ({"type": "Number", "answer": "0"}, "0", 1, 0),
        ({"type": "Number", "answer": "-2"}, "100", 0, 1),
        ({"type": "Number", "answer": "80", "question": "Its height in centimeters?"}, "0.8 m", 1, 0),
        ({"type": "Number_Int", "answer": "3.0"}, "three", 1, 0),
    ],
)
def test_every_form_of_answer(load, changes, reply, score, official):
    task = load([sibench_row(**changes)])
    record = score_reply(task.items["Height/0"], reply, task.origin)
    assert (record.score, record.official_score) == (score, official)


@pytest.mark.parametrize("cell", ["a b/c 1.png, d.png", "['a b/c 1.png', 'd.png']"])
@pytest.mark.parametrize("stored", ["data/a b/c 1.png", "data/ab/c1.png", "a b/c 1.png"])
def test_image_paths(load, annotations, cell, stored):
    write(annotations / "sibench" / stored, png_of("first"))
    task = load([sibench_row(image_path=cell)])
    first, second = task.items["Height/0"].media
    assert (task.media.open(first)[0].getpixel((0, 0)), second) == (colour_of("first"), "data/d.png")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"type": "Essay"}, "the column type is 'Essay'"),
        ({"input_type": "audio"}, "the column input_type"),
        ({"answer": ""}, "the column answer is empty"),
        ({"answer": "neither"}, "the column answer is 'neither'"),
        ({"type": "Number", "answer": "__import__('os')"}, "the column answer .* not a number"),
        ({"input_type": "video"}, "the column video_path is empty"),
        ({"image_path": "../x.png"}, "in the column image_path"),
    ],
)
def test_an_unusable_cell_is_named_by_table_row_and_column(load, changes, message):
    with pytest.raises(SpatialTasksError, match=rf"Height\.tsv, row 2: {message}"):
        load([sibench_row(0), sibench_row(1, **changes)])


@pytest.mark.parametrize(
    ("content", "message"),
    [(CLEAN.replace(b"\ttype", b"\tkind"), "has no column named type"), (CLEAN[:-45], "row 1 cannot be read")],
)
def test_an_unusable_table(load, content, message):
    with pytest.raises(SpatialTasksError, match=message):
        load(content)


def test_a_part_fetches_only_its_own_files_from_one_remembered_commit(hub):
    first = hub.commit("Two-hot/SIBench", sibench_files())
    task = load_task("sibench_occlusion")
    hub.commit("Two-hot/SIBench", {})
    task.media.prepare(task.media_paths(task.items.values()))
    fetched = [path.partition(f"{first}/")[2] for path in hub.paths("resolve")]
    assert fetched == ["data/Occlusion.tsv", "data_sampled_video/VSI/v.mp4"]
    assert len(load_task("sibench_mini").items) == 23


def test_a_separate_table_wins_over_the_merged_one_in_the_whole_and_in_the_part(load, annotations):
    merged = [sibench_row(7, answer="A", setting=stem) for stem in ("Height", "Counting")]
    write(annotations / "sibench/SIBench.tsv", table(merged))
    assert load(CLEAN).items["Height/7"].gold == "B"
    assert {id_: item.gold for id_, item in load_task("sibench").items.items()} == {"Height/7": "B", "Counting/7": "A"}


def test_a_native_video_follows_the_words_that_the_authors_give_with_a_file(everything):
    shown = {}
    for way in ("frames", "native"):
        task = load_task("sibench", TaskOptions.from_environment(video=way))
        shown[way] = task.shown_parts(next(filter(task.has_video, task.items.values())))
    (words, *frames), (native_words, clip) = shown.values()
    assert native_words == words.replace("receive 30 distinct", "receive several distinct") != words
    assert list(clip.frames) == frames
