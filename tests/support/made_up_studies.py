"""Random studies, and what is true of them, worked out from their outcomes with none of `spatial_tasks.study`."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations
from statistics import fmean

from spatial_metrics.uncertainty import average_interval, normal_p_value, paired_difference
from support.runs import counting_question, write_outcomes

SIZE = 24
MODELS = ("base", "other", "m-step1", "m-step2")
GENERATED, FIXED = "rooms", "yards"


@dataclass
class Row:
    """One model's outcomes on one task, by test seed and then sampling seed."""

    outcomes: dict[int | None, list[list[int | None]]]

    def scores(self, test_seeds=None):
        """Return each question's score, by test seed and number."""
        return {
            (test_seed, number): fmean(outcome or 0 for outcome in own)
            for test_seed, runs in self.outcomes.items()
            if test_seeds is None or test_seed in test_seeds
            for number, own in enumerate(zip(*runs, strict=True))
        }

    def length(self, test_seed):
        return len(self.outcomes[test_seed][0])

    def failures(self):
        return Counter(
            (test_seed, number)
            for test_seed, runs in self.outcomes.items()
            for run in runs
            for number, outcome in enumerate(run)
            if outcome is None
        )


@dataclass
class Gap:
    """One row less another."""

    questions: list
    mean: float
    ci95: tuple[float, float] | None
    p: float | None
    intersects: bool = False


def best_constant(questions):
    return max(Counter(number % 3 for _, number in questions).values()) / len(questions)


def holm(p_values):
    order = sorted((pair for pair, p in p_values.items() if p is not None), key=p_values.get)
    steps = [min(1, (len(order) - rank) * p_values[pair]) for rank, pair in enumerate(order)]
    return dict.fromkeys(p_values) | {pair: max(steps[: rank + 1]) for rank, pair in enumerate(order)}


class Standing:
    """What follows from `means`, `ranked` and `gap`."""

    @cached_property
    def adjusted(self):
        gaps = {frozenset(pair): self.gap(*pair) for pair in combinations(self.means, 2)}
        return holm({pair: gap.p for pair, gap in gaps.items() if gap})

    def p(self, one, two):
        return self.adjusted[frozenset([one, two])]

    def is_clear(self, one, two):
        return self.p(one, two) is not None and self.p(one, two) < 0.05

    @cached_property
    def leaders(self):
        return {row for row in self.ranked if self.means[row] > max(map(self.means.get, self.ranked)) - 1e-9}

    def p_against_the_lead(self, row):
        return min(self.p(row, leader) for leader in self.leaders)

    @cached_property
    def top(self):
        if len(self.ranked) < 2:
            return set()
        return self.leaders | {row for row in self.ranked - self.leaders if self.p_against_the_lead(row) >= 0.05}


@dataclass
class Task(Standing):
    name: str
    rows: dict[str, Row] = field(default_factory=dict)

    @cached_property
    def in_full(self):
        """Each row's test seeds that no other row has more of."""

        def longest(seed):
            return max(row.length(seed) for row in self.rows.values() if seed in row.outcomes)

        return {name: {s for s in row.outcomes if row.length(s) == longest(s)} for name, row in self.rows.items()}

    @cached_property
    def test_seeds(self):
        having = [seeds for seeds in self.in_full.values() if seeds]
        shared = [one & two for one, two in combinations(having, 2)] or having
        return min(shared, key=lambda s: (-len(s), -sum(s <= own for own in having), sorted(seed or 0 for seed in s)))

    @cached_property
    def ranked(self):
        return {name for name, seeds in self.in_full.items() if self.test_seeds and self.test_seeds <= seeds}

    def shown(self, name):
        return self.rows[name].scores(self.test_seeds if name in self.ranked else None)

    @cached_property
    def means(self):
        return {name: fmean(self.shown(name).values()) for name in self.rows}

    def is_partial(self, name):
        return any(self.rows[name].length(seed) < SIZE for seed, _ in self.shown(name))

    def has_failures(self, name):
        return not self.rows[name].failures().keys().isdisjoint(self.shown(name))

    def gap(self, name, baseline):
        one, two = self.rows[name], self.rows[baseline]
        seeds = {seed for seed in one.outcomes.keys() & two.outcomes.keys() if one.length(seed) == two.length(seed)}
        if {name, baseline} <= self.ranked:
            seeds = self.test_seeds
        questions = list(one.scores(seeds))
        after, before = one.scores(), two.scores()
        if not seeds:
            failed = one.failures() + two.failures()
            questions = [key for key in after if key in before and key not in failed]
        if not questions:
            return None
        found = paired_difference(
            first=[after[key] for key in questions],
            second=[before[key] for key in questions],
            clusters=[(seed, number // 2) for seed, number in questions],
        )
        return Gap(questions, found.mean, found.ci95, found.p_value, intersects=not seeds)


@dataclass
class Average(Standing):
    tasks: list[Task]

    @cached_property
    def ranked(self):
        return set.intersection(*(task.ranked for task in self.tasks))

    @cached_property
    def means(self):
        return {row: fmean(task.means[row] for task in self.tasks) for row in self.ranked}

    def has_failures(self, name):
        return any(task.has_failures(name) for task in self.tasks)

    def gap(self, name, baseline):
        gaps = [task.gap(name, baseline) for task in self.tasks]
        mean, limits = fmean(gap.mean for gap in gaps), average_interval([(gap.mean, gap.ci95) for gap in gaps])
        return Gap([], mean, limits, normal_p_value(mean, limits))


def made_up_study(random, folder):
    """Write a study's runs, and return its tasks by name."""
    names = random.sample(MODELS, random.randint(2, 4))
    if random.random() < 0.5:
        names.append(f"{names[0]} (blind)")
    chosen = random.choice([[GENERATED], [FIXED], [GENERATED, FIXED], [GENERATED, FIXED]])
    tasks = {name: Task(name) for name in chosen}
    is_poor, has_odd_seeds = random.random() < 0.15, random.random() < 0.6
    for earlier, name in zip([None, *names], names, strict=False):
        ties = earlier and random.random() < 0.25
        for task in tasks.values():
            if ties:
                outcomes = task.rows[earlier].outcomes
                task.rows[name] = Row({seed: [run[::-1] for run in runs] for seed, runs in outcomes.items()})
                continue
            seeds = [None]
            if task.name == GENERATED:
                seeds = sorted(random.sample([1, 2, 3], random.randint(1, 2))) if has_odd_seeds else [1, 2]
            skill = random.choice([0.05, 0.2] if is_poor else [0.15, 0.5, 0.7, 0.95])
            repeats = random.choice([1, 1, 2])
            task.rows[name] = Row({seed: _runs(random, skill, repeats) for seed in seeds})
    for task in tasks.values():
        _write(task, folder)
    return tasks


def _runs(random, skill, repeats):
    length = random.choice([SIZE - 1, 12]) if random.random() < 0.2 else SIZE
    runs = [[int(random.random() < skill) for _ in range(length)] for _ in range(repeats)]
    if random.random() < 0.1:
        runs[0][random.randrange(length)] = None
    return runs


def _write(task, folder):
    for number, (name, row) in enumerate(task.rows.items()):
        model, _, blind = name.partition(" ")
        for test_seed, runs in row.outcomes.items():
            for seed, outcomes in enumerate(runs):
                path = folder / f"{number}_{task.name}_{test_seed}_{seed}.jsonl"
                seeds = {"seed": seed, "test_seed": test_seed}
                write_outcomes(
                    path, model, task.name, outcomes, size=SIZE, condition=(blind and "blind") or None, **seeds
                )


def category_means(task, name):
    """Return a row's score in each category, in alphabetical order."""
    scores = task.shown(name)
    rooms = {key: counting_question(task.name, key[1]).categories["room"] for key in scores}
    return [fmean(scores[key] for key in scores if rooms[key] == room) for room in sorted(set(rooms.values()))]
