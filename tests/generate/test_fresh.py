"""spatial_fresh: its seeds, its cache, its balance, and its mirror."""

from collections import Counter
from dataclasses import replace
from itertools import count

import numpy as np
import pytest

from spatial_tasks import SpatialTasksError
from spatial_tasks.benchmarks import fresh
from spatial_tasks.checks.text_only import give_away
from spatial_tasks.conditions.mirror import Mirror
from spatial_tasks.conditions.mirror.flipping import flipped
from spatial_tasks.generate.families import FAMILIES as EVERY_FAMILY
from spatial_tasks.generate.rooms import Room
from spatial_tasks.generate.stream import ask, in_equal_shares
from spatial_tasks.tasks import load_task
from support.command import refusal
from support.generated import shrink_generated_tests
from support.runs import right_at, write_run

FAMILIES = {name: EVERY_FAMILY[name] for name in fresh.Fresh.recipe.families}


@pytest.fixture(scope="module")
def made():
    rooms = (Room(f"balance-{number}").scene() for number in count())
    return list(in_equal_shares(rooms, FAMILIES, range(1610), per_scene=24, turns=2))


@pytest.fixture
def few(monkeypatch):
    shrink_generated_tests(monkeypatch)


def test_the_words_give_nothing_away(made):
    """perf/generator_balance.py does the same with 10,000 questions."""
    found = give_away(one.item for one in made)
    assert abs(found["above_chance"]) < 0.03 and found["commonest"] - found["chance"] < 0.03
    assert [name for name, family in found["breakdowns"]["family"].items() if family["is_clear"]] == []
    assert set(Counter(one.item.categories["family"] for one in made).values()) == {70}


def test_every_family_has_several_wordings_and_forms(made):
    for family in FAMILIES:
        items = [one.item for one in made if one.item.categories["family"] == family]
        assert len({item.kind for item in items}) > 1 or family == "view_identification"
        assert len({tuple(item.question.split(". ")[-1].split()[:3]) for item in items}) > 2, family


def test_the_mirror_asks_only_of_images_without_marks(made):
    left_out = Mirror.left_out(fresh.BENCHMARK, [one.item for one in made])
    asked = [one for one in made if one.item.id not in left_out]
    assert all(drawing.view and not drawing.ending for one in asked for drawing in one.drawings.values())
    assert len(asked) > len(made) / 3
    # The opposite of a false pose is not a true one, and a side whose opposite is not offered would never be right.
    assert not any(one.item.kind == "yesno" and "extrinsics" in one.item.id for one in asked)
    offered = (" ".join(one.item.options.values()) for one in asked if one.item.options)
    assert all(text.count("left") == text.count("right") for text in offered)


def test_the_mirror_has_the_golds_of_the_mirrored_room():
    """A family draws the same words for a room and for its mirror image, so the two golds can be compared."""
    checked = Counter()
    for name in range(12):
        scene = Room(f"mirror-{name}").scene()
        for pair in zip(*(asked_of(one) for one in (scene, mirrored(scene))), strict=True):
            if all(pair) and not Mirror.left_out(fresh.BENCHMARK, [pair[0]]):
                ours, true = flipped(pair[0], fresh.BENCHMARK), pair[1]
                if ours.options:
                    assert ours.options[ours.gold] == true.options[true.gold]
                else:  # A yes/no question keeps its words, and the mirrored room's question may name the other side.
                    assert (ours.gold == true.gold) == (ours.question == true.question)
                checked[ours.categories["family"]] += 1
    assert all(checked[name] > 3 for name in SIDED)


SIDED = (
    "relative_position",
    "object_perspective",
    "across_views",
    "multi_step",
    "camera_motion",
    "view_identification",
)


def asked_of(scene):
    return [made and made.item for made in (ask(scene, FAMILIES[name]) for name in SIDED)]


def mirrored(scene):
    flip = np.array([-1, 1, 1])
    things = {
        one: replace(one, centre=one.centre * flip, axes=one.axes * flip * [[1], [-1], [1]]) for one in scene.things
    }

    def view_of(view):
        camera = replace(
            view.camera, position=view.camera.position * flip, rotation=view.camera.rotation * flip * flip[:, None]
        )
        seen = {
            things[one]: sight._replace(box=(640 - sight.box[2], sight.box[1], 640 - sight.box[0], sight.box[3]))
            for one, sight in view.seen.items()
        }
        return replace(view, camera=camera, sightings=lambda: seen)

    return replace(scene, things=list(things.values()), views=list(map(view_of, scene.views)))


def test_a_seed_changes_only_on_purpose(few):
    """If this fails, raise the generator's VERSION and that of the tasks, and put the new value here."""
    assert load_task("spatial_fresh").origin.data_revision == "seed-0:generator-1:6f275921"


def test_a_new_seed_gives_a_new_test_and_is_recorded(few, monkeypatch):
    first = load_task("spatial_fresh")
    monkeypatch.setenv("SPATIAL_TASKS_SEED", "7")
    second = load_task("spatial_fresh")
    assert second.origin.data_revision.startswith("seed-7:generator-1:")
    assert not first.items.keys() & second.items.keys()
    assert all(item.cluster.startswith("test-v1-7-") for item in second.items.values())
    [path] = next(item.media for item in first.items.values() if "homography" not in item.id and len(item.media) == 1)
    assert second.media.open(path)[0].width > 500  # A report can so show the images of a run with any seed.


@pytest.mark.parametrize("seed", ["-1", "1.5", "abc", "1-2"])
def test_a_bad_seed_is_refused(monkeypatch, seed):
    monkeypatch.setenv("SPATIAL_TASKS_SEED", seed)
    with pytest.raises(SpatialTasksError, match="SPATIAL_TASKS_SEED is"):
        load_task("spatial_fresh")


def test_a_damaged_file_of_questions_is_made_again(few, tmp_path):
    before = load_task("spatial_fresh").items
    [file] = (tmp_path / "cache/fresh").glob("*.json")
    file.write_bytes(file.read_bytes()[:500])
    assert load_task("spatial_fresh").items == before


def test_examples_come_from_other_rooms(small_fresh):
    task = load_task("spatial_fresh_3shot")
    for item in task.items.values():
        examples = task.prompt(item).images[: -len(item.media)]
        assert len(examples) == 3 and all(path.startswith("example-") for path in examples)


def test_runs_on_two_seeds_stay_two_runs_and_are_not_paired(few, spatial_tasks, tmp_path, monkeypatch):
    for seed in (0, 7):
        monkeypatch.setenv("SPATIAL_TASKS_SEED", str(seed))
        write_run(tmp_path / f"runs/{seed}.jsonl", "spatial_fresh", right_at(0.5), model="m")
    monkeypatch.delenv("SPATIAL_TASKS_SEED")
    assert [run["n"] for run in spatial_tasks("table", tmp_path / "runs", "--json")["runs"]] == [23, 23]
    assert "share no test seed" in refusal(
        spatial_tasks, "compare", tmp_path / "runs/0.jsonl", tmp_path / "runs/7.jsonl"
    )
    published = spatial_tasks("publish", tmp_path / "runs/7.jsonl", "--repo", "a/b", "--dry-run", "-o", tmp_path / "p")
    assert "spatial_fresh_seed7_partial-" in published
