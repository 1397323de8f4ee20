"""MMSI-Bench (Yang et al., arXiv 2505.23764)."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from pydantic import AliasChoices, BaseModel, Field

from spatial_metrics.official import mmsi as released
from spatial_tasks.benchmarks.base import Benchmark, Questions, parse_rows
from spatial_tasks.benchmarks.common.options import parse_options
from spatial_tasks.benchmarks.mmsi.table import EmbeddedTable, TableFiles
from spatial_tasks.data.annotations import revision_of
from spatial_tasks.data.hub import HubFile
from spatial_tasks.errors import SpatialTasksError, some, warn
from spatial_tasks.item import Item, Prompt, images_then_text

FILES = TableFiles(
    HubFile("RunsenXu/MMSI-Bench", "ec7c92bfaf7728fcca1d61e3e224e190af309436", "MMSI_Bench.parquet"),
    sha256="72a9c94699ca88f3eba79f330ab28965ee537bccd7cbf563265982a6ff8b74b4",
    tsv="MMSI_bench.tsv",
    tsv_md5="c473f72a345f616fa68a628580b573b6",
)

# The authors' instruction, exactly as in `vlmeval/dataset/mmsi_bench.py` of InternRobotics/MMSI-Bench.
INSTRUCTION = "Answer with the option's letter from the given choices directly. Enclose the option's letter within ``."

# The Parquet's names, and the TSV's.
_CATEGORIES = {
    "Positional Relationship (Cam.–Cam.)": "位置关系 cam-cam",
    "Positional Relationship (Obj.–Obj.)": "位置关系 object-object",
    "Positional Relationship (Reg.–Reg.)": "位置关系 scene-scene",
    "Positional Relationship (Cam.–Obj.)": "位置关系 cam-object",
    "Positional Relationship (Obj.–Reg.)": "位置关系 object-scene",
    "Positional Relationship (Cam.–Reg.)": "位置关系 cam-scene",
    "Attribute (Meas.)": "几何属性 measurement",
    "Attribute (Appr.)": "几何属性 shape",
    "Motion (Cam.)": "运动感知 camera",
    "Motion (Obj.)": "运动感知 object",
    "MSR": "多步推理",
}
_BY_ANY_NAME = {name.replace("–", "-"): english for english in _CATEGORIES for name in (english, _CATEGORIES[english])}
# As the authors split options: a semicolon or a full stop stays in the text.
_LABEL = re.compile(r"(?:,\s*|\s+|^)([A-D]):")


class _MMSIRow(BaseModel):
    id: int = Field(validation_alias=AliasChoices("id", "index"))
    question_type: str = Field(validation_alias=AliasChoices("question_type", "category"))
    question: str
    answer: str
    difficulty: str | None = None


class MMSI(Benchmark):
    breakdowns: ClassVar = {
        "category": tuple(_CATEGORIES),
        "difficulty": ("easy", "medium", "hard"),
    }
    hub_dataset = FILES.parquet.repo
    citation = "yang2025mmsi"
    reasoning_is = "people's"

    def load(self, subset: str, part: str | None = None) -> Questions:
        table = self.media()
        rows = [(f"{table.where}, row {number}", row) for number, row in enumerate(table.rows(), start=1)]
        items = parse_rows(rows, _to_item, table.where)
        # The file is mostly images, and is often not downloaded. The Parquet and the TSV differ in white space.
        content = sorted((item.id, item.question.split(), item.gold) for item in items)
        revision = revision_of(json.dumps(content).encode())
        if table.matches_pin():
            return Questions(items, revision, matches_pin=True)
        warn(
            f"{table.where} differs from the pinned file, so its scores may not be comparable with others. "
            "Move it away to have the pinned file fetched."
        )
        return Questions(items, revision.replace("sha256", "unverified"), matches_pin=False)

    def media(self) -> EmbeddedTable:
        return EmbeddedTable(self.own_copy("mmsi"), FILES)

    def prompt(self, item: Item) -> Prompt:
        return images_then_text(item, f"{item.question}\n{INSTRUCTION}")

    def released_scores(self, item: Item, reply: str) -> dict[str, float]:
        return {"official_score": released.score(reply, gold=item.target)}

    def reasoning_for(self, items: Sequence[Item]) -> Mapping[str, str]:
        table = self.media()
        thoughts = table.thoughts()
        if lacking := sorted(item.id for item in items if item.id not in thoughts):
            raise SpatialTasksError(
                f"{table.where} has no `thought` for the id {some(lacking)}. Use the authors' file."
            )
        return thoughts

    def can_rotate(self, item: Item) -> bool:
        """Allow every question whose options can be split. The authors rotate even "None of the above"."""
        _, options = _split(item.question)
        return options == item.options

    def reworded(self, item: Item, options: Mapping[str, str]) -> str:
        listed = ", ".join(f"{letter}: {text}" for letter, text in options.items())
        stem, _ = _split(item.question)
        return f"{stem}\nOptions: {listed}"


def _split(question: str) -> tuple[str, dict[str, str]]:
    stem, _, listed = question.partition("Options:")
    _, *pieces = _LABEL.split(listed.strip())
    letters, texts = pieces[::2], [text.strip() for text in pieces[1::2]]
    return stem.strip(), dict(zip(letters, texts, strict=True)) if letters == list("ABCD") else {}


def _to_item(_number: int, fields: dict[str, Any]) -> Item:
    row = _MMSIRow.model_validate(fields)
    category = _BY_ANY_NAME.get(row.question_type.strip().replace("–", "-"))
    if not category:
        raise ValueError(f"the category {row.question_type!r} is none of MMSI-Bench's eleven")
    _, as_the_authors_split = _split(row.question)
    options, gold = as_the_authors_split or parse_options(row.question), row.answer.strip()
    if gold not in options:
        raise ValueError(f"the answer {gold!r} is not among the question's options ({', '.join(options)})")
    return Item(
        id=str(row.id),
        question=row.question,
        kind="choice",
        options=options,
        gold=gold,
        media=(str(row.id),),
        cluster=str(row.id),
        categories={"category": category} | ({"difficulty": row.difficulty} if row.difficulty else {}),
    )


BENCHMARK = MMSI()
