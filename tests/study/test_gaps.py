"""Where the gap between two runs of one model comes from."""

import pytest

from spatial_tasks import record as records
from support.command import refusal
from support.files import jsonl, read_jsonl, write
from support.runs import counting_question, write_outcomes, write_run

PARTS = ("replies", "reading", "questions", "weighting")
OUTCOMES = [1, 1, 1, 0, 1, 0, 0, 0]  # The first and the fifth are in the attic.


@pytest.fixture
def split(spatial_tasks):
    def call(*arguments):
        [comparison] = spatial_tasks("compare", *arguments, "--json")["comparisons"]
        gap = comparison["gap"]
        assert sum(gap[part] for part in PARTS) == pytest.approx(gap["run_score"] - gap["baseline_score"])
        return {part: pytest.approx(gap[part]) for part in PARTS if gap[part]}

    return call


@pytest.fixture
def run(tmp_path):
    def call(name, outcomes=OUTCOMES, **options):
        return f"{name}={write_outcomes(tmp_path / f'{name}.jsonl', 'm', 'yards', outcomes, size=8, **options)}"

    return call


def test_other_replies(run, split, spatial_tasks):
    runs = run("a"), run("b", [*OUTCOMES[:-1], 1], generation={"temperature": 1})
    assert split(*runs) == {"replies": 1 / 8}
    printed = spatial_tasks("compare", *runs)
    assert ("The replies differ on 1 of 8 questions" in printed, "temperature" in printed) == (True, True)


def test_other_questions(run, split):
    assert split(run("a"), run("b", OUTCOMES[:4]), "--intersect") == {"questions": 3 / 4 - 4 / 8}


def test_another_weighting(run, split, spatial_tasks):
    runs = run("a"), run("b", origin={"weighting": ("room",)})
    assert "--intersect" in refusal(spatial_tasks, "compare", *runs)
    assert split(*runs, "--intersect") == {"weighting": (1 + 2 / 6) / 2 - 4 / 8}


def test_all_at_once(run, split, spatial_tasks):
    runs = run("a"), run("b", [1, 0, 1, 0], origin={"weighting": ("room",)})
    assert split(*runs, "--intersect") == {"replies": -1 / 6, "questions": 1 / 4, "weighting": 5 / 6 - 3 / 4}
    assert "the weighting" in spatial_tasks("compare", *runs, "--intersect")


def test_an_earlier_reader_but_not_an_edit(run, split, tmp_path):
    first = run("a")
    stored = read_jsonl(tmp_path / "a.jsonl")
    earlier = records.load_record(stored[0], "").model_copy(update={"score": 0.0, "reader_version": 1}).stored()
    assert split(f"b={write(tmp_path / 'b.jsonl', jsonl([earlier, *stored[1:]]))}", first) == {"reading": 1 / 8}
    edited = stored[0] | {"response": "9"}
    assert split(f"b={write(tmp_path / 'b.jsonl', jsonl([edited, *stored[1:]]))}", first) == {"replies": 1 / 8}


def test_the_same_answers_in_a_form_that_the_authors_scorer_misses(everything, split, tmp_path):
    plain = write_run(tmp_path / "a.jsonl", "mmsi", model="m")
    wordy = write_run(tmp_path / "b.jsonl", "mmsi", lambda item: f"I pick ({item.gold.lower()}).", model="m", top_p=1)
    assert split(plain, wordy, "--metric", "official_score") == {"reading": -1}


def test_two_models_have_no_split(everything, spatial_tasks, tmp_path):
    runs = [write_run(tmp_path / f"{name}.jsonl", "mmsi") for name in "ab"]
    assert spatial_tasks("compare", *runs, "--json")["comparisons"][0]["gap"] is None


def test_a_hosts_row_numbers_are_not_taken_for_the_ids_of_other_questions(spatial_tasks, tmp_path):
    def compare(first_id):
        files = []
        for task, start in (("yards", 0), ("spatial_yards", first_id)):
            items = [
                counting_question("yards", number, None).model_copy(update={"id": str(start + number), "gold": gold})
                for number, gold in enumerate([1.0, 1.0, 2.0, 2.0] * 5)
            ]
            files.append(write_outcomes(tmp_path / f"{task}.jsonl", "m", task, [1] * 20, items=items))
        return "compare", *files, "--intersect"

    assert spatial_tasks(*compare(first_id=0), "--json")["comparisons"][0]["n"] == 20
    assert "do not give their questions the same ids" in refusal(spatial_tasks, *compare(first_id=1))
