"""Time and memory of `score` on SpatialScore's 28,093 questions and on ten times as many, and of a report.

    python perf/analysis_speed.py [score] [report]

It needs the annotations of spatialscore_2025, and for the report Chromium. The replies are a fixed mix: half give only
the answer, four in ten give a sentence, and one in ten reasons for about 600 characters.
"""

import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
import timeit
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
THOUGHT = "The camera looks along the wall, and the nearer object hides a part of the farther one at step {}. "


def reply_to(item: Item, rng: random.Random) -> str:
    answer = rng.choice(list(item.options)) if item.options else item.target
    answer = f"({answer})" if item.options else answer
    if (draw := rng.random()) < 0.5:
        return answer
    reasoning = "".join(THOUGHT.format(rng.randrange(1000)) for _ in range(6 if draw > 0.9 else 0))
    return f"{reasoning}Judging by view {rng.randrange(1000)}, the answer is {answer}."


def samples(task: Task, copies: int, seed: int = 0) -> Iterator[dict]:
    """As lmms-eval writes them."""
    rng, origin = random.Random(seed), task.origin.model_copy(update={"task_size": copies * len(task.items)})
    for copy in range(copies):
        for number, item in enumerate(task.items.values()):
            twin = item.model_copy(update={"id": f"{item.id}{'+' * copy}", "cluster": f"{item.cluster}{'+' * copy}"})
            record = score_reply(twin, reply_to(item, rng), origin)
            host = {"doc_id": number, "target": item.target, "filtered_resps": record.response, "doc_hash": "0" * 64}
            yield host | record.scores | {"record": record.stored(), "input": task.prompt(item).text}


def write_lines(path: Path, rows: Iterator[dict]) -> Path:
    with path.open("w") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows)
    return path


def measured(*arguments: object, rounds: int = 3) -> tuple[float, float]:
    """The median seconds, from starting Python, and the peak megabytes."""
    results = []
    for _ in range(rounds):
        start = time.perf_counter()
        done = subprocess.run(
            [sys.executable, "-c", COMMAND, *map(str, arguments)], capture_output=True, text=True, env=_INSTALLED
        )
        if done.returncode:
            sys.exit(done.stderr)
        results.append((time.perf_counter() - start, int(done.stderr.split()[-2]) / 1024))
    return sorted(results)[rounds // 2]


def score(task: Task, folder: Path) -> None:
    records = [row["record"] for row in samples(task, 1)]
    book = Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in ({"id": "id", "response": "response"}, *records):
        sheet.append([row["id"], row["response"]])
    book.save(folder / "plain.xlsx")
    files = [
        write_lines(folder / "samples.jsonl", samples(task, 1)),
        write_lines(folder / "plain.jsonl", ({"id": row["id"], "response": row["response"]} for row in records)),
        folder / "plain.xlsx",
    ]
    results = [measured("score", file, "--task", task.spec.name, "--json") for file in files]
    for file, (seconds, megabytes) in zip(files, results, strict=True):
        print(f"{file.name}, {file.stat().st_size / 1e6:.0f} MB: {seconds:.1f} s, {megabytes:.0f} MB")
    loop = min(timeit.repeat("sum(i * i for i in range(10**6))", number=5, repeat=3)) / 5
    print(f"this machine now sums a million squares in {1000 * loop:.0f} ms")
    start = time.perf_counter()
    with files[0].open() as file:
        assert sum(1 for _ in map(json.loads, file)) == len(records)
    print(f"the samples take {results[0][0] / (time.perf_counter() - start):.0f} times as long to score as to parse")
    seconds, megabytes = measured("score", write_lines(folder / "large.jsonl", samples(task, 10)), "--json", rounds=1)
    slower, larger = seconds / results[0][0], megabytes / results[0][1]
    print(f"ten times the samples: {slower:.1f} times the time, {larger:.1f} times the memory")


def report(task: Task, folder: Path) -> None:
    from playwright.sync_api import sync_playwright

    runs = [write_lines(folder / f"model{seed}.jsonl", samples(task, 1, seed)) for seed in range(2)]
    seconds, _ = measured("report", *runs, "--output", (page_file := folder / "report.html"), "--image-mb", 0, rounds=1)
    print(f"report on two runs: {seconds:.0f} s to write, {page_file.stat().st_size / 1e6:.0f} MB without images")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-quic"]).new_page()
        steps = {
            "open": lambda: (page.goto(page_file.as_uri()), page.wait_for_selector(".card")),
            "filter": lambda: page.select_option("[name=outcome]", "wrong"),
            "search": lambda: page.fill("[name=search]", "step 77"),
        }
        for name, step in steps.items():
            start = time.perf_counter()
            step()
            print(f"{name}: {time.perf_counter() - start:.2f} s ({page.locator('output').inner_text()})")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for part in (score, report):
            if part.__name__ in (sys.argv[1:] or [part.__name__]):
                part(load_task("spatialscore_2025"), Path(scratch))
