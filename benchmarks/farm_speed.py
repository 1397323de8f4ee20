"""What the plugin costs on a farm, each figure beside its baseline from the same run.

    python benchmarks/farm_speed.py [requests] [video] [startup] [memory]

It needs no network. The photos are noise with a photo's spectrum, unless --photos names a folder of real ones.
"""

import argparse
import io
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import av
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from PIL import Image, ImageOps

REPLY = json.dumps({"choices": [{"index": 0, "message": {"role": "assistant", "content": "A"}}]}).encode()
# The host's command. Its last line has the seconds spent on the plugin's behalf, in asking, and in all.
HOST = """
import importlib.metadata as metadata, json, os, resource, sys, time
started, spent = time.perf_counter(), {"plugin": 0.0, "asking": 0.0}
def timed(function, name):
    def call(*args, **kwargs):
        start = time.perf_counter()
        try:
            return function(*args, **kwargs)
        finally:
            spent[name] += time.perf_counter() - start
    return call
load = metadata.EntryPoint.load
def load_ours(self):
    if self.name != "spatial_tasks":
        return load(self)
    if os.environ.get("WITHOUT_PLUGIN"):
        return list
    import lmms_eval.tasks  # The host's next import in any case.
    entry = timed(load, "plugin")(self)
    module = sys.modules[entry.__module__]
    module.our_index = timed(module.our_index, "plugin")
    return timed(entry, "plugin")
metadata.EntryPoint.load = load_ours
import lmms_eval.__main__ as host, lmms_eval.evaluator as evaluator
evaluator.evaluate = timed(evaluator.evaluate, "asking")
host.cli_evaluate()
peak = next(int(line.split()[1]) for line in open("/proc/self/status") if line.startswith("VmHWM"))
print(json.dumps(spent | {"all": time.perf_counter() - started, "peak_mb": peak / 1024}))
"""


def photo(seed: int, size: tuple[int, int], real: list[Path]) -> Image.Image:
    if real:
        return ImageOps.fit(Image.open(real[seed % len(real)]).convert("RGB"), size, Image.Resampling.LANCZOS)
    rng = np.random.default_rng(seed)
    pixels = np.full((size[1], size[0], 3), 128.0)
    for octave in range(1, 9):
        noise = rng.normal(size=(size[1] >> octave | 1, size[0] >> octave | 1, 1)) + rng.normal(size=3) * 0.1
        noise = noise + 0.3 * rng.normal(size=noise.shape)
        layer = Image.fromarray((noise * 30 + 128).clip(0, 255).astype(np.uint8)).resize(size, Image.Resampling.BICUBIC)
        pixels += (np.asarray(layer) - 128.0) * 0.08 * octave
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))


def write_mmsi(folder: Path, rows: int, real: list[Path]) -> None:
    """One Parquet file, as our task reads it and, through a YAML that only changes the path, as the host's does."""
    photos = []
    for seed in range(8):
        photo(seed, (1296, 968), real).save(buffer := io.BytesIO(), "JPEG", quality=90)
        photos.append(buffer.getvalue())
    table = [
        {
            "id": row,
            # Bytes after a JPEG's end make each file distinct, so that nothing can be shared between rows.
            "images": [photos[(2 * row + view) % 8] + str(row).encode() for view in (0, 1)],
            "question_type": "MSR",
            "question": f"Where is thing {row}?\nOptions: A: Left, B: Right, C: Front, D: Behind",
            "answer": "A",
        }
        for row in range(rows)
    ]
    (folder / "mmsi").mkdir(parents=True)
    pq.write_table(pa.Table.from_pylist(table), folder / "mmsi/MMSI_Bench.parquet", write_batch_size=8)
    import lmms_eval

    theirs = Path(lmms_eval.__file__).parent / "tasks/mmsi_bench"
    [task] = shutil.copytree(theirs, folder / "tasks").glob("*.yaml")
    source = f"dataset_path: parquet\ndataset_kwargs: {{data_files: {{test: {folder}/mmsi/MMSI_Bench.parquet}}}}\n"
    lines = task.read_text().splitlines(keepends=True)
    kept = "".join(line for line in lines if not line.strip().startswith(("dataset_", "token:")))
    task.write_text(source + kept.replace('"mmsi_bench"', "mmsi_bench_here"))


@contextmanager
def instant_endpoint() -> Iterator[tuple[str, list[int]]]:
    sizes: list[int] = []

    class Handler(BaseHTTPRequestHandler):
        protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

        def do_POST(self) -> None:
            sizes.append(len(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(REPLY)))
            self.end_headers()
            self.wfile.write(REPLY)

        def log_message(self, *_: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/v1", sizes
        server.shutdown()


def run_host(folder: Path, task: str, *arguments: str, **variables: str) -> dict[str, float]:
    with instant_endpoint() as (url, sizes), tempfile.TemporaryDirectory() as cache:
        model = ["--model", "openai", "--model_args", f"model=m,base_url={url},api_key=none"]
        command = [sys.executable, "-c", HOST, *model, "--tasks", task, "--include_path", folder / "tasks", *arguments]
        places = {"SPATIAL_TASKS_DATA": str(folder), "SPATIAL_TASKS_CACHE": cache, "HF_HOME": str(folder / "hf")}
        environment = os.environ | places | {"HF_HUB_OFFLINE": "1"} | variables
        done = subprocess.run(command, cwd=cache, env=environment, capture_output=True, text=True, check=False)
    if done.returncode or not sizes:
        sys.exit(done.stdout + done.stderr)
    return json.loads(done.stdout.splitlines()[-1]) | {"questions": len(sizes), "sent_mb": statistics.mean(sizes) / 1e6}


def requests(folder: Path, real: list[Path]) -> None:
    """From building the requests to the metrics. Ours starts cold, so it also unpacks and checks every image."""
    write_mmsi(folder, 60, real)
    rates = {}
    for task in ("mmsi_bench_here", "mmsi"):
        result = run_host(folder, task)
        rates[task] = result["questions"] / result["asking"]
        print(f"{task}: {rates[task]:.2f} questions a second, {result['sent_mb']:.2f} MB sent for each")
    print(f"requests: {rates['mmsi'] / rates['mmsi_bench_here']:.1f} times the baseline (target: 3 or more)")


def video(folder: Path, real: list[Path]) -> None:
    """Both sides end with 30 RGB images in memory."""
    import decord

    from spatial_tasks.data.images import decode_image
    from spatial_tasks.data.local import Found
    from spatial_tasks.data.video import Sampling, sampled_frames

    scene, path = np.asarray(photo(0, (2600, 1000), real)), folder / "clip.mp4"
    with av.open(path, "w") as file:
        stream = file.add_stream("libx264", rate=30, width=640, height=480, pix_fmt="yuv420p")
        for left in range(1800):  # A camera that pans and sways for 60 s.
            top = int(250 + 200 * np.sin(left / 90))
            file.mux(stream.encode(av.VideoFrame.from_ndarray(scene[top : top + 480, left : left + 640].copy())))
        file.mux(stream.encode())

    def with_decord() -> list[Image.Image]:
        reader = decord.VideoReader(str(path))
        return [Image.fromarray(reader[index].asnumpy()) for index in Sampling().indices(len(reader))]

    def ours() -> list[Image.Image]:
        return list(map(decode_image, sampled_frames(Found(path), Sampling(), folder / "frames")))

    def seconds(work: Callable[[], list[Image.Image]]) -> float:
        start = time.perf_counter()
        assert len(work()) == 30
        return time.perf_counter() - start

    rounds = []
    for _ in range(9):
        shutil.rmtree(folder / "frames", ignore_errors=True)
        rounds.append((seconds(with_decord), seconds(ours), seconds(ours)))
    baseline, first, again = map(statistics.median, zip(*rounds, strict=True))
    print(f"decord {baseline * 1000:.0f} ms, ours {first * 1000:.0f} ms, and again {again * 1000:.0f} ms")
    print(f"video, first time: {baseline / first:.2f} times as fast (target: 1 or more)")
    print(f"video, again: {baseline / again:.0f} times as fast (target: 10 or more)")


def startup(folder: Path, real: list[Path]) -> None:
    """Whole runs vary by more than the plugin costs, so its own part is timed as well."""
    write_mmsi(folder, 1, real)
    run_host(folder, "mmsi_bench_here")
    pairs = [[run_host(folder, "mmsi_bench_here", WITHOUT_PLUGIN=flag) for flag in ("1", "")] for _ in range(5)]
    without, with_it = (statistics.median(run["all"] for run in runs) for runs in zip(*pairs, strict=True))
    own = statistics.median(run["plugin"] for _, run in pairs)
    print(f"a run of one question: {without:.2f} s without the plugin, {with_it:.2f} s with it")
    print(f"start-up: {own * 1000:.0f} ms in the plugin, {own / without:.2%} (target: under 3%)")


def memory(folder: Path, real: list[Path]) -> None:
    peaks = {}
    for rows in (100, 1000):
        write_mmsi(folder / str(rows), rows, real)
        peaks[rows] = run_host(folder / str(rows), "mmsi")["peak_mb"]
        size = (folder / str(rows) / "mmsi/MMSI_Bench.parquet").stat().st_size
        print(f"{rows} rows, with {size / 1e6:.0f} MB of photos: peak {peaks[rows]:.0f} MB")
    print(f"memory: {peaks[1000] / peaks[100]:.3f} times the peak at ten times the rows (target: no growth from media)")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (requests, video, startup, memory)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--photos", type=Path)
    options = parser.parse_args()
    for name in options.parts:
        with tempfile.TemporaryDirectory() as scratch:
            parts[name](Path(scratch), sorted(options.photos.glob("*.[jp][pn]g")) if options.photos else [])
