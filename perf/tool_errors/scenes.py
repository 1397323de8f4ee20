"""Real photos with their 3D boxes."""

import json
import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from spatial_tasks.generate.sources import kitti
from spatial_tasks.generate.sources.frames import Frame, Label, kind_named
from spatial_tasks.generate.world import SceneView, Thing


def photo_views(folder: Path) -> Iterator[SceneView]:
    for frame in (*kitti.read(folder / "kitti").frames, *nuscenes_frames(folder / "nuscenes")):
        yield frame.scene("photo").views[0]


def nuscenes_frames(folder: Path) -> Iterator[Frame]:
    [file] = folder.glob("*.coco.json")
    given = json.loads(file.read_text())
    for image in given["images"]:
        if (photo := folder / Path(image["file_name"]).name).exists():
            labels = [label_of(one) for one in given["annotations"] if one["image_id"] == image["id"]]
            yield Frame(photo.stem, photo, np.array(image["cam_intrinsic"]), labels=labels, is_complete=True)


def label_of(annotation: dict) -> Label:
    *centre, width, length, height, turn = annotation["bbox_cam3d"]
    left, top, across, down = annotation["bbox"]
    axes = np.array([[math.cos(turn), 0, -math.sin(turn)], [math.sin(turn), 0, math.cos(turn)], [0, -1, 0]])
    kind = kind_named(annotation["category_name"])
    thing = Thing(kind, np.array(centre), np.array([length, width, height]), axes)
    return Label(kind, (left, top, left + across, top + down), thing)
