"""Clips of homes: walks through several rooms, and rooms in which things move. A name is the seed of all in one."""

from spatial_tasks.generate.rooms.homes.motion import motion_clip
from spatial_tasks.generate.rooms.homes.walks import walk_clip

__all__ = ["motion_clip", "walk_clip"]
