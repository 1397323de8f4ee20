"""Mental rotation at every level: each figure is read from its pixels."""

import re
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from support.cubes import shape_in
from support.solving import LEVELS, check_gold, images_of, with_twins

SCENES = [SimpleNamespace(id=f"rotation-{number}") for number in range(8)]
INITIALS = {"-": (235, 235, 235), "R": (205, 32, 32), "B": (35, 90, 215), "G": (40, 160, 60), "Y": (245, 210, 40)}


def figures_of(made, level):
    """Cut the sheet up. The first level's test finds these panels by their titles."""
    [image] = images_of(made)
    titles = ["the reference", *(f"figure {number + 1}" for number in range(2 + 2 * level))]
    side = image.width // 3 - 12
    corners = [(place % 3 * (side + 12) + 6, place // 3 * (side + 40) + 34) for place in range(len(titles))]
    return {
        title: image.crop((x + 2, y + 2, x + side - 2, y + side - 2))
        for title, (x, y) in zip(titles, corners, strict=True)
    }


def figure_in(text):
    return re.search(r"figure \d", text)[0]


def rows_in(panel, side, clockwise_deg=0):
    turned = np.asarray(panel.rotate(-clockwise_deg, fillcolor="white"))
    left, top, width, height = cv2.boundingRect((turned.min(axis=-1) < 200).astype(np.uint8))
    assert abs(width - height) < 4 and turned[top + 4, left + 4].min() < 250, "It is not upright."
    along = ((np.arange(side) + 0.5) / side * width).astype(int)
    initials = {colour: initial for initial, colour in INITIALS.items()}
    return np.array([[initials[tuple(turned[top + y, left + x])] for x in along] for y in along])


@pytest.mark.parametrize("level", LEVELS)
def test_patterns(level):
    side = (4, 6, 10)[level - 1]
    for made in with_twins("rotation_2d", level, 6, SCENES):
        figures, (described, *turned_back) = figures_of(made, level), made.draft.steps
        reference = rows_in(figures.pop("the reference"), side)
        assert described.rows == list(map("".join, reference))
        assert [fact.title for fact in turned_back] == list(figures)
        differing = {}
        for title, clockwise_deg, said in turned_back:
            rows = rows_in(figures[title], side, clockwise_deg)
            differing[title] = min((np.rot90(rows, quarters) != reference).sum() for quarters in range(4))
            assert said == differing[title] == (rows != reference).sum()
        check_gold(made, lambda text, differing=differing: differing[figure_in(text)] == 0)


@pytest.mark.parametrize("level", LEVELS)
def test_chains_of_cubes(level):
    known = {}
    for made in with_twins("rotation_3d", level, 4, SCENES):
        shapes = {}
        for title, panel in figures_of(made, level).items():
            if (key := panel.tobytes()) not in known:  # A twin has the same candidates.
                known[key] = shape_in(panel)
            shapes[title] = known[key]
        assert {fact.name: (fact.arms, fact.bends) for fact in made.draft.steps} == shapes
        assert {len(arms) for arms, _ in shapes.values()} == {(3, 4, 7)[level - 1]}
        check_gold(made, lambda text, shapes=shapes: shapes[figure_in(text)] == shapes["the reference"])


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("family", ["rotation_2d", "rotation_3d"])
def test_a_twin_differs_only_in_its_reference(family, level):
    one, other = (figures_of(made, level) for made in with_twins(family, level, 1, SCENES))
    assert [title for title in one if one[title] != other[title]] == ["the reference"]
