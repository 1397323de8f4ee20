"""`measure_first`: choose what to measure from the images and from the things that the question names."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from spatial_tasks.agent.measuring import motion, pairs, things
from spatial_tasks.agent.measuring.names import QuestionWords
from spatial_tasks.agent.perception import Perception
from spatial_tasks.agent.prompts import as_plain_text
from spatial_tasks.agent.tools.camera import camera_intrinsics
from spatial_tasks.agent.view import View

Measurement = Callable[[Perception], list[str]]
"""Returns sentences. It returns none, or raises ToolError, where it is unsure."""

MEASURING_TOOLS = (
    *("localize_objects", "metric_depth", "distance_3d"),
    *("match_points", "estimate_homography", "camera_extrinsics", "camera_path", "camera_intrinsics"),
)
"""The tools that its measurements stand for. Each is made only if the run has that tool."""

_CLEARLY_WIDER = 1.05


def measurements(question: str, views: Sequence[View]) -> Iterator[tuple[str, Measurement]]:
    """Yield each measurement that suits a question, with the tool that it stands for."""
    wording = QuestionWords(question)
    if len(views) == 1:
        yield from _of_one(wording, views[0])
    elif len(views) == 2:
        yield _of_two(wording, *views)
    elif not wording.has_images_as_options:
        yield "camera_path", partial(motion.along_a_path, views)
    if len(views) <= 2 and wording.names_lens and not wording.definite:
        yield "camera_intrinsics", partial(_lenses, views)


def _of_one(wording: QuestionWords, view: View) -> Iterator[tuple[str, Measurement]]:
    """A question that names no relation is told of both sides and depth."""
    asks_order = wording.asks_nearer or wording.asks_farther or wording.compares_depths
    is_open = not (asks_order or wording.asks_sides or wording.asks_distance)
    definite = len(wording.definite)
    if definite < len(wording.things):
        yield "localize_objects", partial(things.what_is_there, wording, view)
    if definite > 1 and (wording.asks_sides or is_open):
        yield "localize_objects", partial(things.sides, wording, view)
    if wording.anchor:
        yield "distance_3d", partial(things.order_from_anchor, wording, view)
    elif definite > 1 and (asks_order or is_open) and not wording.compares_with_a_thing:
        yield "metric_depth", partial(things.depth_order, wording, view)
    if definite >= (2 if wording.spans_two_things else 1) and wording.asks_distance and not asks_order:
        yield "distance_3d" if definite > 1 else "metric_depth", partial(things.distance, wording, view)


def _of_two(wording: QuestionWords, first: View, second: View) -> tuple[str, Measurement]:
    if pairs.has_marked_points(first, second):
        return "match_points", partial(pairs.matching_mark, wording, first, second)
    if pairs.offers_a_homography(wording.text):
        return "estimate_homography", lambda _: pairs.fitting_matrix(wording, first, second)
    return "camera_extrinsics", partial(motion.between_two, first, second)


def notes(sentences: Sequence[str]) -> str:
    return as_plain_text(f"Measured in the images: {' '.join(sentences)}\n") if sentences else ""


def _lenses(views: Sequence[View], perception: Perception) -> list[str]:
    lenses = [camera_intrinsics(view, perception) for view in views]
    fields = [lens["horizontal_fov_deg"] for lens in lenses]
    if len(lenses) == 1:
        focal = lenses[0]["focal_length_px"]
        return [
            f"The camera's focal length is about {focal:.0f} pixels.",
            f"The camera's horizontal field of view is about {fields[0]:.0f} degrees.",
        ]
    if max(fields) < _CLEARLY_WIDER * min(fields):
        return [f"Both images have a horizontal field of view of about {sum(fields) / 2:.0f}°."]
    wide, narrow = ("first", "second") if fields[0] > fields[1] else ("second", "first")
    return [
        f"The {wide} image has the wider field of view ({max(fields):.0f}°) and the shorter focal length.",
        f"The {narrow} image has the narrower field of view ({min(fields):.0f}°) and the longer focal length.",
    ]
