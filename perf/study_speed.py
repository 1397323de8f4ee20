"""Time and memory of `table` on a large study, beside scoring its runs one by one.

    python perf/study_speed.py [--models 20] [--against CHECKOUT]...

Each model has a run on four tasks of the four benchmarks' sizes, as lmms-eval writes them. The questions are taken
from the annotations of spatialscore_2025, and the replies are the short ones of analysis_speed.py. With --against, the
runs are scored one by one in another checkout of this project, and otherwise in this one. Each checkout is given
Records that its own reader made, so none has to read the replies again. With --table-against, only `table` is timed,
here and in a checkout that has the same reader. --report-against does the same for `report`, with no images.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from dataclasses import replace
from itertools import islice
from pathlib import Path
from statistics import median

from analysis_speed import ROOT, measured, samples, write_lines

from spatial_tasks.tasks import load_task

SIZES = {"a": 5025, "b": 1000, "c": 1076, "d": 8888}
READER = "import spatial_metrics; print(getattr(spatial_metrics, 'READER_VERSION', 'null'))"


def write_study(folder: Path, models: range) -> None:
    whole = load_task("spatialscore_2025")
    questions = iter(whole.items.items())
    for name, size in SIZES.items():
        origin = whole.origin.model_copy(update={"task": f"task_{name}"})
        task = replace(whole, items=dict(islice(questions, size)), origin=origin)
        for model in models:
            run = {"model": f"model{model}", "host": "lmms-eval", "seed": 1234, "generation": {"temperature": 0}}
            rows = (row | {"record": row["record"] | {"run": run}} for row in samples(task, 1, model))
            (folder / f"model{model}").mkdir(parents=True, exist_ok=True)
            write_lines(folder / f"model{model}/1_samples_task_{name}.jsonl", rows)


def one_by_one(folder: Path, checkout: Path) -> float:
    version = json.loads(subprocess.check_output([sys.executable, "-c", READER], cwd=checkout))
    seconds = 0.0
    for file in sorted(folder.rglob("*.jsonl")):
        rows = map(json.loads, file.read_text().splitlines())
        own = (row | {"record": row["record"] | {"reader_version": version}} for row in rows)
        copy = write_lines(folder.with_name(file.name), own)
        seconds += measured("score", copy, "--json", rounds=1, checkout=checkout)[0]
    return seconds


def side_by_side(command: str, models: int, other: Path) -> None:
    """The sides take turns, so that a busy moment falls on both."""
    with tempfile.TemporaryDirectory() as scratch:
        write_study(Path(scratch, "runs"), range(models))
        arguments = [command, Path(scratch, "runs")]
        if command == "report":
            arguments += ["--output", Path(scratch, "report.html"), "--image-mb", "0"]
        rounds = [[measured(*arguments, rounds=1, checkout=side)[0] for side in (ROOT, other)] for _ in range(5)]
    ours, theirs = map(median, zip(*rounds, strict=True))
    print(f"{command} of {models} models: {ours:.1f} s, {ours / theirs:.2f} times the other's {theirs:.1f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--models", type=int, default=20)
    parser.add_argument("--against", type=Path, action="append")
    parser.add_argument("--table-against", type=Path)
    parser.add_argument("--report-against", type=Path)
    options = parser.parse_args()
    if other := options.table_against or options.report_against:
        side_by_side("table" if options.table_against else "report", options.models, other)
        sys.exit()
    with tempfile.TemporaryDirectory() as scratch:
        first, second, count = Path(scratch, "first"), Path(scratch, "second"), options.models
        write_study(first, range(count))
        write_study(second, range(count, 2 * count))
        # The table is timed between the other steps, and the median is taken, so that a busy moment weighs less.
        tables, others = [measured("table", first, rounds=1)], {}
        for checkout in options.against or [ROOT]:
            others[checkout] = one_by_one(first, checkout)
            tables.append(measured("table", first, rounds=1))
        twice, more_megabytes = measured("table", first, second, rounds=1)
        tables.append(measured("table", first, rounds=1))
    seconds, megabytes = map(median, zip(*tables, strict=True))
    print(
        f"table of {count} models: {seconds:.0f} s ({min(tables)[0]:.0f} to {max(tables)[0]:.0f}), {megabytes:.0f} MB"
    )
    print(f"table of {2 * count} models: {twice:.0f} s, {more_megabytes:.0f} MB; {twice / seconds:.2f} times the time")
    for checkout, theirs in others.items():
        print(f"one by one in {checkout}: {theirs:.0f} s; the table takes {seconds / theirs:.2f} times that")
