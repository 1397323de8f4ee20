"""What can be said of the marks and the matrices that a question offers for two images."""

import re

import numpy as np

from spatial_tasks.agent.measuring.names import QuestionWords
from spatial_tasks.agent.perception import Perception
from spatial_tasks.agent.tools.matching import match_points
from spatial_tasks.agent.view import View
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


def has_matrix(question: str) -> bool:
    return bool(_MATRIX.search(question))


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
    matrices = (np.array(re.findall(_NUMBER, one), float).reshape(3, 3) for one in given)
    misses = np.array([warp.miss_px(matrix) for matrix in matrices]) / second.width
    best, *others = np.argsort(misses)
    if misses[best] < _FITS and all(misses[other] > 2 * _FITS for other in others):
        return [f"The matrix that fits the matched points is {wording.as_option(given[best])}."]
    measured = [[float(f"{value:.3g}") for value in row] for row in warp.matrix]
    return [f"Matched points give the homography {measured} from the first image to the second."]


def _marked_points(first: View, second: View) -> tuple[list[DrawnMark], dict[Spot, DrawnMark]]:
    offered = {mark.centre: mark for mark in marks_on(second) if mark.shape == "point" and mark.label}
    colours = {mark.colour for mark in offered.values()}
    return [mark for mark in marks_on(first) if mark.shape == "point" and mark.colour in colours], offered
