"""The tools that rest on straight edges, marks and colours, against rendered rooms."""

import json
import math
from functools import cache

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from spatial_tasks.agent.perception import Detection
from spatial_tasks.agent.reliability import as_markdown, measured_errors, typical_error, withheld_tools
from spatial_tasks.agent.settings import Settings
from spatial_tasks.agent.toolbox import Toolbox, toolbox_for
from spatial_tasks.agent.tools import TOOLS
from spatial_tasks.agent.view import View
from spatial_tasks.agent.vision.colours import in_named_colour
from spatial_tasks.generate.drawing import with_outlines, with_points
from spatial_tasks.generate.families.cameras import CameraStep, overlapping, shared_things
from spatial_tasks.generate.world import Camera
from support import scenes
from support.files import ROOT
from support.rooms import as_saved, knowing, room_and_scene


def call(name, views, perception=None, **arguments):
    """The result or the text of the refusal, and the images."""
    toolbox = Toolbox(TOOLS, perception or knowing(*room_and_scene()))
    images = {"image": "image-0"} if len(views) == 1 else {"first": "image-0", "second": "image-1"}
    step, shown = toolbox.call(name, images | arguments, list(map(toolbox.view, views)), 60)
    return step.result if step.failed else json.loads(step.result), shown


@cache
def fullest(name="tools-1"):
    return max(room_and_scene(name)[1].views, key=lambda view: len(view.clear))


@pytest.mark.parametrize("name", ["tools-1", "tools-2"])
def test_straight_edges_give_the_focal_length_and_places_on_the_floor(name):
    view = fullest(name)
    assert call("camera_intrinsics", [view.image])[0]["horizontal_fov_deg"] == pytest.approx(view.lens.field_deg, abs=1)
    feet = np.array([[*thing.centre[:2], 0] for thing in view.clear])
    start, end = view.lens.project(feet[:2]).tolist()
    known = {"start": start, "end": end, "metres": math.dist(*feet[:2])}
    given = {"floor_points": view.lens.project(feet).tolist(), "known_length": known}
    found, shown = call("view_from_above", [view.image], **given)
    right = view.lens.rotation[0, :2]
    expected = (feet - view.lens.position)[:, :2] @ np.array([right, [-right[1], right[0]]]).T
    assert [list(point.values()) for point in found["points"].values()] == pytest.approx(expected, abs=0.12)
    # Each point is drawn where its numbers say.
    [plan], reach = shown.values(), max(4 * view.lens.position[2], 1.15 * np.abs(expected * [2, 1]).max())
    across, away = min(expected, key=lambda place: place[1]) * 720 / reach
    assert plan.getpixel((round(360 + across), round(720 - away))) == (255, 0, 0)
    assert "above the horizon" in call("view_from_above", [view.image], floor_points=[[300, 1]])[0]


def test_a_camera_that_looks_squarely_at_a_wall_needs_its_focal_length():
    room, _ = room_and_scene()
    camera = Camera.level(np.array([0.3, 3.5, 1.6]), heading_deg=0, pitch_deg=0, field_deg=70, size=(640, 480))
    image, below_the_frame = room.photo(camera), camera.project(np.array([2.3, 3, 0])).tolist()
    assert "give focal_length_px" in call("view_from_above", [image])[0]
    given = {"floor_points": [below_the_frame], "focal_length_px": camera.intrinsics[0, 0]}
    found = call("view_from_above", [image], **given)[0]["points"]["P1"]
    assert found == pytest.approx({"right": 0.5 / 1.6, "forward": 2 / 1.6}, abs=0.03)


@pytest.mark.parametrize("name", ["camera_intrinsics", "view_from_above", "find_marks"])
def test_an_image_without_edges_or_marks_gives_nothing(name):
    for image in (Image.fromarray(scenes.texture()), Image.new("RGB", (64, 64), "red"), Image.new("RGB", (1, 1))):
        refusal, _ = call(name, [image])
        assert isinstance(refusal, str) and "The tool failed" not in refusal


def test_views_from_opposite_sides_are_related_by_a_few_spots():
    pairs = [pair for pair in overlapping(room_and_scene()[1]) if len(shared_things(*pair)) >= 3]
    first, second = max(pairs, key=lambda pair: abs(CameraStep.between(pair[0].lens, pair[1].lens).turn_left_deg))
    step, images = CameraStep.between(first.lens, second.lens), [first.image, second.image]
    assert abs(step.turn_left_deg) > 100 and "give same_spots" in call("camera_extrinsics", images)[0]
    points = np.array(
        [one.centre + up * one.height * one.axes[2] for one in shared_things(first, second) for up in (-0.3, 0.3)]
    )
    spots = np.hstack([first.lens.project(points), second.lens.project(points)])
    spots += np.random.default_rng(0).normal(0, 2, spots.shape)
    found = call("camera_extrinsics", images, same_spots=spots.tolist())[0]["for_someone_who_walks_on_the_floor"]
    assert found["turned_deg"]["right"] == pytest.approx(-step.turn_left_deg, abs=1.5)
    assert list(found["moved"].values()) == pytest.approx(
        np.array([step.right, -step.up, step.ahead]) / step.length, abs=0.07
    )


def test_views_from_opposite_sides_share_a_floor_plan():
    first, second = max(overlapping(room_and_scene()[1]), key=lambda pair: math.dist(*(v.lens.position for v in pair)))
    feet = {str(n): np.array([*thing.centre[:2], 0]) for n, thing in enumerate(shared_things(first, second))}
    spots = [
        [{"name": name, "pixel": v.lens.project(foot).tolist()} for name, foot in feet.items()] for v in (first, second)
    ]
    known = {"start": spots[0][0]["pixel"], "end": spots[0][1]["pixel"], "metres": math.dist(feet["0"], feet["1"])}
    toolbox, step = Toolbox(TOOLS, knowing(*room_and_scene())), CameraStep.between(first.lens, second.lens)
    views = [toolbox.view(view.image) for view in (first, second)]

    def plan(spots):
        given = {"images": ["image-0", "image-1"], "spots": spots, "known_length": known}
        return toolbox.call("floor_plan", given, views, 60).step.result

    *place, turn = json.loads(plan(spots))["cameras"][1].values()
    assert place == pytest.approx([step.right, step.ahead, second.lens.position[2], 0], abs=0.2)
    assert turn == pytest.approx(-step.turn_left_deg, abs=1.5)
    assert "needs two spots or more" in plan([spots[0], spots[1][:1]])
    assert "do not agree" in plan([spots[0], [spot | {"pixel": spots[1][0]["pixel"]} for spot in spots[1]]])


def test_furniture_faces_the_way_that_it_does():
    errors = []
    for name in ("tools-1", "tools-2", "tools-3"):
        room, scene = room_and_scene(name)
        for view in scene.views[::2]:
            for thing in (thing for thing in view.clear if thing.kind in ("chair", "sofa", "toilet")):
                box = list(map(float, view.seen[thing].box))
                found, _ = call("object_facing", [view.image], knowing(room, scene), target=box)
                right = view.lens.rotation[0, :2]
                truth = math.atan2(thing.axes[0, :2] @ right, thing.axes[0, :2] @ [-right[1], right[0]])
                if not isinstance(found, str):
                    errors.append(abs((found["facing_deg"] - math.degrees(truth) + 180) % 360 - 180))
    assert len(errors) >= 4 and np.median(errors) < 25


def test_numbered_outlines_and_rings_are_found_and_read():
    boxes = [(40, 60, 200, 220), (150, 150, 330, 400), (420, 5, 630, 200)]
    outlined = as_saved(with_outlines(fullest().image, boxes, [7, 12, 5]))
    found = {mark["label"]: mark["box"] for mark in call("find_marks", [outlined])[0] if mark["colour"] == "cyan"}
    assert np.array([found[label] for label in ("7", "12", "5")]) == pytest.approx(np.array(boxes), abs=2)
    points = {"A": (100, 300), "3": (400, 120), "8": (500, 400)}
    found = {mark["label"]: mark.get("point") for mark in call("find_marks", [with_points(fullest().image, points)])[0]}
    assert np.array([found[label] for label in points]) == pytest.approx(np.array(list(points.values())), abs=1.5)


def test_marks_in_another_style_are_found_too():
    image = Image.fromarray(scenes.texture()).convert("RGB")
    draw = ImageDraw.Draw(image)
    draw.rectangle((60, 80, 260, 300), outline="red", width=4)
    draw.rectangle((60, 50, 88, 80), "red")
    draw.text((74, 65), "4", "white", ImageFont.load_default(24), "mm")
    draw.ellipse((392, 192, 408, 208), "blue")
    dot, box = call("find_marks", [as_saved(image)])[0]
    assert (box["label"], box["colour"], box["box"]) == ("4", "red", pytest.approx([60, 80, 260, 300], abs=3))
    assert (dot["label"], dot["colour"], dot["point"]) == (None, "blue", pytest.approx([400, 200], abs=1))


def test_a_colour_in_a_name_picks_among_things_of_a_kind():
    image = Image.new("RGB", (300, 100), "grey")
    found = [Detection((left, 0, left + 100, 100), 0.5) for left in (0, 100, 200)]
    for (box, _), colour in zip(found, ("crimson", "royalblue", "hotpink"), strict=True):
        image.paste(colour, (box[0] + 20, 20, box[0] + 80, 80))
    names = ("red cup", "man in blue", "pink cup", "green cup", "cup")
    assert [in_named_colour(View(image), name, found) for name in names] == [*([one] for one in found), [], found]


def test_a_count_leaves_out_parts_and_faint_detections():
    perception = knowing(*room_and_scene())
    boxes = [((0, 0, 100, 100), 0.6), ((200, 0, 300, 100), 0.4), ((10, 10, 50, 50), 0.35), ((400, 0, 500, 100), 0.2)]
    perception.detector.detect = lambda view, name: [Detection(*one) for one in boxes]
    assert call("count_objects", [fullest().image], perception, objects=["cup"])[0]["cup"]["count"] == 2


def test_every_tool_has_a_measured_error_which_the_manual_and_the_model_are_told():
    assert {record.tool for record in measured_errors()} == {tool.name for tool in TOOLS}
    assert as_markdown(measured_errors()) in (ROOT / "docs/agent.md").read_text()
    [depth] = (one for one in measured_errors() if (one.tool, one.images) == ("metric_depth", "rooms"))
    assert f"median). In rendered rooms: depth off by {depth.median:g}%" in typical_error(
        "metric_depth", [depth.models]
    )
    assert "with another model" in typical_error("metric_depth", ["apple/DepthPro-hf"])
    assert all(len(tool.summary + typical_error(tool.name, ())) < 1024 for tool in TOOLS)  # As some APIs need.


def test_a_tool_that_does_not_beat_the_guess_is_offered_only_by_name():
    off = {"backbone": "b", **dict.fromkeys(("detector", "segmenter", "depth", "matcher"), "none")}
    losing = {one.tool for one in measured_errors() if one.is_telling and one.mean >= one.guess}
    assert losing == withheld_tools() and "box_3d" in losing
    usual, asked = (toolbox_for(Settings(**off, tools=tools))._tools for tools in ("all", "all+box_3d"))
    assert (set(usual), set(asked) - set(usual)) == ({tool.name for tool in TOOLS} - losing, {"box_3d"})
    assert "Typical error" in usual["optical_flow"].as_function["function"]["description"]
