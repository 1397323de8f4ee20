"""Ask a question once for each place that its options can be rotated to."""

import re

from spatial_tasks.conditions.base import Condition
from spatial_tasks.item import Item


class Circular(Condition):
    def requests(self, item: Item) -> list[Item]:
        if not item.options or item.gold not in item.options or not self.benchmark.can_rotate(item):
            return [item]
        return [self._rotated(item, item.options, steps) for steps in range(len(item.options))]

    def _rotated(self, item: Item, original: dict[str, str], steps: int) -> Item:
        """After one step, ABCD is shown as BCDA."""
        labels = list(original)
        order = labels[steps:] + labels[:steps]
        # Options that have no letters are their own labels, and keep them.
        shown = labels if item.is_lettered else order
        options = {label: original[old] for label, old in zip(shown, order, strict=True)}
        gold = shown[order.index(str(item.gold))]
        raw = dict(item.raw)
        if "answer" in raw and item.is_lettered:
            raw["answer"] = f"({gold})" if re.match(r"\s*\(", raw["answer"]) else gold
        changes = {"question": self.benchmark.reworded(item, options), "options": options, "gold": gold, "raw": raw}
        return item.model_copy(update=changes | {"rotation": steps, "rotations": len(labels)})
