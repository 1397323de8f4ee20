"""Carry an agent's trace through VLMEvalKit, which passes on and saves only a reply's text."""

import json
import re

from spatial_tasks.record import Trace

MARK = "\n\n[SPATIAL_AGENT_TRACE]"
_AS_SAVED = re.compile(r"\r?\n\r?\n\[SPATIAL_AGENT_TRACE\]")


def with_trace(reply: str, trace: Trace) -> str:
    """Add the trace to a reply. It goes last, so that a workbook's limit cuts it and not the reply."""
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
