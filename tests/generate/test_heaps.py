"""Heaps of cubes. Rays are cast through the heights in the worked steps, and must meet what the pixels show."""

import re
from collections import Counter
from itertools import product
from types import SimpleNamespace

import numpy as np
import pytest

from spatial_tasks.generate.board_view import BoardView
from spatial_tasks.generate.cube_heap import CubeHeap
from spatial_tasks.generate.families import FAMILIES
from spatial_tasks.generate.stream import ask

TALLEST = {"cube_count": (3, 4, 6), "painted_cubes": (3, 4, 6), "cube_changes": (3, 4, 5)}
WALL_X, WALL_Y, TOP, WHITE = (205, 165, 110), (150, 115, 75), (250, 235, 200), (255, 255, 255)
EDGES = {"red": (220, 50, 50), "green": (50, 170, 70), "blue": (60, 110, 230), "purple": (160, 70, 200)}
STRIDE = 7


def asked(family, level, count):
    scenes = (SimpleNamespace(id=f"heap-{number}") for number in range(count))
    return [made for scene in scenes if (made := ask(scene, FAMILIES[family], level=level))]


class Rays:
    """Those of every few pixels, from a camera that is 56° above the board and five of its sides away."""

    def __init__(self, image, heading_deg, side, tallest):
        heading, pitch = np.radians([heading_deg, 56])
        ahead = np.array([np.cos(heading) * np.cos(pitch), np.sin(heading) * np.cos(pitch), -np.sin(pitch)])
        right = np.array([np.sin(heading), -np.cos(heading), 0])
        self.eye = np.array([side / 2, side / 2, 0.28 * tallest]) - 5 * side * ahead
        y, x = (np.mgrid[:1000:STRIDE, :1000:STRIDE].reshape(2, -1, 1) - 499.5) / 1000 * 1.47 * (side + 1.5)
        ways = 5 * side * ahead + x * right + y * np.cross(ahead, right)
        colours = np.asarray(image)[::STRIDE, ::STRIDE].reshape(-1, 3)
        is_plain = np.any([(colours == one).all(axis=1) for one in (WALL_X, WALL_Y, TOP, WHITE, *EDGES.values())], 0)
        self.ways, self.colours = ways[is_plain], colours[is_plain]

    def cast(self, heights):
        """Return the column that each ray meets first, or -1, and the axis that its face looks along."""
        nearest, columns, axes = np.full(len(self.ways), np.inf), np.full(len(self.ways), -1), 0
        for number, ((row, place), height) in enumerate(np.ndenumerate(heights)):
            ends = (np.array([[row, place, 0], [row + 1, place + 1, height]]) - self.eye)[..., None] / self.ways.T
            entries = ends.min(axis=0)
            entry = entries.max(axis=0)
            hits = (entry < ends.max(axis=0).min(axis=0)) & (entry < nearest)
            nearest[hits], columns[hits] = entry[hits], number
            axes = np.where(hits, entries.argmax(axis=0), axes)
        return columns, axes

    def edge_colours(self, side):
        """Return the colour of the board's edge that each ray would meet."""
        x, y, _ = (self.eye - self.eye[2] * self.ways / self.ways[:, 2:]).T
        beyond = np.array([-x, -y, x - side, y - side])
        on_rim = np.array(list(EDGES.values()))[beyond.argmax(axis=0)]
        return np.where(beyond.max(axis=0)[:, None] < 0.6, on_rim, WHITE)


def measured_heaps(made, tallest):
    """Return the steps' heights, once the pixels have borne them out and have shown a good part of every top."""
    views = list(zip(made.draft.steps[:4], made.drawings.values(), strict=True))
    assert [seen.image for seen, _ in views] == [1, 2, 3, 4]
    heaps = [np.array(step.rows) for step in made.draft.steps[4:-1]]
    for heights, own_views in zip(heaps, [views] if len(heaps) == 1 else [views[:2], views[2:]], strict=True):
        assert f"{len(heights)} by {len(heights)} squares" in made.item.question and heights.min() >= 1
        top_px = np.zeros(heights.size)
        for seen, drawing in own_views:
            image = np.asarray(drawing.draw())
            assert (image[[0, -1]] == 255).all() and (image[:, [0, -1]] == 255).all()
            nearest_edges = sorted(EDGES, key=lambda edge: (image[::4, ::4] == EDGES[edge]).all(axis=2).sum())[2:]
            assert set(re.search(r"the (\w+) and (\w+) edges", seen.words()).groups()) == set(nearest_edges)
            rays = Rays(image, seen.heading_deg, len(heights), tallest)
            columns, axes = rays.cast(heights)
            faces = np.array([WALL_X, WALL_Y, TOP])[axes]
            expected = np.where(columns[:, None] >= 0, faces, rays.edge_colours(len(heights)))
            assert (expected != rays.colours).any(axis=1).sum() <= 3  # One cube more or fewer would change dozens.
            shown = np.bincount(columns[(columns >= 0) & (axes == 2)], minlength=heights.size)
            top_px = np.maximum(top_px, shown * STRIDE**2)
        assert top_px.min() >= 20**2  # Without its outline.
    return heaps


def cubes_of(heights):
    return {(row, place, z) for (row, place), height in np.ndenumerate(heights) for z in range(height)}


def counted_cubes(question, heaps):
    cubes = cubes_of(heaps[-1])
    if "added or taken away" in question:
        return cubes ^ cubes_of(heaps[0])
    if not (found := re.search(r"exactly (\w+) painted", question)):
        return cubes
    ways = [way for way in product((-1, 0, 1), repeat=3) if np.abs(way).sum() == 1]
    beside = {cube: {tuple(np.add(cube, way)) for way in ways} - cubes for cube in cubes}
    wanted = {"one": 1, "two": 2, "three": 3}[found[1]]
    return {cube for cube, places in beside.items() if sum(z >= 0 for _, _, z in places) == wanted}


@pytest.mark.parametrize("level", [1, *(pytest.param(level, marks=pytest.mark.slow) for level in (2, 3))])
@pytest.mark.parametrize("family", TALLEST)
def test_a_heap_and_its_twin_have_the_golds_and_steps_that_their_pixels_give(family, level):
    made, *_ = asked(family, level, 4)
    values = sorted(map(int, made.item.options.values()))
    assert values == list(range(values[0], values[0] + 2 + 2 * level))
    both = []
    for one in (made, made.twin()):
        heaps = measured_heaps(one, TALLEST[family][level - 1])
        cubes = counted_cubes(one.item.question, heaps)
        assert one.item.options[one.item.gold] == str(len(cubes))
        by_row = Counter(row for row, _, _ in cubes)
        assert one.draft.steps[-1].totals == [by_row[row] for row in range(len(heaps[0]))]
        both.append(np.array(heaps))
    assert np.abs(both[0] - both[1]).sum() == 1


@pytest.mark.parametrize("family", TALLEST)
def test_the_gold_has_each_place_among_the_sorted_options(family):
    items = [made.item for made in asked(family, 1, 100)]
    places = Counter(sorted(map(int, item.options.values())).index(int(item.options[item.gold])) for item in items)
    assert len(items) > 60 and all(0.12 < places[place] / len(items) < 0.4 for place in range(4))


@pytest.mark.parametrize(("middle", "unsettled"), [(1, [(1, 1)]), (4, []), (5, [])])
def test_the_floor_of_a_deep_pit_is_not_settled(middle, unsettled):
    heights = np.full((3, 3), 4)
    heights[1, 1] = middle
    views = [BoardView(3, 5, heading) for heading in (40, 130, 220, 310)]
    assert CubeHeap(heights).unsettled(views) == unsettled


@pytest.mark.parametrize("family", TALLEST)
@pytest.mark.parametrize("level", range(3))
def test_the_tallest_heap_is_wholly_in_the_image(family, level):
    side, tallest, _ = FAMILIES[family].levels[level]
    corners = [*product((0, side), (0, side), (tallest,)), *product((-0.6, side + 0.6), (-0.6, side + 0.6), (0,))]
    for heading in (38, 42, 48, 52):
        pixels = BoardView(side, tallest, heading).camera.project(np.array(corners))
        assert pixels.min() > 4 and pixels.max() < 996
