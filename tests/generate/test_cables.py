"""Cables and curves, followed again through their pixels."""

from collections import Counter
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from scipy.cluster.hierarchy import DisjointSet

from spatial_tasks.generate.families import FAMILIES
from spatial_tasks.generate.registry import LEVELS
from spatial_tasks.generate.stream import ask


def asked(family, level, count):
    scenes = (SimpleNamespace(id=f"cables-{number}") for number in range(count))
    questions = [made for scene in scenes if (made := ask(scene, FAMILIES[family], level=level))]
    assert len(questions) > count * 0.9
    return questions


def with_twins(family, level, count=2):
    """Yield each question and its twin, with their pixels and their golds."""
    for made in asked(family, level, count):
        options = sorted(map(int, made.item.options.values()))
        assert options == list(range(options[0], options[0] + 2 + 2 * level))
        pair = made, made.twin()
        images = [np.asarray(one.draft.images[0].draw()) for one in pair]
        changed = np.argwhere(cv2.absdiff(*images).max(axis=2) > 0)
        assert pair[0].item.gold != pair[1].item.gold and 0 < len(changed) < 2000 and len(images[0]) <= 1000
        for one, image in zip(pair, images, strict=True):
            yield one, image, int(one.item.options[one.item.gold])


def middles_of(mask):
    return cv2.connectedComponentsWithStats(mask.astype(np.uint8))[3][1:]


def red_dots(image):
    return middles_of((image[..., 0] > 200) & (image[..., 1] < 90))


def at(labels, place):
    return labels[round(place[1]), round(place[0])]


def assert_same_places(stated, found, within_px):
    assert len(stated) == len(found)
    for place in found:
        assert np.linalg.norm(np.subtract(stated, place), axis=1).min() <= within_px


class TangleReading:
    """Strokes of ink, joined into cables where two ends face each other across another stroke."""

    def __init__(self, image):
        ink = (image[..., 1] < 140).astype(np.uint8)
        count, self.strokes = cv2.connectedComponents(ink)
        self.cables = DisjointSet(range(1, count))
        ends = np.array([end for stroke in range(1, count) for end in self.ends_of(stroke)]).reshape(-1, 2)
        self.crossings = []
        """The place of each, with its upper and its lower stroke."""
        bridged = Counter()
        distances = np.linalg.norm(ends[:, None] - ends, axis=2)
        for one, other in sorted(np.argwhere(np.triu(distances < 32, 1)), key=lambda pair: distances[tuple(pair)]):
            line = [at(self.strokes, place) for place in np.linspace(ends[one], ends[other], 41)]
            is_a_gap = line[20] and min(line[:20].count(0), line[20:].count(0)) >= 7
            if is_a_gap and not bridged[one] and not bridged[other]:
                bridged.update((one, other))
                self.cables.merge(line[0], line[-1])
                self.crossings.append(((ends[one] + ends[other]) / 2, line[20], line[0]))
        assert len(bridged) == len(ends), "A stroke leads nowhere."

    def ends_of(self, stroke):
        """Return the two places at which its outline doubles back. A ring has none."""
        mask = (self.strokes == stroke).astype(np.uint8)
        outlines, _ = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
        if len(outlines) > 1:
            return []
        outline = outlines[0][:, 0]
        spans = np.linalg.norm(np.roll(outline, 7, axis=0) - np.roll(outline, -7, axis=0), axis=1)
        smooth = sum(np.roll(spans, shift) for shift in range(-3, 4))
        outline, smooth = (np.roll(one, -smooth.argmin(), axis=0) for one in (outline, smooth))
        quarter = len(outline) // 4
        return [outline[0], outline[quarter + smooth[quarter:-quarter].argmin()]]

    def cable_at(self, place):
        return self.cables[at(self.strokes, place)]


@pytest.mark.parametrize("level", LEVELS)
def test_a_cable_passes_over_others_where_its_pixels_do(level):
    for made, image, gold in with_twins("tangled_cables", level):
        reading = TangleReading(image)
        [dot] = red_dots(image)
        own, kinds = reading.cable_at(dot), {}
        for place, upper, lower in reading.crossings:
            kinds.setdefault((reading.cables[upper] == own, reading.cables[lower] == own), []).append(place)
        over, under, itself = (kinds.get(kind, []) for kind in ((True, False), (False, True), (True, True)))
        passed, counted = made.draft.steps
        assert gold == len(over) and passed == (len(over) + len(under) + len(itself), len(itself))
        assert_same_places(counted.places, over, within_px=7)


@pytest.mark.parametrize("level", LEVELS)
def test_there_are_as_many_loops_as_the_pixels_have(level):
    for made, image, gold in with_twins("closed_loops", level):
        reading = TangleReading(image)
        gaps = Counter(reading.cables[lower] for _, _, lower in reading.crossings)
        stated = [reading.cable_at(step.top) for step in made.draft.steps]
        assert gold == reading.cables.n_subsets == len(stated) == len(set(stated))
        for step, cable in zip(made.draft.steps, stated, strict=True):
            rows = np.isin(reading.strokes, list(reading.cables.subset(cable))).any(axis=1)
            assert step.gaps == gaps[cable] and abs(rows.argmax() - step.top[1]) <= 5


@pytest.mark.parametrize("level", LEVELS)
def test_the_dots_inside_the_curve_are_those_that_a_flood_does_not_reach(level):
    for made, image, gold in with_twins("inside_the_curve", level):
        ink = (image[..., 0] < 140).astype(np.uint8)
        count, regions = cv2.connectedComponents(1 - ink, connectivity=4)
        assert (cv2.connectedComponents(ink)[0], count) == (2, 3)
        dots = red_dots(image)
        room = cv2.distanceTransform(1 - ink, cv2.DIST_L2, 5)
        assert f" {len(dots)} red dots" in made.item.question and min(at(room, dot) for dot in dots) > 8
        inside = [dot for dot in dots if at(regions, dot) != regions[0, 0]]
        assert gold == len(inside)
        assert_same_places(made.draft.steps[0].places, inside, within_px=2)


@pytest.mark.parametrize("family", ["tangled_cables", "closed_loops", "inside_the_curve"])
def test_the_gold_has_each_place_among_the_sorted_options(family):
    items = [made.item for made in asked(family, 1, 120)]
    places = Counter(int(item.options[item.gold]) - min(map(int, item.options.values())) for item in items)
    assert len(places) == 4 and min(places.values()) >= 18
