"""What every question about a clip relies on: its colours, its floors, where its things are, and what is seen."""

import itertools
import math
import re
from dataclasses import replace
from random import Random

import cv2
import numpy as np
import pytest

from spatial_tasks.generate.clips import Track
from spatial_tasks.generate.families import FAMILIES
from spatial_tasks.generate.rendered import scene_named
from spatial_tasks.generate.rooms.homes.decor import Decor
from spatial_tasks.generate.stream import ask
from spatial_tasks.generate.world import CLIP_SECONDS, Scene
from support.clip_surveying import STEP_PX, ClipSurvey, Frame, clip_of, grid

HUES = {"red": 0, "orange": 29, "yellow": 53, "green": 130, "blue": 222, "purple": 278, "pink": 334}
FLOORINGS = ("chequered", "tiles", "parquet", "carpet")
LEVELS = (1, 2, 3)


@pytest.mark.parametrize(
    ("name", "family"),
    [
        ("paint-walk1-0", "appearance_order"),
        pytest.param("paint-walk3-0", "appearance_order", marks=pytest.mark.slow),
        pytest.param("paint-motion2-0", "speed", marks=pytest.mark.slow),
    ],
)
def test_a_named_thing_is_large_and_has_its_colour_where_its_mask_is_also_in_a_twin(name, family):
    made = ask(scene_named(name), FAMILIES[family], level=int(name[-3]))
    for one in (made, made.twin()):
        [video], survey = one.drawings.values(), ClipSurvey(clip_of(one))
        named = set(re.findall("|".join(survey.names), " ".join([one.item.question, *one.item.options.values()])))
        assert named
        for thing in named:
            number = survey.names.index(thing)
            best = max(survey.frames, key=lambda frame, number=number: (frame.mask == number).sum())
            masks, rgb = best.in_full().mask, np.asarray(video.draw_at(best.seconds), np.float32) / 255
            hue, saturation, _ = cv2.cvtColor(rgb, cv2.COLOR_RGB2HSV).transpose(2, 0, 1)
            painted = {
                colour: ((np.abs((hue - own + 180) % 360 - 180) < 6) & (saturation > 0.3))[masks == number].sum()
                for colour, own in HUES.items()
            }
            assert max(painted, key=painted.get) in thing.split() and max(painted.values()) > 120
            assert np.ptp(np.argwhere(masks == number), axis=0).max() >= 34
            far_from_things = cv2.erode((masks < 0).astype(np.uint8), np.ones((3, 3))) > 0
            assert (saturation[far_from_things] > 0.7).sum() < 10


def square_side_m(clip, axis):
    """Return the longest period of the edges on the first frame's floor, along an axis."""
    frame = Frame(clip, clip.times[0], grid(step=2))
    grey = np.asarray(frame.view.image.convert("L").reduce(2), float)
    on_the_floor = (frame.mask < 0) & (np.abs(frame.points[..., 2]) < 1e-3) & (frame.depth < 4.5)
    is_inside = cv2.erode(on_the_floor.astype(np.uint8), np.ones((5, 5))) > 0
    edges, along = np.hypot(*np.gradient(grey))[is_inside], frame.points[is_inside][:, axis]
    periods = np.arange(0.3, 1, 0.005)
    bins = np.round((along - along.min()) / 0.01).astype(int)
    profile = np.bincount(bins, edges - edges.mean()) / np.maximum(np.bincount(bins), 10)
    strengths = np.abs(np.exp(2j * math.pi * 0.01 * np.arange(len(profile)) / periods[:, None]) @ profile)
    longest = periods[strengths > 0.7 * strengths.max()].max()
    return periods[np.where(periods > 0.8 * longest, strengths, 0).argmax()]


@pytest.mark.parametrize("flooring", FLOORINGS)
@pytest.mark.parametrize(
    ("kind", "family"), [("walk", "unseen_distance"), pytest.param("motion", "speed", marks=pytest.mark.slow)]
)
def test_the_floors_squares_have_the_size_that_a_question_states(flooring, kind, family, monkeypatch):
    drawn = Decor.drawn
    monkeypatch.setattr(Decor, "drawn", lambda random: drawn(random)._replace(flooring=flooring))
    made = ask(scene_named(f"{flooring}-{kind}1-0"), FAMILIES[family])
    stated_m = int(re.search(r"(\d+) cm squares", made.item.question)[1]) / 100
    assert [square_side_m(clip_of(made), axis) for axis in (0, 1)] == pytest.approx([stated_m] * 2, rel=0.05)


def test_those_are_all_the_floorings():
    assert {Decor.drawn(Random(seed)).flooring for seed in range(100)} == set(FLOORINGS)


def footprint(thing):
    if thing.kind == "ball":
        around = np.linspace(0, math.tau, 16, endpoint=False)
        rim = thing.size[0] / 2 * np.column_stack([np.cos(around), np.sin(around)])
        return (thing.centre[:2] + rim).astype(np.float32)
    return cv2.convexHull(thing.corners[:, :2].astype(np.float32))


def with_each_change(clip):
    """Return a walk, and some of each sort of clip that its twins are taken from."""
    first, second, *_ = (clip.named[name] for name in clip.loose)
    moved = [clip.changed({first: first.moved_to(place)}) for place in clip.vacancies[:3]]
    exchanged = clip.changed({first: first.moved_to(second.centre), second: second.moved_to(first.centre)})
    return [clip, clip.mirrored, exchanged, *moved, *map(clip.with_added, clip.spares)]


@pytest.mark.parametrize("level", LEVELS)
def test_things_have_names_of_their_own_and_touch_no_other_no_wall_and_no_camera(level):
    for clip in (one for number in range(4) for one in with_each_change(scene_named(f"apart-walk{level}-{number}"))):
        assert len({thing.name for thing in clip.things}) == len(clip.things)
        for first, second in itertools.combinations(map(footprint, clip.things), 2):
            assert cv2.intersectConvexConvex(first, second)[0] == 0
        eyes = np.array([(*clip.path.track.place_at(seconds), 0) for seconds in np.arange(0, CLIP_SECONDS, 0.1)])
        for thing in clip.things:
            corners = footprint(thing)
            assert any(((corners > room.low) & (corners < room.high)).all() for room in clip.plan.rooms)
            assert thing.corners[:, 2].min() == pytest.approx(0, abs=1e-9)
            assert thing.distance_to(eyes).min() > 0.3


@pytest.mark.parametrize("level", LEVELS)
def test_the_camera_goes_through_the_middle_of_doorways_and_through_no_wall(level):
    for clip in (scene_named(f"apart-walk{level}-{number}") for number in range(4)):
        eyes = np.array([clip.path.track.place_at(seconds) for seconds in np.arange(0, CLIP_SECONDS, 0.02)])
        in_a_room = np.any([((eyes > one.low + 0.2) & (eyes < one.high - 0.2)).all(1) for one in clip.plan.rooms], 0)
        in_a_doorway = np.any([(np.abs(eyes - one.middle) < 0.3).all(1) for one in clip.plan.doorways], 0)
        assert (in_a_room | in_a_doorway).all()


@pytest.mark.parametrize("level", LEVELS)
def test_moving_things_never_collide_whichever_track_each_has(level):
    moments = np.arange(0, CLIP_SECONDS, 0.04)
    for clip in (scene_named(f"apart-motion{level}-{number}") for number in range(3)):
        assert len(clip.tracks) >= 2 and len({thing.name for thing in clip.things}) == len(clip.things)
        movers = [clip.named[name] for name in clip.tracks]
        widest = max(math.hypot(*one.size[:2]) if one.kind == "suitcase" else one.size[:2].max() for one in movers)
        paths = [np.array([(*track.place_at(seconds), 0) for seconds in moments]) for track in clip.tracks.values()]
        for first, second in itertools.combinations(paths, 2):
            assert np.linalg.norm(first - second, axis=1).min() > widest
        for path in paths:
            assert clip.plan.rooms[0].holds(path, widest).all()
            assert all(clip.named[name].distance_to(path).min() > widest / 2 for name in clip.fixed)


@pytest.mark.parametrize("name", ["moment-walk2-0", "moment-motion3-0"])
def test_any_moment_is_a_scene_whose_boxes_and_sightings_fit_its_masks(name):
    clip, clear = scene_named(name), 0
    for seconds in (0, 3.21, 7.77, 12.3, CLIP_SECONDS):
        scene, frame = clip.at(seconds), Frame(clip, seconds, grid(step=3))
        [view] = scene.posed
        assert isinstance(scene, Scene) and set(view.seen) <= set(scene.things)
        for number, thing in enumerate(scene.things):
            pixels = frame.pixels[frame.mask == number]
            if len(pixels) > 5:
                assert thing.distance_to(frame.points[frame.mask == number]).max() < 0.01
                box = np.array(view.seen[thing].box)
                assert ((pixels > box[:2] - 1) & (pixels < box[2:] + 1)).all()
            if thing in view.clear:
                assert np.ptp(pixels, axis=0).max() > 36 - 3 * STEP_PX
                clear += 1
    assert clear >= 5


def test_a_thing_beside_the_camera_is_seen_only_if_it_shows():
    unseen = 0
    for clip in (scene_named(f"beside-walk3-{number}") for number in range(6)):
        for seconds in clip.times:
            frame = Frame(clip, seconds, grid(step=4))
            for number, thing in enumerate(clip.things):
                if frame.camera.may_see(thing.corners) and frame.camera.own(thing.corners)[:, 2].min() < 0.2:
                    is_seen = clip.studio.sighting(seconds, thing.name) is not None
                    assert is_seen == (number in frame.mask) or 0 < (frame.in_full().mask == number).sum() < 200
                    unseen += not is_seen
    assert unseen >= 5


@pytest.mark.parametrize(
    ("family", "ruled_out"),
    [("route_planning", r", (left|right), \1"), ("route_walked", r", (left|right), \1, \1")],
    ids=["a short cut", "a loop"],
)
def test_no_route_is_offered_that_its_words_rule_out(family, ruled_out):
    asked = (ask(scene_named(f"routes-walk3-{number}"), FAMILIES[family], level=3) for number in range(30))
    questions = list(itertools.islice(filter(None, asked), 3))
    assert len(questions) == 3
    for options in (made.item.options.values() for made in questions):
        assert len(options) >= 4 and not any(re.search(ruled_out, route) for route in options)


@pytest.mark.parametrize(("seconds", "is_asked"), [(4.5, False), (6.5, True)])
def test_a_loop_is_asked_about_only_if_it_shows_in_a_dozen_places(seconds, is_asked):
    clip = scene_named("loop-motion1-0")
    name = next(iter(clip.tracks))
    corners = np.array([(-0.8, 0), (0.8, 0), (0, 1.4), (-0.8, 0)])
    triangle = Track(np.linspace(2, 2 + seconds, 4), corners, np.zeros(4), "a triangle")
    alone = replace(clip, things=[clip.named[name]], tracks={name: triangle})
    assert bool(ask(alone, FAMILIES["trajectory_shape"])) == is_asked
