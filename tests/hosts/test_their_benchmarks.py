"""A benchmark of the host's own, laid out as its BLINK is, in one command with a task of ours."""

import json

from spatial_tasks import load_runs
from support.files import jsonl, write
from support.host import results_in

GROUP = """
group: room
task: [room_parts]
aggregate_metric_list: [{metric: blink_acc, aggregation: mean, weight_by_size: false}]
"""
SUBTASK = """
task: room_{name}
tag: room_parts
dataset_path: json
dataset_kwargs: {{data_files: {{test: {rows}}}}}
test_split: test
output_type: generate_until
doc_to_visual: !function pictures.none
doc_to_text: prompt
doc_to_target: answer
process_results: !function lmms_eval.tasks.blink.utils.blink_process_results
generation_kwargs: {{max_new_tokens: 16}}
metric_list:
  - metric: blink_acc
    aggregation: !function lmms_eval.tasks.blink.utils.blink_aggregate_results
    higher_is_better: true
"""


def test_a_group_of_the_hosts_joins_the_table(endpoint, lmms_eval, tmp_path):
    write(tmp_path / "theirs/room.yaml", GROUP.encode())
    write(tmp_path / "theirs/pictures.py", b"def none(doc):\n    return []\n")
    for name, golds in {"near": "B", "far": "AAB"}.items():
        row = {"prompt": "Which?\n(A) cup\n(B) jar", "choices": ["cup", "jar"], "sub_task": name}
        docs = [row | {"idx": f"{name}{n}", "answer": f"({gold})"} for n, gold in enumerate(golds)]
        rows = json.dumps(str(write(tmp_path / f"theirs/{name}.jsonl", jsonl(docs))))
        write(tmp_path / f"theirs/room_{name}.yaml", SUBTASK.format(name=name, rows=rows).encode())
    flags = ["--include_path", "theirs", "--log_samples", "--output_path", "runs"]
    done = lmms_eval("--tasks", "room,spatial_demo_blind", *flags)
    assert done.returncode == 0, done.output
    study = load_runs(tmp_path / "runs")
    assert (study.models, study.tasks) == (["scripted"], ["room", "spatial_demo_blind"])
    [run] = study.select(tasks="room").runs
    assert (run.summary.n, run.summary.complete, run.summary.means) == (4, True, {"score": 0.5, "host_score": 0.5})
    theirs = 100 * results_in(tmp_path / "runs")["room"]["blink_acc,none"]
    assert run.summary.notes[-1].endswith(
        f"giving each sub_task the same weight. Weighted alike, score is {theirs:.2f}."
    )
