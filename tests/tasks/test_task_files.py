"""The YAML files, held against the benchmarks' own lists."""

import json
import os
from pathlib import Path

import pytest

from spatial_tasks.benchmarks import get_benchmark
from spatial_tasks.catalog.folder import task_files
from spatial_tasks.catalog.specs import expand_suites, generation_settings, get_spec, task_names
from spatial_tasks.hosts.lmms.index import our_index
from spatial_tasks.tasks import load_task
from support.host import task_manager

SPECS = [get_spec(name) for name in task_names()]
WHOLE = {(spec.benchmark, spec.subset): spec for spec in SPECS if not spec.part and not spec.condition}
SNAPSHOT = Path(__file__).with_name("prompts.json")


def family(whole):
    return [spec for spec in SPECS if WHOLE[spec.benchmark, spec.subset] is whole]


@pytest.mark.parametrize("spec", SPECS, ids=lambda spec: spec.name)
@pytest.mark.needs_host
def test_every_task_loads_in_the_host_under_its_own_name(everything, spec):
    [(name, task)] = task_manager().load_task_or_group(spec.name).items()
    whole = WHOLE[spec.benchmark, spec.subset]
    ending = spec.condition or "".join(get_benchmark(spec.benchmark).part_name(*part) for part in spec.part.items())
    assert name == task.config.task == task.task_docs[0]["task"] == f"{whole.name}_{ending}".rstrip("_")
    assert task.config.generation_kwargs["until"] == []
    assert task.config.generation_kwargs == generation_settings(spec.name)
    assert (task.config.generation_kwargs["max_new_tokens"] == 4096) == (spec.condition == "cot")
    assert task.VERSION == spec.version >= whole.version
    assert ("consistency" in task.aggregation()) == (spec.condition in ("circular", "mirror"))


@pytest.mark.parametrize(
    ("name", "breakdowns"),
    [
        ("spatialscore", ["category", "sub_task"]),
        *((name, ["category"]) for name in ("spatialscore_2025", "spatialscore_hard", "spatialscore_vgbench", "mmsi")),
        ("spatialmqa", ["perspective", "axis"]),
        ("sibench", ["setting", "level"]),
        ("spatial_fresh", ["category", "family"]),
    ],
)
def test_every_category_is_a_part_and_the_parts_add_up(name, breakdowns):
    whole = get_spec(name)
    for breakdown in breakdowns:
        parts = {spec.part[breakdown]: spec.rows for spec in family(whole) if breakdown in spec.part}
        assert set(parts) == set(get_benchmark(whole.benchmark).breakdowns[breakdown])
        assert sum(parts.values()) == whole.rows


def test_every_whole_task_has_its_conditions():
    for whole in (whole for whole in WHOLE.values() if whole.name not in ("spatial_probe", "spatialmqa_train")):
        circular = whole.name.startswith("spatialscore") or whole.name in ("mmsi", "spatialmqa")
        wanted = {"blind", "cot", *["circular"] * circular, *["mirror"] * (whole.name != "spatialscore_vgbench")}
        assert {spec.condition for spec in family(whole)} >= wanted
    assert expand_suites(["spatial_suite"]) == ["spatialscore", "mmsi", "spatialmqa", "sibench"]


@pytest.mark.needs_host
def test_our_quick_index_is_the_hosts_own():
    assert our_index() == task_manager().task_index
    assert len(task_files()) == len(list(next(iter(task_files().values())).parents[1].glob("*/**/[!_]*.yaml")))


def test_prompts_change_only_on_purpose(everything):
    """To accept a change, raise the task's version and run with UPDATE_SNAPSHOTS=1."""
    prompts = {}
    for spec in (spec for spec in SPECS if not spec.part):
        task = load_task(spec.name)
        items = sorted(task.items.values(), key=lambda item: item.id)
        # One question of each form, or one in all where a condition only changes the form.
        forms = {
            (i.kind, i.raw.get("instruction"), i.raw.get("source"), i.media[0][:5] == "data_"): i for i in items[::-1]
        }
        for item in list(forms.values())[: 1 if spec.condition else None]:
            request = task.requests([item])[-1]
            parts = [part if isinstance(part, str) else [part.path] for part in task.prompt(request).parts]
            prompts[f"{spec.name} v{spec.version} {item.id}"] = parts
    if os.environ.get("UPDATE_SNAPSHOTS"):
        SNAPSHOT.write_text(
            "{\n" + ",\n".join(f"{json.dumps(k)}: {json.dumps(v)}" for k, v in prompts.items()) + "\n}\n"
        )
    assert prompts == json.loads(SNAPSHOT.read_text())
