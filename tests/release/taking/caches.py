"""A cache that a release filled from a Hub, and its pins."""

import json
import shutil
from pathlib import Path

from support import files, layouts

_CACHE = {"SPATIAL_TASKS_CACHE": "./cache", "SPATIAL_TASKS_STATE": "./state"}
# Pinned checksums keep made-up questions of these tasks from being fetched, so only their media are.
_CACHE_AND_QUESTIONS = _CACHE | {"SPATIAL_TASKS_DATA": "./questions"}


def _without_checksum(request, response):
    """Only where the Hub gives no SHA-256 is a made-up file taken for MMSI-Bench's pinned one."""
    if "MMSI" in request.route:
        response.headers["ETag"] = f'"{"0" * 40}"'
    return response


def _spatialcorpus():
    turns = [{"from": "human", "value": "<image>\nHow far is it?"}, {"from": "gpt", "value": "2 m"}]
    rows = json.dumps([{"image": "./images/0.png", "conversations": turns}]).encode()
    contents = {"jsons/SpatialCorpus_camera_motion.json": rows, "images/0.png": files.png_of("corpus")}
    return files.zipped({f"SpatialCorpus/{path}": data for path, data in contents.items()})


def _fill(release, hub):
    """`check` passes only a task of its true size, so one part of each benchmark gets that. Returns the commits."""
    tasks = {task["name"]: task for task in release.command("list --json")}

    def with_whole(part, rows, column):
        [name] = tasks[part]["part"].values()
        [row] = (row for row in rows if row[column] == name)
        return rows + [row | {"id": 100 + number} for number in range(1, tasks[part]["rows"])]

    hub.interfere = _without_checksum
    mmsi = layouts.mmsi_parquet(with_whole("mmsi_attribute_meas", layouts.MMSI_ROWS, "question_type"), 16)
    hub.commit("RunsenXu/MMSI-Bench", {"MMSI_Bench.parquet": mmsi}, "ec7c92bfaf7728fcca1d61e3e224e190af309436")
    mqa = {f"images/{row['image']}": files.png_of(f"images/{row['image']}") for row in files.MQA_ROWS}
    mqa["dev.jsonl"] = files.jsonl(files.MQA_ROWS[:2])
    hub.commit("liuziyan/SpatialMQA", mqa, "2c297135743209b91fe0729c033b49bb1d72f788")
    rows_2026 = with_whole("spatialscore_space_folding", layouts.ROWS_2026, "sub_task")
    unpinned = {
        "haoningwu/SpatialScore": {
            "SpatialScore.zip": files.media_zip(files.HARD_ROWS),
            "SpatialScore_benchmark.zip": Path("data/spatialscore/SpatialScore_benchmark.zip").read_bytes(),
            "SpatialScore_benchmark.ndjson": files.jsonl(rows_2026),
        },
        "Two-hot/SIBench": layouts.sibench_files(),
        "haoningwu/SpatialCorpus": {"SpatialCorpus.zip": _spatialcorpus()},
    }
    for repo, contents in unpinned.items():
        for path, data in contents.items():
            files.write(Path("hub", repo, path), data)
    return {repo: hub.commit(repo, contents) for repo, contents in unpinned.items()}


def cache_calls(release, hub):
    call, commits = release.call, _fill(release, hub)
    cached = call("fetch spatialscore_space_folding mmsi spatialmqa_dev sibench", _CACHE)
    cached |= call("fetch spatialscore_hard_counting spatialmqa", _CACHE_AND_QUESTIONS)
    cached |= call("check spatialscore_space_folding mmsi_attribute_meas sibench", _CACHE)
    uncached = {}
    if release.shows("spatial-tasks leaks"):
        cached |= call("leaks spatialmqa_dev --task spatialmqa", _CACHE_AND_QUESTIONS)
        uncached |= call("spatialcorpus", _CACHE) | call("fetch spatialscore --dry-run", _CACHE)
    # Frames are kept under a video's full path, so they are of no use elsewhere.
    shutil.copytree("cache", "out/cache", symlinks=True, ignore=shutil.ignore_patterns("frames"))
    uncached |= call("fetch spatialscore", _CACHE) | call("fetch sibench_mini", _CACHE)
    uncached |= call("fetch spatialscore_hard", _CACHE_AND_QUESTIONS)
    if release.shows("spatial-tasks spatialcorpus"):
        uncached |= call("spatialcorpus camera_motion --output out/SpatialCorpus", _CACHE)
    shutil.rmtree("cache")
    shutil.move("out/cache", "cache")
    return {"commits": commits, "cached_calls": cached, "uncached_calls": uncached}
