"""The end of a run: our summary in the host's results, whether those were saved, and rows for Weights & Biases."""

import json
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from spatial_metrics.uncertainty import Estimate
from spatial_tasks.benchmarks import Benchmark, get_benchmark
from spatial_tasks.hosts.lmms.result_keys import SUMMARIES, UNASKED
from spatial_tasks.present.shortfalls import warn_of_shortfalls, why_void
from spatial_tasks.present.tables import ABSENT, Content, Count, Figure, Interval, Percent, Table, percent
from spatial_tasks.present.terminal import as_plain_text
from spatial_tasks.present.wording import all_in_words
from spatial_tasks.record import Record
from spatial_tasks.scoring.aggregation import estimates
from spatial_tasks.study.notes import AboutBreakdowns
from spatial_tasks.study.published import published_metric
from spatial_tasks.study.summary import Summary, summarise

_DATE = "%Y%m%d_%H%M%S"
_SHARES = ("unread", "truncated", "failed")


def add_summaries(results: dict[str, Any], records: Mapping[str, Sequence[Record]]) -> None:
    """Add what `spatial-tasks score --json` prints for each task, with `void` if it failed as a whole."""
    results[SUMMARIES] = {}
    for name, found in records.items():
        results["n-samples"][name]["effective"] = len({(record.id, record.rotation) for record in found})
        if not found:
            results.setdefault(UNASKED, []).append(name)
            continue
        summary = summarise(found)
        notes = all_in_words(note for note in summary.notes if not isinstance(note, AboutBreakdowns))
        results[SUMMARIES][name] = summary.model_dump() | {"notes": notes, "void": why_void(found)}
        warn_of_shortfalls(name, found)
        # The host lists whatever a row holds as an empty metric, on which its loggers fail.
        metrics = results["results"][name]
        for key in [key for key, value in metrics.items() if isinstance(value, list)]:
            del metrics[key]
        benchmark = get_benchmark(found[0].benchmark)
        ours = summary.scores | _of_the_categories(summary, benchmark)
        if found[0].weighting or found[0].official_weighting:
            ours |= estimates(found)  # A summary keeps no standard error of a condition's shares.
            _with_our_means(metrics, ours)
        _with_our_errors(metrics, ours)
        for lacking in {"official_score", *benchmark.other_scores} - ours.keys():
            _as_unknown(metrics, lacking)


def _of_the_categories(summary: Summary, benchmark: Benchmark) -> dict[str, Estimate]:
    return {
        f"score_{benchmark.part_name(breakdown, name)}": row.score
        for breakdown, categories in summary.breakdowns.items()
        for name, row in categories.items()
    }


def _with_our_means(metrics: dict[str, Any], ours: Mapping[str, Estimate]) -> None:
    """Replace the host's means, which have no weights."""
    for name, estimate in ours.items():
        if f"{name},none" in metrics:
            metrics[f"{name},none"] = estimate.mean


def _with_our_errors(metrics: dict[str, Any], ours: Mapping[str, Estimate]) -> None:
    """Replace the host's standard errors, which take questions about one image for independent."""
    for name, estimate in ours.items():
        for key in (f"{name}_stderr,none", f"{name}_stderr_clt,none"):
            if key in metrics:
                metrics[key] = "N/A" if estimate.stderr is None else estimate.stderr


def _as_unknown(metrics: dict[str, Any], name: str) -> None:
    """Blank a score that not every reply has. The host takes the mean of those that do."""
    for key in metrics:
        if key.startswith(f"{name}_stderr"):
            metrics[key] = "N/A"
    if f"{name},none" in metrics:
        metrics[f"{name},none"] = None


def summary_text(summaries: Mapping[str, Mapping[str, Any]]) -> str:
    """Write a line for each task, and then what a reader of those numbers must know."""
    rows: list[list[Content]] = []
    notes = []
    for name, summary in summaries.items():
        shares = [Figure("unknown") if summary[share] is None else Percent(summary[share], 1) for share in _SHARES]
        official = ABSENT if summary["official_score"] is None else Percent(summary["official_score"])
        rows.append(
            [name, Count(summary["n"]), Percent(summary["score"]), Interval(summary["ci95"]), official, *shares]
        )
        if (metric := published_metric(summary)) and metric != "official_score":
            notes.append(f"{name}: To compare with the paper, use {metric}, which is {percent(summary[metric])}.")
        notes += [f"{name}: {note}" for note in summary["notes"]]
    columns = ["task", "n", "score", "95% interval", "official", *_SHARES]
    return as_plain_text(Table("spatial-tasks: scores in percent", columns, rows, notes))


def free_date(folder: Path, date: str) -> str:
    """Claim the first second from `date` on that no other run in the folder has. The host names its files by it."""
    while True:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            time = datetime.strptime(date, _DATE)
        except (OSError, ValueError):
            return date
        try:
            (folder / f"{date}_results.json").touch(exist_ok=False)
        except FileExistsError:
            date = (time + timedelta(seconds=1)).strftime(_DATE)
        except OSError:  # Saving fails too, which `is_saved` tells.
            return date
        else:
            return date


def is_saved(results: Mapping[str, Any], output_path: str, rows: Mapping[str, int]) -> bool:
    """Say whether this run's results are on disk, with all the `rows` of each task. The host only logs a failure."""
    folder, date = Path(output_path, results.get("model_name_sanitized") or ""), results["date"].replace(":", "-")
    try:
        stored = json.loads((folder / f"{date}_results.json").read_bytes())
        for name, count in rows.items():
            with (folder / f"{date}_samples_{name}.jsonl").open("rb") as file:
                if sum(line.endswith(b"\n") for line in file) < count:
                    return False
    except (OSError, ValueError):
        return False
    return "start_time" in results and stored.get("start_time") == results["start_time"]


def table_rows(samples: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """Return a row for each reply, in which every column has one type."""
    return [
        {
            **{name: record[name] for name in ("id", "rotation", "prompt", "response")},
            "gold": str(record["gold"]),
            "reading": "" if record["reading"]["value"] is None else str(record["reading"]["value"]),
            "categories": json.dumps(record["categories"], ensure_ascii=False),
            **{name: record.get(name) for name in ("score", "official_score", "failed", "truncated")},
        }
        for sample in samples
        for record in (sample["record"], *sample.get("further_records", ()))
    ]
