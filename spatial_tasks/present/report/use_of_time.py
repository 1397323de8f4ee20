"""What the checks with one frame and with shuffled frames do and do not show of a model, in sentences."""

from collections.abc import Mapping
from typing import NamedTuple

from spatial_tasks.conditions.time.one_frame import OneFrame
from spatial_tasks.conditions.time.shuffled import Shuffled
from spatial_tasks.present.tables import counted, percent
from spatial_tasks.study.differences import TIE
from spatial_tasks.study.shortcuts import PLAIN, Check


class _Meaning(NamedTuple):
    taken_away: str
    of_a_loss: str


_MEANINGS = {
    OneFrame.check_title: _Meaning(
        "the other frames",
        "so the model uses more than the middle frame. It may use the others as more views, whatever their order",
    ),
    Shuffled.check_title: _Meaning(
        "the order of the frames",
        "so the order of the frames matters to the model. That alone does not show that it measures time or motion",
    ),
}


def use_of_time(checks: Mapping[str, Check]) -> list[str]:
    """Return the notes on a model's checks of time, given by their titles."""
    notes = []
    if any(check.change for check in checks.values()):
        notes.append(
            f"Each change is from {PLAIN} with the same model and settings, on the questions about a video alone. "
            "It is paired by question, and clear if its p-value stays below 0.05 after Holm's correction."
        )
    for title, check in checks.items():
        notes.append(" ".join([f"{title}: {_conclusion(_MEANINGS[title], check)}", *_caveats(check)]))
    return notes


def _conclusion(meaning: _Meaning, check: Check) -> str:
    if not (change := check.change):
        return "no plain run with the same model and settings answers these questions, so nothing can be concluded."
    if change.ci95 is None or change.p_adjusted is None:
        return "the questions share one video, so the change has no interval and nothing can be concluded."
    points = percent(abs(change.difference), 1)
    if change.is_clear and change.difference < 0:
        return f"the score clearly falls, by {points} points, {meaning.of_a_loss}."
    if change.is_clear:
        return f"the score clearly rises, by {points} points, so the model does better without {meaning.taken_away}."
    lowest, _ = change.ci95
    loss = f"a loss of up to {percent(-lowest, 1)} points fits the interval, and " if lowest < 0 else ""
    return (
        f"no clear change. That does not prove that the model ignores {meaning.taken_away}: "
        f"{loss}these questions may not need {meaning.taken_away}."
    )


def _caveats(check: Check) -> list[str]:
    change = check.change
    if change and change.n != check.cell.n:
        return [f"The change is on the {counted(change.n, 'question')} that both runs answered."]
    if change and not change.is_clear and change.baseline_score < check.its_score + TIE:
        return [f"{PLAIN} does not beat the best baseline on these questions, so it has little to lose."]
    return []
