"""The mirror: how a question is rewritten, which are left out, and what is reported."""

import io
import json

import pytest
from PIL import Image, ImageOps

from spatial_tasks import SpatialTasksError
from spatial_tasks.benchmarks import get_benchmark, mmsi
from spatial_tasks.conditions.mirror import Mirror
from spatial_tasks.conditions.mirror.flipping import flipped, must_change
from spatial_tasks.conditions.mirror.sides import exchanged, meaning
from spatial_tasks.item import Item
from spatial_tasks.tasks import load_task
from support.files import HARD_ROWS, MQA_ROWS, encoded, jsonl, read_jsonl, shared, write
from support.runs import write_run

OWN = get_benchmark("items").at("")
OWN.settings = dict
MQA = "spatialmqa_mirror"


def item(question, options=None, gold="A", **fields):
    options = dict(zip("ABCD", options, strict=False)) if isinstance(options, list) else options
    fields = {"kind": "choice" if options else "yesno", "media": ("a.png",)} | fields
    return Item(id="0", cluster="0", question=question, options=options, gold=gold, **fields)


@pytest.mark.parametrize(
    ("asked", "again"),
    [
        (item("Where is the cup?", ["left", "Right.", "up"]), item("Where is the cup?", ["left", "Right.", "up"], "B")),
        (item("Where is it?", ["left", "right", "up"], "C"), item("Where is it?", ["left", "right", "up"], "C")),
        (
            item("Is the leftmost cat to the left or to the right of the dog's LEFT paw?", ["left", "right"]),
            item("Is the rightmost cat to the left or to the right of the dog's RIGHT paw?", ["left", "right"], "B"),
        ),
        (
            item("Is the bright cup left of the upright jar?", gold="no"),
            item("Is the bright cup right of the upright jar?", gold="no"),
        ),
        (
            item(
                "Which way?\n(A) front-left\n(B) back left\n(C) Front right\nChoose the right answer.",
                ["front-left", "back left", "Front right"],
            ),
            item(
                "Which way?\n(A) front-left\n(B) back right\n(C) Front right\nChoose the right answer.",
                ["front-left", "back right", "Front right"],
                "C",
            ),
        ),
        (item("Which way?", ["up", "turn left", "down"]), item("Which way?", ["up", "turn right", "down"])),
        (
            item("Where?", {"left_of": "left_of", "below": "below"}, "below"),
            item("Where?", {"right_of": "right_of", "below": "below"}, "below"),
        ),
        (
            item("Which is nearer, the cup on the left or the right plate?", ["cup", "plate"]),
            item("Which is nearer, the cup on the right or the left plate?", ["cup", "plate"]),
        ),
        (
            item("Does it face left or right?", kind="phrase", gold="left"),
            item("Does it face left or right?", kind="phrase", gold="right"),
        ),
        (
            item("How many are on the left?", kind="count", gold=2),
            item("How many are on the right?", kind="count", gold=2),
        ),
        (
            item(
                "What is on the left?",
                ["cup", "jar"],
                raw={"prompt": "<image> What is on the left?\nA. cup\nB. jar\nAnswer with a letter."},
            ),
            item(
                "What is on the right?",
                ["cup", "jar"],
                raw={"prompt": "<image> What is on the right?\nA. cup\nB. jar\nAnswer with a letter."},
            ),
        ),
    ],
)
def test_left_and_right_are_exchanged(asked, again):
    assert Mirror.left_out(OWN, [asked]) == {}
    assert flipped(asked, OWN) == again


@pytest.mark.parametrize(
    ("question", "reason"),
    [
        ("Where is the letter d relative to the letter k?", "lettering"),
        ("Does the hour hand point left of the 6?", "lettering"),
        ("Where is player 3?", "lettering"),
        ("Where is the 'EXIT' board?", "lettering"),
        ("Answer with the word that is written on the left.", "lettering"),
        ("Where is the thing at (0.2, 0.7)?", "coordinates"),
        ("Which way along the x-axis did it go?", "coordinates"),
        ("The door is to the northeast. Where is the bed?", "compass points"),
        ("Where is the cup (annotated by the red box)?", "marks in the picture"),
        ("Where is point A?", "marks in the picture"),
        ("After a counterclockwise turn, where is it?", "turning directions"),
        ("Where is the cat in the left image?", "a fixed side or order"),
        ("Where is the second chair?", "a fixed side or order"),
        ("Where is the overtaking lane?", "a fixed side or order"),
        ("Where is the man who has left the room?", "wording"),
        ("Where are the two cakes that are left?", "wording"),
        ("Where is the cat right behind the sofa?", "wording"),
        ("Where is the right angle?", "wording"),
        ("Where is the right tool?", "wording"),
        ("Where is the car with the right of way?", "wording"),
        ("What time is it?", "lettering"),
        ("Which cup is third in the row?", "a fixed side or order"),
        ("Where is the topleft cup?", "wording"),
        ("Wo steht die Tasse, die links ist?", "wording"),
        ("Where is 左边的杯子?", "wording"),
    ],
)
def test_what_the_rule_cannot_exchange_is_left_out(question, reason):
    assert Mirror.left_out(OWN, [item(question, ["near", "far"])])["0"].startswith(reason)


@pytest.mark.parametrize(
    "asked",
    [
        item("How far did the camera turn?", ["30 degrees", "-30 degrees"]),
        item("What is the camera's yaw?", kind="number", unit="deg", gold=30),
        item("Where is it?", ["left", "Left", "right"]),
        item("Where is it?", ["left", "above", "below"]),
        item("What is the corner like?", ["acute", "right", "obtuse"]),
        item("Where is it?", ["LHS", "RHS"]),
        item("Which image has the nearer cup?", ["left", "right"]),
        item("Is it left or right? Answer L or R.", kind="phrase", gold="l"),
        item("Where is it?", ["left", "right"], media=()),
        item("Where is it?", ["left", "up"], "B", raw={"prompt": "Where is it? A. left B. up"}),
        item("Where is it?", ["near", "far"], raw={"prompt": "Look at the left one. Where is it? near, far"}),
    ],
)
def test_other_doubtful_questions_are_left_out(asked):
    assert Mirror.left_out(OWN, [asked])


def own(question, answers, media=("a.png",)):
    """Return a question whose `answers` are a number, a phrase, or options with "|" between them."""
    if not isinstance(answers, str):
        return item(question, kind="number", gold=answers, media=media)
    if "|" in answers:
        return item(question, answers.split("|"), media=media)
    return item(question, kind="yesno" if answers in ("yes", "no") else "phrase", gold=answers, media=media)


TWO_IMAGES, VIDEO = ("a.png", "b.png"), ("a.mp4",)


@pytest.mark.parametrize(
    ("asked", "gold"),
    [
        (own("How far is the door?", 2.5), 2.5),
        (own("How many apples are there? Answer with a single number.", 3), 3),
        (own("How many people are left of the bus?", "1|2|3"), "A"),
        (own("What is the distance between the sofa and the TV?", "1 m|2.5 m"), "A"),
        (own("Is the chair within 2 m of the door?", "yes"), "yes"),
        (own("Are the two red cars the same size?", "no"), "no"),
        (own("The cat is under the table.", "true|false"), "A"),
        (own("Which object is highest?", "lamp|clock|None of the above"), "A"),
        (own("Which cup is second from the left?", "the red one|the blue one"), "A"),
        (own("What colour is the car on the left?", "red"), "red"),
        (own("What's next to the bed?", "a nightstand|a trash can"), "A"),
        (own("Where is the cat?", "on the sofa|under the table"), "A"),
        (own("Where is the mug?", "top left"), "top right"),
        (own("Which hand is the woman holding the phone in?", "left hand|right hand"), "B"),
        (own("If you were the cyclist, where would the bus be?", "left|right|behind"), "B"),
        (own("If I turn 90 degrees to the left, what is in front of me?", "door|window"), "A"),
        (own("Which image has more chairs?", "image 1|image 2", TWO_IMAGES), "A"),
        (own("Which way did the camera move?", "left|right", TWO_IMAGES), "B"),
        (own("Which object appears first?", "sofa|sink", VIDEO), "A"),
        (own("What is the order of appearance?", "sofa, sink|sink, sofa", VIDEO), "A"),
        (own("How do I reach the bed?", "turn left, turn back|turn right, turn back", VIDEO), "B"),
    ],
    ids=lambda value: getattr(value, "question", ""),
)
def test_ordinary_own_questions_are_asked(asked, gold):
    assert Mirror.left_out(OWN, [asked]) == {}
    assert flipped(asked, OWN).gold == gold


@pytest.mark.parametrize(
    "asked",
    [
        # An order of objects.
        own("What is the order of the objects on the table?", "cup, book, lamp|lamp, book, cup"),
        own("What is on the shelf?", "cup, vase|vase, book"),
        own("What is on the shelf?", "cup vase|vase cup"),
        own("What colours are the blocks?", "red green blue|green yellow blue"),
        own("What colours are the cars?", "red blue"),
        own("Are the blocks red, green, blue?", "yes"),
        own("Are the balls placed small to big?", "no"),
        own("Which comes after the cup?", "plate|fork"),
        own("Which cup appears first?", "red|blue"),
        own("What is the appearance order of the cups?", "red, blue|blue, red"),
        own("Does the path go up or down?", "up|down"),
        # A clock position, or another number that is a place.
        own("At what clock position is the dog?", "3|9"),
        own("Where is the dog relative to the man's left hand?", "3|9"),
        own("Is the dog at your nine?", "yes"),
        own("What is the position of the red cup?", 3),
        own("How many seats in is the man?", 2),
        own("Is seat two near windows?", "yes"),
        own("How far is the cat from the side of the image?", 30),
        own("How far did the camera turn?", 30),
        # A side by another name.
        own("Which wheel is flat?", "FL|FR|RL|RR"),
        own("Which wheel is left of the box?", "FL|FR"),
        own("Which side of the boat is the man on?", "port|starboard"),
        own("Is the boat to port?", "yes"),
        own("Which side of the boat is visible?", "red|green"),
        own("Is the cup on the fork side of the plate?", "yes"),
        item("Which wheel is flat?\nA. FL\nB. FR", ["front left", "front right"]),
        item("Where is the cup?", ["near", "far"], raw={"prompt": "Near means to port. Where is the cup? near, far"}),
        # A grid cell, a third, or a panel.
        own("Which cell has the cat?", "A1|C1"),
        own("Which square has the cat?", "1|3|7"),
        own("Is the cat in square one?", "yes"),
        own("Is the cat in box a?", "yes"),
        own("Which third of the image has the cat?", "first|middle|last"),
        own("Is the cat in the final third?", "yes"),
        own("Which picture has the cat?", "picture 1|picture 2"),
        # A way round, and what is usual.
        own("If I turn 90 degrees, is the door ahead?", "yes"),
        own("Going around the table from the man, who do you reach?", "boy|girl"),
        own("Which way do I turn the lid?", "left|right"),
        own("Which side of the road do cars use here?", "left|right"),
        own("Where should the fork be?", "left|right"),
        own("Is the photo a mirror image?", "no"),
        # A left or right that may be no side of the scene.
        own("Does the picture look right?", "yes"),
        own("What is the right height for the lamp on the left?", 2),
        own("Which is nearer to the camera?", "left|right", TWO_IMAGES),
        own("Is the cup on the left bigger than the cup on the right?", "yes", TWO_IMAGES),
    ],
    ids=lambda asked: asked.question,
)
def test_an_own_question_that_is_not_known_to_be_safe_is_left_out(asked):
    assert list(Mirror.left_out(OWN, [asked])) == ["0"]


def test_a_word_outside_the_vocabulary_stops_only_an_own_question():
    asked = item("Where is the theodolite?", ["left", "right"])
    assert Mirror.left_out(OWN, [asked]) == {"0": "wording that cannot be exchanged"}
    assert Mirror.left_out(get_benchmark("spatialmqa"), [asked]) == {}


def test_other_benchmarks_need_a_side_and_a_plain_unflipped_source(annotations):
    twin = HARD_ROWS[3] | {"index": 70, "index_origin": "X-flip"}
    write(annotations / "spatialscore/SpatialScore-Hard.json", json.dumps([*HARD_ROWS, twin]).encode())
    task = load_task("spatialscore_hard_mirror")
    assert [request.raw["answer"] for request in task.requests(task.items.values())] == ["A", "B"]
    assert (task.left_out["70"], task.left_out["10"]) == ("pictures that we cannot vouch for", "no left or right")


def test_every_real_question_keeps_its_meaning(real_data):
    rows = json.loads(shared("data/mmsi/mmsi_text_1000.json").read_text())
    real = [(mmsi.BENCHMARK, [mmsi._to_item(0, row) for row in rows])]
    real += [
        (task.benchmark, list(task.items.values())) for task in map(load_task, ["spatialmqa", "spatialscore_hard"])
    ]
    for (benchmark, items), size in zip(real, (490, 841, 78), strict=True):
        left_out = Mirror.left_out(benchmark, items)
        assert len(items) - len(left_out) == size
        for one in (one for one in items if one.options and one.id not in left_out):
            two = flipped(one, benchmark)
            assert meaning(two.options[two.gold]) == meaning(exchanged(one.options[one.gold]))
            assert {*map(meaning, two.options.values())} == {meaning(exchanged(text)) for text in one.options.values()}
            assert (one.gold != two.gold) == must_change(one, benchmark) == must_change(two, benchmark)
            assert all(text.strip(" .;") in benchmark.prompt(two).text for text in two.options.values())


@pytest.fixture
def with_lettering(annotations):
    rows = [*MQA_ROWS, MQA_ROWS[0] | {"question": "Where is the letter k?"}]
    write(annotations / "spatialmqa/test.jsonl", jsonl(rows))


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        (lambda request: request.target, {"score": 1, "official_score": 1, "consistency": 1, "kept_answer": 0}),
        (lambda _: "left of", {"unflipped_score": 0.5, "must_change_score": 0, "consistency": 0, "kept_answer": 1}),
        (lambda _: "behind", {"score": 0.25, "consistency": 0.75, "kept_answer": 1}),
        (
            lambda request: ["right of", "left of"][request.rotation],
            {"score": 0, "consistency": 0.75, "kept_answer": 0},
        ),
        (lambda _: "No idea.", {"score": 0, "consistency": 0, "kept_answer": 0, "left_out": 0.2}),
    ],
)
def test_metrics(with_lettering, tmp_path, spatial_tasks, reply, expected):
    summary = spatial_tasks("score", write_run(tmp_path / "a.jsonl", MQA, reply), "--json")
    assert {name: summary[name] for name in expected} == pytest.approx(expected)
    assert (summary["n"], summary["missing"], summary["left_out_by_reason"]) == (4, 0, {"lettering": 1})
    assert "1 of 5 questions are left out, since they have lettering (1)." in summary["notes"]
    assert summary["baselines"] == {"chance": 0.109375, "consistent_guess": 0.1875, "best_constant": 0.25}


def test_a_whole_real_run_is_complete_and_is_compared_with_the_plain_one(real_data, tmp_path, spatial_tasks):
    runs = [write_run(tmp_path / f"{task}.jsonl", task, model="m") for task in ("spatialmqa", MQA)]
    summary = spatial_tasks("score", runs[1], "--json")
    assert (summary["n"], summary["expected"], summary["complete"], summary["published"]) == (841, 841, True, None)
    assert spatial_tasks("compare", *runs, "--json")["comparisons"][0]["n"] == 841


def test_a_constant_scores_nothing_on_the_demos_left_and_right(tmp_path, spatial_tasks):
    for answer in ("yes", "no", "A"):
        run = write_run(tmp_path / f"{answer}.jsonl", "spatial_demo_mirror", lambda _, answer=answer: answer)
        summary = spatial_tasks("score", run, "--json")
        assert summary["must_change_score"] == summary["breakdowns"]["category"]["Left/right"]["score"] == 0


def test_a_list_of_the_plain_tasks_ids_serves_the_mirror_too(with_lettering, choose_items):
    choose_items("0\n4\n")
    assert [one.id for one in load_task(MQA).selected_items()] == ["0"]
    choose_items("4\n")
    with pytest.raises(SpatialTasksError, match="leaves out every question"):
        load_task(MQA).selected_items()


def test_records_of_other_tasks_do_not_mention_it(tmp_path):
    assert "left_out" not in read_jsonl(write_run(tmp_path / "a.jsonl", "spatial_demo", limit=1))[0]
    assert "left_out" not in load_task("spatial_demo").origin.model_dump_json()


def test_a_photo_is_flipped_as_its_owner_sees_it(tmp_path, monkeypatch):
    exif = Image.Exif()
    exif[0x0112] = 6
    photo = write(tmp_path / "a.png", encoded(Image.effect_mandelbrot((40, 30), (-2, -1, 1, 2), 20), exif=exif))
    write(tmp_path / "own.jsonl", jsonl([item("Where is it?", ["left", "right"]).model_dump()]))
    monkeypatch.setenv("SPATIAL_TASKS_PATH", str(write(tmp_path / "own.yaml", b"task: own\nitems: own.jsonl")))
    task = load_task("own_mirror")
    [shown] = task.media.open(*task.prompt(task.request("0", 1)).images)
    upright = ImageOps.exif_transpose(Image.open(io.BytesIO(photo.read_bytes()))).convert("RGB")
    assert shown.tobytes() == ImageOps.mirror(upright).tobytes()
