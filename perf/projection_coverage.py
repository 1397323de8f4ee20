"""How often the interval of a projected cost holds the true total, on made-up costs with SIBench's mix of media.

python perf/projection_coverage.py [--trials 200] [--questions 50]
"""

import argparse
import sys
from pathlib import Path
from random import Random
from statistics import fmean, median

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from spatial_tasks.study.projection import project
from spatial_tasks.study.usage import Prices
from support.costs import LOADS, costs, trial

MODELS = {
    "frames as images, short replies": {"frame_share": 1, "output": 5, "output_spread": 0.3},
    "native video, short replies": {"frame_share": 0.1, "output": 5, "output_spread": 0.3},
    "frames as images, long reasoning": {"frame_share": 1, "output": 1000, "output_spread": 1},
}
PRICES = Prices(2.5, 10)


def measure(model: dict[str, float], trials: int, questions: int) -> str:
    held, held_by_category, errors, reaches = [], [], [], []
    for seed in range(trials):
        random = Random(seed)
        spent = costs(random, **model)
        whole, categories = project(LOADS, {id_: spent[id_] for id_ in trial(random, questions)}, PRICES)
        truths = dict.fromkeys(categories, 0.0)
        for id_, load in LOADS.items():
            truths[load.category] += PRICES.of(spent[id_])
        truth = sum(truths.values())
        low, high = whole.cost.ci95 or (0, 0)
        held.append(low <= truth <= high)
        errors.append(abs(whole.cost.value / truth - 1))
        reaches.append(high / whole.cost.value)
        for name, one in categories.items():
            low, high = one.cost.ci95 or (0, 0)
            held_by_category.append(low <= truths[name] <= high)
    return (
        f"holds the total {fmean(held):.1%} of the time and a category's {fmean(held_by_category):.1%}; "
        f"median error {median(errors):.0%}, median upper limit {median(reaches):.2f} times the estimate"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--trials", type=int, default=200)
    parser.add_argument("--questions", type=int, default=50)
    options = parser.parse_args()
    for name, model in MODELS.items():
        print(f"{name}: {measure(model, options.trials, options.questions)}")
