"""What `measure_first` tells the backbone, with no host."""

import math
import re
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations

import cv2
import numpy as np
import pytest
from PIL import Image

from spatial_tasks.agent.driver import Agent, AgentQuestion
from spatial_tasks.agent.measuring import measurements
from spatial_tasks.agent.measuring.names import QuestionWords
from spatial_tasks.agent.queries import OwnPrompt
from spatial_tasks.agent.settings import Settings
from spatial_tasks.agent.toolbox import Toolbox
from spatial_tasks.agent.tools import TOOLS
from spatial_tasks.agent.view import View
from spatial_tasks.generate.drawing import with_outlines, with_points
from spatial_tasks.generate.families.cameras import CameraStep
from support import scenes
from support.agents import played
from support.files import shared
from support.rooms import as_saved, knowing, room_and_scene
from support.scenes import shoot

TEXTURE = Image.fromarray(scenes.texture()).convert("RGB")
MOVED = "Measured in the images: From the first image to the second, the camera {}.\n"


@pytest.fixture
def agent():
    agent = Agent(Settings(backbone="b", paradigm="measure_first", tools="none"), takes_tools=True)
    agent._toolbox = Toolbox(TOOLS, knowing(*room_and_scene()))
    return agent


def notes(agent, question, *images):
    """The backbone must be asked once, with the task's own prompt, and no measurement may crash."""
    outcome, [query] = played(agent, [], AgentQuestion(question, images, None))
    assert isinstance(query, OwnPrompt) and (outcome.answer, outcome.trace.fallback) == ("plain", None)
    assert not any("The tool failed" in step.result for step in outcome.trace.steps)
    return query.notes


@pytest.mark.parametrize(
    ("question", "things"),
    [
        ("Is the dog nearer than the man in blue?", ["the dog", "the man in blue"]),
        ("Which is higher up in the photo?\n(A) ice-cream sign\n(B) kite", ["the ice-cream sign", "the kite"]),
        ("How many cups are on the chest of drawers?", ["cups", "the chest of drawers"]),
        ("How far is the girl with the red hat from Region [2]?", ["region [2]", "the girl with the red hat"]),
        ("Is the lamp (highlighted by a red box) behind point B?", ["point B", "the lamp (red box)"]),
        ("Consider the real-world 3D locations. What is the width of the picture?", []),
        ("Is there a bus?\nA. yes\nB. no\nAnswer with the option's letter from the given choices.", ["bus"]),
        ("相机向哪个方向移动？", []),
    ],
)
def test_the_things_that_a_question_names(question, things):
    assert [thing.words for thing in QuestionWords(question).things] == things


def test_a_kind_is_said_in_the_singular():
    things = QuestionWords("How many buses, the women, any glasses, the shelves, a bus, the chests of drawers?").things
    assert [thing.singular for thing in things] == ["bus", "woman", "glass", "shelf", "bus", "chest of drawers"]


@pytest.mark.parametrize(
    ("position", "turned", "words"),
    [
        ((0, 0, 0), (12, 0, 0), "turned to the right by about 12°"),
        ((0, 0, 0), (0, -9, 0), "tilted down by about 9°"),
        # Nearly all that it sees is one far wall, so these leave something open.
        ((-0.5, 0, 0), (0, 0, 0), "moved or turned to the left"),
        ((0, 0, 0.6), (0, 0, 0), "moved forward or zoomed in"),
        ((0.5, 0, 0), (-12, 0, 0), "turned to the left"),
    ],
)
def test_the_cameras_motion_is_told_whatever_the_words_and_with_no_focal_length(agent, position, turned, words):
    images = shoot().image, shoot(position, turned).image
    for question in ("What did the photographer do?", "相机向哪个方向移动？"):
        assert notes(agent, question, *images) == MOVED.format(words)


def test_in_a_room_the_motion_is_told_along_the_floor(agent):
    told = 0
    for first, second in combinations(room_and_scene()[1].views, 2):
        step = CameraStep.between(first.lens, second.lens)
        text = notes(agent, "?", first.image, second.image) if step.length < 1 else ""
        amounts = {
            "moved to the right": step.right,
            "moved forward": step.ahead,
            "turned to the left": step.turn_left_deg,
        }
        amounts |= {"moved to the left": -step.right, "moved backward": -step.ahead, "tilted up": step.tilt_up_deg}
        amounts |= {"turned to the right": -step.turn_left_deg, "tilted down": -step.tilt_up_deg}
        said = re.findall(r"(?:moved|turned|tilted|rolled|zoomed)(?: to the)? \w+", text)
        assert all(amounts[words] > 0.2 for words in said)
        told += bool(said)
    assert told >= 2


@pytest.mark.parametrize("source", ["texture", "000000070986", "000000121362"])
@pytest.mark.parametrize(
    ("box", "words"),
    [
        ((90, 60, 346, 316), "moved or turned to the right"),
        ((60, 30, 316, 286), "moved or tilted up"),
        ((80, 80, 296, 296), "moved forward or zoomed in"),
    ],
)
def test_where_a_step_cannot_be_told_from_a_turn_both_are_named(agent, source, box, words):
    photo = TEXTURE if source == "texture" else Image.open(shared(f"data/spatialmqa/images/{source}.jpg"))
    assert notes(agent, "?", photo.crop((60, 60, 316, 316)), photo.crop(box).resize((256, 256))) == MOVED.format(words)


def test_over_many_frames_the_whole_way_is_told(agent):
    agent._toolbox = Toolbox(TOOLS, scenes.perception_of(shoot()))
    frames = [shoot((0, 0, 0.3 * step), (7 * step, 0, 0)).image for step in range(4)]
    assert notes(agent, "?", *frames).endswith("in all turned to the right by about 21° and moved forward.\n")
    assert notes(agent, "?", *frames[:2], TEXTURE.resize(frames[0].size), *frames[2:]) == ""


def test_nothing_is_said_of_images_that_are_unrelated_blank_or_the_same(agent):
    blank, other = Image.new("RGB", (64, 64)), Image.fromarray(scenes.texture(5)).convert("RGB")
    for images in (
        [TEXTURE, other],
        [TEXTURE, TEXTURE],
        [blank, blank],
        [blank] * 3,
        [Image.new("RGB", (1, 1)), blank],
    ):
        assert notes(agent, "How did the camera move? What is its focal length?", *images) == ""


def test_a_matrix_in_the_question_is_held_against_the_images(agent):
    true, false = [[0.9, 0.1, 20], [-0.1, 1, 30], [0.0002, 0, 1]], [[1, 0, 5], [0, 1, 5], [0, 0, 1]]
    pair = TEXTURE, Image.fromarray(cv2.warpPerspective(np.asarray(TEXTURE), np.array(true), TEXTURE.size))
    assert f"is option B ({true})." in notes(agent, f"Which H?\n(A) {false}\n(B) {true}", *pair)
    measured = re.findall(r"-?[\d.]+(?:e-\d+)?(?=[],])", notes(agent, f"Is H {false}?", *pair))
    assert list(map(float, measured)) == pytest.approx(np.ravel(true), abs=0.3)


def test_a_marked_point_is_found_among_those_of_the_second_image(agent):
    first = with_points(TEXTURE.crop((0, 0, 400, 400)), {"": (250, 200)})
    second = with_points(TEXTURE.crop((100, 50, 500, 450)), {"A": (250, 200), "B": (150, 150), "C": (80, 300)})
    assert "first image is option B (point B)." in notes(agent, "Which?\n(A) point A\n(B) point B", first, second)


@pytest.fixture
def things():
    """A view, with its nearest and its farthest thing."""
    view = max(room_and_scene()[1].views, key=lambda view: len(view.clear))
    named = sorted((thing for thing in view.clear if thing.name), key=lambda thing: view.lens.own(thing.centre)[2])
    return view, named[0], named[-1]


def test_the_order_of_named_things_is_put_the_questions_way_round(agent, things):
    view, near, far = things
    options = f"\nA. {far.name}\nB. {near.name}"
    assert f"closer to the camera is option B ({near.name})." in notes(agent, f"Closest?{options}", view.image)
    assert f"farther from the camera is option A ({far.name})." in notes(agent, f"More distant?{options}", view.image)
    told = notes(agent, f"Describe {near.name} and {far.name}.", view.image).lower()
    assert f"{near.name} is closer to the camera than {far.name}." in told
    assert notes(agent, f"Is {near.name} nearer than the giraffe?", view.image) == ""


@pytest.mark.parametrize(
    ("question", "images", "tools"),
    [
        ("Which is closer to the camera taking this photo, the dog or the cat?", 1, ["metric_depth"]),
        ("Which is closer to the photo frame, the dog or the lamp?", 1, []),
        ("Which is closer to the sofa, the dog or the lamp?", 1, ["distance_3d"]),
        ("Is the depth of Region A larger than that of Region B?", 1, ["metric_depth"]),
        ("What is the distance between the chairs next to the window?", 1, ["localize_objects"]),
        ("What is the distance between the camera and the window?", 1, ["metric_depth"]),
        ("Which is the rotation? A. [[0, -1, 0], [1, 0, 0], [0, 0, 1]]", 2, ["camera_extrinsics"]),
        ("Which was taken further left?\n(A) The second image\n(B) The third image", 3, []),
        ("Which fits? A. [image-1] B. [image-2]", 3, []),
        ("Where did I go?", 3, ["camera_path"]),
    ],
)
def test_no_other_quantity_is_measured_than_the_one_that_is_asked(question, images, tools):
    assert [tool for tool, _ in measurements(question, [View(TEXTURE)] * images)] == tools


def test_sides_distances_and_kinds(agent, things):
    view, near, far = things
    left, *_, right = sorted((one for one in view.clear if one.name), key=lambda one: view.seen[one].box[0])
    question = f"On which side of {left.name} is {right.name}, left or right?"
    assert f"{right.name} is to the right of {left.name}." in notes(agent, question, view.image)
    outlined = as_saved(with_outlines(view.image, [view.seen[near].box, view.seen[far].box]))
    for question, truth in [
        ("How far off is item 2?", math.dist(far.centre, view.lens.position)),
        ("What distance separates box 1 from box 2?", math.dist(near.centre, far.centre)),
    ]:
        assert float(re.search(r"roughly (\S+) m", notes(agent, question, outlined))[1]) == pytest.approx(
            truth, rel=0.15
        )
    assert f"at least one {near.kind} " in notes(agent, f"Is there a {near.kind}, or a giraffe?", view.image)
    assert f"about {view.lens.field_deg:.0f} degrees" in notes(agent, "What is the FOV?", view.image)


def test_an_image_is_measured_once_however_many_questions_and_threads_share_it(agent, things, monkeypatch):
    view, near, far = things
    passes, create = [], cv2.SIFT.create
    monkeypatch.setattr("cv2.SIFT", type("SIFT", (), {"create": lambda *given: passes.append(1) or create(*given)}))
    asked = [(f"How far is {thing.name}?", view.image.copy()) for thing in (near, far) * 2]
    asked += [("?", shoot().image.copy(), shoot(turned=(turn, 0, 0)).image) for turn in (5, 9) * 2]
    with ThreadPoolExecutor(4) as threads:
        assert all(threads.map(lambda question: notes(agent, *question), asked))
    assert (agent._toolbox._perception.depth.depth_passes, len(passes)) == (1, 3)
