"""What an agent spent on a run, from its traces."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from pydantic import BaseModel

from spatial_tasks.record import Record

MOST_FALLBACKS, FEWEST_MEASURED = 0.05, 0.1
"""Past either share, an agent's score is marked. It may then say little of the tools."""


class ToolUse(NamedTuple):
    """Shares of an agent's requests."""

    fell_back: float
    measured: float
    """Those that were answered with a tool's result, and with no fallback."""

    @property
    def is_poor(self) -> bool:
        return self.fell_back > MOST_FALLBACKS or self.measured < FEWEST_MEASURED


def tool_use(records: Sequence[Record]) -> ToolUse | None:
    """Return None for a run that is not an agent's. Published rows tell this much too."""
    if not (aids := Counter(record.aid for record in records if record.aid)):
        return None
    return ToolUse(aids["fell back"] / aids.total(), aids["measured"] / aids.total())


class AgentCost(BaseModel, frozen=True, protected_namespaces=()):
    """Means over the requests that have a trace."""

    paradigm: str
    traces: int
    fallback: float
    fallback_reasons: dict[str, int]
    measured: float
    model_calls: float
    tool_calls: float
    tool_errors: float
    seconds: float
    tool_seconds: float


def agent_cost(records: Sequence[Record]) -> AgentCost | None:
    """Return None for a run that is not an agent's."""
    if not (traces := [record.trace for record in records if record.trace]):
        return None
    steps = [step for trace in traces for step in trace.steps]
    calls = [step for step in steps if step.kind == "tool"]
    reasons = Counter(trace.fallback for trace in traces if trace.fallback)
    return AgentCost(
        paradigm=traces[0].paradigm,
        traces=len(traces),
        fallback=reasons.total() / len(traces),
        fallback_reasons=dict(reasons),
        measured=sum(trace.aid == "measured" for trace in traces) / len(traces),
        model_calls=(len(steps) - len(calls)) / len(traces),
        tool_calls=len(calls) / len(traces),
        tool_errors=sum(step.failed for step in calls) / len(traces),
        seconds=sum(step.seconds for step in steps) / len(traces),
        tool_seconds=sum(step.seconds for step in calls) / len(traces),
    )
