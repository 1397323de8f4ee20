import numpy as np
import pytest
from PIL import Image, ImageFilter

from spatial_tasks.benchmarks import get_benchmark
from spatial_tasks.conditions.overlap import draw_overlap, matched_points
from spatial_tasks.item import Item
from spatial_tasks.tasks import load_task
from support.files import MQA_ROWS, jsonl, write


def test_mmsi_rotates_exactly_as_its_authors_do(everything):
    task = load_task("mmsi_circular")
    first, second, *_ = requests = task.requests([task.items["1"]])
    assert (
        first.question == "Where is thing 1?\nOptions: A: Left, then up;, B: Right;, C: Behind;, D: None of the above."
    )
    assert (
        second.question == "Where is thing 1?\nOptions: A: Right;, B: Behind;, C: None of the above., D: Left, then up;"
    )
    assert [request.gold for request in requests] == ["B", "A", "D", "C"]


@pytest.mark.parametrize(
    ("name", "id_", "question", "gold"),
    [
        ("spatialscore_hard_circular", "10", "How many jars?\n(A) 6\n(B) 1\n(C) 2", "A"),
        ("spatialscore_hard_circular", "42", "A: tilt\nB: pan\nWhich was it?", "A"),
        ("spatialscore_hard_circular", "66", "Is the gate open?\n(a) Shut (b) Open", "A"),
        ("spatialscore_circular", "0", "What of thing 0?\n(A) right\n(B) back\n(C) left", "A"),
        ("spatialmqa_circular", "3", "Options: below; on/above. \nOutput: ", "on/above"),
    ],
)
def test_rotation_keeps_the_questions_layout(everything, name, id_, question, gold):
    task = load_task(name)
    second = task.requests([task.items[id_]])[1]
    assert task.prompt(second).text.endswith(question) and second.gold == gold


@pytest.mark.parametrize(
    ("texts", "safe"),
    [
        (["above", "below"], True),
        (["A man", "A dog"], True),
        (["The second image", "The third image"], True),
        (["left", "None of the above"], False),
        (["left", "All three other options"], False),
        (["Point A", "Point B"], False),
        (["A is closer", "B is closer"], False),
        (["no", "yes", "No."], False),
        (["", ""], False),
    ],
)
def test_which_options_can_be_rotated(texts, safe):
    item = Item(
        id="1", question="", kind="choice", options=dict(zip("ABC", texts, strict=False)), gold="A", cluster="1"
    )
    assert get_benchmark("spatialscore_2025").can_rotate(item) == safe


def test_examples_are_seeded_nested_and_never_show_a_test_image(everything):
    images = {}
    for shots in (1, 2, 3):
        task = load_task(f"spatialmqa_{shots}shot")
        prompts = [task.prompt(item) for item in task.items.values()]
        images[shots] = [prompt.images[:-1] for prompt in prompts]
        assert all(p.text.count("senior expert") == 1 and p.text.count("Input: Image:") == shots + 1 for p in prompts)
    assert images[2] == [three[:2] for three in images[3]]
    assert len(set(map(tuple, images[3]))) > 1
    assert "images/3.jpg" not in {path for three in images[3] for path in three}


@pytest.mark.parametrize(
    ("question", "asked"),
    [
        ("Is <image> taken left of <image>?", "Is image 1 taken left of image 2?"),
        ("<image><image>\nWhere is it?", "Where is it?"),
        ("<image>Where is <image 2>?", "Where is image 2?"),
    ],
)
def test_a_literal_placeholder_never_reaches_a_wrapper(annotations, question, asked):
    write(annotations / "spatialmqa/test.jsonl", jsonl([MQA_ROWS[0] | {"question": question}]))
    task = load_task("spatialmqa")
    assert f"Question: {asked}, Options" in task.prompt(task.items["0"]).text


def texture(seed):
    noise = np.random.default_rng(seed).integers(0, 256, (66, 140, 3), dtype=np.uint8)
    return Image.fromarray(noise).resize((700, 330), Image.Resampling.BICUBIC).filter(ImageFilter.SMOOTH)


def test_lines_join_the_same_points_and_unrelated_views_get_none():
    left, right = texture(0).crop((0, 0, 500, 320)), texture(0).crop((200, 10, 700, 330))
    pairs = matched_points(left, right)
    assert len(pairs) == 12
    assert all(np.subtract(start, end) == pytest.approx((200, 10), abs=1) for start, end in pairs)
    assert matched_points(left, texture(1)) == []
    assert draw_overlap(left, right).tobytes() == draw_overlap(left, right).tobytes()
