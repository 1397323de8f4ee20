"""SIBench (Yu et al., arXiv 2509.18905).

Its tables have not been seen. Their form is known from the authors' loader, so this accepts every likely variant.
"""

import io
import re
from typing import ClassVar, NamedTuple

from spatial_metrics.golds import letter_of
from spatial_metrics.official import sibench as released
from spatial_tasks.benchmarks.base import Benchmark, Questions, parse_rows, snake_case
from spatial_tasks.benchmarks.common import golds
from spatial_tasks.benchmarks.common.options import parse_options
from spatial_tasks.data.annotations import revision_of
from spatial_tasks.data.files import Files
from spatial_tasks.data.local import Found, LocalCopy
from spatial_tasks.data.media import MediaFiles
from spatial_tasks.data.pins import Pin
from spatial_tasks.data.remotes import HubFiles
from spatial_tasks.data.video import Sampling
from spatial_tasks.errors import SpatialTasksError, some
from spatial_tasks.files.delimited import table_rows
from spatial_tasks.files.locations import relative_path
from spatial_tasks.files.text import Row, clean_id
from spatial_tasks.item import Item, MediaPath, Prompt, images_then_text

HUB = HubFiles(
    "Two-hot/SIBench",
    Pin("SIBench", "SPATIAL_TASKS_SIBENCH_REVISION"),
    advice="the folders data/, data_sampled_video/ and SIBench-mini/",
)

# The authors' instructions, exactly as in `vlmeval/dataset/SIBench.py` of song2yu/SIBench-VSR (Apache-2.0).
INSTRUCTIONS = {
    "MCQ": "\nSelect from the given options, answer with letters only.",
    "YN": "\nAnswer with 'Yes' or 'No' only.",
    "Number": "\nAnswer using a single number and nothing else.",
    "Number_Int": "\nAnswer using a single number and nothing else.",
}
VIDEO_PREAMBLE = (
    "\nYou will receive {} distinct frames that have been uniformly sampled from a video sequence, arranged in the "
    "same temporal order as they appear in the video.\nPlease analyze these frames and answer the question based on "
    "your observations.\n"
)
_COUNT_FOR_A_FILE = "several"  # What the preamble says to a model that is given the video itself.
# The questions of other sources get no instruction.
_INSTRUCTED_SOURCES = (
    *("vstibench", "MMSI-Bench", "3DSRBench", "OmniSpatial", "Spatial-MM", "SpatialMQA", "VSI-Bench", "STI-Bench"),
    *("SpatialEval", "SITE-Bench", "SPHERE-VLM", "SRBench", "BLINK"),
)
# The sources whose questions we have read, and whose images are plain photos and videos.
_PLAIN_SOURCES = ("BLINK", "MMSI-Bench", "SpatialMQA", "VSI-Bench")

# The stems of the tables' files, by level.
_TABLES = {
    "Basic Perception": (
        *("Reach_Prediction", "Height", "Existence", "Occlusion", "Object_Shape", "Counting"),
        "Object_Size_Estimation",
    ),
    "Spatial Understanding": (
        *("Spatial_Compatibility", "Coordinate_Conversion", "Trajectory_Description", "Geometric_Reasoning"),
        *("Spatial_Imagination", "Spatial_Grid", "Temporal-Appearance_Order", "multi-view_reasoning"),
        *("Situational_QA", "Velocity_Acceleration", "relative_distance", "Camera_Pose", "Spatial_Relation"),
        "Object_Localization",
    ),
    "Planning": ("Maze_Navigation", "Route_Planning"),
}
# The paper's name for a table, where that is not its stem with spaces.
_NAMES = {
    "Temporal-Appearance_Order": "Temporal Appearance Order",
    "multi-view_reasoning": "Multi-View Reasoning",
    "relative_distance": "Relative Distance",
}
CATEGORIES = {
    stem: {"setting": _NAMES.get(stem, stem.replace("_", " ")), "level": level}
    for level, stems in _TABLES.items()
    for stem in stems
}
_COLUMNS = ("index", "question", "answer", "type", "input_type", "data_source")
_VIDEOS = "data_sampled_video/"


class _AuthorsTable(NamedTuple):
    file: Found
    stems: list[str]
    """The settings to take from it."""
    is_merged: bool


class SIBench(Benchmark):
    breakdowns: ClassVar = {
        "setting": tuple(categories["setting"] for categories in CATEGORIES.values()),
        "level": tuple(_TABLES),
    }
    hub_dataset = HUB.repo
    citation = "yu2025sibench"
    departure = "SIBench's own code sets no decoding, and gives some models a video as a file rather than as frames."

    def load(self, subset: str, part: str | None = None) -> Questions:
        stems = [stem for stem, categories in CATEGORIES.items() if part in (None, *categories.values())]
        contents, rows = [], []
        for table in _tables(self._local_copy(), subset, stems):
            content = table.file.read()
            contents.append(content)
            rows += [(where, row) for where, row in _rows(table, content) if row["stem"] in table.stems]
        revision = revision_of(b"\0".join(contents).replace(b"\r\n", b"\n"))
        return Questions(parse_rows(rows, _to_item, f"SIBench's {some(stems)}"), revision)

    def media(self) -> MediaFiles:
        files = Files(self._local_copy(), HUB, places=_media_places)
        return MediaFiles(files, self.is_video, Sampling(self.options.frames))

    def settings(self) -> dict[str, int | bool | str]:
        return self.options.video_settings

    def is_video(self, path: str) -> bool:
        return path.startswith(_VIDEOS)

    def prompt(self, item: Item) -> Prompt:
        text = item.question
        if item.raw["data_source"] in _INSTRUCTED_SOURCES:
            text += INSTRUCTIONS[item.raw["type"]]
        if not self.is_video(item.media[0]):
            return images_then_text(item, text)
        count = _COUNT_FOR_A_FILE if self.options.video == "native" else self.options.frames
        text = VIDEO_PREAMBLE.format(count) + text
        return Prompt((text, MediaPath(item.media[0])))

    def can_flip(self, item: Item) -> bool:
        return item.raw["data_source"] in _PLAIN_SOURCES

    def released_scores(self, item: Item, reply: str) -> dict[str, float]:
        # The authors evaluate a numeric gold, so it may be a fraction.
        gold = item.raw["answer"] if isinstance(item.gold, str) else repr(item.gold)
        return {"official_score": released.score(reply, gold=gold, answer_type=item.raw["type"])}

    def _local_copy(self) -> LocalCopy:
        return self.own_copy("sibench", subfolders=("SIBench", "Spatial_Intelligence_Benchmark"))


def _table_places(path: str) -> list[str]:
    folder, _, name = path.rpartition("/")
    if folder == "data":  # The first layout had no data/ level.
        return [path, name, f"SIBench_tsv/{name}"]
    places = [path, f"data/{path}"]
    if name == "Camera_Pose.tsv":  # The authors' list of the mini tables spells it so.
        places.append(f"{folder}/S{name}")
    return places


def _media_places(path: str) -> list[str]:
    """List where a file may be, a sampled video before its original. The authors' loader drops a path's white space."""
    folder, _, rest = path.partition("/")
    folders = dict.fromkeys((f"{folder}/", "data/", ""))
    return [folder + name for folder in folders for name in dict.fromkeys((rest, "".join(rest.split())))]


def _tables(local: LocalCopy, subset: str, stems: list[str]) -> list[_AuthorsTable]:
    """List the files to read. A merged table only fills the gaps among the separate ones."""
    folder, merged = ("SIBench-mini", "SIBench-mini.tsv") if subset == "mini" else ("data", "SIBench.tsv")
    files = Files(local, HUB, places=_table_places, what="tables")
    paths = {stem: f"{folder}/{stem}.tsv" for stem in stems}
    if not files.at_hand([merged]):
        try:
            files.obtain(paths.values())
        except SpatialTasksError as error:
            try:
                files.obtain([merged])
            except SpatialTasksError:
                raise error from None
    found = files.at_hand([*paths.values(), merged])
    separate = [_AuthorsTable(found[path], [stem], is_merged=False) for stem, path in paths.items() if path in found]
    gaps = [stem for stem, path in paths.items() if path not in found]
    return [*separate, _AuthorsTable(found[merged], gaps, is_merged=True)] if gaps else separate


def _rows(table: _AuthorsTable, content: bytes) -> list[tuple[str, Row]]:
    """Return a table's rows, each with the `stem` of its setting."""
    name = table.file.where
    rows = list(table_rows(io.BytesIO(content), name, _COLUMNS))
    if not rows:
        raise SpatialTasksError(f"{name} holds no questions. Replace it, or move it away to have it fetched.")
    if not table.is_merged:
        [stem] = table.stems
        return [(where, row | {"stem": stem}) for where, row in rows]
    stems = {snake_case(stem): stem for stem in CATEGORIES}
    _, first_row = rows[0]
    for column in first_row:
        if all(snake_case(row[column]) in stems for _, row in rows):
            return [(where, row | {"stem": stems[snake_case(row[column])]}) for where, row in rows]
    raise SpatialTasksError(
        f"{name} has no column that names each row's setting (its columns: {some(first_row, 12)}). "
        "Use the 23 separate tables."
    )


def _to_item(_: int, row: Row) -> Item:
    for column in _COLUMNS:
        if not row[column].strip():
            raise ValueError(f"the column {column} is empty")
    answer_type = row["type"].strip()
    if answer_type not in INSTRUCTIONS:
        raise ValueError(f"the column type is {answer_type!r}, not one of {', '.join(INSTRUCTIONS)}")
    media = _media(row)
    return Item(
        id=f"{row['stem']}/{clean_id(row['index'])}",
        question=row["question"],
        media=media,
        cluster=media[0],
        categories=CATEGORIES[row["stem"]],
        raw={"answer": row["answer"], "type": answer_type, "data_source": row["data_source"].strip()},
        **_answer_fields(answer_type, row["answer"], row["question"]),
    )


def _media(row: Row) -> tuple[str, ...]:
    input_type = row["input_type"].strip().lower()
    if input_type not in ("image", "multi-view", "video"):
        raise ValueError(f"the column input_type is {input_type!r}, not image, multi-view or video")
    column, folder = ("video_path", _VIDEOS) if input_type == "video" else ("image_path", "data/")
    cell = row.get(column, "").strip()
    paths = [cell] if input_type == "video" else cell.split(",")
    if cell.startswith("[") and cell.endswith("]"):
        paths = [path for _, path in re.findall(r"(['\"])(.*?)\1", cell)] or cell[1:-1].split(",")
    try:
        found = tuple(folder + relative_path(path.strip()) for path in paths if path.strip())
    except ValueError as error:
        raise ValueError(f"in the column {column}, {error}") from error
    if not found:
        raise ValueError(f"the column {column} is empty")
    return found


def _answer_fields(answer_type: str, answer: str, question: str) -> golds.Fields:
    if answer_type == "YN":
        return golds.yes_no(answer) or golds.phrase(answer)
    if answer_type == "MCQ":
        options = parse_options(question)
        gold = letter_of(answer) or next((key for key, text in options.items() if text == answer.strip()), None)
        if not gold:
            raise ValueError(f"the column answer is {answer!r}, which is no option's letter")
        return golds.choice(gold, options)
    whole = answer_type == "Number_Int"
    if not (fields := golds.quantity(answer, question=question, counts=whole)):
        raise ValueError(f"the column answer is {answer!r}, which is not a number")
    return fields | {"grading": "exact" if whole else "mra_strict"}


BENCHMARK = SIBench()
