"""Carry an agent's trace through VLMEvalKit, which passes on and saves only a reply's text."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from spatial_tasks.record import Record, Trace

MARK = "\n\n[SPATIAL_AGENT_TRACE]"
_AS_SAVED = re.compile(r"\r?\n\r?\n\[SPATIAL_AGENT_TRACE\]")


def with_trace(reply: str, trace: Trace) -> str:
    """It goes last, so that a workbook's limit cuts it and not the reply."""
    # VLMEvalKit asks again wherever it finds its words for a failure, which a step may hold.
    stored = json.dumps(trace.model_dump()).replace("Failed to obtain", "Failed\\u0020to obtain")
    return reply.encode(errors="replace").decode() + MARK + stored


def split_trace(text: str) -> tuple[str, Trace | None]:
    if not (marks := list(_AS_SAVED.finditer(text))):
        return text, None
    reply, stored = text[: marks[-1].start()], text[marks[-1].end() :]
    try:
        return reply, Trace.model_validate(json.loads(stored))
    except ValueError:
        return reply, None


def agent_cost(records: Sequence[Record]) -> dict[str, Any] | None:
    """Means over the requests that have a trace. None for a run that is not an agent's."""
    if not (traces := [record.trace for record in records if record.trace]):
        return None
    steps = [step for trace in traces for step in trace.steps]
    calls = [step for step in steps if step.kind == "tool"]
    reasons = Counter(trace.fallback for trace in traces if trace.fallback)
    return {
        "paradigm": traces[0].paradigm,
        "traces": len(traces),
        "fallback": reasons.total() / len(traces),
        "fallback_reasons": dict(reasons),
        "model_calls": (len(steps) - len(calls)) / len(traces),
        "tool_calls": len(calls) / len(traces),
        "tool_errors": sum(step.failed for step in calls) / len(traces),
        "seconds": sum(step.seconds for step in steps) / len(traces),
        "tool_seconds": sum(step.seconds for step in calls) / len(traces),
    }


def cost_in_words(cost: dict[str, Any]) -> str:
    reasons = ", ".join(f"{reason}: {count:,}" for reason, count in cost["fallback_reasons"].items())
    return (
        f"For each question the agent made {cost['model_calls']:.1f} model calls and {cost['tool_calls']:.1f} tool "
        f"calls ({cost['tool_errors']:.1f} failed), in {cost['seconds']:.1f} s ({cost['tool_seconds']:.1f} s in "
        f"tools). It fell back to the plain prompt on {cost['fallback']:.1%}{f' ({reasons})' * bool(reasons)}."
    )
