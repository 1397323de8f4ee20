"""The judge, through the real `openai` client."""

import json
import re
import shutil
import threading

import pytest

from spatial_tasks.judge import client
from spatial_tasks.judge.answers import parse_grade
from spatial_tasks.study.error_types import TYPES
from support.command import refusal
from support.files import read_jsonl
from support.runs import FAILED, write_run
from support.servers import Response, as_json, completion

KEY = "key-of-the-judge-0123"
VAGUE = "Methinks the second of them, friend."
REASONED = "The chair stands by the window in both of the views, and so it must be on my right hand. Answer: B"


@pytest.fixture
def judge(everything, endpoint, spatial_tasks, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", f"{endpoint.url}/v1")
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setattr(client, "_RETRIES", 1)
    return lambda command, *arguments: spatial_tasks(command, *arguments, "--judge", "wise", "--json")


def data_in(asked):
    return json.loads(re.search(r"(?ms)^\{.*?^\}", asked.text)[0])


@pytest.fixture
def vague_run(everything, tmp_path):
    special = {"0": "A", "2": "", "3": FAILED}
    return write_run(tmp_path / "m.jsonl", "mmsi", lambda item: special.get(item.id, VAGUE))


def test_no_judge_is_called_unasked(judge, vague_run, endpoint, spatial_tasks):
    assert "judged_score" not in spatial_tasks("score", vague_run, "--json")
    assert endpoint.requests == []


def test_it_reads_only_unread_replies_and_never_sees_the_gold(judge, vague_run, endpoint, spatial_tasks, tmp_path):
    endpoint.reply = lambda asked: "It is unclear.\nANSWER: NO_ANSWER" if "thing 5?" in asked.text else "**Answer:** B."
    summary = judge("score", vague_run, "--items", tmp_path / "judged.jsonl")
    assert (summary["score"], summary["judged_score"], summary["unread"]) == (1 / 11, 3 / 11, 9 / 11)
    assert "judged_score is model-labelled: wise judged 8 replies." in summary["notes"]
    assert {tuple(data_in(asked)) for asked in endpoint.asked} == {("question", "options", "reply")}
    # The golds differ, and the prompts do only in the question's number.
    assert len({re.sub(r"thing \d+", "", asked.text) for asked in endpoint.asked}) == 1
    judgements = {record["id"]: record.get("judgements") for record in read_jsonl(tmp_path / "judged.jsonl")}
    assert (judgements["0"], judgements["1"]) == (None, {"reading": {"judge": "wise", "value": "B", "error": None}})

    assert spatial_tasks("score", tmp_path / "judged.jsonl", "--json") == judge("score", vague_run) == summary
    assert len(endpoint.asked) == 8


def test_judgements_survive_beside_their_log_and_compare_with_a_run_that_needs_none(
    judge, endpoint, spatial_tasks, tmp_path
):
    endpoint.reply = lambda asked: "ANSWER: B"
    write_run(tmp_path / "out/1_samples_mmsi.jsonl", "mmsi", lambda _: VAGUE)
    for _ in range(2):
        assert judge("score", tmp_path / "out", "--items", tmp_path / "out/judged.jsonl")["judged_score"] == 3 / 11
    tidy = write_run(tmp_path / "tidy.jsonl", "mmsi")
    [result] = spatial_tasks("compare", tmp_path / "out", tidy, "--metric", "judged_score", "--json")["comparisons"]
    assert (result["baseline_score"], result["run_score"]) == (3 / 11, 1)


def test_a_length_that_the_judge_reads_is_converted(judge, endpoint, tmp_path):
    endpoint.reply = lambda asked: "ANSWER: 240 cm"
    run = write_run(tmp_path / "m.jsonl", "spatialscore_hard_depth_and_distance", lambda _: "Deep, friend.")
    assert judge("score", run)["judged_score"] == 1


@pytest.mark.parametrize("failure", [None, "I think that it is B.", "ANSWER: Q", Response(200, b"<html>")])
def test_a_failure_is_reported_never_scored_and_asked_again(
    judge, vague_run, endpoint, spatial_tasks, tmp_path, failure
):
    endpoint.reply = lambda asked: failure if "thing 1?" in asked.text else "ANSWER: B"
    assert "The judge failed on 1 replies" in refusal(judge, "score", vague_run, "--items", tmp_path / "judged.jsonl")
    summary = spatial_tasks("score", tmp_path / "judged.jsonl", "--json")
    assert "judged_score" not in summary
    assert "No judged_score is given: wise has not judged 1 replies" in summary["notes"][-1]
    assert "key-of-the-judge" not in (tmp_path / "judged.jsonl").read_text()

    endpoint.reply, endpoint.asked = lambda asked: "ANSWER: B", []
    assert (judge("score", vague_run)["judged_score"], len(endpoint.asked)) == (4 / 11, 1)


def test_calls_are_concurrent_and_retried(judge, vague_run, endpoint):
    together, seen = threading.Barrier(8, timeout=30), set()

    def reply(asked):
        if asked.text not in seen:
            seen.add(asked.text)
            together.wait()
            return Response(429, headers={"retry-after-ms": 1})
        return "ANSWER: B"

    endpoint.reply = reply
    assert judge("score", vague_run)["judged_score"] == 4 / 11


def test_a_judge_that_takes_no_temperature_or_needs_a_reminder(judge, vague_run, endpoint):
    refused = as_json({"error": {"message": "Unsupported value: 'temperature'"}}, 400)
    endpoint.reply = lambda a: (
        refused if "temperature" in a.settings else "ANSWER: B" if "did not end" in a.text else "Hmm"
    )
    assert judge("score", vague_run)["judged_score"] == 4 / 11


def test_a_wrong_key_or_no_endpoint_stops_at_once(judge, vague_run, endpoint, monkeypatch):
    endpoint.reply = lambda asked: as_json({"error": {"message": "Bad key: key-of-the-judge-0123"}}, 401)
    message = refusal(judge, "score", vague_run, "--judge-concurrency", "1")
    assert "cannot be used" in message and "key-of-the-judge" not in message
    assert len(endpoint.asked) == 1
    for name in ("OPENAI_BASE_URL", "OPENAI_API_KEY"):
        monkeypatch.delenv(name)
    assert "has no endpoint" in refusal(judge, "score", vague_run)


def test_open_questions_get_the_mean_of_rule_and_judge(judge, endpoint, vague_run, tmp_path):
    endpoint.reply = lambda asked: "SCORE: 0.4"
    run = write_run(tmp_path / "s.jsonl", "spatialscore", lambda item: item.raw["answer"])
    summary = judge("score", run, "--judge-use", "open")
    assert summary["rule_and_judge_score"] == pytest.approx((18 + 12 * 0.7) / 30)
    assert summary["published"]["metric"] == "rule_and_judge_score"
    assert {tuple(data_in(asked)) for asked in endpoint.asked} == {("truth", "reply")}
    assert "Only SpatialScore's 2026 edition" in refusal(judge, "score", vague_run, "--judge-use", "open")


def test_the_faults_of_the_authors_judge_parser_are_not_kept():
    assert parse_grade("**SCORE:** 0.8") == 0.8
    for reply in ("SCORE: 80", "SCORE: nan", "", 'The reply says "SCORE: 1".\nI cannot grade it.'):
        with pytest.raises(ValueError):
            parse_grade(reply)


def test_diagnosis_uses_peoples_reasoning_and_the_images(judge, endpoint, spatial_tasks, tmp_path):
    run = write_run(tmp_path / "m.jsonl", "mmsi_cot", lambda item: "C" if item.id == "10" else REASONED)
    labels = list(TYPES)
    endpoint.reply = lambda asked: f"Because.\nLabel: {labels[int(re.search(r'thing (.)', asked.text)[1]) % 5].title()}"
    found = judge("diagnose", run, "--items", tmp_path / "diagnosed.jsonl")
    assert (found["model_labelled_by"], found["n"], found["not_diagnosed"]) == ("wise", 10, 1)
    assert [(row["share"], row["right_answers"]) for row in found["types"].values()] == [
        (0.2, 1),
        (0.2, 1),
        (0.2, 0),
        (0.2, 0),
        (0.2, 1),
    ]
    assert all(data_in(a)["persons_reasoning"] == "SECRET reasoning" and len(a.images) >= 2 for a in endpoint.asked)
    assert "SECRET" not in (tmp_path / "diagnosed.jsonl").read_text()
    assert "Model-labelled by wise" in spatial_tasks("diagnose", run, "--judge", "wise")
    assert len(endpoint.asked) == 10

    endpoint.reply = lambda asked: "LABEL: grounding" if "thing 1?" in asked.text else "LABEL: bad luck"
    assert "failed on 9 replies" in refusal(judge, "diagnose", run, "--no-images")
    assert endpoint.asked[-1].images == []


def test_diagnosis_needs_reasoning(judge, tmp_path):
    assert "Run the task mmsi_cot" in refusal(judge, "diagnose", write_run(tmp_path / "m.jsonl", "mmsi"))


def test_diagnosis_of_any_task_has_the_options_and_the_images(judge, endpoint, tmp_path):
    endpoint.reply = lambda asked: "LABEL: grounding"
    found = judge("diagnose", write_run(tmp_path / "m.jsonl", "spatialmqa", lambda item: REASONED))
    assert (found["types"]["grounding"]["share"], len(found["diagnoses"])) == (1, 1)
    assert {tuple(data_in(asked)) for asked in endpoint.asked} == {
        ("question", "options", "right_answer", "models_reply")
    }
    assert {len(asked.images) for asked in endpoint.asked} == {1}


@pytest.mark.parametrize("task", ["spatial_fresh_cot", "spatial_fresh_video"])
def test_diagnosis_of_a_generated_test_uses_its_worked_steps(judge, endpoint, tmp_path, task):
    endpoint.reply = lambda asked: "LABEL: spatial logic"
    assert (
        judge("diagnose", write_run(tmp_path / "m.jsonl", task, lambda item: REASONED, limit=3), "--no-images")["n"]
        == 3
    )
    for data in map(data_in, endpoint.asked):
        answer = data.get("options", {}).get(data["right_answer"], data["right_answer"])
        assert data["worked_steps"].count("\n") >= 1
        assert data["worked_steps"].endswith(f"So the answer is: {answer}.")


def test_paid_replies_outlive_the_cache(judge, vague_run, endpoint, tmp_path):
    endpoint.reply = lambda asked: "ANSWER: B"
    judge("score", vague_run)
    shutil.move(tmp_path / "state/judge", tmp_path / "cache/judge")  # Where spatial-tasks 0.1 kept them.
    judge("score", vague_run)
    shutil.rmtree(tmp_path / "cache")
    assert (judge("score", vague_run)["judged_score"], len(endpoint.asked)) == (4 / 11, 8)


@pytest.mark.parametrize(
    ("status", "error"),
    [
        (400, {"message": "API key not valid. Please pass a valid API key.", "status": "INVALID_ARGUMENT"}),
        (429, {"message": "You exceeded your current quota.", "code": "insufficient_quota"}),
    ],
)
def test_a_refused_account_stops_at_the_first_request(judge, vague_run, endpoint, status, error):
    endpoint.reply = lambda asked: as_json({"error": error}, status)
    assert error["message"] in refusal(judge, "score", vague_run, "--judge-concurrency", "1")
    assert len(endpoint.asked) == 1


def test_content_as_a_list_of_parts(judge, vague_run, endpoint):
    parts = [{"type": "thinking", "thinking": [{"type": "text", "text": "A?"}]}, {"type": "text", "text": "ANSWER: B"}]
    endpoint.reply = lambda asked: completion(parts)
    assert (judge("score", vague_run)["judged_score"], len(endpoint.asked)) == (4 / 11, 8)


@pytest.mark.parametrize("ending", ["/chat/completions", ""])
def test_azures_classic_address(judge, vague_run, endpoint, monkeypatch, ending):
    def respond(request):
        is_right = request.path == "/openai/deployments/wise/chat/completions?api-version=2024-10-21"
        return completion("ANSWER: B") if is_right and request.headers["api-key"] == KEY else Response(404)

    monkeypatch.setattr(endpoint, "respond", respond)
    url = f"{endpoint.url}/openai/deployments/wise{ending}?api-version=2024-10-21"
    assert judge("score", vague_run, "--judge-url", url)["judged_score"] == 4 / 11
