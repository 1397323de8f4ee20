"""Measure each of the agent's tools against known geometry, beside the trivial guess.

    python perf/tool_errors --photos SCENES3D [--rooms 24] [--seed 0] [--write] [detector=NAME depth=NAME ...]

SCENES3D has `kitti/` in KITTI's layout, and `nuscenes/` with photos and mmdetection3d's `*.coco.json`. The tools are
called as a model calls them. With --write, the figures go to the file from which the model is told them.
"""

import argparse
import csv
import json
from collections import defaultdict
from pathlib import Path
from random import Random

import numpy as np
from cases import Case, of_clip, of_pairs, of_things, of_warps
from scenes import photo_views

from spatial_tasks.agent.reliability import ERRORS_FILE, ToolRecord, as_markdown
from spatial_tasks.agent.settings import split_arguments
from spatial_tasks.agent.toolbox import toolbox_for
from spatial_tasks.agent.tools import TOOLS
from spatial_tasks.generate.rendered import scene_named
from spatial_tasks.generate.rooms import Room

MODELS = {
    "detector": "google/owlvit-base-patch32",
    "segmenter": "facebook/sam2.1-hiera-small",
    "depth": "Intel/zoedepth-nyu-kitti",
    "tool_dtype": "bfloat16",
}


def summed_up(cases: list[Case], images: str, models: str) -> ToolRecord:
    """The guess is held against the cases that the tool answered, and a constant one is chosen with hindsight."""
    first, answered = cases[0], [case for case in cases if case.found is not None]
    known = {"tool": first.tool, "quantity": first.quantity, "unit": first.measure.unit, "images": images}
    known |= {"cases": len(cases), "refused": round(1 - len(answered) / len(cases), 2), "models": models}
    if not answered:
        return ToolRecord(**known)
    errors = [first.measure.error(case.found, case.truth) for case in answered]
    if first.guess is None:
        best = min(cases, key=lambda one: sum(first.measure.error(one.truth, case.truth) for case in cases))
        guessed = [first.measure.error(best.truth, case.truth) for case in answered]
    else:
        guessed = [first.measure.error(case.guess, case.truth) for case in answered]
    figures = {"median": np.median(errors), "mean": np.mean(errors), "guess": np.mean(guessed)}
    return ToolRecord(**known, **{name: float(f"{value:.2g}") for name, value in figures.items()})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", help="Arguments of the agent, such as depth=apple/DepthPro-hf")
    parser.add_argument("--photos", type=Path, required=True)
    parser.add_argument("--rooms", type=int, default=24)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--write", action="store_true")
    arguments = parser.parse_args()
    names = [tool.name for tool in TOOLS]
    given = MODELS | dict(pair.split("=", 1) for pair in arguments.models)
    settings, _ = split_arguments({"backbone": "none", "tools": "+".join(names)} | given)
    toolbox, random = toolbox_for(settings), Random(arguments.seed)

    def call(name: str, shown: list, /, **values: object) -> dict | None:
        step, _ = toolbox.call(name, values, list(map(toolbox.view, shown)), 600)
        return None if step.failed else json.loads(step.result)

    rows = defaultdict(list)

    def add(images: str, cases) -> None:
        for case in cases:
            rows[case.tool, case.quantity, images].append(case)

    for number in range(arguments.rooms):
        room = Room(f"tools-{arguments.seed}-{number}")
        scene = room.scene()
        view = max(scene.views, key=lambda view: len(view.clear))
        add("rooms", of_things(call, view, room))
        add("rooms", of_pairs(call, scene, view, random))
        add("rooms", of_warps(call, view, random))
        if number % 2:
            add("rooms", of_clip(call, scene_named(f"tools-{arguments.seed}-walk1-{number}"), random))
    for view in photo_views(arguments.photos):
        add("photos", of_things(call, view))
        for _ in range(3):
            add("photos", of_warps(call, view, random))

    needs = {tool.name: tool.needs for tool in TOOLS}
    records = [
        summed_up(cases, images, "+".join(getattr(settings, need) for need in needs[tool]))
        for (tool, _, images), cases in sorted(rows.items(), key=lambda row: (names.index(row[0][0]), row[0][1]))
    ]
    print(as_markdown(records))
    if arguments.write:
        with ERRORS_FILE.open("w", newline="") as file:
            writer = csv.DictWriter(file, list(ToolRecord.model_fields), lineterminator="\n")
            writer.writeheader()
            writer.writerows(record.model_dump() for record in records)


if __name__ == "__main__":
    main()
