"""Say what went wrong in a run: failed requests, empty replies, and replies that reached the token limit."""

from collections.abc import Sequence

from spatial_tasks.benchmarks import get_benchmark
from spatial_tasks.errors import warn
from spatial_tasks.present.wording import in_words
from spatial_tasks.record import Record
from spatial_tasks.study.run_notes import truncation_of


def warn_of_shortfalls(task: str, records: Sequence[Record]) -> None:
    """Warn, as a host's run ends, of failed requests and of replies that reached the token limit."""
    if any(record.failed for record in records):
        warn(f"{task} is incomplete: some requests failed and score 0. The metric `failed` is their share.")
    if truncation := truncation_of(records):
        warn(f"{task}: {in_words(truncation)}")


def why_void(records: Sequence[Record]) -> str | None:
    """Say why a run counts as failed as a whole, if it does."""
    task = records[0].task
    if all(record.failed for record in records):
        error = " ".join(records[0].response.split())
        return f"every request of {task} failed. Check the model's address, name and key. The first error: {error:.300}"
    benchmark = get_benchmark(records[0].benchmark)
    if records[0].settings.get("video") == "native":
        with_video = [record for record in records if any(map(benchmark.is_video, record.media))]
        if with_video and all(record.failed for record in with_video):
            return (
                f"every request of {task} that has a video failed. Unset SPATIAL_TASKS_VIDEO to send the frames as "
                f"images, or take fewer. The first error: {' '.join(with_video[0].response.split()):.300}"
            )
    if not any(record.response.strip() and not record.failed for record in records):
        truncation = truncation_of(records)
        advice = in_words(truncation) if truncation else "Check the model with --tasks spatial_probe."
        return f"every reply to {task} is empty. {advice}"
    verdict = benchmark.verdict(records)
    if verdict and verdict.status == "broken":
        return f"{task} shows that the wrapper or server is broken. {verdict.reason}"
    return None
