"""Calls of each tool, with the true answers."""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import pairwise
from random import Random
from typing import Any, NamedTuple

import cv2
import numpy as np
from PIL import Image
from scipy.spatial.transform import Rotation

from spatial_tasks.agent.view import overlap
from spatial_tasks.generate.clips import SceneClip
from spatial_tasks.generate.drawing import with_outlines
from spatial_tasks.generate.families.cameras import CameraStep, overlapping, shared_things
from spatial_tasks.generate.rooms import Room
from spatial_tasks.generate.world import Scene, SceneView

ONE, TWO = {"image": "image-0"}, {"first": "image-0", "second": "image-1"}
STREET = {"bus", "traffic cone", "truck"}
SEATS = {"chair", "sofa", "toilet"}


class Measure(NamedTuple):
    unit: str
    error: Callable[[Any, Any], float]


def around(period: float) -> Measure:
    return Measure("°", lambda found, truth: abs((found - truth + period / 2) % period - period / 2))


def between(found, truth) -> float:
    return math.degrees(math.acos(np.clip(np.dot(found, truth) / np.linalg.norm(found) / np.linalg.norm(truth), -1, 1)))


RELATIVE = Measure("%", lambda found, truth: 100 * abs(found / truth - 1))
BOXES = Measure("%", lambda found, truth: 100 * (1 - overlap(found, truth)))
OFFSET = Measure("%", lambda found, truth: 100 * math.dist(found, truth) / math.hypot(*truth))
COUNT = Measure("", lambda found, truth: abs(found - truth))
PIXELS = Measure(" px", lambda found, truth: np.linalg.norm(np.subtract(found, truth), axis=-1).mean())
TURN = Measure("°", lambda found, truth: math.degrees(Rotation.from_matrix(np.array(found) @ truth.T).magnitude()))
DIRECTION = Measure("°", between)


class Case(NamedTuple):
    tool: str
    quantity: str
    measure: Measure
    truth: Any
    found: Any
    """None if the tool refused."""
    guess: Any = None
    """That nothing changed between two images. None for the best constant."""


def part(result: Any, *path: Any) -> Any:
    """Return what lies at a path in a result, or None if nothing does."""
    try:
        for key in path:
            result = result[key]
    except (TypeError, KeyError, IndexError):
        return None
    return result


def vector(named: Any) -> list[float] | None:
    return list(named.values()) if isinstance(named, dict) else None


def of_things(call: Callable, view: SceneView, room: Room | None = None) -> Iterator[Case]:
    """Tools other than the detector's are given the true box. Of a photo, they are given the true focal length."""
    image, camera = view.image, view.lens
    things = [thing for thing in view.clear if thing.size.all()]
    boxes = {thing: list(map(float, view.seen[thing].box)) for thing in things}
    lens = {} if room else {"focal_length_px": float(camera.intrinsics[0, 0])}

    def ask(tool: str, **values: object) -> Any:
        return call(tool, [image], **ONE, **values)

    focal = part(ask("camera_intrinsics"), "focal_length_px")
    yield Case("camera_intrinsics", "focal length", RELATIVE, camera.intrinsics[0, 0], focal)
    kinds = Counter(thing.kind for thing in view.seen)
    for kind, count in kinds.items():
        if count == sum(thing.kind == kind for thing in things):
            found = part(ask("count_objects", objects=[kind]), kind, "count")
            yield Case("count_objects", "count", COUNT, count, found)
    for kind in sorted(({thing.kind for thing in room.things} if room else STREET) - set(kinds))[:2]:
        yield Case("count_objects", "count", COUNT, 0, part(ask("count_objects", objects=[kind]), kind, "count"))
    marks = {mark["label"]: mark for mark in call("find_marks", [with_outlines(image, boxes.values())], **ONE) or ()}

    for number, (thing, box) in enumerate(boxes.items(), 1):
        yield Case("find_marks", "box (1 - IoU)", BOXES, box, part(marks, str(number), "box"))
        if name := thing.name or (thing.kind if kinds[thing.kind] == 1 else None):
            found = part(ask("localize_objects", objects=[name]), name, 0, "box")
            yield Case("localize_objects", "box (1 - IoU)", BOXES, box, found)
        depth = part(ask("metric_depth", target=box), "depth_m")
        yield Case("metric_depth", "depth", RELATIVE, camera.own(thing.centre)[2], depth)
        sizes = ask("box_3d", target=box, **lens)
        yield Case("box_3d", "height", RELATIVE, thing.height, part(sizes, "height_m"))
        yield Case("box_3d", "length", RELATIVE, thing.size[:2].max(), part(sizes, "length_m"))
        right = camera.rotation[0, :2] / np.linalg.norm(camera.rotation[0, :2])
        across, away = thing.axes[:2, :2] @ right, thing.axes[:2, :2] @ [-right[1], right[0]]
        if thing.size[:2].max() > 1.5 * thing.size[:2].min():
            long = thing.size[:2].argmax()
            found = part(ask("object_orientation", target=box, **lens), "long_side_deg")
            truth = math.degrees(math.atan2(away[long], across[long]))
            yield Case("object_orientation", "long side", around(180), truth, found)
        if thing.kind in SEATS:
            found = part(ask("object_facing", target=box, **lens), "facing_deg")
            truth = math.degrees(math.atan2(across[0], away[0]))
            yield Case("object_facing", "a seat's front", around(360), truth, found)
    for one, other in pairwise(things):
        found = part(ask("distance_3d", start=boxes[one], end=boxes[other], **lens), "distance_m")
        yield Case("distance_3d", "distance", RELATIVE, math.dist(one.centre, other.centre), found)

    feet = [thing.centre - [0, 0, thing.height / 2] for thing in things]
    for foot in feet:
        found = vector(part(ask("view_from_above", floor_points=[camera.project(foot).tolist()]), "points", "P1"))
        truth = math.dist(foot[:2], camera.position[:2]) / (camera.position[2] - foot[2])
        yield Case("view_from_above", "distance on the floor", RELATIVE, truth, found and math.hypot(*found))
    if room:
        pixels = np.stack(np.meshgrid(np.arange(1, image.width, 2), np.arange(1, image.height, 2)), axis=2)
        owners = room.tracer.owners_at(camera, pixels.reshape(-1, 2).astype(float))
        for thing, (left, top, right, bottom) in boxes.items():
            in_box = (right - left) * (bottom - top) / image.width / image.height
            share = part(ask("segment_object", target=boxes[thing]), "share_of_image")
            truth = np.mean(owners == room.things.index(thing)) / in_box
            yield Case("segment_object", "area", RELATIVE, truth, share and share / in_box)


def spots_in_both(first: SceneView, second: SceneView, random: Random) -> list[tuple[np.ndarray, np.ndarray]]:
    """Return a pixel on each clear thing that the second view shows too, and where it does."""
    spots = []
    for thing in first.clear:
        left, top, right, bottom = first.seen[thing].box
        pixels = np.array([(random.uniform(left, right), random.uniform(top, bottom)) for _ in range(30)])
        points = first.lens.position + first.lens.rays(pixels) * first.depth_at(pixels)[:, None]
        there = second.lens.project(points)
        shows = np.abs(second.depth_at(there) - second.lens.own(points)[:, 2]) < 0.01
        shows &= ((there > 10) & (there < np.array(second.image.size) - 10)).all(axis=1)
        shows &= (thing.distance_to(points) < 0.01) & (points[:, 2] > 0.05)
        spots += list(zip(pixels[shows], there[shows], strict=True))[:2]
    return spots


def of_pairs(call: Callable, scene: Scene, view: SceneView, random: Random) -> Iterator[Case]:
    """Every pair of views that share two things. Spots that a model would pick are given with an error of 4 px."""
    for first, second in overlapping(scene):
        first, second = (second, first) if second is view else (first, second)
        images, spots = [first.image, second.image], spots_in_both(first, second, random)
        turn, step = second.lens.rotation @ first.lens.rotation.T, first.lens.own(second.lens.position)
        is_near = np.linalg.norm(step) < 1.5
        results = {"from nearby" if is_near else "from afar": call("camera_extrinsics", images, **TWO)}
        if not is_near and len(spots) >= 4:
            picked = [[value + random.gauss(0, 4) for value in (*here, *there)] for here, there in spots[:8]]
            results["with same_spots"] = call("camera_extrinsics", images, **TWO, same_spots=picked)
        for how, result in results.items():
            yield Case("camera_extrinsics", f"turn {how}", TURN, turn, part(result, "rotation"), np.eye(3))
            if np.linalg.norm(step) > 0.1:
                yield Case("camera_extrinsics", f"direction {how}", DIRECTION, step, vector(part(result, "moved")))
        if not is_near:
            yield of_floor_plan(call, first, second, random)
        for here, there in spots[::2] if first is view else ():
            found = part(call("match_points", images, **TWO, point=here.tolist()), "point_in_second")
            yield Case("match_points", "a point's place", PIXELS, there, found, here)
            if is_near:
                box = np.clip([*(here - 12), *(here + 12)], 0, first.image.size * 2).tolist()
                found = part(call("optical_flow", images, **TWO, box=box), "median_flow_px")
                yield Case("optical_flow", "flow around a point", PIXELS, there - here, found, (0, 0))


def of_floor_plan(call: Callable, first: SceneView, second: SceneView, random: Random) -> Case:
    """The spots are the feet of the things that both views show."""
    feet = [np.array([*thing.centre[:2], 0]) for thing in shared_things(first, second)]
    spots = [
        [
            {"name": str(number), "pixel": [value + random.gauss(0, 4) for value in view.lens.project(foot)]}
            for number, foot in enumerate(feet)
        ]
        for view in (first, second)
    ]
    result = call("floor_plan", [first.image, second.image], images=["image-0", "image-1"], spots=spots)
    camera, step = part(result, "cameras", 1), CameraStep.between(first.lens, second.lens)
    truth = np.array([step.right, step.ahead]) / first.lens.position[2]
    return Case("floor_plan", "a camera's place", OFFSET, truth, camera and (camera["right"], camera["forward"]))


def of_warps(call: Callable, view: SceneView, random: Random) -> Iterator[Case]:
    """The same image after its camera has turned by a few degrees."""
    image, lens = view.image, view.lens.intrinsics
    turn = Rotation.from_rotvec([random.uniform(-3, 3) for _ in range(3)], degrees=True).as_matrix()
    matrix = lens @ turn @ np.linalg.inv(lens)
    images = [image, Image.fromarray(cv2.warpPerspective(np.asarray(image), matrix, image.size))]
    corners = np.array([[(0, 0), (1, 0), (1, 1), (0, 1)]], float) * image.size
    found = part(call("estimate_homography", images, **TWO), "matrix")
    truth, found = (one if one is None else cv2.perspectiveTransform(corners, np.array(one)) for one in (matrix, found))
    yield Case("estimate_homography", "the corners' places", PIXELS, truth, found, corners)
    if not view.depth_at:  # A room has true views from other places.
        found = part(call("camera_extrinsics", images, **TWO), "rotation")
        yield Case("camera_extrinsics", "turn from nearby", TURN, turn, found, np.eye(3))


def of_clip(call: Callable, clip: SceneClip, random: Random) -> Iterator[Case]:
    """Three stretches of six frames of a walk. One that is not followed to its end counts as refused."""
    for start in random.sample(range(0, len(clip.times) - 5, 6), 3):
        views = [clip.view_at(seconds) for seconds in clip.times[start : start + 6]]
        result = call("camera_path", [view.image for view in views], images=[f"image-{n}" for n in range(6)])
        last, step = part(result, "cameras_after_the_first", 4), CameraStep.between(views[0].lens, views[-1].lens)
        yield Case("camera_path", "turn", around(360), -step.turn_left_deg, last and last[0], 0)
        if step.length > 0.3:
            found = last[1:] if last and any(last[1:]) else None
            yield Case("camera_path", "direction", DIRECTION, (step.right, step.ahead), found)
