"""What an agent spent on a run, from its traces."""

from collections import Counter
from collections.abc import Sequence

from pydantic import BaseModel

from spatial_tasks.record import Record


class AgentCost(BaseModel, frozen=True, protected_namespaces=()):
    """Means over the requests that have a trace."""

    paradigm: str
    traces: int
    fallback: float
    fallback_reasons: dict[str, int]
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
        model_calls=(len(steps) - len(calls)) / len(traces),
        tool_calls=len(calls) / len(traces),
        tool_errors=sum(step.failed for step in calls) / len(traces),
        seconds=sum(step.seconds for step in steps) / len(traces),
        tool_seconds=sum(step.seconds for step in calls) / len(traces),
    )
