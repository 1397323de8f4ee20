"""What can be said of the marks and the matrices that a question offers for two images."""

import re

import numpy as np

from spatial_tasks.agent.measuring.names import QuestionWords
from spatial_tasks.agent.perception import Perception
from spatial_tasks.agent.tools.matching import match_points
from spatial_tasks.agent.view import Floats, View
from spatial_tasks.agent.vision.correspondence import Spot, warp_between
from spatial_tasks.agent.vision.marks import DrawnMark, mark_called, marks_on

_NUMBER = r"[-+]?(?:\d{1,9}\.?\d{0,20}|\.\d{1,20})(?:[eE][-+]?\d{1,2})?"
_ROW = rf"\[\s*{_NUMBER}(?:[,\s]+{_NUMBER}){{2}}\s*\]"
_MATRIX = re.compile(rf"\[\s*{_ROW}(?:[,\s]*{_ROW}){{2}}\s*\]")
_FITS = 0.015
"""How far a matrix puts the matched points from their places, in image widths."""


def has_marked_points(first: View, second: View) -> bool:
    """Tell whether the first image has one marked point, and the second has several with labels."""
    asked, offered = _marked_points(first, second)
    return len(asked) == 1 and len(offered) > 1


def offers_a_homography(question: str) -> bool:
    """Tell whether it has a 3x3 matrix that is no rotation. A rotation stands for a camera's pose."""
    matrices = map(_as_numbers, _MATRIX.findall(question))
    return any(not np.allclose(matrix @ matrix.T, np.eye(3), atol=0.05) for matrix in matrices)


def matching_mark(wording: QuestionWords, first: View, second: View, perception: Perception) -> list[str]:
    asked, offered = _marked_points(first, second)
    found = match_points(first, second, perception, asked[0].centre, list(offered))["point_in_second"]
    same = offered[min(offered, key=lambda centre: np.linalg.norm(np.subtract(centre, found)))]
    named = {mark_called(second, one.mark): one.words for one in wording.things if one.mark}
    words = named.get(same, f"point {same.label}")
    return [f"The point that matches the one in the first image is {wording.as_option(words)}."]


def fitting_matrix(wording: QuestionWords, first: View, second: View) -> list[str]:
    """Hold each 3x3 matrix in the question against the homography, if one explains the whole pair."""
    if (warp := warp_between(first, second)).share < 0.7:
        return []
    given = _MATRIX.findall(wording.text)
    misses = np.array([warp.miss_px(_as_numbers(one)) for one in given]) / second.width
    best, *others = np.argsort(misses)
    if misses[best] < _FITS and all(misses[other] > 2 * _FITS for other in others):
        return [f"The matrix that fits the matched points is {wording.as_option(given[best])}."]
    measured = [[float(f"{value:.3g}") for value in row] for row in warp.matrix]
    return [f"Matched points give the homography {measured} from the first image to the second."]


def _as_numbers(matrix: str) -> Floats:
    return np.array(re.findall(_NUMBER, matrix), float).reshape(3, 3)


def _marked_points(first: View, second: View) -> tuple[list[DrawnMark], dict[Spot, DrawnMark]]:
    offered = {mark.centre: mark for mark in marks_on(second) if mark.shape == "point" and mark.label}
    colours = {mark.colour for mark in offered.values()}
    return [mark for mark in marks_on(first) if mark.shape == "point" and mark.colour in colours], offered
