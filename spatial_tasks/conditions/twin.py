"""Ask each generated question as it is, and again with the same words about a scene in which the answer is another."""

from collections.abc import Sequence
from typing import ClassVar

from spatial_tasks.benchmarks import Benchmark
from spatial_tasks.conditions.base import (
    FIRST_ROTATION_SCORE,
    MISSING_ROTATIONS,
    Condition,
    Metric,
    all_agree,
    chance_in_every_rotation,
)
from spatial_tasks.item import Item


class Twin(Condition):
    name = "twin"
    change = "asking each question with its twin too, both of which had to be right"
    for_own_tasks = False
    needs = "generated scenes, which can be changed"
    has_rotations = True
    leaves_out = True
    check_title = "With twins"
    metrics: ClassVar = {
        "original_score": FIRST_ROTATION_SCORE,
        "kept_answer": Metric(
            all_agree, value=lambda record: record.reading.value, higher_is_better=False, is_shown_by_category=True
        ),
        "missing_rotations": MISSING_ROTATIONS,
    }
    table_title = "twins"
    table_columns: ClassVar = {
        "original_score": "Right as it is",
        "score": "Right in both scenes",
        "kept_answer": "Same answer in both",
    }

    @staticmethod
    def left_out(benchmark: Benchmark, items: Sequence[Item]) -> dict[str, str]:
        twins = benchmark.twins(items)
        return {item.id: "no fair twin" for item in items if item.id not in twins}

    def requests(self, item: Item) -> list[Item]:
        forms = (item, self.benchmark.twins([item])[item.id])
        return [form.model_copy(update={"rotation": number, "rotations": 2}) for number, form in enumerate(forms)]

    @staticmethod
    def request_name(rotation: int) -> str:
        return "its twin" if rotation else "as it is"

    @staticmethod
    def chance_levels(questions: Sequence[Item]) -> dict[str, float]:
        return {"chance": chance_in_every_rotation(questions)}

    @staticmethod
    def a_constant_can_win(question: Item) -> bool:
        return False


CONDITIONS = (Twin,)
