"""Ask each question without its images."""

from spatial_tasks.conditions.base import Condition
from spatial_tasks.item import Item, Prompt


class Blind(Condition):
    name = "blind"
    change = "leaving out the images"
    shows_images = False
    check_title = "Blind"

    def prompt(self, item: Item) -> Prompt:
        return self.benchmark.blind_prompt(item)


CONDITIONS = (Blind,)
