"""Test whether a model uses time, by showing it one frame of a video, or the frames in a wrong order."""

from spatial_tasks.conditions.time.one_frame import OneFrame
from spatial_tasks.conditions.time.shuffled import Shuffled

CONDITIONS = (OneFrame, Shuffled)
