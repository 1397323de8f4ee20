"""Every benchmark and every condition, through the real lmms-eval."""

import pytest

from spatial_tasks.catalog.specs import get_spec, task_names
from spatial_tasks.conditions import all_conditions
from spatial_tasks.record import Record
from spatial_tasks.study.summary import summarise
from spatial_tasks.tasks import load_task
from support import tiny_qwen
from support.host import ask, evaluate, oracle

NAMES = [
    *("spatial_demo", "spatial_fresh", "spatial_probe", "mmsi", "sibench", "spatialmqa"),
    *("spatialscore", "spatialscore_hard", "spatialscore_vgbench"),
    *("mmsi_msr_blind", "sibench_circular", "spatialscore_cot", "spatialscore_hard_mirror", "mmsi_overlap"),
    *("spatialmqa_1shot", "spatial_fresh_counting_2shot", "spatialmqa_dev_3shot"),
    *("spatial_fresh_hard_planning", "spatial_fresh_video_planning", "spatial_fresh_objects_twin"),
    *("sibench_one_frame", "sibench_shuffled", "spatialscore_hard_one_frame", "spatialscore_hard_shuffled"),
]
CIRCULAR = ["mmsi_circular", "spatialmqa_circular", "spatialscore_circular", "spatial_demo_circular"]


def test_the_oracle_meets_each_benchmark_and_each_condition():
    tried = list(map(get_spec, NAMES))
    tried.append(get_spec("spatial_vsibench"))  # lmms-eval's own tasks meet theirs in test_host_tasks.py.
    assert {spec.benchmark for spec in tried} == {get_spec(name).benchmark for name in task_names()}
    assert {spec.condition for spec in tried} == set(all_conditions())


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.slow
def test_an_oracle_scores_one(everything, endpoint, name):
    endpoint.reply = oracle(name)
    output = evaluate([name], "openai", f"{endpoint.model_args},num_concurrent=1")
    metrics = {key.removesuffix(",none"): value for key, value in output["results"][name].items()}
    assert {value for key, value in metrics.items() if "score" in key and "stderr" not in key} == {1}
    assert [key for key, value in metrics.items() if isinstance(value, list) and not key.startswith("record")] == []
    assert all(bool(asked.colours) != name.endswith("_blind") for asked in endpoint.asked)
    assert not any("SECRET" in asked.text for asked in endpoint.asked)


@pytest.mark.parametrize("name", CIRCULAR)
def test_a_constant_letter_scores_nothing_on_rotated_rows(everything, endpoint, name):
    metrics, rows = ask(endpoint, name)
    records = [Record(**row) for row in rows]
    rotated = summarise([record for record in records if record.rotations > 1]).model_dump()
    assert (rotated["score"], rotated["consistency"]) == (0, 0)
    summary = summarise(records).model_dump()
    for metric in ("score", "official_score", "first_rotation_score", "asked_once"):
        assert metrics[metric] == summary[metric]
    assert metrics["first_rotation_score_stderr"] == summary["first_rotation_score_stderr"]


def test_the_suite_runs_four_tasks_and_averages_none(everything, endpoint):
    results = evaluate(["spatial_suite"], "openai", endpoint.model_args, limit=2)["results"]
    assert {name for name in results if "score,none" in results[name]} == {
        "spatialscore",
        "mmsi",
        "spatialmqa",
        "sibench",
    }


def test_sibench_puts_the_text_before_the_frames_and_records_the_sampling(everything, endpoint, monkeypatch):
    monkeypatch.setenv("SPATIAL_TASKS_FRAMES", "4")
    _, [record] = ask(endpoint, "sibench_occlusion")
    text, *frames = endpoint.asked[0].parts
    assert text.startswith("\nYou will receive 4 distinct frames") and len(frames) == 4
    assert record["settings"] == {"frames": 4, "timestamps": False}


COUNTED = [
    "spatialscore",
    "spatialscore_hard",
    "mmsi_overlap",
    "spatialmqa_3shot",
    "sibench_basic_perception",
    "mmsi_blind",
]


def expected_counts():
    tasks = list(map(load_task, COUNTED))
    return sorted(
        sum(len(task.media.open(path)) for path in task.prompt(item).images)
        for task in tasks
        for item in task.items.values()
    )


@pytest.mark.slow
def test_image_counts_at_an_endpoint(everything, endpoint):
    evaluate(COUNTED, "openai", endpoint.model_args)
    assert sorted(len(asked.colours) for asked in endpoint.asked) == expected_counts()
    assert {0, 1, 4, 7, 8, 30, 32} <= set(expected_counts())


@pytest.mark.parametrize("model", ["qwen2_vl", "qwen2_5_vl", "qwen3_vl", "spatial_hf"])
@pytest.mark.slow
def test_image_counts_at_a_local_model(everything, tmp_path, monkeypatch, model):
    from transformers import GenerationMixin

    counts, generate = [], GenerationMixin.generate

    def counting(self, **inputs):
        counts.append(len(inputs.get("image_grid_thw", [])))
        return generate(self, **inputs)

    monkeypatch.setattr(GenerationMixin, "generate", counting)
    folder = tiny_qwen.build(tmp_path / "model", model.replace("spatial_hf", "qwen2_vl"))
    options = "" if model == "spatial_hf" else ",device_map=cpu,min_pixels=3136,max_pixels=50176"
    output = evaluate(COUNTED, model, f"pretrained={folder}{options}", device="cpu")
    assert sorted(counts) == expected_counts()
    assert output["results"]["spatialscore_hard"]["score,none"] == 0.3
