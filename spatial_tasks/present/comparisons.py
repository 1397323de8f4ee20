"""Comparisons as cells and sentences, for the terminal and the report alike."""

from collections.abc import Sequence

from spatial_tasks.errors import some
from spatial_tasks.logs.naming import short_value
from spatial_tasks.present.tables import (
    Content,
    Count,
    Interval,
    Percent,
    PValue,
    Table,
    counted,
    percent,
    points_each_way,
)
from spatial_tasks.present.wording import in_words
from spatial_tasks.study import notes
from spatial_tasks.study.comparison import Comparison
from spatial_tasks.study.differences import Difference
from spatial_tasks.study.entries import grouped
from spatial_tasks.study.precision import questions_for

_ABOUT_ONE_MODEL = (notes.MeanOfSeeds, notes.AgentSpent, notes.LargelyUnread)


def difference_cells(test: Difference) -> list[Content]:
    """Return n and the two scores, and then the `gap_cells`."""
    return [Count(test.n), Percent(test.baseline_score), Percent(test.run_score), *gap_cells(test)]


def gap_cells(test: Difference) -> list[Content]:
    return [Percent(test.difference, sign="+"), Interval(test.ci95, "+"), PValue(test.p_adjusted)]


def settings_in_words(result: Comparison) -> str:
    """Name each setting in which the two runs differ, with the baseline's value first."""
    return "; ".join(f"{one.what}: {short_value(one.baseline)} vs {short_value(one.run)}" for one in result.settings)


def gap_table(result: Comparison) -> Table | None:
    """Split the gap between two runs of one model. There is no table where only the replies differ."""
    gap = result.gap
    if not gap or gap.is_from_replies_alone:
        return None
    parts = {
        f"different replies ({gap.different_replies:,} of {result.n:,})": gap.replies,
        "reading and grading them": gap.reading,
        "the questions asked": gap.questions,
        "the weighting": gap.weighting,
        "in all": gap.gap,
    }
    first, second = (
        f"{percent(gap.baseline_score)} ({gap.baseline_metric})",
        f"{percent(gap.run_score)} ({gap.run_metric})",
    )
    rows: list[list[Content]] = [[name, Percent(part, sign="+")] for name, part in parts.items()]
    return Table(f"As the runs gave them, A has {first} and B has {second}.", ["the gap comes from", "B - A"], rows)


def about_the_replies(result: Comparison) -> str:
    """Say how many replies of one model differ, where nothing else makes a gap."""
    if not (result.gap and result.gap.is_from_replies_alone):
        return ""
    if not result.gap.different_replies:
        return "The two runs have the same replies."
    said = f"The replies differ on {result.gap.different_replies:,} of {counted(result.n, 'question')}."
    return f"{said} The gap comes from those alone, and not from the reading, the questions or the weighting."


def about_the_precision(result: Comparison, points: float) -> str:
    if not result.ci95:
        return ""
    needed = counted(questions_for(points, result.n, result.ci95), "question")
    return (
        f"To know the gap between {result.baseline} and {result.run} to {points_each_way(points)} takes about {needed}."
    )


def title_of(result: Comparison) -> str:
    return f"{result.task} (subset: {result.subset})" if result.subset else result.task


def verdict(result: Comparison) -> str:
    if result.p_adjusted is None:
        return "These questions share one image or video, so the difference has no interval."
    gain, agent = percent(result.difference, 1, "+"), result.agent["run"]
    if result.is_gain_from_vision:
        said = f"The gain from vision is {gain} points"
    elif result.is_gain_from_agent and agent:
        said = f"The agent's gain over its backbone is {gain} points, for {agent.model_calls:.1f} times the model calls"
    elif result.is_clear:
        better = "better" if result.difference > 0 else "worse"
        said = f"{result.run} is {better} than {result.baseline}, by {percent(abs(result.difference), 1)} points"
    elif result.difference:
        return f"{result.run} is not clearly better or worse than {result.baseline}."
    else:
        return f"{result.run} ties with {result.baseline}, and so is not clearly better or worse."
    if not result.is_clear:
        return f"{said}. That is not clearly different from none."
    return f"{said}, but neither beats the best constant answer." if result.is_below_constant else f"{said}."


def notes_on_several(results: Sequence[Comparison]) -> list[str]:
    """Word each note of some comparisons once. One that holds for only some of them says for which."""
    held = [(note, result) for result in results for note in result.notes]
    said = []
    for words, own in grouped(held, lambda pair: in_words(pair[0])).items():
        first_note, _ = own[0]
        if len(own) >= len(results) or isinstance(first_note, _ABOUT_ONE_MODEL):
            said.append(words)
        else:
            said.append(f"For {some((f'{result.run} against {result.baseline}' for _, result in own), 3)}: {words}")
    return said
