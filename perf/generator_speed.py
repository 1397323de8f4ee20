"""The time and memory of `generate` at two sizes, beside the cost of rendering alone.

    python perf/generator_speed.py [--n 500]

Rendering alone makes the same rooms and draws each view that the larger corpus shows once, on the same cores.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from pathlib import Path

import cv2
import psutil
from joblib import cpu_count
from threadpoolctl import threadpool_limits

from spatial_tasks.generate.rooms import Room
from spatial_tasks.training.corpus.plan import Plan


def generate(n: int, folder: Path) -> tuple[float, int]:
    """Return the seconds, and the most bytes that all of its processes held at once."""
    command = [sys.executable, "-m", "spatial_tasks", "generate", "--n", str(n), "--output", str(folder)]
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, sum(one.memory_info().rss for one in (process, *process.children(recursive=True))))
        time.sleep(0.2)
    assert process.returncode == 0
    return time.perf_counter() - start, peak


def render(plan: Plan, part: int) -> tuple[float, int]:
    """Return the seconds that a part's rooms and views take with no questions, and how many views there are."""
    cv2.setNumThreads(0)
    views = defaultdict(set)
    with threadpool_limits(1):
        for made in plan.questions(part):
            views[made.item.cluster] |= {drawing.view.name for drawing in made.drawings.values() if drawing.view}
        start = time.perf_counter()
        for room, names in views.items():
            for view in Room(room).scene().views:
                if view.name in names:
                    view.photo()
    return time.perf_counter() - start, sum(map(len, views.values()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--n", type=int, default=500)
    small = parser.parse_args().n
    with tempfile.TemporaryDirectory() as scratch:
        for n in (small, 10 * small):
            seconds, peak = generate(n, folder := Path(scratch, str(n)))
            size = sum(file.stat().st_size for file in folder.rglob("*.parquet"))
            print(f"{n:,} questions: {n / seconds:.1f}/s, {peak / 1e6:.0f} MB of memory, {size / n / 1e3:.0f} kB each")
    plan = Plan(n, 0)
    with ProcessPoolExecutor(cores := cpu_count()) as pool:
        times, views = zip(*pool.map(render, [plan] * plan.parts, range(plan.parts)), strict=True)
    alone = sum(times) / cores
    print(f"Rendering alone: {sum(views):,} views in {alone:.0f} s on {cores} cores.")
    print(f"`generate` took {seconds / alone:.2f} times as long.")


if __name__ == "__main__":
    main()
