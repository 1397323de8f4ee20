"""A camera's focal length and attitude, from straight edges that run in three directions at right angles.

Rooms and streets have such edges. The principal point is taken to be the image's centre.
"""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

from spatial_tasks.agent.view import Floats, View

_SIDE_PX = 800
_SHORTEST_PX, _MOST_EDGES, _FEWEST_EDGES = 20, 300, 20
_TRIES = 3000
_TOLERANCE_PX = 0.75
_FOCAL_RANGE = (0.35, 3.0)
"""In image widths: fields of view from 19 to 110 degrees."""
_LEAST_EXPLAINED, _LEAST_ON_AN_AXIS = 0.45, 5
_MOST_DOUBT = 0.02


class EdgeCalibration(NamedTuple):
    focal_px: float
    axes: Floats
    """Its rows are the scene's directions in the camera's axes: two that are level, and up. They are right-handed."""


class _Edges(NamedTuple):
    """In pixels from the image's centre."""

    middles: Floats
    halves: Floats
    """From the middle to one end."""

    def misses(self, vanishing_points: Floats) -> Floats:
        """Return how far each edge's end lies beside the line from its middle to each point (x, y, w)."""
        towards = vanishing_points[..., None, :2] - self.middles * vanishing_points[..., None, 2:]
        beside = towards[..., 0] * self.halves[:, 1] - towards[..., 1] * self.halves[:, 0]
        return np.asarray(beside / (np.linalg.norm(towards, axis=-1) + 1e-9))

    @property
    def lengths(self) -> Floats:
        return np.asarray(2 * np.linalg.norm(self.halves, axis=1))


def calibration(view: View, focal_px: float | None = None) -> EdgeCalibration | None:
    """Return None if the image has too few such edges, or if they leave the focal length open and none is given.

    They do leave it open if the camera looks squarely at a wall.
    """
    return view.remembered(("calibration", focal_px), lambda: _calibrated(view, focal_px))


def _calibrated(view: View, known_focal: float | None) -> EdgeCalibration | None:
    scale = min(1.0, _SIDE_PX / max(view.image.size))
    grey = cv2.resize(view.grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    edges = _edges(grey)
    if len(edges.middles) < _FEWEST_EDGES:
        return None
    lines = _drawn_lines(edges)
    focals, axes = _with_focal(lines, known_focal * scale) if known_focal else _at_right_angles(lines, max(grey.shape))
    if not len(focals):
        return None
    focal, axes = _best(edges, focals, axes)
    for _ in range(2):
        misses = np.abs(edges.misses(axes * [focal, focal, 1]))
        on_axis = np.where(misses.min(axis=0) < _TOLERANCE_PX, misses.argmin(axis=0), -1)
        counts = np.bincount(on_axis + 1, minlength=4)[1:]
        if np.sort(counts)[1] < _LEAST_ON_AN_AXIS:
            return None
        focal, axes, doubt = _refined(edges, on_axis, focal, axes, keeps_focal=bool(known_focal))
    explained = edges.lengths[on_axis >= 0].sum() / edges.lengths.sum()
    if explained < _LEAST_EXPLAINED or doubt > _MOST_DOUBT:
        return None
    return EdgeCalibration(focal / scale, _upright(axes))


def _edges(grey: NDArray[np.uint8]) -> _Edges:
    found = cv2.createLineSegmentDetector().detect(grey)[0]
    ends = np.reshape([] if found is None else found, (-1, 2, 2)).astype(float) - (np.array(grey.shape[::-1]) - 1) / 2
    edges = _Edges(ends.mean(axis=1), (ends[:, 1] - ends[:, 0]) / 2)
    longest = np.argsort(-edges.lengths)[: min(_MOST_EDGES, (edges.lengths > _SHORTEST_PX).sum())]
    return _Edges(edges.middles[longest], edges.halves[longest])


def _drawn_lines(edges: _Edges) -> Floats:
    """Draw four edges for each try, the longer ones more often, as homogeneous lines."""
    ones = np.ones((len(edges.middles), 1))
    lines = np.cross(np.hstack([edges.middles, ones]), np.hstack([edges.middles + edges.halves, ones]))
    return np.asarray(np.random.default_rng(0).choice(lines, (4, _TRIES), p=edges.lengths / edges.lengths.sum()))


def _at_right_angles(lines: Floats, side: int) -> tuple[Floats, Floats]:
    """Two pairs of edges meet in two points, and only one focal length puts those at right angles."""
    first, second = np.cross(lines[0], lines[1]), np.cross(lines[2], lines[3])
    with np.errstate(divide="ignore", invalid="ignore"):
        focals = np.sqrt(-(first[:, :2] * second[:, :2]).sum(axis=1) / (first[:, 2] * second[:, 2]))
    is_possible = (focals > _FOCAL_RANGE[0] * side) & (focals < _FOCAL_RANGE[1] * side)
    lenses = _lenses(focals[is_possible])
    return focals[is_possible], _axes(first[is_possible] / lenses, second[is_possible] / lenses)


def _with_focal(lines: Floats, focal: float) -> tuple[Floats, Floats]:
    """A pair of edges gives one direction, and a third edge the next."""
    normals = lines * [focal, focal, 1]
    first = np.cross(normals[0], normals[1])
    second = np.cross(first, normals[2])
    axes = _axes(first[second.any(axis=1)], second[second.any(axis=1)])
    return np.full(len(axes), focal), axes


def _lenses(focals: Floats) -> Floats:
    return np.column_stack([focals, focals, np.ones(len(focals))])


def _axes(first: Floats, second: Floats) -> Floats:
    axes = np.stack([first, second, np.cross(first, second)], axis=1)
    return np.asarray(axes / np.linalg.norm(axes, axis=2, keepdims=True))


def _best(edges: _Edges, focals: Floats, axes: Floats) -> tuple[float, Floats]:
    misses = np.abs(edges.misses(axes * _lenses(focals)[:, None])).min(axis=1)
    best = (np.clip(1 - misses / _TOLERANCE_PX, 0, 1) @ edges.lengths).argmax()
    return float(focals[best]), axes[best]


def _refined(
    edges: _Edges, on_axis: NDArray[np.int64], focal: float, axes: Floats, *, keeps_focal: bool
) -> tuple[float, Floats, float]:
    """Fit the camera to the edges that run along an axis. Also return the focal length's relative standard error."""
    used = np.flatnonzero(on_axis >= 0)

    def changed(change: Floats) -> tuple[float, Floats]:
        return focal if keeps_focal else focal * float(np.exp(change[3])), axes @ Rotation.from_rotvec(
            change[:3]
        ).as_matrix()

    def misses(change: Floats) -> Floats:
        new_focal, new_axes = changed(change)
        return edges.misses(new_axes * [new_focal, new_focal, 1])[on_axis[used], used]

    fit = least_squares(misses, np.zeros(4), loss="soft_l1", f_scale=_TOLERANCE_PX / 3, bounds=(-1, 1))
    variance = np.linalg.inv(fit.jac.T @ fit.jac + 1e-9 * np.eye(4))[3, 3] * np.mean(fit.fun**2)
    return *changed(fit.x), 0 if keeps_focal else float(np.sqrt(variance))


def _upright(axes: Floats) -> Floats:
    """Take the direction that is nearest to the image's own vertical as up."""
    vertical = np.abs(axes[:, 1]).argmax()
    up, level = -np.sign(axes[vertical, 1]) * axes[vertical], axes[vertical - 1]
    return np.array([level, np.cross(up, level), up])
