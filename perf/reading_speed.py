"""How long reading takes: per reply on real replies, and as a reply grows to a megabyte.

    python perf/reading_speed.py REPLIES.jsonl [--against CHECKOUT]

Times are processor time. Growth is the time at 1,000,000 characters over the time at 100,000: linear is 10.
"""

import argparse
import importlib
import json
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from spatial_metrics import read_answer
from spatial_metrics.official import mmsi, sibench, spatialmqa, spatialscore_2025, spatialscore_2026

OPTIONS = {"A": "left", "B": "front-left", "C": "right", "D": "behind"}
QUESTION = "Is the cup to the left of the plate?"
SCORERS: dict[str, Callable[[str], object]] = {
    "read_answer, choice": partial(read_answer, kind="choice", options=OPTIONS, question=QUESTION),
    "read_answer, numeric options": partial(read_answer, kind="choice", options={"A": "1 m", "B": "2 m"}),
    "read_answer, yes/no": partial(read_answer, kind="yesno", question=QUESTION),
    "read_answer, count": partial(read_answer, kind="count", question="How many chairs are there?"),
    "read_answer, length": partial(read_answer, kind="length", unit="m"),
    "SpatialScore 2025": lambda reply: [
        spatialscore_2025.score(reply, gold=gold, question_type=kind, source="VSI-Bench_8")
        for gold, kind in (("B", "multi-choice"), ("No", "judgment"), ("4", "open-ended"), ("2 meters", "open-ended"))
    ],
    "SpatialScore 2026": lambda reply: [
        spatialscore_2026.score(reply, gold=gold, question_type=kind, options=["1", "2"])
        for gold, kind in (("B", "multi-choice"), ("no", "judgement"), ("4", "open-ended"), ("2 m", "open-ended"))
    ],
    "MMSI-Bench": partial(mmsi.score, gold="B"),
    "SpatialMQA": partial(spatialmqa.score, gold="left of"),
    "SIBench": lambda reply: [sibench.score(reply, gold="2", answer_type=kind) for kind in ("MCQ", "YN", "Number")],
}
# A reasoning trace, and then what models repeat when they degenerate.
PIECES = (
    "In image 2 the cup is about 0.4 m left of the plate, so A might fit. Wait, the camera turned by 90 degrees.\n",
    *("1", "1 ", "1,", "1-", "1.", "1. a\n", "0", " ", "\n", ".", "a", "A ", "A. left\nB. right\n", "(A) ", "A or "),
    *("*", "** ", "`", "_", "{", "\\boxed{", "\\scalar{1", "<answer>", "<think>", "</think>", "<conclusion>(A)"),
    *("The answer is ", "answer:", '{"answer": "', "so ", "not left, ", "yes no ", "I cannot tell. ", "wait, "),
    *("B is correct ", "about ", "one hundred ", "2 m or ", "assistant: ", "user:\n", "Please answer ", "答案是", "三"),
    *("[1, ", "<a ", "so 1. ", "Answer: A. Hmm, ", "x</think>", "Answer: A\nWhy?\n", "if so, 1 "),
    *("√2+", "'A' ", "a, B, ", "Option A is wrong. ", "5 seats: 2 and 3, "),
)


def seconds(work: Callable[[], object], repeats: int) -> float:
    def once() -> float:
        start = time.process_time()
        work()
        return time.process_time() - start

    return min(once() for _ in range(repeats))


def per_reply(path: Path, earlier: Path | None) -> None:
    with path.open(encoding="utf-8") as file:
        rows = list(map(json.loads, file))

    def reading(package: dict[str, Any]) -> None:
        words = package["reading.words"]
        for cached in (package["reading.options"].prepare, words.key_of, words.topic_of, words.counted_in):
            cached.cache_clear()
        for row in rows:
            package["reading"].read_answer(row["reply"], row["kind"], row["options"], row["unit"], row.get("question"))

    def released() -> None:
        for row in rows:
            kind = "multi-choice" if row["kind"] == "choice" else "open-ended"
            spatialscore_2025.score(row["reply"], gold="1", question_type=kind, source="VSI-Bench_8")

    works = {"ours": partial(reading, modules()), "SpatialScore 2025's rules": released}
    if earlier:
        works[f"the reader in {earlier}"] = partial(reading, import_from(earlier))
    passes = [{name: seconds(work, 1) / len(rows) * 1e6 for name, work in works.items()} for _ in range(5)]
    means = {name: min(one[name] for one in passes) for name in works}
    ours = means.pop("ours")
    print(f"{len(rows):,} replies, best of 5 passes with empty caches: {ours:.0f} µs a reply")
    for name, mean in means.items():
        print(f"That is {ours / mean:.1f} times {name} ({mean:.1f} µs)")


def modules() -> dict[str, Any]:
    return {name.partition(".")[2]: one for name, one in sys.modules.items() if name.startswith("spatial_metrics")}


def import_from(checkout: Path) -> dict[str, Any]:
    """Import another checkout's `spatial_metrics` beside this one's."""
    for name in modules():
        del sys.modules[f"spatial_metrics.{name}".rstrip(".")]
    sys.path.insert(0, str(checkout))
    importlib.import_module("spatial_metrics")
    return modules()


def growth(name: str, scorer: Callable[[str], object]) -> None:
    measured = []
    for piece in PIECES:
        # Ten short replies against one long one, so that both are timed for about as long.
        short, long = (piece * (size // len(piece)) + "!" for size in (100_000, 1_000_000))
        small = sum(seconds(partial(scorer, short), 1) for _ in range(10)) / 10
        large = seconds(partial(scorer, long), 1)
        # Below a millisecond a ratio measures the processor's caches.
        measured.append((large / max(small, 1e-3), large, piece))
    (ratio, _, steepest), (_, longest, slowest) = max(measured), max(measured, key=lambda row: row[1])
    print(
        f"{name:29} trace {measured[0][1]:6.3f} s | slowest {longest:6.3f} s {slowest[:12]!r:16} | "
        f"steepest growth {ratio:4.1f} {steepest[:12]!r}",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("replies", type=Path)
    parser.add_argument("--against", type=Path, help="a checkout of another release, to compare the mean with")
    arguments = parser.parse_args()
    per_reply(arguments.replies, arguments.against)
    for name, scorer in SCORERS.items():
        growth(name, scorer)


if __name__ == "__main__":
    main()
