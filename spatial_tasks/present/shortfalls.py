"""Say what went wrong in a run: failed requests, empty replies, and replies that reached the token limit."""

from collections.abc import Sequence

from spatial_tasks.benchmarks import get_benchmark
from spatial_tasks.errors import warn
from spatial_tasks.record import Record, RunInfo

_ROOM_TO_THINK = 16_384


def warn_of_shortfalls(task: str, records: Sequence[Record]) -> None:
    """Warn, as a host's run ends, of failed requests and of replies that reached the token limit."""
    if any(record.failed for record in records):
        warn(f"{task} is incomplete: some requests failed and score 0. The metric `failed` is their share.")
    if any(record.truncated for record in records):
        warn(f"{task}: {truncation_in_words(records)}")


def truncation_in_words(records: Sequence[Record]) -> str:
    """Say how many replies reached the token limit, what the authors' scorer made of them, and the remedy."""
    cut, run = [record for record in records if record.truncated], records[0].run or RunInfo()
    unread, limit = [record for record in cut if record.unread], run.generation.get("max_new_tokens")
    advised = max(_ROOM_TO_THINK, 2 * limit if isinstance(limit, int) else 0)
    flags = {
        "lmms-eval": f"--gen_kwargs max_new_tokens={advised}",
        "VLMEvalKit": f"--max-tokens {advised}" if limit else "--max-tokens and --base-url, or max_tokens in --config",
    }
    credited = sum(bool(record.official_score) for record in unread)
    inflated = f"The authors' scorer credits {credited:,} of them anyway, which inflates official_score. "
    return (
        f"{len(cut):,} of {len(records):,} replies reached the token limit{f' of {limit}' * bool(limit)}, and "
        f"{len(unread):,} of those had not answered yet and get 0 in score. {inflated * bool(credited)}"
        f"Raise the limit, as with {flags.get(run.host or '') or ' or '.join(flags.values())}."
    )


def unchecked_in_words(records: Sequence[Record]) -> list[str]:
    """Say which of our checks of the delivery could not be made, for a run of an exported task."""
    unchecked = [
        "which replies reached the token limit",
        "which generation settings reached the model",
        "which weights answered",
    ]
    if (records[0].run or RunInfo()).host == "VLMEvalKit":
        unchecked += ["whether the wrapper wrote a prompt of its own", "whether it opened the images"]
    else:
        unchecked.append("whether the wrapper passed on each image that it opened")
    note = f"Portable run: the host ran an export, so these could not be checked: {'; '.join(unchecked)}."
    if not get_benchmark(records[0].benchmark).tests_the_wrapper:
        note += " An export of spatial_probe shows whether the images arrive."
    if empty := sum(not record.response for record in records):
        return [note, f"{empty:,} replies are empty and score 0. They may be failed requests, and --retry lists them."]
    return [note]


def why_void(records: Sequence[Record]) -> str | None:
    """Say why a run counts as failed as a whole, if it does."""
    task = records[0].task
    if all(record.failed for record in records):
        error = " ".join(records[0].response.split())
        return f"every request of {task} failed. Check the model's address, name and key. The first error: {error:.300}"
    if not any(record.response.strip() and not record.failed for record in records):
        is_cut = any(record.truncated for record in records)
        advice = truncation_in_words(records) if is_cut else "Check the model with --tasks spatial_probe."
        return f"every reply to {task} is empty. {advice}"
    if (verdict := get_benchmark(records[0].benchmark).verdict(records)) and verdict.status == "broken":
        return f"{task} shows that the wrapper or server is broken. {verdict.reason}"
    return None
