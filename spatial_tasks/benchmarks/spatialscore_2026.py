"""SpatialScore's 2026 edition (Wu et al., CVPR 2026, arXiv 2505.17012)."""

from collections.abc import Mapping
from typing import Any, ClassVar, Literal

from pydantic import BaseModel, Field

from spatial_metrics.golds import letter_of
from spatial_metrics.official import spatialscore_2026 as released
from spatial_tasks.benchmarks.base import Benchmark, Questions, parse_annotations
from spatial_tasks.benchmarks.common import golds
from spatial_tasks.benchmarks.common.options import parse_options
from spatial_tasks.benchmarks.spatialscore_2025 import GITHUB_REPO, HUB_REPO, SpatialScore2025
from spatial_tasks.data.annotations import AnnotationFile, OnGitHub, OnHub
from spatial_tasks.data.files import Files
from spatial_tasks.data.local import LocalCopy
from spatial_tasks.data.media import MediaFiles
from spatial_tasks.data.pins import Pin
from spatial_tasks.data.remotes import HubArchive
from spatial_tasks.files.locations import relative_path
from spatial_tasks.item import Item, Prompt, images_then_text

_FOLDER = "SpatialScore_benchmark"
ARCHIVE = HubArchive(HUB_REPO, Pin(f"{_FOLDER}.zip", "SPATIAL_TASKS_SPATIALSCORE_REVISION"))
ANNOTATIONS = AnnotationFile(
    f"{_FOLDER}.ndjson",
    checksum=None,
    sources=(
        OnGitHub(GITHUB_REPO, "b943ea155c702704efe8dcac1fb7f625b5f5fc09", f"{_FOLDER}/{_FOLDER}.ndjson"),
        OnHub(HUB_REPO, f"{_FOLDER}.ndjson"),
    ),
)

# The authors' instructions, exactly as in `test_qwen.py` of their repository (MIT licence).
INSTRUCTIONS = {
    "multi-choice": (
        "**Please select the most appropriate answer from the given options.**\n"
        "**Respond ONLY with the capital letter and its parentheses.**\n\nQuestion: "
    ),
    "judgement": (
        "**Please answer with yes or no based on the image.**\n**Respond ONLY with 'yes' or 'no'.**\n\nQuestion: "
    ),
    "measurement": (
        "Please answer the question by measuring the precise distance in 3D space through 2D images or videos.\n"
        "Respond ONLY with a numeric answer consisting of a scalar and a distance unit in the format of "
        "**\\scalar{scalar} \\distance_unit{distance unit}**.\n\nQuestion: "
    ),
    "open-ended": (
        "**Please answer the question based on the given image or video.**\n"
        "**Respond ONLY with a concise and accurate scalar or a scalar with corresponding unit.**\n\nQuestion: "
    ),
}

_SUB_TASKS = {
    "Mental Animation": ("Spatial Map", "Maze Navigation", "Multi-view Projection", "2D/3D Rotation", "Space Folding"),
    "Counting": ("Object Counting", "Video Counting", "Count with Relation"),
    "Depth Estimation": ("Absolute Depth", "Relative Depth"),
    "View Reasoning": ("View Perspective", "Orientation"),
    "Object Size": ("Absolute Size", "Relative Size", "Size Compatibility"),
    "Object Localization": ("Object Existence", "Spatial Position", "3D Object Detection", "2D Localization"),
    "Object Distance": ("Absolute Distance", "Relative Distance"),
    "Object Motion": ("Point Tracking", "Object Motion", "Velocity Estimation"),
    "Camera": ("Camera Extrinsics", "Homography Matrix", "Camera Motion", "Camera Intrinsics"),
    "Temporal Reasoning": ("Appearance Order", "Navigation Route"),
}
# The folders of the sources with plain photos and videos. Some of 3DSRBench's golds may be for a flipped image.
_PLAIN_FOLDERS = ("BLINK", "CV-Bench", "MMSI-Bench", "MMVP", "SpatialSense", "VSI-Bench", "vsr_zeroshot")
_FRAMES = 32
_IN_PIXELS = ("Homography Matrix", "Camera Intrinsics")


class _Row2026(BaseModel, coerce_numbers_to_str=True):
    id: int
    question: str
    options: list[str] | None = None
    answer: str
    image_paths: list[str] = Field(min_length=1)
    question_type: Literal["multi-choice", "judgement", "open-ended"]
    extra_info: dict[str, Any] | None = None
    category: str
    task: str = ""
    sub_task: str


class SpatialScore2026(Benchmark):
    breakdowns: ClassVar = {
        "category": tuple(_SUB_TASKS),
        "sub_task": tuple(name for names in _SUB_TASKS.values() for name in names),
    }
    note = "Published scores average the rules with a judge model on open questions. `official_score` has none."
    hub_dataset = HUB_REPO
    citation = "wu2026spatialscore"
    departure = SpatialScore2025.departure

    def load(self, subset: str, part: str | None = None) -> Questions:
        return parse_annotations(ANNOTATIONS.load(self._local_copy()), _to_item)

    def media(self) -> MediaFiles:
        return MediaFiles(Files(self._local_copy(), ARCHIVE))

    def prompt(self, item: Item) -> Prompt:
        listed = "".join(f"\n({letter}) {text}" for letter, text in _listed(item).items())
        return images_then_text(item, INSTRUCTIONS[item.raw["instruction"]] + item.question + listed)

    def released_scores(self, item: Item, reply: str) -> dict[str, float]:
        score = released.score(
            reply,
            gold=item.raw["answer"],
            question_type=item.raw["question_type"],
            options=list(_listed(item).values()),
            question=item.question,
            task=item.raw["task"],
            sub_task=item.categories["sub_task"],
        )
        return {"official_score": score}

    def has_ready_made_frames(self, item: Item) -> bool:
        """Go by the authors' count, or by their folder, in which a short video may have fewer frames."""
        count = len(item.media)
        return count == _FRAMES or (count > 1 and f"/{_FRAMES}_frames/" in item.media[0])

    def speaks_in_pixels(self, item: Item) -> bool:
        return item.categories["sub_task"] in _IN_PIXELS or super().speaks_in_pixels(item)

    def can_flip(self, item: Item) -> bool:
        return item.media[0].partition("/")[0] in _PLAIN_FOLDERS

    def reworded(self, item: Item, options: Mapping[str, str]) -> str:
        return item.question if _listed(item) else super().reworded(item, options)

    def _local_copy(self) -> LocalCopy:
        subfolders = (_FOLDER, f"{_FOLDER}/{_FOLDER}")
        return self.own_copy("spatialscore", subfolders=subfolders, other_zips=("SpatialScore.zip",))


def _listed(item: Item) -> dict[str, str]:
    """Return the options that the prompt adds, since the question lacks them."""
    if item.options and item.raw.get("options") == "listed":
        return item.options
    return {}


def _to_item(_: int, fields: dict[str, Any]) -> Item:
    row = _Row2026.model_validate(fields)
    extra, media = row.extra_info or {}, tuple(map(relative_path, row.image_paths))
    measured = row.question_type == "open-ended" and {"answer_value", "answer_unit"} <= set(extra)
    raw = {
        "answer": row.answer,
        "question_type": row.question_type,
        "task": row.task,
        "instruction": "measurement" if measured else row.question_type,
    }
    if row.options and row.question_type == "multi-choice":
        raw["options"] = "listed"
    return Item(
        id=str(row.id),
        question=row.question,
        media=media,
        cluster=media[0],
        categories={"category": row.category, "sub_task": row.sub_task},
        raw=raw,
        # Not every row has been seen, so an answer of an unexpected form is kept, as a phrase.
        **(_answer_fields(row, str(extra.get("answer_unit") or "")) or golds.phrase(row.answer)),
    )


def _answer_fields(row: _Row2026, unit: str) -> golds.Fields | None:
    if row.question_type == "judgement":
        return golds.yes_no(row.answer)
    if row.question_type == "open-ended":
        fields = golds.quantity(row.answer, question=row.question, unit=unit, counts="count" in row.sub_task.lower())
        return fields | {"grading": "mra"} if fields else None
    options = dict(zip("ABCDEF", row.options or (), strict=False)) or parse_options(row.question)
    by_text = next((letter for letter, text in options.items() if text.strip() == row.answer.strip()), None)
    gold = letter_of(row.answer) or by_text or row.answer
    return {"kind": "choice", "options": options or dict.fromkeys("ABCDEF", ""), "gold": gold}


BENCHMARK = SpatialScore2026()
