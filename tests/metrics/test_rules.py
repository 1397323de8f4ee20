"""Each of the reader's rules earns its place. docs/development.md says how to write one."""

import pytest

from support import snapshot
from support.replies import WRITTEN, matches, read
from support.rules import RULES, holds

each_rule = pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.name)


@each_rule
def test_a_rule_has_examples_of_both_kinds_and_they_hold(rule):
    fires, spares = rule.examples("Fires"), rule.examples("Spares")
    assert fires
    assert spares
    assert [example for example in fires + spares if not holds(example)] == []


@each_rule
def test_turning_a_rule_off_breaks_what_it_fires_on_and_nothing_that_it_spares(rule):
    with rule.off():
        assert [example for example in rule.examples("Fires") if holds(example)] == []
        assert [example for example in rule.examples("Spares") if not holds(example)] == []


@each_rule
def test_a_rule_is_tried_on_what_it_spares(rule):
    for example in rule.examples("Spares"):
        with rule.watched() as tried:
            holds(example)
        assert tried, example


@pytest.mark.parametrize("rule", [rule for rule in RULES if rule.alternatives], ids=lambda rule: rule.name)
def test_turning_one_alternative_of_a_pattern_off_changes_a_reading(rule):
    needless = []
    for alternative, pattern in rule.alternatives:
        with rule.replaced_by(pattern):
            if all(map(holds, rule.examples("Fires"))) and all(matches(read(row), row) for row in WRITTEN):
                needless.append(alternative)
    assert needless == []


def test_no_reading_changes_without_a_new_version():
    advice = "Raise READER_VERSION, and run `python -m support.snapshot` in tests/."
    assert snapshot.PATH.exists(), advice
    stored = set(snapshot.PATH.read_text(encoding="utf-8").splitlines())
    current = {line.split()[0]: line for line in snapshot.lines()}
    # A reply that was added since is not in the snapshot, and needs no new version.
    assert {line: now for line in stored if (now := current.get(line.split()[0], line)) != line} == {}, advice
    assert sum(line.split()[0] in current for line in stored) > 1000
