"""How far above chance the text-only classifier and the best constant answer get on generated questions.

    python perf/generator_balance.py [--n 10000] [--seed 0] [--level 1] [--video] [--family NAME ...]

The questions are those that `generate` writes for the same arguments, at each of the levels. No image is drawn.
"""

import argparse
from collections import Counter, defaultdict

from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

from spatial_metrics.baselines import chance
from spatial_tasks.checks.text_only import closed, give_away
from spatial_tasks.item import Item
from spatial_tasks.training.corpus.plan import Plan


def best_constant(items: list[Item]) -> float:
    """Return how far above chance one letter for the choices and one word for the rest get, picked with hindsight."""
    golds = defaultdict(Counter)
    for item in items:
        golds[item.kind][item.gold] += 1
    return sum(max(counts.values()) for counts in golds.values()) / len(items) - chance(items)


def items_of(plan: Plan, part: int) -> list[Item]:
    with threadpool_limits(1):
        return [made.item for made in plan.questions(part)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--n", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--family", dest="family_names", nargs="+", default=())
    parser.add_argument("--level", dest="levels", type=int, nargs="+", default=[1])
    parser.add_argument("--video", action="store_true")
    arguments = vars(parser.parse_args())
    plans = [Plan(**arguments, level=level) for level in arguments.pop("levels")]
    parts = Parallel(-1)(delayed(items_of)(plan, part) for plan in plans for part in range(plan.parts))
    items = closed(item for part in parts for item in part)
    found = give_away(items)
    print(f"{'':20} closed  chance  classifier, over chance  constant, over chance")
    for name, row in {**found["breakdowns"]["family"], "all": found}.items():
        own = [item for item in items if name in ("all", item.categories["family"])]
        low, high = (100 * (limit - row["chance"]) for limit in row["ci95"])
        classifier = f"{100 * row['above_chance']:+.1f} [{low:+.1f}, {high:+.1f}]"
        print(f"{name:20} {row['n']:6,} {row['chance']:7.1%} {classifier:>24} {100 * best_constant(own):+22.1f}")


if __name__ == "__main__":
    main()
