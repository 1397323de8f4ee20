"""SpatialScore's 2025 edition (Wu et al., arXiv 2505.17012)."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Literal

from pydantic import BaseModel, ConfigDict, Field

from spatial_metrics.official import spatialscore_2025 as released
from spatial_tasks.benchmarks.base import Benchmark, Questions, parse_json_rows
from spatial_tasks.benchmarks.options import parse_options
from spatial_tasks.data.annotations import AnnotationFile, OnGitHub, OnHub
from spatial_tasks.data.local import LocalCopy
from spatial_tasks.data.locations import relative_path
from spatial_tasks.data.media import MediaFiles
from spatial_tasks.data.remotes import HubArchive
from spatial_tasks.item import Item, Prompt, pictures_then_text

HUB_REPO = "haoningwu/SpatialScore"
GITHUB_REPO = "haoningwu3639/SpatialScore"

ARCHIVE = HubArchive(HUB_REPO, "SpatialScore.zip", revision_variable="SPATIAL_TASKS_SPATIALSCORE_2025_REVISION")
ANNOTATIONS = {
    "hard": AnnotationFile(
        "SpatialScore-Hard.json",
        sha256="0b25c180043940a25d650b026fc576068804db8066359ebfe5337e9c6853b572",
        sources=(
            OnGitHub(GITHUB_REPO, "06398b13e3b15de42c52b7312943029a19a9071b", "dataset/SpatialScore-Hard.json"),
            OnHub(HUB_REPO, "SpatialScore-Hard.json"),
        ),
        other_releases={
            "c0b34e4be0ca830798a61a3c0e398ef13e5328745a85f7b53e4f3de25a134791": (
                "the June 2025 release, in which 11 questions give the wrong boxes"
            ),
        },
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

_QUANTITY = re.compile(r"(\d+(?:\.\d+)?)\s*(meter|centimeter)?s?")
_ASKED_UNIT = re.compile(r"\bin (square meter|centimeter|meter)s\b")
_UNITS = {"meter": "m", "centimeter": "cm", "square meter": "m2"}


class _Row(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    index: int
    category: str
    question_type: Literal["multi-choice", "judgment", "open-ended"]
    question: str
    answer: str
    img_paths: list[str] = Field(min_length=1)
    source: str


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

    def load(self, subset: str) -> Questions:
        return parse_json_rows(ANNOTATIONS[subset].load(_local_copy()), _to_item)

    def media(self) -> MediaFiles:
        return MediaFiles(_local_copy(), ARCHIVE)

    def prompt(self, item: Item, *, blind: bool) -> Prompt:
        measured = (item.raw["source"], item.raw["question_type"]) == ("VGBench", "open-ended")
        instruction = DISTANCE_INSTRUCTION if measured else _INSTRUCTIONS[item.raw["source"]]
        return pictures_then_text(item, instruction + item.question, blind=blind)

    def released_scores(self, item: Item, reply: str) -> dict[str, float]:
        row = {
            "gold": item.raw["answer"],
            "question_type": item.raw["question_type"],
            "source": item.raw["source"],
        }
        return {
            "official_score": released.score(reply, **row),
            "paper_score": released.paper_score(reply, **row),
        }


def _local_copy() -> LocalCopy:
    return LocalCopy(
        "spatialscore",
        subfolders=("dataset", "SpatialScore", "SpatialScore/dataset", "version_0/dataset"),
        other_zips=("SpatialScore_benchmark*",),
    )


def _to_item(_: int, fields: dict[str, Any]) -> Item:
    row = _Row.model_validate(fields)
    if row.source not in _INSTRUCTIONS:
        raise ValueError(f"the source {row.source!r} is none of {', '.join(_INSTRUCTIONS)}")
    # The archive's top folder is not known for sure, so paths are kept without it.
    media = tuple(relative_path(path).removeprefix("dataset/") for path in row.img_paths)
    return Item(
        id=str(row.index),
        question=row.question,
        media=media,
        cluster=media[0],
        categories={"category": row.category},
        raw={"answer": row.answer, "question_type": row.question_type, "source": row.source},
        **_answer_fields(row),
    )


def _answer_fields(row: _Row) -> dict[str, Any]:
    answer = row.answer.strip()
    if row.question_type == "multi-choice":
        options, gold = parse_options(row.question), answer.strip("()").upper()
        if gold not in options:
            raise ValueError(f"the answer {answer!r} is not among the question's options ({', '.join(options)})")
        return {"kind": "choice", "options": options, "gold": gold}
    if row.question_type == "judgment":
        if answer.lower() not in ("yes", "no"):
            raise ValueError(f"the answer {answer!r} is neither yes nor no")
        return {"kind": "yesno", "gold": answer.lower()}
    if not (quantity := _QUANTITY.fullmatch(answer)):
        raise ValueError(f"the answer {answer!r} is not a number")
    if quantity[2]:
        return {"kind": "length", "unit": _UNITS[quantity[2]], "gold": float(quantity[1]), "grading": "ratio"}
    if row.source != "VSI-Bench_8":
        return {"kind": "count", "gold": float(answer)}
    unit = _UNITS[asked[1]] if (asked := _ASKED_UNIT.search(row.question)) else None
    kind = {None: "count", "m2": "number"}.get(unit, "length")
    return {"kind": kind, "unit": unit, "gold": float(answer), "grading": "mra"}


BENCHMARK = SpatialScore2025()
