"""The time and memory of `generate` at two sizes, beside the cost of rendering alone.

    python perf/generator_speed.py [--n 500] [--video]

Rendering alone makes the scenes of the smaller corpus again, and draws each view or frame that it shows once, on the
same cores. It asks no question, and encodes nothing.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from itertools import chain
from pathlib import Path

import cv2
import psutil
from joblib import cpu_count
from threadpoolctl import threadpool_limits

from spatial_tasks.generate.drawing import Filming
from spatial_tasks.generate.filming import filming_of
from spatial_tasks.generate.rendered import scene_named
from spatial_tasks.training.corpus.parts import CorpusPart
from spatial_tasks.training.corpus.plan import Plan


def generate(n: int, folder: Path, video: bool) -> tuple[float, int]:
    """Return the seconds, and the most bytes that all of its processes held at once."""
    command = [sys.executable, "-m", "spatial_tasks", "generate", "--n", str(n), "--output", str(folder)]
    if video:
        command.append("--video")
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, sum(one.memory_info().rss for one in (process, *process.children(recursive=True))))
        time.sleep(0.2)
    assert process.returncode == 0
    return time.perf_counter() - start, peak


def render(part: CorpusPart) -> tuple[float, int]:
    """Return the seconds that a part's scenes and images take with no questions, and how many images there are."""
    cv2.setNumThreads(0)
    views, clips, others = defaultdict(set), set(), []
    with threadpool_limits(1):
        for made in part.questions():
            for drawing in made.drawings.values():
                if isinstance(drawing, Filming) and drawing.view_at:
                    clips.add(made.item.cluster)
                elif isinstance(drawing, Filming):
                    others.append(drawing)
                elif drawing.view:
                    views[made.item.cluster].add(drawing.view.name)
        start, images = time.perf_counter(), 0
        for room, names in views.items():
            images += len([view.photo() for view in scene_named(room).views if view.name in names])
        for video in chain((filming_of(scene_named(name), is_shared=True) for name in clips), others):
            images += sum(1 for _ in video.images())
    return time.perf_counter() - start, images


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--n", type=int, default=500)
    parser.add_argument("--video", action="store_true")
    arguments = parser.parse_args()
    plan = Plan(arguments.n, 0, video=arguments.video)
    with ProcessPoolExecutor(cores := cpu_count()) as pool:
        times, images = zip(*pool.map(render, map(plan.part, range(plan.parts))), strict=True)
    alone = sum(times) / cores
    print(f"Rendering alone, for {plan.n:,} questions: {sum(images):,} images in {alone:.0f} s on {cores} cores.")
    with tempfile.TemporaryDirectory() as scratch:
        for n in (plan.n, 10 * plan.n):
            seconds, peak = generate(n, folder := Path(scratch, str(n)), arguments.video)
            size = sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())
            print(f"{n:,} questions: {n / seconds:.1f}/s, {peak / 1e6:.0f} MB of memory, {size / n / 1e3:.0f} kB each")
            if n == plan.n:
                print(f"That is {seconds / alone:.2f} times as long as rendering alone.", flush=True)


if __name__ == "__main__":
    main()
