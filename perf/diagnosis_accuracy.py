"""How often `diagnose` names a planted fault, and how often it finds one in noise, on a made-up task.

python perf/diagnosis_accuracy.py [--runs 200] [--questions 240]
"""

import argparse
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from spatial_tasks import load_runs
from support import planted

MODELS: dict[str, tuple[Callable[..., object], set[str]]] = {
    "left and right exchanged": (planted.sides_exchanged, {"exchanged"}),
    "lengths doubled": (planted.lengths_doubled, {"wrong_scale"}),
    "a constant guess": (planted.constant, {"constant", "typical_value"}),
    "a little noise": (planted.noisy, set()),
    "much noise": (partial(planted.noisy, accuracy=0.3, spread=1), set()),
    "only noise": (planted.guessing, set()),
}


def kinds_found(model: Callable[..., object], size: int, seed: int, folder: Path) -> set[str]:
    run = planted.write_planted(folder / "model.jsonl", model, items=planted.questions(size, seed), seed=seed)
    [diagnosis] = load_runs(run, replies=False).diagnoses()
    return {finding.kind for finding in diagnosis.findings}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--questions", type=int, default=240)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name, (model, expected) in MODELS.items():
            found = [kinds_found(model, options.questions, seed, Path(scratch)) for seed in range(options.runs)]
            missed, added = sum(bool(expected - one) for one in found), sum(bool(one - expected) for one in found)
            print(f"{name}: in {options.runs} runs, the fault is missed {missed} times and another is named {added}")
