"""Scripted models with a planted fault, or with noise alone, and a made-up task that can show each."""

from random import Random

from spatial_tasks.conditions.mirror.sides import exchanged
from spatial_tasks.files.outputs import write_records
from spatial_tasks.item import Item
from spatial_tasks.record import Origin, RunInfo
from spatial_tasks.scoring import score_reply

DIRECTIONS = ["left of it", "right of it", "in front of it", "behind it"]
VIEWS = {"camera": "Where is the cup, relative to the bowl?", "person": "If you were the cook, where would the cup be?"}


def questions(size=240, seed=0):
    random, found = Random(seed), []
    for number in range(size):
        common = {"id": str(number), "cluster": str(number // 3), "media": (f"{number // 3}.jpg",)}
        if number % 4 == 3:
            name, usual = random.choice([("width", 0.8), ("distance", 4)])
            answer = {"kind": "length", "unit": "m", "gold": round(usual * random.lognormvariate(0, 0.6), 2)}
            found.append(
                Item(question=f"What is its {name}?", grading="mra", categories={"topic": name}, **answer, **common)
            )
            continue
        texts = random.sample(DIRECTIONS, 4) if number % 4 else random.sample(DIRECTIONS[:2], 2)
        view, options = random.choice(list(VIEWS)), dict(zip("ABCD", texts, strict=False))
        answer = {"kind": "choice", "options": options, "gold": random.choice(list(options))}
        found.append(
            Item(question=VIEWS[view], categories={"topic": random.choice(["cups", "pans"])}, **answer, **common)
        )
    return found


def noisy(item, random, accuracy=0.75, spread=0.2):
    """The gold, or else any option. An estimate is off by a factor that is as likely to be large as small."""
    if item.options:
        return item.gold if random.random() < accuracy else random.choice(list(item.options))
    if isinstance(item.gold, str):
        return item.gold if random.random() < accuracy else random.choice(["yes", "no"])
    value = item.gold * random.lognormvariate(0, spread)
    return round(value) if item.kind == "count" else value


def guessing(item, random):
    return noisy(item, random, accuracy=0) if isinstance(item.gold, str) else random.uniform(0.1, 10)


def sides_exchanged(item, random):
    answer = noisy(item, random)
    if not item.options:
        return answer
    wanted = exchanged(item.options[answer])
    return next((label for label, text in item.options.items() if text == wanted), answer)


def lengths_doubled(item, random):
    answer = noisy(item, random)
    return 2 * answer if item.kind == "length" else answer


def constant(item, _):
    return next(iter(item.options)) if item.options else "yes" if item.kind == "yesno" else 2


def as_reply(item, answer):
    return answer if isinstance(answer, str) else f"{answer:.4f} {item.unit or ''}".strip()


def write_planted(path, model, *, items=None, seed=0):
    items, random = items or questions(), Random(f"replies {seed}")
    origin = Origin(task="kitchens", task_version=1, task_size=len(items), benchmark="items", data_revision="made-up")
    run = RunInfo(model=path.stem, host="lmms-eval")
    write_records([score_reply(item, as_reply(item, model(item, random)), origin, run=run) for item in items], path)
    return path
