"""A textured room with boxes in it, ray-cast with its true depth, and stand-ins for perception that know that truth.

The world's axes are those of a level camera at the origin: x to the right, y down and z forward, in metres.
"""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from PIL import Image
from scipy.ndimage import map_coordinates
from scipy.spatial.transform import Rotation

from spatial_tasks.agent.perception import Depth, Detection, FeatureMatcher, Perception

WIDTH, HEIGHT, FOCAL = 480, 360, 400.0
FLOOR = 1.5
# Centre, size, and the angle in degrees by which its length turns away from the camera.
BOXES = {
    "bench": ((-1.0, FLOOR - 0.3, 3.6), (1.4, 0.6, 0.5), 30),
    "crate": ((1.1, FLOOR - 0.4, 3.0), (0.6, 0.8, 0.6), 20),
}
_ROOM = ((0, -0.5, 1.5), (7, 4, 9), 0)


@cache
def texture(seed=0, side=512):
    rng = np.random.default_rng(seed)
    layers = (cv2.resize(rng.normal(size=(n, n)), (side, side), interpolation=cv2.INTER_CUBIC) for n in (16, 48, 128))
    return (128 + 30 * sum(layers)).clip(0, 255).astype(np.uint8)


@dataclass
class Shot:
    image: Image.Image
    depth: np.ndarray
    labels: np.ndarray
    points: np.ndarray  # In the world, for each pixel.
    rotation: Rotation  # From the camera's axes to the world's.


@cache
def shoot(position=(0, 0, 0), turned=(0, 0, 0)):
    """`turned` is to the right, up and clockwise, in degrees."""
    right, up, clockwise = np.radians(turned)
    forward = np.array([np.sin(right) * np.cos(up), -np.sin(up), np.cos(right) * np.cos(up)])
    level = np.array([np.cos(right), 0, -np.sin(right)])
    across = level * np.cos(clockwise) + np.cross(forward, level) * np.sin(clockwise)
    rotation = Rotation.from_matrix(np.column_stack([across, np.cross(forward, across), forward]))
    x, y = np.meshgrid(np.arange(WIDTH) - (WIDTH - 1) / 2, np.arange(HEIGHT) - (HEIGHT - 1) / 2)
    rays = rotation.apply(np.column_stack([x.ravel() / FOCAL, y.ravel() / FOCAL, np.ones(x.size)]))
    depth, labels, shade = np.full(x.size, np.inf), np.full(x.size, "", object), np.zeros(x.size)
    for seed, (name, (centre, size, yaw)) in enumerate({"": _ROOM, **BOXES}.items()):
        into = Rotation.from_euler("y", yaw, degrees=True)
        origin, along, half = into.apply(np.subtract(position, centre)), into.apply(rays), np.array(size) / 2
        low, high = (-half - origin) / along, (half - origin) / along
        enter, leave = np.minimum(low, high).max(axis=1), np.maximum(low, high).min(axis=1)
        reach = np.where((enter < leave) & (enter > 0), enter, np.inf) if name else leave
        hit = reach < depth
        local = origin + along[hit] * reach[hit, None]
        face = np.abs(local / half).argmax(axis=1)
        u, v = (local[np.arange(len(local)), (face + n) % 3] * 55 + 256 + 37 * face for n in (1, 2))
        shade[hit] = map_coordinates(texture(seed), [u, v], order=1, mode="mirror")
        depth[hit], labels[hit] = reach[hit], name
    image = Image.fromarray(shade.reshape(x.shape).astype(np.uint8)).convert("RGB")
    points = (np.array(position) + rays * depth[:, None]).reshape(HEIGHT, WIDTH, 3)
    return Shot(image, depth.reshape(x.shape), labels.reshape(x.shape), points, rotation)


class Truth:
    """All three perception models, for one shot."""

    problem, checkpoint = None, "truth"

    sure_from = 0.5

    def __init__(self, shot, *, knows_focal_length=True):
        self.shot, self.knows_focal_length = shot, knows_focal_length

    def detect(self, view, name):
        found = []
        for label in BOXES if name == "box" else [name]:
            rows, columns = np.nonzero(self.shot.labels == label)
            found += (
                [Detection((columns.min(), rows.min(), columns.max() + 1, rows.max() + 1), 0.9)] if len(rows) else []
            )
        return found

    def mask(self, view, box):
        return self.shot.labels == self.shot.labels[round((box[1] + box[3]) / 2), round((box[0] + box[2]) / 2)]

    def estimate(self, view):
        return Depth(self.shot.depth, FOCAL if self.knows_focal_length else None)


def perception_of(shot, **options):
    return Perception(*[Truth(shot, **options)] * 3, FeatureMatcher("none", "cpu", "float32"))
