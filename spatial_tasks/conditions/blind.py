"""Ask each question without its pictures."""

from spatial_tasks.conditions.base import Condition
from spatial_tasks.item import Item, Prompt


class Blind(Condition):
    name = "blind"
    shows_pictures = False
    check_title = "Blind"

    def prompt(self, item: Item) -> Prompt:
        return self.benchmark.blind_prompt(item)


CONDITIONS = (Blind,)
