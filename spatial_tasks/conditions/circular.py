"""Ask a question once for each place that its options can be rotated to."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

from spatial_metrics.baselines import chance
from spatial_tasks.benchmarks.common.options import prompt_with, written_like
from spatial_tasks.conditions.base import (
    FIRST_ROTATION_SCORE,
    MISSING_ROTATIONS,
    Condition,
    Metric,
    all_agree,
    chance_in_every_rotation,
)
from spatial_tasks.item import Item


class Circular(Condition):
    name = "circular"
    change = "asking each question in every rotation of its options, all of which had to be right"
    needs = "questions with options that can be rotated"
    has_rotations = True
    check_title = "Circular"
    metrics: ClassVar = {
        "first_rotation_score": FIRST_ROTATION_SCORE,
        "consistency": Metric(
            all_agree,
            value=lambda record: (record.options or {}).get(str(record.reading.value)),
            applies=lambda record: record.rotations > 1,
        ),
        "asked_once": Metric(
            lambda _, rotations: float(rotations == 1), higher_is_better=False, is_shown_by_category=True
        ),
        "missing_rotations": MISSING_ROTATIONS,
    }
    table_title = "circular consistency"
    table_columns: ClassVar = {
        "first_rotation_score": "Right as first asked",
        "score": "Right in every rotation",
        "consistency": "Same choice in every rotation",
        "asked_once": "Asked once",
    }
    baselines_to_beat: ClassVar = {
        **Condition.baselines_to_beat,
        "consistent_guess": "guessing one option's text and keeping to it",
    }

    def requests(self, item: Item) -> list[Item]:
        if not item.options or item.gold not in item.options or not self.benchmark.can_rotate(item):
            return [item]
        return [self._rotated(item, item.options, steps) for steps in range(len(item.options))]

    def _rotated(self, item: Item, original: dict[str, str], steps: int) -> Item:
        """Rotate a question's options. After one step, ABCD is shown as BCDA."""
        labels = list(original)
        order = labels[steps:] + labels[:steps]
        # Options that have no letters are their own labels, and keep them.
        shown = labels if item.is_lettered else order
        options = {label: original[old] for label, old in zip(shown, order, strict=True)}
        gold = shown[order.index(str(item.gold))]
        raw = dict(item.raw)
        if "answer" in raw and item.is_lettered:
            raw["answer"] = written_like(raw["answer"], gold)
        question = self.benchmark.reworded(item, options)
        if "prompt" in raw:
            raw["prompt"] = prompt_with(raw["prompt"], old=item, question=question, options=options)
        changes = {"question": question, "options": options, "gold": gold, "raw": raw}
        return item.model_copy(update=changes | {"rotation": steps, "rotations": len(labels)})

    @staticmethod
    def chance_levels(questions: Sequence[Item]) -> dict[str, float]:
        """Return the chance of guessing right in every rotation, and that of keeping to one option's text."""
        return {"chance": chance_in_every_rotation(questions), "consistent_guess": chance(questions)}

    @staticmethod
    def a_constant_can_win(question: Item) -> bool:
        """Rule out a question that is rotated under its letters, since no one letter is right every time."""
        return question.rotations == 1 or not question.is_lettered

    @staticmethod
    def notes(shares: Mapping[str, float], n: int) -> list[str]:
        count = round(shares["asked_once"] * n)
        if not count:
            return []
        return [f"{count:,} of {n:,} questions have no options that can be rotated, and were asked once."]


CONDITIONS = (Circular,)
