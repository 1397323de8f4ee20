"""A cold `fetch` from a loopback Hub that answers each request after 100 ms, here and in another checkout.

    python perf/fetch_speed.py DATA --against CHECKOUT

DATA is a folder for SPATIAL_TASKS_DATA with the questions of Hard and of SpatialMQA. The images are made up: the
archive has 28,442 members of 20 kB, and lies ten commits behind the main branch. Storage serves any range at one
address, which older checkouts need.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "tests"))

from spatial_tasks.benchmarks import spatialmqa  # noqa: E402
from support.files import image, media_zip  # noqa: E402
from support.hub import Hub  # noqa: E402

LATENCY_S = 0.1
QUESTIONS = ("spatialscore/SpatialScore-Hard.json", "spatialmqa/test.jsonl")


def slowly(request, response):
    time.sleep(LATENCY_S)
    if "?signed=" in response.headers.get("Location", ""):
        response.headers["Location"] = response.headers["Location"].partition("?")[0]
    return response


def publish(hub: Hub, data: Path) -> int:
    """Return the archive's size."""
    rows = json.loads((data / QUESTIONS[0]).read_text())
    needed = len({path for row in rows for path in row["img_paths"]})
    hub.commit(
        "haoningwu/SpatialScore",
        {"SpatialScore.zip": (archive := media_zip(rows, others=28_442 - needed, padding=20_000))},
    )
    for _ in range(10):
        hub.commit("haoningwu/SpatialScore", {})
    images = {f"images/{json.loads(line)['image']}" for line in (data / QUESTIONS[1]).read_text().splitlines()}
    hub.commit(spatialmqa.HUB_REPO, {path: image(path) + bytes(150_000) for path in images}, spatialmqa.REVISION)
    return len(archive)


def fetch(hub: Hub, checkout: Path, data: Path, arguments: list[str], ids: list[str]) -> tuple[float, int, int]:
    """Return the seconds, the requests and the bytes."""
    for server in (hub, hub.storage):
        server.requests, server.bytes_sent, server.resolves_left = [], 0, 3000
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "ids.txt").write_text("\n".join(ids))
        folders = {name: f"{scratch}/{name}" for name in ("HF_HOME", "SPATIAL_TASKS_CACHE", "SPATIAL_TASKS_STATE")}
        variables = {"HF_ENDPOINT": hub.url, "SPATIAL_TASKS_GITHUB": hub.url, "HF_HUB_OFFLINE": "0"}
        variables |= {"SPATIAL_TASKS_DATA": str(data), "SPATIAL_TASKS_ITEMS": f"{scratch}/ids.txt" if ids else ""}
        variables |= {"PYTHONDONTWRITEBYTECODE": "", "HF_HUB_DISABLE_TELEMETRY": "1"}
        command, start = [sys.executable, "-m", "spatial_tasks", "fetch", *arguments], time.perf_counter()
        done = subprocess.run(command, cwd=checkout, env=os.environ | folders | variables, capture_output=True)
        if done.returncode:
            sys.exit(done.stderr.decode())
        seconds = time.perf_counter() - start
    return seconds, len(hub.requests) + len(hub.storage.requests), hub.bytes_sent + hub.storage.bytes_sent


def main(data: Path, against: Path) -> None:
    from spatial_tasks.tasks import load_task

    os.environ["SPATIAL_TASKS_DATA"] = str(data)
    first = list(load_task("spatialscore_hard").items)[:8]
    cases = {
        "Hard, 8 questions": (["spatialscore_hard"], first),
        "Hard": (["spatialscore_hard"], []),
        "SpatialMQA": (["spatialmqa"], []),
    }
    with Hub() as hub, Hub() as hub.storage:
        hub.interfere = hub.storage.interfere = slowly
        print(f"the archive has {(size := publish(hub, data)) / 1e6:.0f} MB")
        for name, case in cases.items():
            rounds = [[fetch(hub, checkout, data, *case) for checkout in (ROOT, against)] for _ in range(3)]
            (ours, requests, moved), (theirs, _, _) = map(statistics.median_low, zip(*rounds, strict=True))
            share = f" ({moved / size:.2%} of the archive)" * name.startswith("Hard")
            print(f"{name}: {ours:.1f} s, {ours / theirs:.2f} times the other's {theirs:.1f} s")
            print(f"  {requests:,} requests, {moved / 1e6:.1f} MB{share}")
        seconds, requests, moved = fetch(hub, ROOT, data, ["spatialscore_hard", "spatialmqa", "--dry-run"], [])
        print(f"a dry run of both: {seconds:.1f} s, {requests} requests, {moved / 1e6:.1f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--against", type=Path, required=True)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for path in QUESTIONS:
            Path(folder, path).parent.mkdir()
            shutil.copy(options.data / path, Path(folder, path))
        main(Path(folder), options.against)
