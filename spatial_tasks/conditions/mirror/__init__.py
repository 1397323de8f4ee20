"""Ask each question as it is, and again with its images flipped and left and right exchanged."""

import math
from collections.abc import Sequence
from typing import ClassVar

from spatial_metrics.baselines import chance
from spatial_tasks.benchmarks import Benchmark, get_benchmark
from spatial_tasks.benchmarks.common.options import lists_options
from spatial_tasks.conditions.base import (
    FIRST_ROTATION_SCORE,
    MISSING_ROTATIONS,
    Condition,
    Metric,
    all_agree,
    chance_in_every_rotation,
)
from spatial_tasks.conditions.mirror.flipping import (
    OPPOSITE,
    PREFIX,
    flipped,
    flipped_images,
    is_negated,
    must_change,
    twin_of,
)
from spatial_tasks.conditions.mirror.known import is_known
from spatial_tasks.conditions.mirror.obstacles import WORDING, obstacle_in, rest_of_the_prompt
from spatial_tasks.conditions.mirror.sides import exchanged, meaning, names_a_side
from spatial_tasks.data.altered import Altered
from spatial_tasks.data.media import Media
from spatial_tasks.item import Item, MediaPath, Prompt
from spatial_tasks.record import Record


def _must_change(record: Record) -> bool:
    return must_change(record, get_benchmark(record.benchmark))


def _answer(record: Record) -> str | None:
    """Return the answer that was read, as an option's text and not its letter."""
    value = record.reading.value
    return None if value is None else meaning((record.options or {}).get(str(value), str(value)))


def _as_unflipped(record: Record) -> str | None:
    """Return what an answer says of the image as it is."""
    answer = _answer(record)
    if not answer or not record.rotation:
        return answer
    return OPPOSITE[answer] if is_negated(record, get_benchmark(record.benchmark)) else exchanged(answer)


def _can_be_rewritten(item: Item) -> bool:
    """Tell whether all that would change in a whole prompt can be found in it: the question, and the options."""
    options = item.options or {}
    if names_a_side(rest_of_the_prompt(item, list(options.values()))):
        return False
    have_twins = all(twin_of(label, options) for label in options)
    return have_twins or lists_options(item.raw["prompt"], options)


def _left_out_share(record: Record) -> float:
    count = sum(record.left_out.values())
    return count / (count + record.task_size)


class Mirror(Condition):
    name = "mirror"
    change = "asking each question with its images flipped too, both of which had to be right"
    needs = "questions whose answer is known once their images are flipped"
    has_rotations = True
    leaves_out = True
    check_title = "Mirrored"
    prefix = PREFIX
    metrics: ClassVar = {
        "unflipped_score": FIRST_ROTATION_SCORE,
        "must_change_score": Metric(Condition.fold, applies=_must_change),
        "consistency": Metric(
            all_agree,
            value=_as_unflipped,
            applies=lambda record: record.kind not in ("length", "number"),
        ),
        "kept_answer": Metric(
            all_agree,
            value=lambda record: record.reading.value,
            applies=_must_change,
            higher_is_better=False,
            is_shown_by_category=True,
        ),
        "left_out": Metric(lambda shares, _: max(shares.values()), value=_left_out_share, higher_is_better=False),
        "missing_rotations": MISSING_ROTATIONS,
    }
    table_title = "mirror consistency"
    table_columns: ClassVar = {
        "unflipped_score": "Right as it is",
        "score": "Right both ways",
        "must_change_score": "Right both ways, where the answer must change",
        "consistency": "Answers agree",
        "kept_answer": "Kept an answer that had to change",
        "left_out": "Left out",
    }
    baselines_to_beat: ClassVar = {**Condition.baselines_to_beat, "consistent_guess": "guessing once and keeping to it"}

    @staticmethod
    def left_out(benchmark: Benchmark, items: Sequence[Item]) -> dict[str, str]:
        def why(item: Item) -> str | None:
            # Records store these reasons, so their words are fixed.
            if not item.media:
                return "no picture"
            if not benchmark.can_flip(item):
                return "pictures that we cannot vouch for"
            if "prompt" in item.raw and not _can_be_rewritten(item):
                return obstacle_in(item) or WORDING
            if benchmark.has_neutral_prompt(item):
                item = item.model_copy(update={"raw": {}})
            if obstacle := obstacle_in(item):
                return obstacle
            if item.options and not twin_of(str(item.gold), item.options):
                return "a gold whose other side is not offered"  # The options alone would show which side it is.
            if benchmark.has_unknown_wording:
                return None if is_known(item, has_video=any(map(benchmark.is_video, item.media))) else WORDING
            texts = (item.question, str(item.gold), *(item.options or {}).values())
            return None if benchmark.flips_every_question or any(map(names_a_side, texts)) else "no left or right"

        return {item.id: reason for item in items if (reason := why(item))}

    def requests(self, item: Item) -> list[Item]:
        forms = (item, flipped(item, self.benchmark))
        return [form.model_copy(update={"rotation": number, "rotations": 2}) for number, form in enumerate(forms)]

    def prompt(self, item: Item) -> Prompt:
        prompt = super().prompt(item)
        if not item.rotation:
            return prompt
        parts = prompt.parts
        return Prompt(tuple(MediaPath(PREFIX + part.path) if isinstance(part, MediaPath) else part for part in parts))

    def media(self) -> Media:
        return Altered(super().media(), PREFIX, flipped_images)

    @staticmethod
    def request_name(rotation: int) -> str:
        return "flipped" if rotation else "as it is"

    @staticmethod
    def chance_levels(questions: Sequence[Record]) -> dict[str, float]:
        """Return the chance of guessing right twice, and that of guessing once and giving that answer again."""
        kept = math.fsum(chance([one]) for one in questions if not _must_change(one)) / len(questions)
        return {"chance": chance_in_every_rotation(questions), "consistent_guess": kept}

    @staticmethod
    def a_constant_can_win(question: Record) -> bool:
        return not _must_change(question)


CONDITIONS = (Mirror,)
