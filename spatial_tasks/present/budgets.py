"""A run's tokens and cost, their projection, and the questions that a precision needs."""

import math
from collections.abc import Callable, Sequence

from spatial_tasks.present.tables import Content, Count, Figure, Table, counted, points_each_way
from spatial_tasks.study.budget import Budget, QuestionsNeeded
from spatial_tasks.study.projection import Projected, Projection, Total
from spatial_tasks.study.usage import Prices, Usage

_NEAR = 1.1
"""A number of questions within this factor of another is not worth showing beside it."""


def budget_tables(budget: Budget, prices: Prices | None, task_size: int) -> list[Table]:
    found = [_usage_table(budget.usage, prices)] if budget.usage else []
    if budget.projection:
        found.append(_projection_table(budget.projection))
    if budget.precision:
        found.append(_precision_table(budget.precision, task_size, budget.projection))
    return found


def _usage_table(usage: Usage, prices: Prices | None) -> Table:
    counts = {
        "input": usage.input_tokens,
        "  of which cached": usage.cached_tokens,
        "output": usage.output_tokens,
        "  of which reasoning": usage.reasoning_tokens,
    }
    rows: list[list[Content]] = [[name, Figure("unknown") if n is None else Count(n)] for name, n in counts.items()]
    notes = []
    if usage.cost is not None:
        notes.append(f"At these prices the run cost {'at least ' if usage.uncounted else ''}{_money(usage.cost)}.")
    elif prices:
        notes.append("The cost is unknown, since the replies lack a count of their input or of their output.")
    if usage.cost is not None and usage.cached_tokens and prices and prices.cached is None:
        notes.append("Cached input is priced like other input. For less, give --price IN,OUT,CACHED.")
    if usage.uncounted:
        notes.append(f"These sums lack {counted(usage.uncounted, 'reply', 'replies')} for which no count came.")
    return Table("", ["tokens", "used"], rows, notes)


def _projection_table(projection: Projection) -> Table:
    def row(name: str, one: Projected) -> list[Content]:
        cells: list[Content] = [name, Count(one.questions)]
        if one.cost:
            return [*cells, _tokens(one.input_tokens.value), _tokens(one.output_tokens.value), *_both(one.cost, _money)]
        return [*cells, *_both(one.input_tokens, _tokens), *_both(one.output_tokens, _tokens)]

    if projection.cost:
        columns = ["input", "output", "cost", "95% interval"]
    else:
        columns = ["input", "95% interval", "output", "95% interval"]
    rows = [row("whole task", projection), *(row(name, one) for name, one in projection.categories.items())]
    notes = [f"This is projected from {counted(projection.counted, 'question')}, and includes them."]
    if not projection.sees_questions:
        notes.append("The task's questions are not on this machine, so the others are taken to be like these.")
    if not projection.input_tokens.ci95:
        notes.append("An interval needs more questions, and some of each kind: about images, and about a video.")
    return Table("", ["projected", "n", *columns], rows, notes)


def _precision_table(needs: Sequence[QuestionsNeeded], task_size: int, projection: Projection | None) -> Table:
    def cell(least: int, most: int | None) -> Figure:
        if least > task_size:
            return Figure(f"{least:,} (more than it has)")
        words = f"{least:,}"
        if most is None or most > task_size:
            words += " or more"
        elif most > least * _NEAR:
            words += f" to {most:,}"
        if projection and projection.cost:
            words += f" (cost {_money(projection.cost.value * least / projection.questions)})"
        return Figure(words)

    rows = [
        [
            points_each_way(need.points),
            cell(need.for_a_score, need.most_for_a_score),
            cell(need.for_a_difference, need.most_for_a_difference),
        ]
        for need in needs
    ]
    notes = ["For a difference, each model is asked so many. `compare --precision` shows if fewer will do."]
    if any((need.most_for_a_score or math.inf) > need.for_a_score * _NEAR for need in needs):
        notes.append("More are needed as far as questions about one scene score alike, which a trial cannot show.")
    return Table("", ["questions needed", "for a score", "for a difference"], rows, notes)


def _both(total: Total, written: Callable[[float], Figure]) -> list[Content]:
    limits = " to ".join(map(written, total.ci95)) if total.ci95 else "unknown"
    return [written(total.value), Figure(limits)]


def _tokens(count: float) -> Figure:
    """Write a projected count in three digits, such as 41.2M."""
    rounded = float(f"{count:.3g}")
    for size, letter in ((1e9, "B"), (1e6, "M"), (1e3, "k")):
        if rounded >= size:
            return Figure(f"{rounded / size:g}{letter}")
    return Figure(f"{rounded:.0f}")


def _money(amount: float) -> Figure:
    """Write two decimals, or as many as it takes to show two digits."""
    decimals = 1 - math.floor(math.log10(amount)) if amount > 0 else 2
    return Figure(f"{amount:,.{max(2, decimals)}f}")
