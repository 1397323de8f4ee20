"""Which process asks which requests, in which order and in which batches."""

import random
from collections import Counter
from itertools import groupby
from types import SimpleNamespace

import pytest

from spatial_tasks import evaluate
from spatial_tasks.options import TaskOptions
from spatial_tasks.running.delivery import Delivery
from spatial_tasks.running.model import Traits
from spatial_tasks.running.shares import in_turns, requests_in, shares
from spatial_tasks.tasks import load_task
from support import colours
from support.files import jsonl, read_jsonl, write


@pytest.fixture
def task_of(tmp_path):
    """Makes a task that has so many questions about each file, and its rows. Videos are a category of their own."""

    def call(counts, condition=""):
        paths = [path for path, count in counts.items() for _ in range(count)]
        rows = [
            {"id": n, "question": f"Where is the {'very ' * (n % 7)}big box?", "kind": "choice", "media": [path]}
            | {"options": ["left", "right", "above"], "gold": "A", "categories": {"file": path[-3:]}}
            for n, path in enumerate(paths)
        ]
        write(tmp_path / "own/rows.jsonl", jsonl(rows))
        write(tmp_path / "own/own.yaml", b"task: own\nitems: rows.jsonl")
        task = load_task(f"own{condition}", TaskOptions.from_environment(task_path=tmp_path / "own", frames=8))
        return task, task.requests(task.items.values())

    return call


def random_counts(seed, files):
    chance = random.Random(seed)
    return {f"{n}.{chance.choice(['png', 'png', 'mp4'])}": chance.choice([1, 1, 1, 2, 5, 12]) for n in range(files)}


def files_in_turn(requests):
    return [path for path, _ in groupby(request.item.media[0] for request in requests)]


@pytest.mark.parametrize("condition", ["", "_circular", "_mirror"])
@pytest.mark.parametrize("seed", range(6))
def test_each_request_is_asked_once_and_each_question_in_one_piece(task_of, seed, condition):
    task, rows = task_of(random_counts(seed, files=1 + seed**2), condition)
    for processes in (1, 2, 3, 8):
        every = list(map(requests_in, shares(task, rows, processes, repeats=2)))
        names = sorted(request.name for share in every for request in share)
        assert names == sorted(f"{item.id}:{item.rotation}:{repeat}" for item in rows for repeat in (0, 1))
        pieces = [id_ for share in every for id_, _ in groupby(request.item.id for request in share)]
        assert len(pieces) == len(task.items)
        assert sum(map(bool, every)) == min(processes, len(task.items))


@pytest.mark.parametrize("processes", [1, 2, 5])
@pytest.mark.parametrize("seed", range(3))
def test_a_file_is_shown_in_one_stretch_and_the_loads_are_even(task_of, seed, processes):
    task, rows = task_of(counts := random_counts(seed, files=100))
    every = list(map(requests_in, shares(task, rows, processes)))
    assert sorted(path for share in every for path in files_in_turn(share)) == sorted(counts)
    loads = [sum(1 + (8 if one.item.media[0].endswith("mp4") else 1) for one in share) for share in every]
    assert max(loads) <= 1.05 * min(loads)


@pytest.mark.parametrize(
    ("counts", "sizes"),
    [
        ({"a.mp4": 40}, [20, 20]),
        ({"a.mp4": 40, "b.mp4": 40, "c.mp4": 40}, [60, 60]),
        ({"a.mp4": 4, "b.mp4": 4, "c.mp4": 4}, [8, 4]),
        ({"a.mp4": 2, "b.png": 4, "c.png": 5}, [2, 9]),
    ],
)
def test_a_group_is_split_only_where_it_would_overload_a_process(task_of, counts, sizes):
    assert [len(requests_in(share)) for share in shares(*task_of(counts), 2)] == sizes


def test_the_start_of_a_run_has_large_groups_in_proportion(task_of):
    task, rows = task_of({f"{n}.mp4": 10 for n in range(40)} | {f"{n}.png": 1 for n in range(400)})
    for share in shares(task, rows, 2):
        for length in (100, 200, 300):
            kinds = Counter(request.item.categories["file"] for request in requests_in(share)[:length])
            assert kinds["mp4"] == pytest.approx(length / 2, abs=10)


@pytest.mark.parametrize("reason", ["budget", "blind", "probe"])
def test_the_tasks_order_is_kept(task_of, reason):
    task = load_task("spatial_probe") if reason == "probe" else None
    task = task or task_of(random_counts(0, files=20), "_blind" if reason == "blind" else "")[0]
    rows = task.requests(task.items.values())
    every = shares(task, rows, 2, has_budget=reason == "budget")
    assert [[request.item for [request] in share] for share in every] == [rows[0::2], rows[1::2]]


def test_one_process_keeps_the_order_of_questions_that_share_nothing(task_of):
    task, rows = task_of({f"{n}.{'png' if n % 3 else 'mp4'}": 1 for n in range(30)})
    assert [request.item for request in requests_in(shares(task, rows, 1)[0])] == rows


@pytest.mark.parametrize("processes", [1, 2, 3, 8])
@pytest.mark.parametrize("files", [1, 3, 60])
def test_a_host_that_deals_in_turn_gives_each_process_all_of_its_share_that_fits(task_of, files, processes):
    task, rows = task_of(random_counts(files, files))
    every = shares(task, rows, processes)
    asked = in_turns(every)
    assert sorted(request.item.id for request in asked) == sorted(task.items)
    for rank, share in enumerate(map(requests_in, every)):
        dealt = asked[rank::processes]
        assert dealt[: len(share)] == share[: len(dealt)]


@pytest.mark.parametrize("batch_size", [1, 4])
def test_batches_are_sorted_by_size_without_parting_a_group(task_of, batch_size):
    task, rows = task_of(counts := random_counts(1, files=100))
    model = SimpleNamespace(traits=Traits("local", batch_size, pads_batches=True))
    delivery = Delivery(task, shares(task, rows, 1)[0], model, {}, None)
    batches = delivery.batches()
    asked = [delivery.requests[name] for batch in batches for name in batch]
    assert sorted(files_in_turn(asked)) == sorted(counts)
    assert {len(batch) for batch in batches[:-1]} == {batch_size}
    longest = [
        max(len(request.item.question) for request in group)
        for _, group in groupby(asked[: 12 * batch_size], lambda request: request.item.media)
    ]
    assert longest[:-1] == sorted(longest[:-1], reverse=True)


def colour_in(conversation):
    [image] = [part["image"] for part in conversation[0]["content"] if part["type"] == "image"]
    return list(colours.COLOURS)[list(colours.COLOURS.values()).index(image.getpixel((0, 0)))]


def test_evaluate_chooses_and_records_in_the_tasks_order_and_asks_by_image(tmp_path):
    folder, seen = colours.write_task(tmp_path / "own", images=4), []

    def model(conversations):
        seen.extend(replies := list(map(colour_in, conversations)))
        return replies

    evaluate(model, "colours", name="m", task_path=folder, limit=20, output=tmp_path / "runs")
    assert (len(seen), len(list(groupby(seen)))) == (20, 4)
    records = read_jsonl(*tmp_path.glob("runs/m/*.jsonl"))
    first = list(load_task("colours", TaskOptions.from_environment(task_path=folder)).items)[:20]
    assert [(record["id"], record["score"]) for record in records] == [(id_, 1) for id_ in first]


@pytest.mark.parametrize("colour", ["red", "green"])
def test_an_image_that_crashes_the_model_fails_only_its_own_questions(tmp_path, colour):
    def model(conversations):
        return [1 / 0 if colour_in(one) == colour else "A" for one in conversations]

    folder = colours.write_task(tmp_path / "own", size=24, images=2)
    evaluate(model, "colours", name="m", task_path=folder, output=tmp_path / "runs")
    assert sum(record["failed"] for record in read_jsonl(*tmp_path.glob("runs/m/*.jsonl"))) == 12
