"""lmms-eval's `vsibench` beside `spatial_vsibench`, on the same questions and an endpoint that answers at once.

    python perf/host_task_speed.py ROWS.jsonl [--scenes 4]

ROWS has VSI-Bench's questions with the fields of its Hub data set. All questions about the chosen scenes are asked.
Each scene gets a stand-in video: a camera that pans over a photo, for 60 s at 640x480.
"""

import argparse
import json
import random
import tempfile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from farm_speed import run_host, write_walk

CARD = "---\nconfigs: [{config_name: full, data_files: [{split: test, path: test.parquet}]}]\n---\n"
FRAMES = 32


def write_vsibench(folder: Path, rows: list[dict[str, str]], photos: list[Path]) -> None:
    """`datasets` takes a folder that has a data set's name in place of the Hub."""
    (repository := folder / "nyu-visionx/VSI-Bench").mkdir(parents=True)
    (repository / "README.md").write_text(CARD)
    pq.write_table(pa.Table.from_pylist(rows), repository / "test.parquet")
    for seed, name in enumerate(sorted({f"{row['dataset']}/{row['scene_name']}.mp4" for row in rows})):
        (path := folder / "hf/vsibench" / name).parent.mkdir(parents=True, exist_ok=True)
        write_walk(path, seed, photos)


def about_some_scenes(rows: list[dict[str, str]], count: int) -> list[dict[str, str]]:
    """Draw scenes until they have the usual number of questions, and every type, which the host's scorer needs."""
    draw, scenes = random.Random(0), sorted({row["scene_name"] for row in rows})
    types, usual = {row["question_type"] for row in rows}, count * len(rows) / len(scenes)
    for _ in range(10_000):
        chosen = draw.sample(scenes, count)
        asked = [row for row in rows if row["scene_name"] in chosen]
        if {row["question_type"] for row in asked} == types and abs(len(asked) - usual) < 0.05 * usual:
            return asked
    raise SystemExit(f"No {count} scenes were found that have every type of question. Raise --scenes.")


def compare(folder: Path, rows: list[dict[str, str]], photos: list[Path]) -> None:
    def measured(title: str, task: str) -> tuple[float, float]:
        run = run_host(folder, task, wrapper=f",max_frames_num={FRAMES}", SPATIAL_TASKS_CACHE=str(folder / "cache"))
        assert run["questions"] == len(rows)
        rate, size = len(rows) / run["asking"], run["sent_mb"] / len(rows)
        print(f"{title}: {rate:.2f} questions a second, {size:.2f} MB sent for each of {len(rows)}")
        return rate, size

    write_vsibench(folder, rows, photos)
    hosts_rate, hosts_size = measured("the host's task", "vsibench")
    for title in ("ours, the first time", "ours, with the frames in the cache"):
        rate, size = measured(title, "spatial_vsibench")
        print(f"  {rate / hosts_rate:.0f} times as fast (target: 100 or more)")
        print(f"  {size / hosts_size:.3f} times the bytes (target: 0.15 or less)")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=lambda path: list(map(json.loads, Path(path).read_text().splitlines())))
    parser.add_argument("--scenes", type=int, default=4)
    parser.add_argument("--photos", type=lambda folder: sorted(Path(folder).glob("*.[jp][pn]g")), default=[])
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        compare(Path(scratch), about_some_scenes(given.rows, given.scenes), given.photos)
