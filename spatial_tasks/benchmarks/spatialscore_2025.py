"""SpatialScore's 2025 edition (Wu et al., arXiv 2505.17012)."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Literal

from pydantic import BaseModel, Field

from spatial_metrics.golds import letter_of
from spatial_metrics.official import spatialscore_2025 as released
from spatial_tasks.benchmarks.base import Benchmark, Questions, parse_annotations
from spatial_tasks.benchmarks.common import golds
from spatial_tasks.benchmarks.common.options import parse_options
from spatial_tasks.data.annotations import AnnotationFile, OnGitHub, OnHub
from spatial_tasks.data.files import Files
from spatial_tasks.data.local import LocalCopy
from spatial_tasks.data.media import MediaFiles
from spatial_tasks.data.pins import Pin
from spatial_tasks.data.remotes import HubArchive
from spatial_tasks.files.locations import relative_path
from spatial_tasks.item import Item, Prompt, images_then_text

HUB_REPO = "haoningwu/SpatialScore"
GITHUB_REPO = "haoningwu3639/SpatialScore"

_COMMIT = "06398b13e3b15de42c52b7312943029a19a9071b"
_BEFORE_THE_FIX = "from before July 2025, when the authors corrected the boxes in CV-Bench's distance questions"

ARCHIVE = HubArchive(
    HUB_REPO,
    Pin("SpatialScore.zip", "SPATIAL_TASKS_SPATIALSCORE_2025_REVISION"),
    without_it="These still run without it: spatialscore (the 2026 edition) and spatialscore_hard_blind. ",
)
ANNOTATIONS = {
    "hard": AnnotationFile(
        "SpatialScore-Hard.json",
        checksum="0b25c180043940a25d650b026fc576068804db8066359ebfe5337e9c6853b572",
        sources=(
            OnGitHub(GITHUB_REPO, _COMMIT, "dataset/SpatialScore-Hard.json"),
            OnHub(HUB_REPO, "SpatialScore-Hard.json"),
        ),
        other_releases={
            "c0b34e4be0ca830798a61a3c0e398ef13e5328745a85f7b53e4f3de25a134791": _BEFORE_THE_FIX,
            "0e27de030493265579c5cc6d08193bde2494e3e7d745d8109b29322b9f2fe93d": _BEFORE_THE_FIX,
        },
        other_names=("SpatialScore-Hard.parquet",),
    ),
    "full": AnnotationFile(
        "SpatialScore.json",
        checksum="7a6bcc1ff12583f46179d79bce7ec79a9814a53f",
        sources=(OnGitHub(GITHUB_REPO, _COMMIT, "dataset/SpatialScore.json"), OnHub(HUB_REPO, "SpatialScore.json")),
        other_releases={
            "9875a7770d826de1ead956f20e28512e907fbf83": _BEFORE_THE_FIX,
            "189bbb83042f871083807b1d745dd3a934c206b179f98345176f2d6e1d6b0642": _BEFORE_THE_FIX,
        },
        other_names=("SpatialScore.parquet",),
    ),
}

# The authors' instructions, exactly as in `version_0/test_qwen.py` of their repository (MIT licence).
LETTER_INSTRUCTION = (
    "**Please select the most appropriate answer from options (A), (B), (C), (D), (E), or (F).**\n"
    "**Respond ONLY with the letter and its parentheses, for example: (A)**\n\nQuestion: "
)
CONCISE_INSTRUCTION = (
    "**Answer concisely with a single word, number, or option (e.g., yes, no, 5, 2.2, A).**\n\nQuestion: "
)
DISTANCE_INSTRUCTION = (
    "You will be provided with a question and a 2D image. The question involves measuring the precise distance "
    "in 3D space through a 2D image. You will answer the question by providing a numeric answer consisting of a "
    "scalar and a distance unit in the format of **\\scalar{scalar} \\distance_unit{distance unit}** at the end "
    "of your response.\nLet's think step by step and start by finding good reference objects or object parts in "
    "the image.\n\nQuestion:"
)
_INSTRUCTIONS = {
    **dict.fromkeys(("cvbench", "MMIU", "BLINK", "3DSRBench", "MMVP"), LETTER_INSTRUCTION),
    **dict.fromkeys(
        ("spatialbench", "VSR-ZeroShot", "SpatialSense", "VSI-Bench_8", "RealWorldQA", "VGBench"),
        CONCISE_INSTRUCTION,
    ),
    **dict.fromkeys(("QSpatialBench-Plus", "QSpatialBench-ScanNet"), DISTANCE_INSTRUCTION),
}
# The sources of plain photos and videos. VGBench and MMIU draw on theirs, and RealWorldQA asks about traffic rules.
_PLAIN_SOURCES = (
    *("3DSRBench", "BLINK", "cvbench", "MMVP", "QSpatialBench-Plus", "QSpatialBench-ScanNet", "spatialbench"),
    *("SpatialSense", "VSI-Bench_8", "VSR-ZeroShot"),
)


class _Row2025(BaseModel, coerce_numbers_to_str=True):
    index: int
    category: str
    question_type: Literal["multi-choice", "judgment", "open-ended"]
    question: str
    answer: str
    img_paths: list[str] = Field(min_length=1)
    source: str
    index_origin: Any = None


class SpatialScore2025(Benchmark):
    breakdowns: ClassVar[Mapping[str, Sequence[str]]] = {
        "category": (
            "Counting",
            "Object Localization",
            "3D Positional Relation",
            "Depth and Distance",
            "Object Properties",
            "Camera and Image Transformation",
            "Point and Object Tracking",
            "Others",
        ),
    }
    other_scores = ("paper_score",)
    hub_dataset = HUB_REPO
    citation = "wu2025spatialscore"
    departure = "Every model got one user message, whereas SpatialScore's authors send some the instruction apart."

    def load(self, subset: str, part: str | None = None) -> Questions:
        return parse_annotations(ANNOTATIONS[subset].load(self._local_copy()), to_item)

    def media(self) -> MediaFiles:
        return MediaFiles(Files(self._local_copy(), ARCHIVE))

    def prompt(self, item: Item) -> Prompt:
        measured = (item.raw["source"], item.raw["question_type"]) == ("VGBench", "open-ended")
        instruction = DISTANCE_INSTRUCTION if measured else _INSTRUCTIONS[item.raw["source"]]
        return images_then_text(item, instruction + item.question)

    def has_ready_made_frames(self, item: Item) -> bool:
        return item.raw["source"] == "VSI-Bench_8" and len(item.media) > 1

    def can_flip(self, item: Item) -> bool:
        """Rule out 3DSRBench's flipped rows too. Their golds are for a flipped image, and their paths are not."""
        return item.raw["source"] in _PLAIN_SOURCES and "index_origin" not in item.raw

    def released_scores(self, item: Item, reply: str) -> dict[str, float]:
        row = {
            "gold": item.raw["answer"],
            "question_type": item.raw["question_type"],
            "source": item.raw["source"],
        }
        official = released.score(reply, **row)
        differs = row["question_type"] == "open-ended"
        return {"official_score": official, "paper_score": released.paper_score(reply, **row) if differs else official}

    def _local_copy(self) -> LocalCopy:
        return self.own_copy(
            "spatialscore",
            subfolders=("dataset", "SpatialScore", "SpatialScore/dataset", "version_0/dataset"),
            other_zips=("SpatialScore_benchmark*",),
        )


def to_item(_: int, fields: dict[str, Any]) -> Item:
    row = _Row2025.model_validate(fields)
    if row.source not in _INSTRUCTIONS:
        raise ValueError(f"the source {row.source!r} is none of {', '.join(_INSTRUCTIONS)}")
    # The archive's top folder is not known for sure, so paths are kept without it.
    media = tuple(relative_path(path).removeprefix("dataset/") for path in row.img_paths)
    raw = {"answer": row.answer, "question_type": row.question_type, "source": row.source}
    if row.source == "3DSRBench" and "flip" in str(row.index_origin):
        raw["index_origin"] = row.index_origin
    return Item(
        id=str(row.index),
        question=row.question,
        media=media,
        cluster=media[0],
        categories={"category": row.category},
        raw=raw,
        **_answer_fields(row),
    )


def _answer_fields(row: _Row2025) -> golds.Fields:
    answer = row.answer.strip()
    if row.question_type == "multi-choice":
        if not (gold := letter_of(answer)):
            raise ValueError(f"the answer {answer!r} is no option's letter")
        return golds.choice(gold, parse_options(row.question))
    if row.question_type == "judgment":
        if not (fields := golds.yes_no(answer)):
            raise ValueError(f"the answer {answer!r} is neither yes nor no")
        return fields
    by_mra = row.source == "VSI-Bench_8"
    counts = not by_mra or row.question.startswith("How many")
    if not (fields := golds.quantity(answer, question=row.question, counts=counts)):
        return golds.phrase(answer)
    if by_mra:
        return fields | {"grading": "mra"}
    return fields | {"grading": "ratio" if "unit" in fields else "exact"}


BENCHMARK = SpatialScore2025()
