"""The tools against known truth, called as a model calls them."""

import json
from itertools import combinations, product

import cv2
import numpy as np
import pytest
from PIL import Image
from scipy.spatial.transform import Rotation

from spatial_tasks.agent.perception import Depth
from spatial_tasks.agent.toolbox import Toolbox
from spatial_tasks.agent.tools import TOOLS
from support import scenes
from support.files import shared
from support.scenes import FOCAL, perception_of, shoot

DOWN = (0, -20, 0)
PAIR = {"first": "image-0", "second": "image-1"}
PHOTOS = [
    "000000000933",
    "000000006568",
    "000000015740",
    "000000057139",
    "000000070986",
    "000000100633",
    "000000121362",
    "000000142379",
]


def call(name, images, perception=None, **arguments):
    """The result, or the text of the refusal."""
    toolbox = Toolbox(TOOLS, perception or perception_of(shoot()))
    step, _ = toolbox.call(
        name, (PAIR if len(images) == 2 else {"image": "image-0"}) | arguments, list(map(toolbox.view, images)), 60
    )
    return step.result if step.failed else json.loads(step.result)


@pytest.fixture(params=["room", *PHOTOS])
def photo(request):
    if request.param == "room":
        return shoot().image
    return Image.open(shared(f"data/spatialmqa/images/{request.param}.jpg")).convert("RGB")


def warped(image, matrix):
    return Image.fromarray(
        cv2.warpPerspective(np.asarray(image), np.array(matrix, float), image.size, flags=cv2.INTER_CUBIC)
    )


def corners(image):
    return np.array([[0, 0], [image.width, 0], [image.width, image.height], [0, image.height]], np.float32)


@pytest.mark.parametrize("seed", range(3))
def test_a_homography_is_right_to_a_pixel_at_the_corners(photo, seed, record_property):
    points = corners(photo)
    moved = points + np.random.default_rng(seed).uniform(-0.1, 0.1, (4, 2)).astype(np.float32) * photo.size
    found = call(
        "estimate_homography", [photo, warped(photo, cv2.getPerspectiveTransform(points, moved.astype(np.float32)))]
    )
    error = np.linalg.norm(cv2.perspectiveTransform(points[None], np.array(found["matrix"]))[0] - moved, axis=1).max()
    record_property("error", float(error))
    assert error < 1


def angle_between(found, rotation):
    return np.degrees((Rotation.from_matrix(found["rotation"]) * rotation.inv()).magnitude())


@pytest.mark.parametrize(
    ("position", "turned"),
    [
        ((0.5, 0, 0), (-8, -20, 0)),
        ((-0.4, -0.1, 0.3), (15, -25, 5)),
        ((0, 0, 0.6), (0, -20, 0)),
        ((0.2, -0.3, -0.5), (5, -14, -12)),
        ((0.05, 0, 0), (10, -20, 0)),
        ((1, 0, 0.2), (-20, -22, 3)),
    ],
)
def test_the_cameras_motion_in_a_room(position, turned, record_property):
    one, two = shoot(turned=DOWN), shoot(position, turned)
    found = call("camera_extrinsics", [one.image, two.image])
    record_property("error", float(error := angle_between(found, two.rotation.inv() * one.rotation)))
    assert error < 2
    if np.linalg.norm(position) > 0.1:
        direction = one.rotation.inv().apply(position) / np.linalg.norm(position)
        assert np.dot(list(found["moved"].values()), direction) > np.cos(np.radians(10))


def test_turns_are_named_as_a_person_would():
    found = call("camera_extrinsics", [shoot().image, shoot(turned=(12, 5, -7)).image])
    assert found["turned_deg"] == pytest.approx({"right": 12, "up": 5, "clockwise": -7}, abs=0.3)
    assert found["moved"] == "too little to tell"


@pytest.mark.parametrize("turn", [(8, -3, 0), (-4, 6, 20)])
def test_a_camera_that_only_turns_before_a_photo(photo, turn, record_property):
    rotation = Rotation.from_euler("yxz", turn, degrees=True)
    camera = np.array([[600, 0, (photo.width - 1) / 2], [0, 600, (photo.height - 1) / 2], [0, 0, 1]])
    found = call(
        "camera_extrinsics",
        [photo, warped(photo, camera @ rotation.as_matrix() @ np.linalg.inv(camera))],
        focal_length_px=600,
    )
    record_property("error", float(error := angle_between(found, rotation)))
    assert error < 2


def test_a_flat_scene_gives_every_pose_that_fits(photo):
    rotation, camera = (
        Rotation.from_euler("y", 10, degrees=True),
        np.array([[600, 0, photo.width / 2], [0, 600, photo.height / 2], [0, 0, 1]]),
    )
    matrix = camera @ (rotation.as_matrix() + np.outer([-0.2, 0, 0.2], [0, 0, 1])) @ np.linalg.inv(camera)
    found = call("camera_extrinsics", [photo, warped(photo, matrix)], focal_length_px=600)
    assert (
        min(angle_between(pose, rotation) for pose in found.get("the_scene_is_flat_so_either_may_be_true", [found])) < 2
    )


@pytest.mark.parametrize("shift", [(9, -4), (-25, 0), (0, 3)])
def test_flow_has_the_right_sign_and_size(photo, shift, record_property):
    found = call("optical_flow", [photo, warped(photo, [[1, 0, shift[0]], [0, 1, shift[1]], [0, 0, 1]])])
    record_property("error", float(np.abs(np.subtract(found["mean_flow_px"], shift)).max()))
    assert found["mean_flow_px"] == pytest.approx(shift, abs=0.5)
    assert found["median_flow_px"] == pytest.approx(shift, abs=0.3)
    assert abs(found["expansion_percent"]) < 0.3


def test_flow_in_a_large_image_a_box_and_an_approach():
    large = shoot().image.resize((1600, 1200))
    assert call("optical_flow", [large, warped(large, [[1, 0, 30], [0, 1, 0], [0, 0, 1]])])[
        "median_flow_px"
    ] == pytest.approx([30, 0], abs=0.5)
    moved = shoot().image.copy()
    moved.paste(moved.crop((100, 100, 220, 200)), (94, 100))
    assert call("optical_flow", [shoot().image, moved], box=[110, 110, 210, 190])["median_flow_px"] == pytest.approx(
        [-6, 0], abs=0.3
    )
    assert call("optical_flow", [shoot().image, shoot((0, 0, 0.2)).image])["expansion_percent"] > 2


def test_a_point_is_found_in_another_view():
    one, two = shoot(turned=DOWN), shoot((0.3, 0, 0.1), (-5, -20, 0))
    for x, y in [(240, 60), (100, 40), (250, 250)]:
        seen = two.rotation.inv().apply(one.points[y, x] - (0.3, 0, 0.1))
        expected = seen[:2] / seen[2] * FOCAL + ((scenes.WIDTH - 1) / 2, (scenes.HEIGHT - 1) / 2)
        assert call("match_points", [one.image, two.image], point=[x, y])["point_in_second"] == pytest.approx(
            expected, abs=2
        )
    assert call("match_points", [one.image, two.image])["matches"] > 100


@pytest.mark.parametrize("name", ["match_points", "estimate_homography", "camera_extrinsics", "optical_flow"])
def test_nothing_is_invented_for_unrelated_or_blank_images(name):
    blank = Image.new("RGB", (256, 256), "grey")
    noise = [Image.fromarray(scenes.texture(seed)).convert("RGB") for seed in (5, 6)]
    for pair in (noise, [blank, blank], [Image.new("RGB", (1, 1))] * 2):
        assert isinstance(refusal := call(name, pair), str) and "The tool failed" not in refusal


@pytest.mark.parametrize("name", ["match_points", "estimate_homography", "camera_extrinsics", "optical_flow"])
def test_nothing_is_invented_for_unrelated_photos(name):
    photos = [
        Image.open(shared(f"data/spatialmqa/images/{file}.jpg")).convert("RGB").resize((480, 360))
        for file in PHOTOS[:6]
    ]
    assert all(isinstance(call(name, pair), str) for pair in combinations(photos, 2))


def test_distance_and_depth_given_true_depth(record_property):
    shot, errors = shoot(turned=DOWN), []
    for start, end in np.random.default_rng(0).integers((0, 0), (scenes.WIDTH, scenes.HEIGHT), (25, 2, 2)).tolist():
        truth = np.linalg.norm(shot.points[start[1], start[0]] - shot.points[end[1], end[0]])
        errors.append(
            abs(call("distance_3d", [shot.image], perception_of(shot), start=start, end=end)["distance_m"] / truth - 1)
        )
    record_property("error", float(max(errors)))
    assert max(errors) < 0.02
    assert call("metric_depth", [shot.image], perception_of(shot), target=[9, 300])["depth_m"] == pytest.approx(
        shot.depth[300, 9], abs=1e-3
    )
    found = call("distance_3d", [shot.image], perception_of(shot), start="bench", end="crate")
    assert found["distance_m"] == pytest.approx(
        np.linalg.norm(np.subtract(scenes.BOXES["bench"][0], scenes.BOXES["crate"][0])), rel=0.15
    )
    assert found["from_start_to_end_m"]["right"] > 0 > found["from_start_to_end_m"]["forward"]


@pytest.mark.parametrize(("turned", "long_side_deg"), [(DOWN, 30), ((-20, -30, 4), 10)])
def test_a_box_and_its_orientation_under_a_tilted_camera(turned, long_side_deg):
    shot, (centre, (length, height, width), _) = shoot(turned=turned), scenes.BOXES["bench"]
    found = call("box_3d", [shot.image], perception_of(shot), target="bench")
    assert [found[f"{side}_m"] for side in ("length", "width", "height")] == pytest.approx(
        [length, width, height], abs=0.07
    )
    assert list(found["centre_m"].values()) == pytest.approx(shot.rotation.inv().apply(centre), abs=0.05)
    found = call("object_orientation", [shot.image], perception_of(shot), target="bench")
    assert (found["long_side_deg"], found["up_is_from"]) == (
        pytest.approx(long_side_deg, abs=3),
        "the surface that it stands on",
    )


@pytest.mark.parametrize("pitch", [-52, -60, -75])
def test_a_wall_seen_from_above_is_not_taken_for_the_floor(pitch):
    shot = shoot((-1, -1, 2.6), (0, pitch, 0))
    found = call("box_3d", [shot.image], perception_of(shot), target="bench")
    assert (found["height_m"], found["length_m"]) == pytest.approx((0.6, 1.4), abs=0.1)


def test_what_is_out_of_sight_is_said_to_be():
    head_on, cut = shoot((1.78, 1.1, 1.12), (-20, 0, 0)), shoot(turned=(20, -20, 0))
    assert "Only one face" in call("object_orientation", [head_on.image], perception_of(head_on), target="crate")
    assert "not seen" in call("box_3d", [head_on.image], perception_of(head_on), target="crate")["width_m"]
    assert call("box_3d", [cut.image], perception_of(cut), target="bench")["is_cut_off_by_the_frame"]


def test_a_still_camera_and_an_object_that_moves_too_far():
    found = call("camera_extrinsics", [shoot().image] * 2)
    assert (found["moved"], set(found["turned_deg"].values())) == ("too little to tell", {0})
    for shift in (30, 50, 70, 90):
        frames = [shoot().image.copy() for _ in range(2)]
        for frame, left in zip(frames, (100, 100 + shift), strict=True):
            frame.paste(Image.fromarray(scenes.texture(9)[:70, :70]), (left, 100))
        found = call("optical_flow", frames, box=[100, 100, 170, 170])
        assert isinstance(found, str) or found["median_flow_px"] == pytest.approx([shift, 0], abs=2)


def test_points_at_the_edges_of_objects_are_followed_rightly_or_not_at_all():
    one, two, errors = shoot(turned=DOWN), shoot((0.6, 0, 0), (-8, -20, 0)), []
    toolbox = Toolbox(TOOLS, perception_of(one))
    views = [toolbox.view(shot.image) for shot in (one, two)]
    for x, y in product(range(50, 450, 40), range(20, 340, 30)):
        if not (step := toolbox.call("match_points", PAIR | {"point": [x, y]}, views, 60).step).failed:
            seen = two.rotation.inv().apply(one.points[y, x] - (0.6, 0, 0))
            expected = seen[:2] / seen[2] * FOCAL + ((scenes.WIDTH - 1) / 2, (scenes.HEIGHT - 1) / 2)
            errors.append(np.linalg.norm(json.loads(step.result)["point_in_second"] - expected))
    assert len(errors) > 55 and max(errors) < 5


def test_a_depth_that_rests_on_a_wrong_focal_length_is_rescaled_by_the_true_one():
    """Depth Pro's depths are in proportion to its own estimate, which is a fifth too long here."""
    shot = shoot(turned=DOWN)
    perception = perception_of(shot)
    perception.depth.estimate = lambda view: Depth(shot.depth * 1.2, FOCAL * 1.2)
    ends = {"start": [240, 340], "end": [240, 150]}
    span = np.linalg.norm(shot.points[340, 240] - shot.points[150, 240])
    known = {"focal_length_px": FOCAL}
    assert call("distance_3d", [shot.image], perception, **ends, **known)["distance_m"] == pytest.approx(span, rel=0.01)
    found = call("metric_depth", [shot.image], perception, target=[9, 300], **known)
    assert found["depth_m"] == pytest.approx(shot.depth[300, 9], abs=1e-3)
    assert call("box_3d", [shot.image], perception, target="bench", **known)["length_m"] == pytest.approx(1.4, abs=0.07)


def test_poses_over_many_views_share_one_scale():
    places = [(0, 0, 0), (0.3, 0, 0), (0.3, 0, 0), (0.3, 0, 0.6), (-0.3, 0, 0.6)]
    images = [shoot(place, (turn, 0, 0)).image for place, turn in zip(places, (0, -4, 10, 10, 18), strict=True)]
    toolbox, names = Toolbox(TOOLS, perception_of(shoot())), [f"image-{number}" for number in range(6)]
    views = list(map(toolbox.view, [*images, Image.new("RGB", images[0].size)]))
    found = json.loads(toolbox.call("camera_path", {"images": names}, views, 60).step.result)
    expected = np.array([[-4, 1, 0], [10, 1, 0], [10, 1, 2], [18, -1, 2]])
    assert found["cameras_after_the_first"] == pytest.approx(expected, abs=0.25)
    assert found["stopped"].startswith("After 5 of these images")


def test_objects_are_listed_counted_and_outlined():
    shot = shoot(turned=DOWN)
    images, perception = [shot.image], perception_of(shot)
    assert call("count_objects", images, perception, objects=["box", "cat"])["box"]["count"] == 2
    box = call("localize_objects", images, perception, objects=["crate"])["crate"][0]["box"]
    found = call("segment_object", images, perception, target=box)
    assert (found["box"], found["share_of_image"]) == (box, pytest.approx((shot.labels == "crate").mean(), rel=1e-4))
    assert call("camera_intrinsics", images, perception) == {
        "focal_length_px": 400,
        "horizontal_fov_deg": 61.9,
        "vertical_fov_deg": 48.5,
    }


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("metric_depth", {"target": "cat"}, "No cat was found"),
        ("metric_depth", {"target": "box"}, "Several things fit 'box'"),
        ("metric_depth", {"target": [900, 5]}, "outside the image"),
        ("metric_depth", {"target": [0.1, 0.1, 0.5, 0.5]}, "not as fractions"),
        ("metric_depth", {"target": [0.5, 0.7]}, "not as fractions"),
        ("distance_3d", {"start": [9, 9], "end": [99, 99], "focal_length_px": 35}, "Is it in millimetres?"),
        ("distance_3d", {"start": "bench", "end": "crate"}, "The focal length is not known"),
        ("object_orientation", {"target": "crate", "focal_length_px": FOCAL}, "no clear long side"),
        ("camera_intrinsics", {}, "The focal length is not known"),
    ],
)
def test_what_is_not_known_is_refused(name, arguments, message):
    shot = shoot(turned=DOWN)
    assert message in call(name, [shot.image], perception_of(shot, knows_focal_length=False), **arguments)
