"""Time and memory of `score` on SpatialScore's 28,093 questions, and of a report.

    python perf/analysis_speed.py [score] [growth] [report] [--against CHECKOUT]

It needs the annotations of spatialscore_2025, and for the report Chromium. Short replies are a fixed mix: half give
only the answer, four in ten give a sentence, and one in ten reasons for about 600 characters. Long replies reason for
8,000 characters. With --against, `score` is also timed on the same files in another checkout of this project.
"""

import argparse
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from openpyxl import Workbook

from spatial_tasks.item import Item
from spatial_tasks.scoring import score_reply
from spatial_tasks.tasks import Task, load_task

# The command, and then its own peak memory. A child's getrusage would count what this process held when it forked.
COMMAND = """
import atexit, sys, spatial_tasks.cli
atexit.register(lambda: print(next(line for line in open("/proc/self/status") if "VmHWM" in line), file=sys.stderr))
spatial_tasks.cli.main()
"""
# An installed package has its bytecode.
_INSTALLED = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
ROOT = Path(__file__).resolve().parents[1]
THOUGHT = "The camera looks along the wall, and the nearer object hides a part of the farther one at step {}. "


def reply_to(item: Item, rng: random.Random, *, long: bool) -> str:
    answer = rng.choice(list(item.options)) if item.options else item.target
    answer = f"({answer})" if item.options else answer
    if (draw := rng.random()) < 0.5 and not long:
        return answer
    reasoning = "".join(THOUGHT.format(rng.randrange(1000)) for _ in range(80 if long else 6 if draw > 0.9 else 0))
    return f"{reasoning}Judging by view {rng.randrange(1000)}, the answer is {answer}."


def samples(task: Task, copies: int, seed: int = 0, *, long: bool = False) -> Iterator[dict]:
    """As lmms-eval writes them."""
    rng, origin = random.Random(seed), task.origin.model_copy(update={"task_size": copies * len(task.items)})
    for copy in range(copies):
        for number, item in enumerate(task.items.values()):
            twin = item.model_copy(update={"id": f"{item.id}{'+' * copy}", "cluster": f"{item.cluster}{'+' * copy}"})
            record = score_reply(twin, reply_to(item, rng, long=long), origin)
            host = {"doc_id": number, "target": item.target, "filtered_resps": record.response, "doc_hash": "0" * 64}
            yield host | record.scores | {"record": record.stored(), "input": task.prompt(item).text}


def write_lines(path: Path, rows: Iterator[dict]) -> Path:
    with path.open("w") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows)
    return path


def measured(*arguments: object, rounds: int = 3, checkout: Path = ROOT) -> tuple[float, float]:
    """The median seconds, from starting Python, and the peak megabytes."""
    results = []
    for _ in range(rounds):
        start = time.perf_counter()
        command = [sys.executable, "-c", COMMAND, *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, env=_INSTALLED, cwd=checkout)
        if done.returncode:
            sys.exit(done.stderr)
        results.append((time.perf_counter() - start, int(done.stderr.split()[-2]) / 1024))
    return sorted(results)[rounds // 2]


def score(task: Task, folder: Path, against: Path | None) -> None:
    files = []
    for length in ("short", "long"):
        rows = list(samples(task, 1, long=length == "long"))
        older = (row | {"record": row["record"] | {"reader_version": None}} for row in rows)
        plain = [{name: row["record"][name] for name in ("id", "response")} for row in rows]
        for name, lines in {"records": rows, "records_of_another_reader": older, "plain": plain}.items():
            files.append(write_lines(folder / f"{length}_{name}.jsonl", lines))
        if length == "short":
            sheet = (book := Workbook(write_only=True)).create_sheet()
            for row in (list(plain[0]), *(list(row.values()) for row in plain)):
                sheet.append(row)
            book.save(workbook := folder / "short_plain.xlsx")
            files.append(workbook)
    for file in files:
        arguments = ("score", file, "--task", task.spec.name, "--json")
        sides = [ROOT, against] if against else [ROOT]
        # The sides take turns, so that a busy moment falls on both.
        rounds = [[measured(*arguments, rounds=1, checkout=side) for side in sides] for _ in range(3)]
        (seconds, megabytes), *others = (sorted(results)[1] for results in zip(*rounds, strict=True))
        ratios = "".join(f"; {seconds / theirs:.2f} times the other's {theirs:.1f} s" for theirs, _ in others)
        print(f"{file.name}, {file.stat().st_size / 1e6:.0f} MB: {seconds:.1f} s, {megabytes:.0f} MB{ratios}")


def growth(task: Task, folder: Path, _: Path | None) -> None:
    files = (write_lines(folder / f"{copies}.jsonl", samples(task, copies)) for copies in (1, 10))
    small, large = (measured("score", file, "--json", rounds=1) for file in files)
    print(
        f"ten times the Records: {large[0] / small[0]:.1f} times the time, {large[1] / small[1]:.1f} times the memory"
    )


def report(task: Task, folder: Path, _: Path | None) -> None:
    from playwright.sync_api import sync_playwright

    runs = [write_lines(folder / f"model{seed}.jsonl", samples(task, 1, seed, long=True)) for seed in range(3)]
    seconds, _ = measured("report", *runs, "--output", (page_file := folder / "report.html"), "--image-mb", 0, rounds=1)
    print(f"report on three runs of long replies: {seconds:.0f} s to write, {page_file.stat().st_size / 1e6:.0f} MB")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-quic"]).new_page()
        steps = {
            "open": lambda: (
                page.goto(f"{page_file.as_uri()}#task={task.spec.name}&view=questions"),
                page.wait_for_selector(".card"),
            ),
            "filter": lambda: page.select_option("[name=outcome]", "wrong"),
            "search": lambda: page.fill("[name=search]", "step 77"),
        }
        for name, step in steps.items():
            start = time.perf_counter()
            step()
            print(f"{name}: {time.perf_counter() - start:.2f} s ({page.locator('output').first.inner_text()})")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*")
    parser.add_argument("--against", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for part in (score, growth, report):
            if part.__name__ in (options.parts or [part.__name__]):
                part(load_task("spatialscore_2025"), Path(scratch), options.against)
