"""SpatialMQA (Liu et al., ACL 2025, arXiv 2505.19015)."""

import re
from typing import Any, ClassVar

from pydantic import BaseModel, Field

from spatial_metrics.official import spatialmqa as released
from spatial_tasks.benchmarks.base import Benchmark, Questions, parse_annotations
from spatial_tasks.data.annotations import AnnotationFile, OnHub
from spatial_tasks.data.files import Files
from spatial_tasks.data.local import LocalCopy
from spatial_tasks.data.media import MediaFiles
from spatial_tasks.data.remotes import HubFiles
from spatial_tasks.files.locations import relative_path
from spatial_tasks.item import Item, MediaPath, Prompt

HUB_REPO = "liuziyan/SpatialMQA"
REVISION = "2c297135743209b91fe0729c033b49bb1d72f788"

IMAGES = HubFiles(HUB_REPO, REVISION, advice="the folder images/ (or a zip of it)")
ANNOTATIONS = {
    "test": AnnotationFile(
        "test.jsonl",
        checksum="f5e3a76059087dba72b9f9396981f0c3df128b6335f9aa12655ea580b691ba9e",
        sources=(OnHub(HUB_REPO, "test.jsonl", REVISION),),
    ),
    # These names on the Hub are inferred, so no checksum is held against them.
    "dev": AnnotationFile(
        "dev.jsonl",
        checksum=None,
        sources=(OnHub(HUB_REPO, "dev.jsonl", REVISION), OnHub(HUB_REPO, "validation.jsonl", REVISION)),
        other_names=("validation.jsonl",),
    ),
    "train": AnnotationFile("train.jsonl", checksum=None, sources=(OnHub(HUB_REPO, "train.jsonl", REVISION),)),
}

# The authors' instructions, exactly as in `Code/close_models` of ziyan-xiaoyu/SpatialMQA (Apache-2.0).
_ROLE = "You are currently a senior expert in spatial relation reasoning. \n"
_ONE_OPTION = "Note that you only need to choose one option from the all options without explaining any reason.\n"
SIGHTED_TEMPLATE = (
    _ROLE
    + "Given an Image, a Question and Options, your task is to answer the correct spatial relation. "
    + _ONE_OPTION
    + "Input: Image:<image>, Question: {question}, Options: {options}. \nOutput: "
)
BLIND_TEMPLATE = (
    _ROLE
    + "Given a Question and Options, your task is to use your common sense to answer the correct spatial "
    + "relation. "
    + _ONE_OPTION
    + "Input: Question: {question}, Options: {options}. \nOutput: "
)

# Named by their words: the paper and the authors' script disagree on which axis is y and which is z.
_AXES = {
    "left of": "Left/right",
    "right of": "Left/right",
    "in front of": "Front/behind",
    "behind": "Front/behind",
    "on/above": "Above/below",
    "below": "Above/below",
}


class _MQARow(BaseModel):
    image: str
    question: str
    options: list[str] = Field(min_length=2)
    answer: str


class SpatialMQA(Benchmark):
    breakdowns: ClassVar = {
        "perspective": ("Out of image", "First person", "Third person"),
        "axis": ("Left/right", "Front/behind", "Above/below"),
    }
    labels = tuple(_AXES)
    other_scores = ("one_way_score",)
    hub_dataset = HUB_REPO
    training_split = "train"
    flips_every_question = True
    citation = "liu2025spatialmqa"
    departure = "SpatialMQA's authors chose the decoding for each model, and asked closed models only 500 questions."
    note = (
        "Perspectives are derived from the questions' wording. On the test split that gives 451, 591 and 34 "
        "questions, where the paper has 452, 590 and 34."
    )

    def load(self, subset: str, part: str | None = None) -> Questions:
        return parse_annotations(ANNOTATIONS[subset].load(self._local_copy()), _to_item)

    def media(self) -> MediaFiles:
        return MediaFiles(Files(self._local_copy(), IMAGES))

    def prompt(self, item: Item) -> Prompt:
        # The image takes the marker's place. Left in, many wrappers would take it for a second image.
        before, after = SIGHTED_TEMPLATE.split("<image>")
        return Prompt((before, MediaPath(item.media[0]), _filled(after, item)))

    def blind_prompt(self, item: Item) -> Prompt:
        return Prompt((_filled(BLIND_TEMPLATE, item),))

    def released_scores(self, item: Item, reply: str) -> dict[str, float]:
        return {
            "official_score": released.score(reply, gold=item.target),
            "one_way_score": released.one_way_score(reply, gold=item.target),
        }

    def _local_copy(self) -> LocalCopy:
        return self.own_copy("spatialmqa", subfolders=("Dataset/dataset",))


def _filled(template: str, item: Item) -> str:
    return template.format(question=item.question, options="; ".join((item.options or {}).values()))


def _to_item(number: int, fields: dict[str, Any]) -> Item:
    row = _MQARow.model_validate(fields)
    if row.answer not in row.options or row.answer not in _AXES:
        raise ValueError(f"the answer {row.answer!r} is not one of the six relations among the row's options")
    image = "images/" + relative_path(row.image)
    return Item(
        id=str(number),
        question=row.question,
        kind="choice",
        options={text: text for text in row.options},
        gold=row.answer,
        media=(image,),
        cluster=image,
        categories={"perspective": _perspective(row.question), "axis": _AXES[row.answer]},
    )


def _perspective(question: str) -> str:
    if "from your perspective" in question.lower():
        return "Third person"
    return "First person" if re.search(r"(?i)\byour?\b", question) else "Out of image"


BENCHMARK = SpatialMQA()
