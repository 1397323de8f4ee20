"""Read a model's answer and grade it. Pure functions: no I/O, no host, no torch."""

from spatial_metrics.grading import Grading, grade, mean_relative_accuracy, within_ratio
from spatial_metrics.reading import READER_VERSION, Kind, Reading, read_answer
from spatial_metrics.rewards import reward

__all__ = [
    "READER_VERSION",
    "Grading",
    "Kind",
    "Reading",
    "grade",
    "mean_relative_accuracy",
    "read_answer",
    "reward",
    "within_ratio",
]
