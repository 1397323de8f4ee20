"""Made-up photos with 3D boxes, in KITTI's and Omni3D's forms."""

import itertools
import json
import math
from random import Random

import numpy as np
import pytest
from PIL import Image

from spatial_tasks import SpatialTasksError
from spatial_tasks.training.corpus.plan import Plan
from support.files import encoded, write

K = [[400, 0, 320], [0, 400, 120], [0, 0, 1]]
SIZE = (640, 240)
# Kind, centre, (width, height, length), and the turn about the camera's y. With no turn, a thing faces right.
STREET = [
    ("Car", (-5, 0.9, 10), (1.7, 1.4, 4), 0),
    ("Pedestrian", (0, 0.7, 7), (0.6, 1.8, 0.6), math.pi / 2),
    ("Truck", (5, 0, 24), (2.5, 3.2, 7), -math.pi / 2),
    ("Pedestrian", (7.5, 0.7, 13), (0.6, 1.7, 0.6), math.pi),
]


def questions(source, *families, n=60, **options):
    return list(Plan(n, 0, source, families, **options).questions(0))


def problem_with(source):
    with pytest.raises(SpatialTasksError) as error:
        questions(source)
    return str(error.value)


def texture(seed=0, size=SIZE):
    coarse = Image.frombytes("RGB", (32, 12), Random(seed).randbytes(32 * 12 * 3))
    return coarse.resize(size, Image.Resampling.NEAREST)


def about_y(turn):
    return np.array([[math.cos(turn), 0, math.sin(turn)], [0, 1, 0], [-math.sin(turn), 0, math.cos(turn)]])


def corners(centre, dimensions, rotation):
    """As Omni3D's code has them: the length along x, the height along y, and the width along z."""
    return np.array(list(itertools.product((-0.5, 0.5), repeat=3))) * dimensions[::-1] @ rotation.T + centre


def outline(points, intrinsics=K):
    scaled = points @ np.transpose(intrinsics)
    return [*(scaled[:, :2] / scaled[:, 2:]).min(axis=0), *(scaled[:, :2] / scaled[:, 2:]).max(axis=0)]


def write_kitti(root, frames=(STREET,), intrinsics=K, size=SIZE):
    projection = " ".join(str(value) for row in intrinsics for value in (*row, 0))
    for number, things in enumerate(frames):
        rows = []
        for kind, (x, y, z), (width, height, length), turn in things:
            whole = outline(corners((x, y, z), (width, height, length), about_y(turn)), intrinsics)
            box = np.clip(whole, 0, np.tile(size, 2) - 1)
            truncated = 1 - np.prod(box[2:] - box[:2]) / np.prod(np.subtract(whole[2:], whole[:2]))
            numbers = (turn - math.atan2(x, z), *box, height, width, length, x, y + height / 2, z, turn)
            rows.append(f"{kind} {truncated:.2f} 0 {' '.join(f'{value:.2f}' for value in numbers)}\n")
        write(root / f"label_2/{number:06}.txt", "".join(rows).encode())
        write(root / f"calib/{number:06}.txt", f"P2: {projection}\n".encode())
        write(root / f"image_2/{number:06}.png", encoded(texture(number, size)))
    return root


def omni3d_row(image_id, kind, centre, dimensions, rotation, intrinsics=K):
    points = corners(centre, dimensions, rotation)
    boxes = {"bbox2D_tight": [-1] * 4, "bbox2D_trunc": outline(points, intrinsics), "bbox3D_cam": points.tolist()}
    cuboid = {"center_cam": list(centre), "dimensions": list(dimensions), "R_cam": rotation.tolist()}
    flags = {"valid3D": True, "behind_camera": False, "visibility": -1, "truncation": 0}
    return {"image_id": image_id, "category_name": kind.lower(), **boxes, **cuboid, **flags}


def write_omni3d(root, change=lambda content: None, tilt=np.eye(3)):  # noqa: B008
    write(root / "street/a.png", encoded(texture()))
    rows = [omni3d_row(1, kind, tilt @ centre, size, tilt @ about_y(turn)) for kind, centre, size, turn in STREET]
    photo = {"id": 1, "file_path": "street/a.png", "width": SIZE[0], "height": SIZE[1], "K": K}
    change(content := {"images": [photo], "annotations": rows})
    return write(root / "Omni3D/street.json", json.dumps(content).encode())
