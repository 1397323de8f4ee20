"""`spatial-tasks score`."""

import json
import sys
from pathlib import Path

import pytest

from spatial_metrics import READER_VERSION, Reading
from spatial_tasks import scoring
from spatial_tasks.item import Item
from spatial_tasks.tasks import load_task
from support.command import refusal
from support.files import jsonl, read_jsonl, write
from support.host import run

ROWS = [{"id": 10, "response": "(B)"}, {"id": 3, "response": "4"}, {"id": 11, "response": "???"}]
FAILED = "[LMMS_EVAL_REQUEST_FAILED after 5 retries] timeout"


@pytest.fixture
def command(annotations, spatial_tasks, tmp_path):
    """Scores files with the given contents."""

    def call(*contents, options=("--task", "spatialscore_hard", "--json")):
        paths = [write(tmp_path / f"{number}.jsonl", content) for number, content in enumerate(contents)]
        return spatial_tasks("score", *paths, *options)

    return call


def test_a_plain_table(command, hub):
    summary = command(jsonl(ROWS))
    assert (summary["task"], summary["n"], summary["missing"]) == ("spatialscore_hard", 3, 7)
    assert summary["score"] == summary["official_score"] == pytest.approx(1.6 / 3)
    assert (summary["paper_score"], summary["unread"], summary["failed"]) == (2 / 3, 1 / 3, 0)
    assert summary["ci95"][0] < summary["score"] < summary["ci95"][1]
    assert summary["baselines"] == {"chance": pytest.approx((1 / 3 + 1 / 2) / 3), "best_constant": 1}
    assert summary["breakdowns"]["category"]["Counting"]["score"] == 0.8
    assert summary["breakdowns"]["category"]["Object Localization"]["ci95"] is None
    assert not summary["complete"]
    assert hub.requests == []


def test_the_printed_table_is_in_percent_and_says_that_the_run_is_partial(command):
    out = command(jsonl(ROWS), options=("--task", "spatialscore_hard"))
    assert "53.33" in out
    assert "Partial run: 7 of 10" in out


@pytest.mark.parametrize(
    "content",
    [
        b"\xef\xbb\xbf" + jsonl(ROWS).replace(b"\n", b"\r\n\r\n"),
        jsonl(ROWS).decode().encode("utf-16"),
        jsonl(ROWS).decode().encode("utf-16-le"),
        json.dumps(ROWS, indent=2).encode(),
        jsonl({" ID": float(row["id"]), "Response": [row["response"]], "note": 1} for row in ROWS),
        jsonl([ROWS[0], {"id": "3", "response": 4.0}, {"id": "11.0", "response": None}]),
        jsonl(ROWS + ROWS[:1]),
        jsonl(ROWS).replace(b"}\n", b"},\n"),
    ],
)
def test_files_as_people_save_them(command, content):
    assert command(content) == command(jsonl(ROWS))


def test_a_cut_last_line_is_reported_and_counts_as_missing(command, caplog):
    assert command(jsonl(ROWS)[:-9])["missing"] == 8
    assert "line 3, is cut off" in caplog.text


@pytest.mark.parametrize("order", [1, -1])
def test_a_second_file_replaces_failed_requests(command, order):
    first = jsonl([{"id": 10, "response": FAILED}, *ROWS[1:]])
    assert command(first)["failed"] == 1 / 3
    assert command(*[first, jsonl(ROWS[:1])][::order]) == command(jsonl(ROWS))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (jsonl([*ROWS, {"id": 999, "response": "A"}]), "no question with the id '999' (first in"),
        (jsonl([*ROWS, {"id": 10, "response": "A"}]), "Question 10 has two different replies"),
        (jsonl([{"id": 10, "answer": "A"}]), "its fields: id, answer"),
        (jsonl([{"id": 10, "response": ["A", "B"]}]), "one text for each question"),
        (jsonl([{"results": {}}]), "lmms-eval's summary"),
        (jsonl([{"format_version": 99}]), "Upgrade spatial-tasks"),
        (jsonl([{"format_version": 1}]), "damaged Record"),
        (jsonl([{"doc_id": 0, "filtered_resps": "A", "input": "Else?"}]), "is not question number 0"),
        (b'{"id": 3,\n' + jsonl(ROWS), "line 1, is not valid JSON"),
        (b'{"id": 3, "response": "\xe9"}', "is not UTF-8"),
        (b"", "holds no replies"),
    ],
)
def test_bad_input_names_its_cause(command, content, message):
    assert message in refusal(command, content)


def test_the_task_must_be_known(command):
    assert "--task NAME" in refusal(command, jsonl(ROWS), options=())


def test_records_are_written_and_score_again_with_no_data(command, tmp_path, monkeypatch):
    out = tmp_path / "new/items.jsonl"
    rows = [*ROWS, {"id": 24, "response": "half an emoji \ud83d\u2028"}]
    summary = command(jsonl(rows), options=("--task", "spatialscore_hard", "--json", "--items", out))
    assert [(r["id"], r["score"], r["official_score"]) for r in read_jsonl(out)][:2] == [("10", 1, 1), ("3", 0.6, 0.6)]
    monkeypatch.delenv("SPATIAL_TASKS_DATA")
    assert command(out.read_bytes(), options=("--json",)) == summary
    assert "from spatialscore_hard, not spatialmqa" in refusal(
        command, out.read_bytes(), options=("--task", "spatialmqa")
    )


def test_items_never_overwrites_its_input(command, tmp_path):
    options = ("--task", "spatialscore_hard", "--items", tmp_path / "0.jsonl")
    assert "would overwrite" in refusal(command, jsonl(ROWS), options=options)
    assert read_jsonl(tmp_path / "0.jsonl") == ROWS


def test_scoring_imports_no_host(annotations, tmp_path):
    path = write(tmp_path / "replies.jsonl", jsonl(ROWS))
    code = "import sys; sys.modules.update(torch=None, lmms_eval=None, datasets=None); import spatial_tasks.cli as c"
    done = run(sys.executable, "-c", f"{code}; c.main()", "score", path, "--task", "spatialscore_hard", cwd=tmp_path)
    assert done.returncode == 0, done.output


@pytest.mark.parametrize(("task", "chance"), [("spatialscore_hard", 0.2956), ("spatialmqa", 0.2710)])
def test_chance_on_the_real_benchmarks(command, real_data, task, chance):
    from spatial_tasks.tasks import load_task

    rows = [{"id": id_, "response": item.target} for id_, item in load_task(task).items.items()]
    summary = command(jsonl(rows), options=("--task", task, "--json"))
    assert round(summary["baselines"]["chance"], 4) == chance
    assert (summary["score"], summary["official_score"], summary["complete"]) == (1, 1, True)


def test_a_log_of_format_1_still_opens(command, monkeypatch):
    """Written by lmms-eval 0.7.3 from SmolVLM's replies. Never regenerate it."""
    monkeypatch.delenv("SPATIAL_TASKS_DATA")
    path = Path(__file__).with_name("format_1_samples.jsonl")
    summary, stored = command(path.read_bytes(), options=("--json",)), read_jsonl(path)
    assert (summary["task"], summary["n"], summary["complete"]) == ("spatial_demo", 32, True)
    assert summary["score"] == pytest.approx(sum(row["score"] for row in stored) / 32)


@pytest.mark.parametrize(("reply", "credit"), [("", 0), (" \n", 0), ("o", 0.75)])
def test_an_empty_reply_earns_nothing_and_other_credit_for_no_answer_is_pointed_out(command, reply, credit):
    summary = command(
        jsonl({"id": id_, "response": reply} for id_ in range(4)), options=("--task", "spatialmqa", "--json")
    )
    assert (summary["score"], summary["official_score"], summary["one_way_score"]) == (0, credit, credit)
    note = "The released scorer gives credit to 3 of the replies that commit to no answer."
    assert (note in summary["notes"], summary["truncated"]) == (bool(credit), None)


def test_a_large_gap_to_the_authors_scorer_is_explained(command):
    [note] = [n for n in command(jsonl([{"id": 10, "response": "<answer>B</answer>"}]))["notes"] if "points" in n]
    assert note.startswith("paper_score is 100.0 points below score. The released scorer gives less to 1 reply")
    assert "such as '<answer>B</answer>' (id 10)" in note
    assert not [note for note in command(jsonl(ROWS[:1]))["notes"] if "points" in note]


def test_a_circular_table_by_rotation_or_by_the_authors_key(command, everything):
    by_column = [{"id": 0, "rotation": k, "response": letter} for k, letter in enumerate("ADCB")]
    by_key = [{"id": 1 + k * 1_000_000, "response": letter} for k, letter in enumerate("BAD")]
    summary = command(jsonl(by_column + by_key), options=("--task", "mmsi_circular", "--json"))
    assert [summary[name] for name in ("n", "score", "first_rotation_score", "missing_rotations")] == [2, 0.5, 1, 0.5]
    assert summary["baselines"] == {"chance": 1 / 256, "best_constant": 0, "consistent_guess": 0.25}
    assert "rotation 1 of question 0" in refusal(command, jsonl(by_column), options=("--task", "mmsi"))


@pytest.mark.parametrize(
    ("change", "is_read_again"),
    [
        ({}, False),
        ({"reader_version": READER_VERSION - 1}, True),
        ({"reader_version": None}, True),
        ({"official_score": 0.25}, True),
        ({"other_scores": {}}, True),
        ({"response": "I choose (B)."}, True),
        ({"options": {"A": "up", "B": "down"}}, True),
        ({"truncated": True}, True),
    ],
)
def test_a_stored_reading_is_trusted_only_for_the_same_reader_reply_and_question(
    command, tmp_path, monkeypatch, change, is_read_again
):
    out = tmp_path / "records.jsonl"
    command(jsonl(ROWS[:1]), options=("--task", "spatialscore_hard", "--items", out))
    [record] = read_jsonl(out)
    monkeypatch.setattr(scoring, "read_answer", lambda *_, **__: Reading("A", "read again", (0, 1)))
    summary = command(jsonl([record | change]), options=("--json", "--items", out))
    [again] = read_jsonl(out)
    assert (again["reading"]["rule"] == "read again") == is_read_again
    assert again["reader_version"] == summary["reader_version"] == READER_VERSION


def test_a_record_with_a_misspelt_unit_keeps_its_old_reading():
    item = Item(id="1", question="How far?", kind="number", unit="m", gold=150, grading="mra", cluster="1")
    record = scoring.score_reply(item, "150", load_task("spatial_demo").origin)
    old = record.model_copy(update={"unit": "metrs", "reader_version": 2})
    assert scoring.rescored(old) == old


def test_a_corrected_gold_changes_both_scores(command, tmp_path):
    out = tmp_path / "records.jsonl"
    assert command(jsonl(ROWS[:1]), options=("--task", "spatialscore_hard", "--json", "--items", out))["score"] == 1
    [record] = read_jsonl(out)
    summary = command(jsonl([record | {"gold": "A", "raw": record["raw"] | {"answer": "(A)"}}]), options=("--json",))
    assert (summary["score"], summary["official_score"], summary["paper_score"]) == (0, 0, 0)
