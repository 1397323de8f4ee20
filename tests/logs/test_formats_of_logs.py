"""`score` on what people really have."""

import io
import json

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from spatial_tasks.benchmarks.mmsi import INSTRUCTION
from spatial_tasks.logs import reading as reader
from spatial_tasks.logs.provenance import from_lmms
from spatial_tasks.logs.reading import read_replies
from spatial_tasks.logs.traces import with_trace
from spatial_tasks.record import Step, Trace
from support.command import refusal
from support.files import HARD_ROWS, jsonl, read_jsonl, shared, write
from support.layouts import MMSI_ROWS, table
from support.runs import right_at, write_run

ROWS = [{"id": 10, "response": "(B)"}, {"id": 3, "response": "4"}, {"id": 11, "response": "None"}]
ROWS.append({"id": 24, "response": 'It faces "left";\nso, (A) é'})


def workbook(*sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def parquet(rows):
    pq.write_table(pa.Table.from_pylist(rows), buffer := io.BytesIO())
    return buffer.getvalue()


GRID = [["id", "response"], *([row["id"], row["response"]] for row in ROWS)]
SAVED = {
    "csv": table(ROWS, ","),
    "excel.csv": b"\xef\xbb\xbf" + table(ROWS, ";").replace(b"\n", b"\r\n"),
    "unicode.txt": table(ROWS).decode().encode("utf-16"),
    "titled.csv": b"sep=,\nMy run,\n\n" + table(ROWS, ",").replace(b"id,response", b" ID ,Response") + b",\n\n",
    "floats.csv": table(
        [{"": n, "id": float(row["id"]), "response": row["response"]} for n, row in enumerate(ROWS)], ","
    ),
    "joined.csv": table(ROWS[:2], ",") + b"\xef\xbb\xbf" + table(ROWS[2:], ","),
    "vlmevalkit.tsv": table([{"index": row["id"], "prediction": row["response"]} for row in ROWS]),
    "xlsx": workbook(GRID),
    "titled.xlsx": workbook(
        [["Notes"]], [["My run"], [], *([None, *row] for row in GRID[:2]), [], *([None, *row] for row in GRID[2:])]
    ),
    "numbers.xlsx": workbook([GRID[0], GRID[1], [3.0, 4], *GRID[3:]]),
    "misnamed.csv": workbook(GRID),
    "parquet": parquet(ROWS),
}


@pytest.fixture
def score(annotations, spatial_tasks, tmp_path):
    def call(name, content, *options):
        return spatial_tasks("score", write(tmp_path / name, content), "--json", *options)

    return call


@pytest.mark.parametrize("name", SAVED)
def test_a_table_as_people_save_it_reads_like_a_clean_one(score, name):
    clean = score("clean.jsonl", jsonl(ROWS), "--task", "spatialscore_hard")
    assert (clean["n"], clean["score"], clean["unread"]) == (4, 0.65, 0.25)
    assert score(f"replies.{name}", SAVED[name], "--task", "spatialscore_hard") == clean


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"id,answer\n10,B\n", "no column named response or prediction"),
        (b"id,response\n10,B, or C\n", "row 1 cannot be read: it has 3 cells"),
        (b'id,response\n10,B\n3,"It is', "row 2 cannot be read"),
        (b"id,response\n10,\xe9\n", "not UTF-8"),
        (b"id,response\n,B\n", "has no id and response"),
        (b"id,response,Response\n10,A,B\n", "repeats a column"),
        (b"index,question_id,response\n3,10,B\n", "Name the questions' ids `id`"),
        (b'{"id": {"0": 10}, "response": {"0": "B"}}', "orient='records'"),
        (b"id,response\n", "holds no replies"),
        (workbook(GRID)[:-200], "not a whole workbook"),
        (workbook(GRID, GRID), "rows on 2 sheets"),
        (parquet(ROWS)[:-9], "Cannot read"),
        (b"index,question,prediction\n10,Which bird is this?,B\n", "cannot be matched to one question"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_table_names_its_cause(score, content, message):
    assert message in refusal(score, "replies.dat", content, "--task", "spatialscore_hard")


def test_a_last_line_that_may_be_cut_is_not_silent(score, caplog):
    assert score("a.csv", b"id,response\n10,(B)\n3", "--task", "spatialscore_hard")["n"] == 2
    assert "row 2, has 1 of 2 cells" in caplog.text


def test_a_decomposed_accent_makes_no_letter(score):
    content = "id,response\n10,B\u0307 is my dog\n24,A\u0300 droite\n".encode()
    assert score("a.csv", content, "--task", "spatialscore_hard")["unread"] == 1


def test_the_size_limit_is_stated(score, monkeypatch):
    monkeypatch.setattr(reader, "LARGEST_FILE", 10)
    assert "the limit is" in refusal(score, "a.jsonl", jsonl(ROWS))


def test_the_spatialscore_authors_results_are_numbered_by_position(score, tmp_path):
    results = [
        {"id": n, "question": row["question"], "gt_answer": row["answer"], "pred_answer": row["answer"]}
        | {"img_paths": row["img_paths"], "is_correct": False}
        for n, row in enumerate(HARD_ROWS)
    ]
    options = ("--task", "spatialscore_hard", "--items", tmp_path / "items.jsonl")
    assert score("all_results.json", json.dumps(results, indent=2).encode(), *options)["score"] == 1
    assert [record["id"] for record in read_jsonl(tmp_path / "items.jsonl")] == [str(row["index"]) for row in HARD_ROWS]
    # Position 3 is also the id of another question.
    assert score("part.json", json.dumps(results[3:4]).encode(), *options)["score"] == 1
    assert read_jsonl(tmp_path / "items.jsonl")[0]["id"] == "24"


def samples(form):
    for number, row in enumerate(MMSI_ROWS):
        reply, prompt = "`A`", f"{row['question'].strip()}\n{INSTRUCTION}"
        common = {"doc_id": number, "target": row["answer"]}
        yield (
            common
            | {
                "now": {"filtered_resps": reply, "input": prompt, "average": {"question_id": row["id"], "score": 0}},
                "predict_only": {"filtered_resps": [reply], "input": prompt, "bypass": 999},
                "with_doc": {
                    "doc": {"id": row["id"]},
                    "resps": [[reply]],
                    "filtered_resps": [""],
                    "arguments": [prompt, {}],
                },
            }[form]
        )


@pytest.mark.parametrize("form", ["now", "predict_only", "with_doc"])
def test_the_hosts_own_mmsi_bench(score, everything, form):
    summary = score("20260101_samples_mmsi_bench.jsonl", jsonl(samples(form)))
    assert (summary["task"], summary["n"], summary["score"]) == ("mmsi", 11, 3 / 11)


def test_the_oldest_layout_is_one_object(score, everything):
    arguments = {"model": "llava", "model_args": "pretrained=/models/llava-7b"}
    log = {"args": arguments, "model_configs": {"task": "mmsi_bench"}, "logs": list(samples("with_doc"))}
    summary = score("mmsi_bench.json", json.dumps(log, indent=4).encode())
    assert (summary["task"], summary["model"], summary["score"]) == ("mmsi", "llava-7b", 3 / 11)


def test_vlmevalkits_own_mmsi_and_the_sibench_authors_tables(score, everything):
    rows = [[row["id"], row["question"].partition("\n")[0], row["answer"], "A"] for row in MMSI_ROWS]
    content = workbook([["index", "question", "answer", "prediction"], *rows])
    assert score("GPT4o_MMSIBench_wo_circular.xlsx", content)["score"] == 3 / 11
    assert score("m_Counting.tsv", b"index\tprediction\n0\tYes\n", "--task", "sibench_counting")["score"] == 1


def test_a_folder_is_sorted_into_runs(everything, spatial_tasks, tmp_path, choose_items, caplog):
    whole = (
        write_run(tmp_path / "out/a/1_samples_mmsi.jsonl", "mmsi", right_at(0.5), model="a")
        .read_text()
        .splitlines(True)
    )
    write(tmp_path / "out/a/1_samples_mmsi.jsonl", "".join(whole[:4]).encode())
    write(tmp_path / "out/shard/a/2_samples_mmsi.jsonl", "".join(whole[4:]).encode())
    write_run(tmp_path / "out/b/1_samples_spatialmqa.jsonl", "spatialmqa", model="b")
    write(tmp_path / "out/b/1_samples_vsibench.jsonl", b'{"doc_id": 0, "filtered_resps": ["3"]}')
    printed = spatial_tasks("score", tmp_path / "out")
    assert "a on mmsi" in printed and "11 of 1,000" in printed and "b on spatialmqa" in printed
    assert "1_samples_vsibench.jsonl" in caplog.text
    assert "there are 2: mmsi by a, spatialmqa by b" in refusal(spatial_tasks, "score", tmp_path / "out", "--json")
    assert spatial_tasks("score", tmp_path / "out", "--task", "mmsi", "--json")["missing"] == 0
    assert "There is no log of sibench" in refusal(spatial_tasks, "score", tmp_path / "out", "--task", "sibench")


def test_tables_in_a_folder_keep_the_task_and_model_of_their_names(everything, spatial_tasks, tmp_path, caplog):
    for name, id_ in [("a_spatialmqa.tsv", 0), ("b_spatialmqa.csv", 1), ("a_spatialmqa_blind.csv", 2)]:
        write(tmp_path / "out" / name, f"id,response\n{id_},behind\n".encode())
    assert "there are 2: spatialmqa by a, spatialmqa by b." in refusal(
        spatial_tasks, "score", tmp_path / "out", "--task", "spatialmqa", "--json"
    )
    assert spatial_tasks("score", tmp_path / "out", "--task", "spatialmqa_blind", "--json")["n"] == 1
    spatial_tasks("score", tmp_path / "out/a_spatialmqa_blind.csv", "--task", "spatialmqa")
    assert "suggests spatialmqa_blind" in caplog.text


def test_a_trial_with_other_replies_and_another_checkpoint_are_runs_of_their_own(everything, spatial_tasks, tmp_path):
    write_run(tmp_path / "out/1_samples_mmsi.jsonl", "mmsi", lambda _: "Hm", model="m", limit=2)
    write_run(tmp_path / "out/2_samples_mmsi.jsonl", "mmsi", model="m")
    runs = spatial_tasks("report", tmp_path / "out", "-o", tmp_path / "a.md", "--json")["runs"]
    assert [(run["name"], run["n"], run["score"]) for run in runs] == [("m", 11, 1), ("m (2 questions)", 2, 0)]
    one, two = (from_lmms({"model_args": f"model=/{folder}/qwen"}, None) for folder in ("sft", "dpo"))
    assert one.model == two.model and one != two


def test_the_nearest_published_scores_are_on_the_papers_metric(everything, spatial_tasks, tmp_path):
    run = write_run(tmp_path / "m.jsonl", "spatialscore_hard", lambda item: "(B)", size=1400)
    found = spatial_tasks("score", run, "--json")["published"]
    assert found["metric"] == "paper_score"
    assert [(entry["model"], entry["score"]) for entry in found["nearest"]][1:3] == [
        ("SpatialAgent-Qwen-ReAct", 0.3029),
        ("Claude-3.5-Haiku", 0.3),
    ]
    assert "> this run" in spatial_tasks("score", run)


@pytest.mark.parametrize("options", [{}, {"size": 5025, "limit": 97}])
def test_a_part_of_a_benchmark_is_partial_and_not_ranked(everything, spatial_tasks, tmp_path, options):
    """Whether the run stopped early, or its file of questions was short."""
    run = write_run(tmp_path / "m.jsonl", "spatialscore", **options)
    summary, printed = spatial_tasks("score", run, "--json"), spatial_tasks("score", run)
    assert (summary["complete"], summary["expected"], summary["published"]["nearest"]) == (False, 5025, [])
    assert f"{summary['n']} of 5,025 questions" in printed and "Partial run" in printed and "this run" not in printed


def test_shipped_scores_are_the_verified_ones():
    import csv

    from spatial_tasks.study.published import published

    with shared("published/spatialscore.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if (row["edition"], row["category"]) == ("2025-hard", "Overall")]
    assert {e.model: e.score for e in published("spatialscore_hard")} == pytest.approx(
        {row["model"]: float(row["score_percent"]) / 100 for row in rows}
    )


def test_a_runs_settings_keep_no_key_address_or_path():
    arguments = (
        "pretrained=/home/me/tuned/checkpoint-500,api_key=abc,base_url=http://x,lora=/a/b,max_pixels=9,max_retries=2"
    )
    run = from_lmms(
        {"model": "qwen2_vl", "model_args": arguments}, {"generation_kwargs": {"temperature": 0.0, "until": []}}
    )
    assert (run.model, run.generation) == (
        "tuned-checkpoint-500",
        {"max_pixels": 9, "temperature": 0, "wrapper": "qwen2_vl"},
    )


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("gpt-4.1-2025-04-14_CV-Bench-3D.xlsx", 1200),
        ("vsibench.json", 2),
        ("samples_scienceqa_img.first20.jsonl", 20),
        ("lmms_eval_samples_toy_spatial.jsonl", 6),
    ],
)
def test_real_logs_of_other_tasks_are_read_and_never_scored_as_ours(real_data, spatial_tasks, name, count):
    path = shared(f"data/logs/{name}")
    assert len(read_replies(path)) == count
    for task in ("spatialscore_hard", "spatialmqa"):
        assert refusal(spatial_tasks, "score", path, "--task", task, "--json")


def test_the_real_damaged_workbook():
    texts = [reply.text for reply in read_replies(shared("data/logs/vlmevalkit_predictions_damaged.xlsx"))]
    assert {"None", "N/A", "=1+1"} <= set(texts)
    assert sum("cut off by a spreadsheet" in text for text in texts) == 1


@pytest.mark.parametrize("newline", [b"\n", b"\r\n"])
def test_an_agents_trace_is_not_read_as_its_reply(data, spatial_tasks, tmp_path, newline):
    trace = Trace(paradigm="react", tools=(), steps=(Step(kind="model", text="The answer is (A).", seconds=1),))
    saved = table([{"id": 10, "response": with_trace("(B)", trace)}], ",").replace(b"\n", newline)
    summary = spatial_tasks("score", write(tmp_path / "kept.csv", saved), "--task", "spatialscore_hard", "--json")
    assert (summary["score"], summary["official_score"], summary["agent"]["model_calls"]) == (1, 1, 1)
