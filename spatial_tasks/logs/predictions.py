"""Undo, or else flag, what spreadsheets do to replies.

A workbook's cell holds 32,767 characters and drops a long URL. When VLMEvalKit resumes a run, it reads its earlier file
with pandas, which also turns "None" into "nan", "=1+1" into "0" and "2.50" into "2.5", and it saves those.
"""

import re
from contextlib import suppress

from spatial_tasks.logs.traces import MARK
from spatial_tasks.scoring import DAMAGED

LONGEST_CELL = 32_767
TRUNCATED = "[SPATIAL_TASKS_TRUNCATED]"
"""VLMEvalKit passes on only a reply's text, so this ends one that reached the token limit."""

_READ_AS_MISSING = re.compile(r"|-?(?:nan|NaN|1\.#IND|1\.#QNAN)|#N/A(?: N/A)?|#NA|<NA>|N/A|n/a|NA|NULL|null|None")
_URL = re.compile(r"(?:ftp|http)s?://|mailto:|(?:in|ex)ternal:|file://")


def split_truncation(stored: str) -> tuple[str, bool]:
    """Return the reply, and whether it is marked as truncated."""
    return (stored.removesuffix(TRUNCATED).rstrip(), True) if stored.endswith(TRUNCATED) else (stored, False)


def flagged(stored: str) -> str:
    """Mark a reply that has lost its end, or its whole text, as a failed request, so that it is asked again."""
    if len(stored) == LONGEST_CELL and MARK not in stored:  # After that mark comes only an agent's trace.
        return f"{DAMAGED}: cut off by a spreadsheet] {stored}"
    return f"{DAMAGED}: read as a missing value] {stored}" if stored == "nan" else stored


def restored(stored: str, original: str | None) -> str:
    """Return `original`, another copy of the reply, if a spreadsheet's damage would turn it into `stored`."""
    plain = _unflagged(stored)
    if original is None or original == "nan" or plain == _unflagged(original) or not _could_become(original, plain):
        return stored
    return original


def _unflagged(text: str) -> str:
    return text.partition("] ")[2] if text.startswith(DAMAGED) else text


def _could_become(original: str, stored: str) -> bool:
    with suppress(ValueError):
        if float(original) == float(stored):
            return True
    return bool(
        (len(stored) == LONGEST_CELL and original.startswith(stored))
        or (stored in ("", "nan") and (_READ_AS_MISSING.fullmatch(original) or _URL.match(original)))
        or (stored in ("0", "0.0") and original.startswith("="))
        or _visible(original) == _visible(stored)
        or ("</think>" in original and _visible(original.rpartition("</think>")[2]) == _visible(stored))  # SPLIT_THINK
    )


def _visible(text: str) -> str:
    return re.sub(r"_x00[01][0-9A-F]_|[\x00-\x20]", "", text)
