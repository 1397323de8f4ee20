"""A run's scores, with their uncertainty and the baselines that they should be read against."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from spatial_metrics.classification import macro_scores
from spatial_tasks.analysis.published import nearest
from spatial_tasks.benchmarks import get_benchmark
from spatial_tasks.conditions import get_condition
from spatial_tasks.errors import warn
from spatial_tasks.logs.traces import agent_cost, cost_in_words
from spatial_tasks.record import Record, RunInfo
from spatial_tasks.scoring.aggregation import estimates, truncated_share
from spatial_tasks.scoring.judged import judge_notes
from spatial_tasks.tasks import ADDED_TEXTS

_ROOM_TO_THINK = 16_384


def summarise(records: Sequence[Record]) -> dict[str, Any]:
    """The object that `spatial-tasks score --json` prints. Scores are means over the questions answered."""
    first = records[0]
    benchmark = get_benchmark(first.benchmark)
    scores = _scores(records)
    missing = first.task_size - scores["n"]
    failed = sum(record.failed for record in records) / len(records)
    summary = {
        "task": first.task,
        "model": first.run.model if first.run else None,
        "task_version": first.task_version,
        "reader_version": first.reader_version,
        "data_revision": first.data_revision,
        "settings": first.settings,
        "missing": missing,
        "complete": not (missing or failed or scores.get("missing_rotations")),
        **scores,
        "unread": sum(record.unread for record in records) / len(records),
        "failed": failed,
        "truncated": truncated_share(records),
        **_baselines(records),
        "breakdowns": {
            name: _breakdown(records, name, order) for name, order in benchmark.breakdowns_of(records).items()
        },
    }
    if benchmark.labels and not get_condition(first.condition).has_rotations:
        macro = macro_scores(((record.gold, record.reading.value) for record in records), benchmark.labels)
        summary |= {f"macro_{name}": value for name, value in macro._asdict().items()}
    notes = _notes(summary, records, benchmark.note) + judge_notes(records)
    if verdict := benchmark.verdict(records):  # Its score means little, and so do the notes on that.
        summary["verdict"] = verdict._asdict()
        notes = [truncation_in_words(records)] if summary["truncated"] else []
        notes.append(f"Verdict: {verdict.status}. {verdict.reason}")
    if cost := agent_cost(records):
        notes.append(cost_in_words(cost))
    return summary | {"published": nearest(summary), "agent": cost, "notes": notes}


def warn_of_shortfalls(task: str, records: Sequence[Record]) -> None:
    """Warn, as a host's run ends, of failed requests and of replies that reached the token limit."""
    if any(record.failed for record in records):
        warn(f"{task} is incomplete: some requests failed and score 0. The metric `failed` is their share.")
    if any(record.truncated for record in records):
        warn(f"{task}: {truncation_in_words(records)}")


def truncation_in_words(records: Sequence[Record]) -> str:
    """How many replies reached the token limit, what the authors' scorer made of them, and how to raise the limit."""
    cut, run = [record for record in records if record.truncated], records[0].run or RunInfo()
    unread, limit = [record for record in cut if record.unread], run.generation.get("max_new_tokens")
    advised = max(_ROOM_TO_THINK, 2 * limit if isinstance(limit, int) else 0)
    flags = {
        "lmms-eval": f"--gen_kwargs max_new_tokens={advised}",
        "VLMEvalKit": f"--max-tokens {advised}" if limit else "--max-tokens and --base-url, or max_tokens in --config",
    }
    credited = sum(record.official_score > 0 for record in unread)
    inflated = f"The authors' scorer credits {credited:,} of them anyway, which inflates official_score. "
    return (
        f"{len(cut):,} of {len(records):,} replies reached the token limit{f' of {limit}' * bool(limit)}, and "
        f"{len(unread):,} of those had not answered yet and get 0 in score. {inflated * bool(credited)}"
        f"Raise the limit, as with {flags.get(run.host or '') or ' or '.join(flags.values())}."
    )


def why_void(records: Sequence[Record]) -> str | None:
    """Why a run counts as failed as a whole, if it does."""
    task = records[0].task
    if all(record.failed for record in records):
        error = " ".join(records[0].response.split())
        advice = "Raise --max_tokens" if "BUDGET_EXCEEDED" in error else "Check the model's address, name and key"
        return f"every request of {task} failed. {advice}. The first error: {error:.300}"
    if not any(record.response.strip() and not record.failed for record in records):
        is_cut = any(record.truncated for record in records)
        advice = truncation_in_words(records) if is_cut else "Check the model with --tasks spatial_probe."
        return f"every reply to {task} is empty. {advice}"
    if (verdict := get_benchmark(records[0].benchmark).verdict(records)) and verdict.status == "broken":
        return f"{task} shows that the wrapper or server is broken. {verdict.reason}"
    return None


def _scores(records: Sequence[Record]) -> dict[str, Any]:
    result: dict[str, Any] = {"n": len({record.id for record in records})}
    for name, estimate in estimates(records).items():
        result[name] = estimate.mean
        if name.endswith("score") or name not in get_condition(records[0].condition).metrics:
            prefix = "" if name == "score" else f"{name}_"
            result |= {f"{prefix}stderr": estimate.stderr, f"{prefix}ci95": estimate.ci95}
    return result


def _baselines(records: Sequence[Record]) -> dict[str, Any]:
    questions = list({record.id: record for record in records}.values())
    condition = get_condition(records[0].condition)
    score, answers = condition.best_constant(questions)
    return {
        "baselines": condition.chance_levels(questions) | {"best_constant": score},
        "best_constant_answers": answers,
    }


def _breakdown(records: Sequence[Record], name: str, order: Sequence[str]) -> dict[str, dict[str, Any]]:
    groups: dict[str, list[Record]] = defaultdict(list, {category: [] for category in order})
    for record in records:
        if name in record.categories:
            groups[record.categories[name]].append(record)
    return {category: _scores(group) for category, group in groups.items() if group}


def _notes(summary: dict[str, Any], records: Sequence[Record], benchmark_note: str) -> list[str]:
    n, missing, requests = summary["n"], summary["missing"], len(records)
    notes = []
    if missing:
        notes.append(f"Partial run: {missing:,} of {n + missing:,} questions have no reply and are left out.")
    if share := summary.get("missing_rotations"):
        notes.append(f"Incomplete run: {round(share * n):,} of {n:,} questions lack a rotation and score 0.")
    if share := summary["failed"]:
        notes.append(f"Incomplete run: {round(share * requests):,} of {requests:,} requests failed and score 0.")
    if summary["truncated"]:
        notes.append(truncation_in_words(records))
    if (repeats := max(record.repeats for record in records)) > 1:
        notes.append(f"Each question was asked {repeats} times, and scores the mean of its replies.")
    if added := [name.replace("_", " ") for name in ADDED_TEXTS if name in summary["settings"]]:
        notes.append(f"The authors' prompt was sent with a {' and a '.join(added)}, so the protocol is not theirs.")
    notes += get_condition(records[0].condition).notes(summary, n)
    if credited := sum(record.unread and record.official_score > 0 for record in records):
        notes.append(f"The released scorer gives credit to {credited:,} of the replies that commit to no answer.")
    if summary["data_revision"].startswith("unverified"):
        notes.append("The questions come from a file that differs from the pinned one.")
    if not summary["ci95"] or summary["ci95"][0] <= summary["baselines"]["best_constant"]:
        notes.append("The score is not clearly above that of the best constant answer.")
    elif summary["ci95"][0] <= summary["baselines"].get("consistent_guess", 0):
        notes.append("The score is not clearly above that of guessing one option's text and keeping to it.")
    return [*notes, benchmark_note] if benchmark_note else notes
