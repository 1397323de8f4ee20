"""A published run whose questions are not at hand. Its rows still say how it was made and what it scored."""

import json
from collections import Counter
from pathlib import Path

from spatial_metrics import Reading
from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.files.rows import file_rows
from spatial_tasks.files.text import Row
from spatial_tasks.logs.folders import PUBLISHED_SUMMARY
from spatial_tasks.logs.reading import read_replies
from spatial_tasks.logs.runs import Run, Source
from spatial_tasks.record import Record


def outline_of(path: Path, *, argument: int, given: str) -> Run:
    """Return a run whose Records have empty questions, and the scores and readings that were published."""
    try:
        [summary], rows = _rows(path.with_name(PUBLISHED_SUMMARY)), _rows(path)
        reader = str(json.loads(summary["protocol"]).get("reader version"))
        forms = Counter(id_ for id_, _ in {(row["id"], row["rotation"]) for row in rows})
        records = tuple(
            Record(
                **dict(reply.origin or ()),
                **dict(reply.details),
                **{
                    name: row[name]
                    for name in ("id", "rotation", "gold", "response", "failed", "score", "official_score")
                },
                **{name: json.loads(row[name]) for name in ("categories", "other_scores")},
                question="",
                kind="phrase",
                cluster="",  # With one for all, no interval is made up.
                rotations=max(forms[row["id"]], row["rotation"] + 1),
                reading=Reading(row["reading"], row["rule"], (0, 0)),
                reader_version=int(reader) if reader.isdecimal() else None,
            )
            for row, reply in zip(rows, read_replies(path), strict=True)
        )
        limits = None if summary["ci95_low"] is None else (summary["ci95_low"], summary["ci95_high"])
    except (KeyError, TypeError, ValueError) as error:
        raise SpatialTasksError(f"{path} is not as it was published. Download it and its summary again.") from error
    first = next((record for record in records if not record.failed), records[0])
    return Run(Source(first, (path,), len(forms), argument=argument, given=given, published_ci95=limits), records)


def _rows(path: Path) -> list[Row]:
    return [row for _, row in file_rows(path, ())]
