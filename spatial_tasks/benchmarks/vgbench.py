"""VGBench: the 6,000 questions of SpatialScore's 2025 edition that its authors made themselves."""

from dataclasses import replace
from typing import Any, ClassVar

from spatial_tasks.benchmarks import spatialscore_2025 as edition
from spatial_tasks.benchmarks.base import Questions, parse_annotations
from spatial_tasks.item import Item

# The paper's columns, by the start of `category_origin`. Inferred: these sizes reproduce every published overall score.
_COLUMNS = {
    "homography": "Homography Matrix",
    "pose": "Pose Estimation",
    "camera": "Camera",
    "reconstruction": "3D Reconstruction",
    "object_distance": "Distance",
    "metric_depth": "Depth",
    "relative_depth": "Depth",
    "tracking": "Point Tracking",
    "object_location": "Object Position",
}


class VGBench(edition.SpatialScore2025):
    breakdowns: ClassVar = {"category": tuple(dict.fromkeys(_COLUMNS.values()))}

    def load(self, subset: str, part: str | None = None) -> Questions:
        file = edition.ANNOTATIONS["full"]
        annotations = replace(file, other_names=(*file.other_names, "VGBench.json")).load(self._local_copy())
        return parse_annotations(annotations, _to_item, keep=lambda row: row.get("source") == "VGBench")


def _to_item(number: int, fields: dict[str, Any]) -> Item:
    origin = str(fields.get("category_origin"))
    column = next((column for start, column in _COLUMNS.items() if origin.startswith(start)), None)
    if not column:
        raise ValueError(f"the category_origin {origin!r} starts with none of {', '.join(_COLUMNS)}")
    return edition.to_item(number, fields | {"category": column})


BENCHMARK = VGBench()
