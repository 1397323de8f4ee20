"""The tokens that a run used, and what they cost."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from pydantic import BaseModel

from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.record import Record, token_sums

_PRICED_TOKENS = 1e6


class Spent(NamedTuple):
    """Tokens. The cached ones are part of the input."""

    input: float
    cached: float
    output: float


@dataclass(frozen=True)
class Prices:
    """For a million tokens, in any currency. Without a price of its own, cached input costs as much as other input."""

    input: float
    output: float
    cached: float | None = None

    @classmethod
    def parsed(cls, given: str | Sequence[float]) -> "Prices":
        """Read IN,OUT or IN,OUT,CACHED."""
        try:
            prices = [float(price) for price in (given.split(",") if isinstance(given, str) else given)]
        except (TypeError, ValueError):
            prices = []
        if len(prices) not in (2, 3) or not all(0 <= price < math.inf for price in prices):
            raise SpatialTasksError(
                f"--price is {given!r}. Give the prices of a million input and output tokens as plain numbers, such as "
                "2.5,10. A third number is the price of cached input."
            )
        if len(prices) == 3 and prices[2] > prices[0]:  # As "2,5,10" would have it, with a decimal comma.
            raise SpatialTasksError(
                f"--price is {given!r}, in which cached input costs more than other input. The order is IN,OUT,CACHED, "
                "and decimals follow a point."
            )
        return cls(*prices)

    def of(self, spent: Spent) -> float:
        cached_price = self.input if self.cached is None else self.cached
        fresh = spent.input - spent.cached
        return (fresh * self.input + spent.cached * cached_price + spent.output * self.output) / _PRICED_TOKENS


class Usage(BaseModel, frozen=True):
    """Sums over the replies that have each count. A count that no reply has is None."""

    input_tokens: int | None
    cached_tokens: int | None
    """Part of the input."""
    output_tokens: int | None
    reasoning_tokens: int | None
    """Part of the output."""
    uncounted: int
    """How many replies lack one of the counts of input and output that others have."""
    cost: float | None = None

    def priced(self, prices: Prices | None) -> "Usage":
        if not prices or self.input_tokens is None or self.output_tokens is None:
            return self
        spent = Spent(self.input_tokens, self.cached_tokens or 0, self.output_tokens)
        return self.model_copy(update={"cost": prices.of(spent)})


def usage_of(records: Sequence[Record]) -> Usage | None:
    """Return None for a run that has no counts."""
    if not (counted := [one for one in records if one.input_tokens is not None or one.output_tokens is not None]):
        return None
    sums = token_sums(counted)
    needed = [name for name in ("input_tokens", "output_tokens") if sums[name] is not None]
    uncounted = sum(not record.failed and any(getattr(record, name) is None for name in needed) for record in records)
    return Usage(**sums, uncounted=uncounted)


def spent_by_question(records: Sequence[Record]) -> dict[str, Spent]:
    """Return what each question took in all its requests, where they were all answered and counted."""
    requests: dict[str, list[Spent | None]] = defaultdict(list)
    for record in records:
        spent = None
        if not record.failed and record.input_tokens is not None and record.output_tokens is not None:
            spent = Spent(record.input_tokens, record.cached_tokens or 0, record.output_tokens)
        requests[record.id].append(spent)
    return {id_: summed(list(filter(None, own))) for id_, own in requests.items() if None not in own}


def summed(parts: Sequence[Spent]) -> Spent:
    return Spent(*map(sum, zip(*parts, strict=True)))
