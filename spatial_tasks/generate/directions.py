"""Words for directions, as they are seen from above."""

from collections.abc import Sequence
from typing import NamedTuple

AROUND_ONESELF = ("front", "front left", "left", "back left", "back", "back right", "right", "front right")
COMPASS = ("north", "northwest", "west", "southwest", "south", "southeast", "east", "northeast")


class Rose(NamedTuple):
    """Directions that divide the circle evenly."""

    names: Sequence[str]
    first_deg: float
    """How far to the left the first name is. The others follow to the left."""
    within_deg: float

    @classmethod
    def of_four(cls, eight: Sequence[str], within_deg: float = 25) -> "Rose":
        """Take the diagonals. By default, what has one of their names is at least 20° from the border with the next."""
        return cls(eight[1::2], 45, within_deg)

    @classmethod
    def of_eight(cls, eight: Sequence[str], within_deg: float = 9) -> "Rose":
        """By default, what has a name is at least 13° from the border with the next, and 35° from the next itself."""
        return cls(eight, 0, within_deg)

    def name(self, left_deg: float) -> str | None:
        """Return the name of a direction, if it is near enough to one."""
        sector_deg = 360 / len(self.names)
        sector = round((left_deg - self.first_deg) / sector_deg)
        is_clear = abs(left_deg - self.first_deg - sector * sector_deg) <= self.within_deg
        return self.names[sector % len(self.names)] if is_clear else None
