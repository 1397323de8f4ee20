"""Ask each question without its pictures."""

from spatial_tasks.conditions.base import Condition


class Blind(Condition):
    name = "blind"
    shows_pictures = False


CONDITIONS = (Blind,)
