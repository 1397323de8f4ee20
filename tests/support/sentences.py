"""Hold each sentence that is printed about a made-up study against its numbers. One that no rule knows is a failure."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from itertools import combinations

import pytest

from support.made_up_studies import SIZE, Average, best_constant

NAME = r"(?:base|other|m-step\d)(?: \(blind\))?"
_PARTS = {
    "{row}": f"({NAME})",
    "{rows}": rf"({NAME}(?:(?:, | and ){NAME})*(?: and \d+ more)?)",
    "{task}": "(rooms|yards)",
    "{where}": "(rooms|yards|the average of 2 tasks)( among the ranked runs)?",
    "{number}": r"([-+]?\d+(?:\.\d+)?)",
    "{p}": r"\(p ([=<] [\d.]+)\)",
    "{seeds}": r"test seeds? ([\d, and]+)",
}
RULES = {}
USED = Counter()


@dataclass
class Reader:
    """A study, and the task and the pair of rows that the sentences at hand are about."""

    tasks: dict
    task: object = None
    run: str = ""
    baseline: str = ""
    leaders: dict = field(default_factory=dict)
    """Whom the sentences so far have named as leading, by task."""

    def about(self, task, run="", baseline=""):
        return replace(self, task=self.tasks[task], run=run, baseline=baseline)

    def standing(self, where):
        return self.tasks.get(where) or Average(list(self.tasks.values()))

    @property
    def gap(self):
        return self.task.gap(self.run, self.baseline)

    def read(self, text):
        for sentence in filter(None, re.split(r"(?<=\.)\s+", " ".join(text.split()))):
            matches = [(pattern, found) for pattern in RULES if (found := pattern.fullmatch(sentence))]
            assert matches, f"No rule knows this sentence: {sentence}"
            pattern, found = matches[0]
            USED[RULES[pattern].__name__] += 1
            assert RULES[pattern](self, *found.groups()), f"This sentence is false: {sentence}"


def rule(pattern):
    for part, expression in _PARTS.items():
        pattern = pattern.replace(part, expression)
    return lambda check: RULES.setdefault(re.compile(pattern + r"\.?"), check)


def shows(text, fraction):
    """Tell whether a number in percent is this fraction, rounded."""
    return float(text) == pytest.approx(100 * fraction, abs=0.5 * 10 ** -len(text.partition(".")[2]) + 1e-9)


def shows_p(text, p):
    return p < 0.001 if text.startswith("<") else float(text.lstrip("= ")) == pytest.approx(p, abs=0.0005 + 1e-9)


def are(text, rows):
    """Tell whether a list, which may end in "and 2 more", is of just these rows."""
    named, more = re.findall(NAME, text), re.search(r"(\d+) more", text)
    return set(named) <= set(rows) and len(named) + (int(more[1]) if more else 0) == len(rows)


def _numbers(text):
    return {int(number) for number in re.findall(r"\d+", text)}


def _leads(reader, rows, where, among_ranked, score):
    standing = reader.standing(where)
    reader.leaders[where] = set(re.findall(NAME, rows))
    reader.task = standing
    is_qualified = bool(among_ranked) == (standing.ranked != set(standing.means))
    return is_qualified and are(rows, standing.leaders) and shows(score, max(map(standing.means.get, standing.ranked)))


def _are_close(standing, rivals):
    found = re.findall(rf"({NAME}) \(p ([=<] [\d.]+)\)", rivals)
    has_p_values = all(shows_p(p, standing.p_against_the_lead(row)) for row, p in found)
    return found and has_p_values and are(rivals, standing.top - standing.leaders)


@rule("{row} is clearly ahead on {where}, with {number}, which is {number} points above {row} {p}")
def clearly_ahead(reader, row, where, among_ranked, score, gap, second, p):
    standing = reader.standing(where)
    is_second = shows(gap, standing.means[row] - max(standing.means[one] for one in standing.ranked - {row}))
    has_its_test = shows(gap, standing.gap(row, second).mean) and shows_p(p, standing.p(row, second))
    return _leads(reader, row, where, among_ranked, score) and standing.top == {row} and is_second and has_its_test


@rule("{row} leads on {where}, with {number}, but is not clearly ahead of (.+)")
def not_clearly_ahead(reader, row, where, among_ranked, score, rivals):
    return _leads(reader, row, where, among_ranked, score) and _are_close(reader.standing(where), rivals)


@rule("{rows} tie on {where}, with {number}(?:, and are not clearly ahead of (.+))?")
def tie(reader, rows, where, among_ranked, score, rivals):
    standing = reader.standing(where)
    names_the_close = _are_close(standing, rivals) if rivals else standing.top == standing.leaders
    return _leads(reader, rows, where, among_ranked, score) and names_the_close


@rule("Some requests failed and score 0, which may change the order")
def failures_in_the_lead(reader):
    return any(map(reader.task.has_failures, reader.task.ranked))


@rule("{row} is clearly behind (.+)")
def behind(reader, row, rivals):
    found = re.findall(rf"({NAME}) on (\w+) \(p ([=<] [\d.]+)\)", rivals)
    tests = [(reader.tasks[task], leader, p) for leader, task, p in found]
    return tests and all(
        leader in task.leaders and task.is_clear(row, leader) and shows_p(p, task.p(row, leader))
        for task, leader, p in tests
    )


@rule("That leaves out {rows}, for lack of a (whole|ranked) run of each task")
def not_averaged(reader, rows, kind):
    tasks = list(reader.tasks.values())
    lacking = set(tasks[0].rows) - Average(tasks).ranked
    are_partial = all(any(task.is_partial(row) for task in tasks) for row in lacking)
    return are(rows, lacking) and (kind == "ranked" or are_partial)


@rule("{rows} (?:is|are) not ranked on {task}, for lack of (replies to some of its questions|a test seed that .+ have)")
def not_ranked(reader, rows, name, lack):
    task = reader.tasks[name]
    unranked = set(task.rows) - task.ranked
    with_the_seeds = {row for row in unranked if task.test_seeds <= task.rows[row].outcomes.keys()}
    return are(rows, with_the_seeds if lack.startswith("replies") else unranked - with_the_seeds)


@rule("No two models share a test seed of {task} in full, so they are not ranked there")
def no_shared_test_seed(reader, name):
    return not any(one & two for one, two in combinations(reader.tasks[name].in_full.values(), 2))


@rule(
    "On the {number} questions of {task} that both answered, {row} is {number} points (above|below) {row}, "
    "which is (a|no) clear difference {p}"
)
def outsider(reader, n, name, row, points, side, leader, clear, p):
    task = reader.tasks[name]
    gap = task.gap(row, leader)
    has_its_test = shows_p(p, task.p(row, leader)) and task.is_clear(row, leader) == (clear == "a")
    has_its_gap = int(n) == len(gap.questions) and shows(points, gap.mean if side == "above" else -gap.mean)
    return leader in task.leaders and has_its_gap and has_its_test


@rule("On the {number} questions of {task} that both answered, {row} ties with {row}")
def outsider_ties(reader, n, name, row, leader):
    gap = reader.tasks[name].gap(row, leader)
    return int(n) == len(gap.questions) and abs(gap.mean) < 1e-9


@rule(r"No model beats the best constant answer on ([a-z, ]+)")
def below_constant(reader, names):
    tasks = [reader.tasks[name] for name in names.split(", ")]
    return all(task.means[row] <= best_constant(task.shown(row)) + 1e-9 for task in tasks for row in task.rows)


# Beneath a table.


def _cells(reader):
    return [(task, row) for task in reader.tasks.values() for row in task.rows]


@rule(
    "(?:A star|Bold) marks the best( ranked)? model and those not clearly worse"
    "(?:, by paired tests with Holm's correction)?"
)
def marks_the_best(reader, among_ranked):
    return among_ranked or all(row in task.ranked for task, row in _cells(reader))


@rule(r"A cell with a standard deviation \(sd\) is the mean of 2 seeds")
def spread(reader):
    return any(len(runs) == 2 for task, row in _cells(reader) for runs in task.rows[row].outcomes.values())


@rule("† A partial run, which lacks some of the benchmark's questions")
def partial_mark(reader):
    return any(task.is_partial(row) for task, row in _cells(reader))


@rule("‡ Some requests failed, and score 0")
def failure_mark(reader):
    return any(task.has_failures(row) for task, row in _cells(reader))


@rule("§ Not ranked, since another model answers more questions, or other ones")
def unranked_mark(reader):
    unranked = [(task, row) for task, row in _cells(reader) if row not in task.ranked]
    return unranked and all(
        any(task.shown(other).keys() - task.shown(row).keys() for other in task.rows) for task, row in unranked
    )


@rule("The scores on {task} pool {seeds}")
def pooled(reader, name, seeds):
    return all(row.outcomes.keys() == _numbers(seeds) for row in reader.tasks[name].rows.values())


@rule("On {task}, (.+ has test seed.+)")
def seeds_of_each(reader, name, listing):
    reader.task = reader.tasks[name]
    said = {row: _numbers(seeds) for row, _, seeds in (part.partition(" has ") for part in listing.split("; "))}
    return said == {row: set(own.outcomes) for row, own in reader.task.rows.items()}


@rule("Runs are ranked only on the same questions, which are those of {seeds}")
def ranked_on(reader, seeds):
    return _numbers(seeds) == reader.task.test_seeds


@rule("No two share one in full, so none is ranked")
def none_is_ranked(reader):
    return no_shared_test_seed(reader, reader.task.name)


@rule("The average gives each task the same weight, and needs them all")
def has_an_average(reader):
    return len(reader.tasks) == 2 and Average(list(reader.tasks.values())).ranked


# About a pair.


def _is_below_constant(reader):
    questions = reader.gap.questions
    scores = [reader.task.rows[row].scores() for row in (reader.run, reader.baseline)]
    return max(sum(own[key] for key in questions) for own in scores) / len(questions) <= best_constant(questions) + 1e-9


@rule("{row} is (better|worse) than {row}, by {number} points(, but neither beats the best constant answer)?")
def better(reader, row, side, baseline, points, below):
    gap = reader.task.gap(row, baseline).mean
    is_clear = reader.task.is_clear(row, baseline)
    return is_clear and shows(points, gap if side == "better" else -gap) and bool(below) == _is_below_constant(reader)


@rule("{row} is not clearly better or worse than {row}")
def unclear(reader, row, baseline):
    return not reader.task.is_clear(row, baseline) and abs(reader.gap.mean) > 1e-9


@rule("{row} ties with {row}, and so is not clearly better or worse")
def pair_ties(reader, row, baseline):
    return abs(reader.task.gap(row, baseline).mean) < 1e-9


@rule("The gain from vision is {number} points(, but neither beats the best constant answer)?")
def gain_from_vision(reader, points, below):
    are_twins = reader.baseline == f"{reader.run} (blind)"
    return are_twins and shows(points, reader.gap.mean) and (not below or _is_below_constant(reader))


@rule("That is not clearly different from none")
def no_gain(reader):
    return not reader.task.is_clear(reader.run, reader.baseline)


def _changed(reader, side):
    after, before = (reader.task.rows[row].scores() for row in (reader.run, reader.baseline))
    sign = 1 if side == "higher" else -1
    return sum(sign * (after[key] - before[key]) > 0 for key in reader.gap.questions)


@rule("It scores higher on {number} questions? and lower on {number} questions?")
def higher_and_lower(reader, higher, lower):
    return (int(higher), int(lower)) == (_changed(reader, "higher"), _changed(reader, "lower"))


@rule("B scores (higher|lower) on {number} questions?: .+")
def changed(reader, side, count):
    return int(count) == _changed(reader, side)


@rule("This compares {number} of the task's {number} questions")
def compares_some(reader, n, size):
    questions = reader.gap.questions
    return (int(n), int(size)) == (len(questions), SIZE * len({seed for seed, _ in questions}))


@rule("The runs are paired on {seeds}(?:, and not on {seeds}, which one of them lacks in whole or in part)?")
def paired_on(reader, seeds, others):
    used = {seed for seed, _ in reader.gap.questions}
    rows = [reader.task.rows[row] for row in (reader.run, reader.baseline)]
    left_out = {seed for row in rows for seed in row.outcomes} - used
    lacked = all(any(seed not in row.outcomes or row.length(seed) < SIZE for row in rows) for seed in left_out)
    return (_numbers(seeds), _numbers(others or "")) == (used, left_out) and lacked


@rule("{row} is the mean of {number} seeds")
def mean_of_seeds(reader, row, count):
    return all(len(runs) == int(count) for runs in reader.task.rows[row].outcomes.values())


@rule("{number} requests of {row} failed, and (are left out|score 0, which counts against it)")
def failures_of_one_side(reader, count, row, effect):
    gap, failures = reader.gap, reader.task.rows[row].failures()
    seeds = {seed for seed, _ in gap.questions}
    in_these_seeds = sum(number for (seed, _), number in failures.items() if seed in seeds)
    return int(count) == in_these_seeds and gap.intersects == (effect == "are left out")


@rule("Neither run beats the best constant answer, which scores {number}")
def neither_beats_constant(reader, score):
    return _is_below_constant(reader) and shows(score, best_constant(reader.gap.questions))


def _settings_that_differ(reader):
    found = {"task"} if reader.run.endswith("(blind)") != reader.baseline.endswith("(blind)") else set()
    seed, _ = reader.gap.questions[0]
    seed_counts = {len(reader.task.rows[row].outcomes[seed]) for row in (reader.run, reader.baseline)}
    return found | {"--seed"} if len(seed_counts) > 1 else found


@rule("Nothing that is recorded differs in their protocols")
def same_protocol(reader):
    return not _settings_that_differ(reader)


@rule("The protocols differ in: (.+?)")
def protocols_differ(reader, names):
    return set(names.split("; ")) == _settings_that_differ(reader)


@rule("Some pairs differ in protocol: --seed")
def some_protocols_differ(reader):
    return len({len(runs) for row in reader.task.rows.values() for runs in row.outcomes.values()}) > 1


# Warnings.


@rule("(some requests of|these are partial runs:) (.+?)(?: failed, and score 0)?")
def gaps(reader, kind, listing):
    rows = [reader.tasks[task].rows[row] for row, task in re.findall(rf"({NAME}) on (rooms|yards)", listing)]
    if kind == "some requests of":
        return rows and all(row.failures() for row in rows)
    return rows and all(min(map(row.length, row.outcomes)) < SIZE for row in rows)


@rule("these share no test seed of rooms(?:_blind)?, and are not compared: (.+)")
def not_compared(reader, listing):
    rows = reader.tasks["rooms"].rows
    pairs = re.findall(rf"({NAME}) against ({NAME})", listing)
    return pairs and all(rows[one].outcomes.keys().isdisjoint(rows[two].outcomes) for one, two in pairs)


@rule("the figure for {task} leaves out {rows}, since others answer more questions, or other ones")
def not_drawn(reader, name, rows):
    return are(rows, set(reader.tasks[name].rows) - reader.tasks[name].ranked)


@rule("no two checkpoints share a name, so no line joins them")
def no_line(reader):
    return not {"m-step1", "m-step2"} <= next(iter(reader.tasks.values())).rows.keys()


@rule(
    "(?:Run them with the same SPATIAL_TASKS_SEED"
    "|Each cell has score in percent, with its 95% confidence interval"
    "|The p-values are adjusted for multiple tests, among all pairs of models on the task"
    "|For categories and protocols, compare fewer runs or add --json"
    "|`compare --intersect` leaves them out"
    "|A difference between them may be only a liking for the commonest answer"
    "|Percent, with 95% intervals that allow for questions sharing an image"
    "|Name each training run's folder: NAME=PATH"
    "|The dashed line is chance"
    r"|Wrote \S+, on \d+ runs)"
)
def says_nothing_of_the_scores(_):
    return True
