"""What the plugin costs on a farm, each figure beside its baseline from the same run.

    python perf/farm_speed.py [requests] [change] [resume] [video] [startup] [one_question] [memory]

The photos are noise with a photo's spectrum, unless --photos names a folder of real ones. Only `resume` needs the
network, to download its small model.
"""

import argparse
import functools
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
import functools, importlib.metadata as metadata, json, os, sys, time, wrapt
started, spent = time.perf_counter(), {"plugin": 0.0, "asking": 0.0}
def timed(function, name):
    @functools.wraps(function)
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
    # A checkout that is given with --against may have the index beside the entry point, under other names.
    module = sys.modules.get("spatial_tasks.hosts.lmms.index") or sys.modules[entry.__module__]
    for name in vars(module).keys() & {"our_index", "own_index", "_own_tasks", "names_asked_for"}:
        setattr(module, name, timed(getattr(module, name), "plugin"))
    return timed(entry, "plugin")
metadata.EntryPoint.load = load_ours
import lmms_eval.__main__ as host, lmms_eval.evaluator as evaluator
evaluator.evaluate = timed(evaluator.evaluate, "asking")
import lmms_eval.models.chat.openai, openai.resources  # Otherwise only our side would be timed importing these.
wrapt.when_imported("spatial_tasks.hosts.lmms.preflight")(
    lambda module: setattr(module, "preflight", timed(module.preflight, "asking"))  # It checks the images.
)
host.cli_evaluate()
peak = next(int(line.split()[1]) for line in open("/proc/self/status") if line.startswith("VmHWM"))
print(json.dumps(spent | {"all": time.perf_counter() - started, "peak_mb": peak / 1024}))
"""
OURS = "from spatial_tasks.hosts.lmms.command import main; main()"
HERE = Path(__file__).resolve().parents[1]
THEIRS, SMALL = "mmsi_bench_here", "HuggingFaceTB/SmolVLM-256M-Instruct"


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


def write_walk(path: Path, seed: int, real: list[Path]) -> None:
    """Film a photo for 60 s at 640x480, with a camera that pans and sways."""
    scene = np.asarray(photo(seed, (2600, 1000), real))
    with av.open(path, "w") as file:
        stream = file.add_stream("libx264", rate=30, width=640, height=480, pix_fmt="yuv420p")
        for left in range(1800):
            top = int(250 + 200 * np.sin(left / 90))
            file.mux(stream.encode(av.VideoFrame.from_ndarray(scene[top : top + 480, left : left + 640].copy())))
        file.mux(stream.encode())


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
    task.write_text(source + kept.replace('"mmsi_bench"', THEIRS))


@contextmanager
def endpoint(delay_s: float) -> Iterator[tuple[str, list[int]]]:
    sizes: list[int] = []

    class Handler(BaseHTTPRequestHandler):
        protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

        def do_GET(self) -> None:
            self.send_error(404)

        def do_POST(self) -> None:
            sizes.append(len(self.rfile.read(int(self.headers["Content-Length"]))))
            time.sleep(delay_s)
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(REPLY)))
            self.end_headers()
            self.wfile.write(REPLY)

        def log_message(self, *_: object) -> None:
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 128

    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/v1", sizes
        server.shutdown()


def run_host(
    folder: Path,
    task: str,
    *arguments: str,
    program: str = HOST,
    delay_s: float = 0,
    wrapper: str = "",
    **variables: str,
) -> dict[str, float]:
    """`arguments` may name another model than the endpoint, which answers after `delay_s`.

    `wrapper` is added to the endpoint's --model_args.
    """
    with endpoint(delay_s) as (url, sizes), tempfile.TemporaryDirectory() as cache:
        model = ["--model", "openai", "--model_args", f"model=m,base_url={url},api_key=none{wrapper}"]
        theirs = ["--include_path", str(folder / "tasks")] if task == THEIRS else []
        command = [sys.executable, "-c", program, *model, "--tasks", task, *theirs, *arguments]
        places = {"SPATIAL_TASKS_DATA": str(folder), "SPATIAL_TASKS_CACHE": cache, "HF_HOME": str(folder / "hf")}
        environment = os.environ | places | {"HF_HUB_OFFLINE": "1"} | variables
        start = time.perf_counter()
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=False)
        measured = {"process": time.perf_counter() - start, "questions": len(sizes), "sent_mb": sum(sizes) / 1e6}
    if done.returncode or "Stderr" not in done.stdout:  # The host's own command exits with 0, and prints no table.
        sys.exit(done.stdout + done.stderr)
    return measured | (json.loads(done.stdout.splitlines()[-1]) if program == HOST else {})


def medians(pairs: list[list[dict[str, float]]], name: str) -> tuple[float, float]:
    """Of runs that took turns."""
    first, second = (statistics.median(run[name] for run in runs) for runs in zip(*pairs, strict=True))
    return first, second


def requests(folder: Path, options: argparse.Namespace) -> None:
    """From building the requests to the metrics. Ours starts cold, so it also unpacks and checks every image."""
    write_mmsi(folder, rows := options.rows, options.photos)
    pairs = [[run_host(folder, task) for task in (THEIRS, "mmsi")] for _ in range(3)]
    assert medians(pairs, "questions") == (rows, rows)
    (slow, quick), (large, small) = medians(pairs, "asking"), medians(pairs, "sent_mb")
    print(f"the host's task: {rows / slow:.2f} questions a second, {large / rows:.2f} MB sent for each")
    print(f"ours: {rows / quick:.2f} questions a second, {small / rows:.2f} MB sent for each")
    print(f"requests: {slow / quick:.1f} times as fast (target: 25 or more)")
    print(f"bytes: {small / large:.3f} times as many (target: 0.25 or less)")


def change(folder: Path, options: argparse.Namespace) -> None:
    """Our questions a second, against those of another checkout."""
    if not options.against:
        print("change: skipped, since it needs --against")
        return
    write_mmsi(folder, rows := options.rows, options.photos)
    checkouts = [str(options.against.resolve()), str(HERE)]
    pairs = [[run_host(folder, "mmsi", PYTHONPATH=checkout) for checkout in checkouts] for _ in range(7)]
    assert medians(pairs, "questions") == (rows, rows)
    for name, runs in zip(("the other checkout", "this one"), zip(*pairs, strict=True), strict=True):
        rates = [rows / run["asking"] for run in runs]
        print(f"{name}: {statistics.median(rates):.1f} questions a second, from {min(rates):.1f} to {max(rates):.1f}")
    other, this = medians(pairs, "asking")
    print(f"change: {other / this:.2f} times as fast (target: no loss beyond noise)")


def resume(folder: Path, options: argparse.Namespace) -> None:
    """What saving each reply costs."""
    from huggingface_hub import snapshot_download

    name, arguments = options.local or (
        "spatial_hf",
        f"pretrained={snapshot_download(SMALL, ignore_patterns='onnx/*')}",
    )
    local = ("--model", name, "--model_args", arguments, "--device", "cpu", "--batch_size", "8", "--limit", "200")
    write_mmsi(folder, 1000, options.photos)
    for work, flags in {"an endpoint that takes 0.5 s": (), "a local model at batch 8": local}.items():
        flags += ("--gen_kwargs", "max_new_tokens=8")
        run = functools.partial(run_host, folder, "mmsi_blind", *flags, delay_s=0.5)
        off, on = medians([[run(SPATIAL_TASKS_RESUME=flag) for flag in "01"] for _ in range(5)], "asking")
        print(f"resume, {work}: {off:.2f} s off, {on:.2f} s on, {on / off - 1:+.1%} (target: under 5%)")


def one_question(folder: Path, options: argparse.Namespace) -> None:
    """The whole process of our command, against that of another checkout."""
    if not options.against:
        print("one_question: skipped, since it needs --against")
        return
    write_mmsi(folder, 1, options.photos)
    checkouts = [str(options.against.resolve()), str(HERE)]
    rounds = []
    for _ in range(8):
        runs = [run_host(folder, "mmsi", program=OURS, PYTHONPATH=checkout) for checkout in checkouts]
        start = time.perf_counter()
        subprocess.run([sys.executable, "-c", "import lmms_eval.__main__, lmms_eval.models.chat.openai"], check=True)
        rounds.append([*(run["process"] for run in runs), time.perf_counter() - start])
    other, this, imports = map(statistics.median, zip(*rounds[1:], strict=True))
    print(f"one question: {this:.2f} s against {other:.2f} s, {this / other:.2f} times as long (target: 0.65 or less)")
    print(f"importing the host and its wrapper, and no more: {imports:.2f} s, {imports / other:.2f} times as long")


def video(folder: Path, options: argparse.Namespace) -> None:
    """Both sides end with 30 RGB images in memory."""
    import decord

    from spatial_tasks.data.local import Found
    from spatial_tasks.data.video import Sampling, sampled_frames

    write_walk(path := folder / "clip.mp4", 0, options.photos)

    def with_decord() -> list[Image.Image]:
        reader = decord.VideoReader(str(path))
        return [Image.fromarray(reader[index].asnumpy()) for index in Sampling().indices(len(reader))]

    def ours() -> list[Image.Image]:
        return [frame.decoded() for frame in sampled_frames(Found(path), Sampling(), folder / "frames")]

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


def startup(folder: Path, options: argparse.Namespace) -> None:
    """Whole runs vary by more than the plugin costs, so its own part is timed as well."""
    write_mmsi(folder, 1, options.photos)
    run_host(folder, THEIRS)
    pairs = [[run_host(folder, THEIRS, WITHOUT_PLUGIN=flag) for flag in ("1", "")] for _ in range(5)]
    (without, with_it), (_, own) = medians(pairs, "all"), medians(pairs, "plugin")
    print(f"a run of one question: {without:.2f} s without the plugin, {with_it:.2f} s with it")
    print(f"start-up: {own * 1000:.0f} ms in the plugin, {own / without:.2%} (target: under 3%)")


def memory(folder: Path, options: argparse.Namespace) -> None:
    peaks = {}
    for rows in (100, 1000):
        write_mmsi(folder / str(rows), rows, options.photos)
        peaks[rows] = run_host(folder / str(rows), "mmsi")["peak_mb"]
        size = (folder / str(rows) / "mmsi/MMSI_Bench.parquet").stat().st_size
        print(f"{rows} rows, with {size / 1e6:.0f} MB of photos: peak {peaks[rows]:.0f} MB")
    print(f"memory: {peaks[1000] / peaks[100]:.3f} times the peak at ten times the rows (target: no growth from media)")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (requests, change, resume, video, startup, one_question, memory)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--photos", type=lambda folder: sorted(Path(folder).glob("*.[jp][pn]g")), default=[])
    parser.add_argument("--rows", type=int, default=60, help="How many questions, for requests and change.")
    parser.add_argument("--against", type=Path, help="Another checkout of this project, for change and one_question.")
    parser.add_argument("--local", nargs=2, metavar=("MODEL", "MODEL_ARGS"), help="Another local model, for resume.")
    given = parser.parse_args()
    for name in given.parts:
        with tempfile.TemporaryDirectory() as scratch:
            parts[name](Path(scratch), given)
