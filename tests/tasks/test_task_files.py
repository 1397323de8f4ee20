"""The YAML files, and the names that they offer."""

import json
import os
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest

from spatial_tasks import SpatialTasksError
from spatial_tasks.benchmarks import get_benchmark
from spatial_tasks.benchmarks.description import Description
from spatial_tasks.catalog.folder import task_files, yaml_folder
from spatial_tasks.catalog.names import expand_suites, matching, offers_of, our_offers, shipped_descriptions
from spatial_tasks.catalog.specs import check_offered, get_spec, known_names
from spatial_tasks.conditions import get_condition
from spatial_tasks.data.host_files import host_file, host_settings
from spatial_tasks.hosts.lmms.index import our_index, ours_among
from spatial_tasks.hosts.lmms.task_files import include_folder
from spatial_tasks.tasks import load_task
from support.files import write

SPECS = [get_spec(name, task_path=()) for name, offer in our_offers().items() if offer.whole.name in task_files()]
WHOLE = [spec for spec in SPECS if spec.name == spec.whole_task]
SNAPSHOT = Path(__file__).with_name("prompts.json")


@cache
def task_manager():
    """As a run builds it, but without the host's own tasks, which take seconds to index."""
    from lmms_eval.tasks import TaskManager

    from spatial_tasks.hosts.lmms.registration import register

    register()
    return TaskManager(include_path=str(yaml_folder()), include_defaults=False)


@pytest.mark.parametrize("name", [*task_files(), "mmsi_msr", "sibench_cot", "spatialmqa_left_right_circular"])
@pytest.mark.needs_host
def test_a_task_loads_in_the_host_under_its_own_name(everything, name):
    spec = get_spec(name)
    [(loaded_as, task)] = task_manager().load_task_or_group(name).items()
    assert name == loaded_as == task.config.task == task.task_docs[0]["task"]
    assert task.config.generation_kwargs["until"] == []
    assert task.config.generation_kwargs == spec.generation
    assert (task.config.generation_kwargs["max_new_tokens"] == 4096) == (spec.condition == "cot")
    assert spec.version == task.VERSION
    assert ("consistency" in task.aggregation()) == (spec.condition == "circular")


def test_a_name_means_one_task_and_a_part_is_named_as_its_metric_is():
    wholes = [*(our_offers()[name].whole for name in task_files()), *shipped_descriptions()]
    assert sum(len(list(offers_of(whole))) for whole in wholes) == len(our_offers())
    for spec in SPECS:
        part = [get_benchmark(spec.benchmark).part_name(*category) for category in spec.part.items()]
        assert spec.name == "_".join(filter(None, [spec.whole_task, *part, spec.condition]))


@pytest.mark.parametrize(
    ("name", "breakdowns"),
    [
        ("spatialscore", ["category", "sub_task"]),
        *((name, ["category"]) for name in ("spatialscore_2025", "spatialscore_hard", "spatialscore_vgbench", "mmsi")),
        ("spatialmqa", ["perspective", "axis"]),
        ("sibench", ["setting", "level"]),
        *((name, ["category", "family"]) for name in ("spatial_fresh", "spatial_fresh_hard")),
        ("spatial_fresh_video", ["category", "family", "level"]),
    ],
)
def test_every_category_is_a_part_and_the_parts_add_up(name, breakdowns):
    whole = get_spec(name)
    for breakdown in breakdowns:
        parts = {
            spec.part[breakdown]: spec.rows for spec in SPECS if spec.whole_task == name and breakdown in spec.part
        }
        assert set(parts) == set(get_benchmark(whole.benchmark).breakdowns[breakdown])
        assert sum(parts.values()) == whole.rows


@pytest.mark.needs_host
def test_each_description_names_tasks_and_a_metric_that_the_host_has():
    for whole in shipped_descriptions():
        description = Description.model_validate(whole.description)
        for name in description.host_task:
            metrics = [one["metric"] for one in host_settings(host_file(name, ()))["metric_list"]]
            assert description.host_metric in metrics, name


def test_every_benchmark_has_the_general_conditions():
    names = [f"{spec.name}_{condition}" for spec in WHOLE for condition in ("blind", "circular", "cot", "mirror")]
    lacking = [name for name in names if name not in our_offers() and not name.startswith("spatial_probe")]
    assert lacking == ["spatial_fresh_hard_mirror", "spatial_fresh_video_mirror", "spatialscore_vgbench_mirror"]
    assert expand_suites(["spatial_suite"]) == ["spatialscore", "mmsi", "spatialmqa", "sibench"]


@pytest.mark.parametrize(
    ("part", "condition"),
    [("mmsi_msr", "blind"), ("sibench_planning", "circular"), ("spatialmqa_left_right", "2shot"), ("mmsi_msr", "cot")],
)
def test_a_part_under_a_condition_is_asked_as_it_is_within_the_whole(everything, part, condition):
    combined = load_task(f"{part}_{condition}")
    whole = load_task(f"{combined.spec.whole_task}_{condition}")
    assert list(combined.items) == list(load_task(part).items)
    assert len(combined.items) < len(whole.items)
    assert combined.spec.generation == whole.spec.generation
    requests = combined.requests(combined.items.values())
    assert requests == whole.requests(whole.items[id_] for id_ in combined.items)
    assert list(map(combined.prompt, requests)) == list(map(whole.prompt, requests))


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("spatial_probe_blind", "spatial_probe checks a wrapper and not a model"),
        ("sibench_overlap", "needs several views of one scene .* Choose one of _blind, .*, _shuffled.$"),
        ("mmsi_blind_cot", "Conditions cannot be combined"),
        ("mmsi_msr_circular_circular", "Conditions cannot be combined"),
        ("spatialmqa_train_1shot", "needs a separate training split"),
        ("spatialscore_vgbench_mirror", "flipped, which spatialscore_vgbench lacks"),
        ("spatialscore_vgbench_point_tracking_circular", "can be rotated, .* Choose one of _blind, _cot.$"),
        ("mmsi_one_frame", "_one_frame needs questions about a video, which mmsi lacks"),
        ("sibench_height_shuffled", "_shuffled needs questions about a video, which sibench_height lacks"),
        ("sibench_one_frame_cot", "Conditions cannot be combined"),
        ("spatial_suite_blind", "Add it to each of its tasks: spatialscore, mmsi"),
    ],
)
def test_a_combination_that_makes_no_sense_is_refused_with_the_reason(name, reason):
    for refuse in (get_spec, check_offered):
        with pytest.raises(SpatialTasksError, match=f"^{name} is not offered. .*{reason}"):
            refuse(name)


@pytest.mark.parametrize("name", ["mmsi_bench", "mmsi_bench_blind", "MMBench_circular"])
def test_a_name_that_may_be_the_hosts_is_left_to_it(name):
    assert check_offered(name) is None
    with pytest.raises(SpatialTasksError, match="no task named"):
        get_spec(name)


def test_a_part_whose_data_has_no_options_is_refused_once_it_is_read(everything):
    with pytest.raises(SpatialTasksError, match="can be rotated, which sibench_height lacks"):
        load_task("sibench_height_circular")


@pytest.mark.parametrize("name", ["spatialscore_hard", "spatialscore_vgbench"])
def test_on_real_rows_a_part_has_the_conditions_that_can_ask_it(real_data, name):
    task = load_task(name)
    items, benchmark = list(task.items.values()), task.benchmark
    circular = get_condition("circular")(benchmark, items)
    suited = {"circular": [item for item in items if len(circular.requests(item)) > 1]}
    for condition in ("mirror", "one_frame", "shuffled"):
        left_out = get_condition(condition).left_out(benchmark, items)
        suited[condition] = [item for item in items if item.id not in left_out]
    for part in our_offers()[name].whole.parts:
        for condition, questions in suited.items():
            has_some = any(part.category.items() <= item.categories.items() for item in questions)
            assert (f"{name}_{part.name}_{condition}" in our_offers()) == has_some


@pytest.mark.parametrize(
    ("pattern", "names"),
    [
        ("mmsi_motion_*", ["mmsi_motion_cam", "mmsi_motion_obj"]),
        ("mmsi*_blind", ["mmsi_blind"]),
        ("mmsi_motion_*_blind", ["mmsi_motion_cam_blind", "mmsi_motion_obj_blind"]),
    ],
)
def test_a_wildcard_takes_parts_under_conditions_only_if_it_matches_nothing_else(pattern, names):
    assert matching(pattern, our_offers()) == names


@pytest.mark.needs_host
def test_our_quick_index_is_what_the_host_makes_of_the_include_folder():
    theirs = task_manager()._get_task_and_group(str(include_folder()))
    assert {name: entry["type"] for name, entry in theirs.items()} == {
        name: entry["type"] for name, entry in our_index().items()
    }
    assert ours_among(known_names(), theirs) == known_names()


def test_processes_that_start_at_once_get_one_whole_include_folder():
    code = (
        "from spatial_tasks.hosts.lmms.task_files import include_folder\n"
        "folder = include_folder()\n"
        "print(folder, sum(file.stat().st_size for file in folder.glob('*.yaml')))"
    )
    processes = [subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE, text=True) for _ in range(3)]
    printed = {process.communicate()[0].strip() for process in processes}
    folder = include_folder()
    assert printed == {f"{folder} {sum(file.stat().st_size for file in folder.glob('*.yaml'))}"}


def test_the_include_folder_needs_no_writable_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SPATIAL_TASKS_CACHE", str(write(tmp_path / "a_file", b"")))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    assert {file.stem for file in include_folder().glob("*.yaml")} == set(known_names())


def form_of(item):
    is_video = item.media[0].startswith(("data_", "clip:"))
    return item.kind, item.raw.get("instruction"), item.raw.get("source"), is_video


def test_prompts_change_only_on_purpose(everything):
    """To accept a change, raise the task's version and run with UPDATE_SNAPSHOTS=1."""
    prompts = {}
    for spec in (spec for spec in SPECS if not spec.part):
        task = load_task(spec.name)
        items = sorted(task.items.values(), key=lambda item: item.id)
        # One question of each form, or one in all where a condition only changes the form.
        forms = {form_of(item): item for item in items[::-1]}
        for item in list(forms.values())[: 1 if spec.condition else None]:
            request = task.requests([item])[-1]
            parts = [part if isinstance(part, str) else [part.path] for part in task.prompt(request).parts]
            prompts[f"{spec.name} v{spec.version} {item.id}"] = parts
    if os.environ.get("UPDATE_SNAPSHOTS"):
        SNAPSHOT.write_text(
            "{\n" + ",\n".join(f"{json.dumps(k)}: {json.dumps(v)}" for k, v in prompts.items()) + "\n}\n"
        )
    assert prompts == json.loads(SNAPSHOT.read_text())
