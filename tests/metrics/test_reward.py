import operator
import random

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from datasets import Dataset

from spatial_metrics import reward
from spatial_metrics.baselines import best_constant, chance
from spatial_metrics.rewards import format_reward, trl_format_reward, trl_reward, verl_reward
from spatial_tasks.item import Item
from spatial_tasks.tasks import load_task
from spatial_tasks.training.export import SCHEMA, item_row


@pytest.mark.parametrize(
    ("reply", "gold", "options", "score"),
    [
        ("<think>A?</think><answer>B</answer>", "(B)", {}, 1),
        ("A B C D", "B", {}, 0),
        ("A, B, C or D", "A", {}, 0),
        ("<think>The answer is B", "B", {}, 0),
        ("It is on the right.", "B", {"options": ["left", "right"]}, 1),
        ("B", "Right", {"options": {"A": "left", "B": "right"}}, 1),
        ("B", 3, {"options": ["2", "3"]}, 1),
        ("B", "B", {"options": [(1, 2), (3, 4)]}, 1),
        ("That is not correct.", "No", {}, 1),
        ("Yes.", True, {}, 1),
        ("The cup is right of the plate.", "no", {"question": "Is the cup left of the plate?"}, 1),
        ("four chairs", 4, {}, 1),
        ("5", "4", {}, 0),
        ("5", "4", {"grading": "mra"}, 0.6),
        ("1200", "1,200", {}, 1),
        ("2.25", 2.0, {}, 0.8),
        ("About 170 cm", "1.72 meters", {}, 1),
        ("0.8 m", 80, {"unit": "cm"}, 1),
        ("3 m", "1.72 m", {"grading": "ratio"}, 1),
        ("no idea", 0, {}, 0),
        ("3", "three", {}, 1),
        # Words with no options.
        *(
            (reply, "left", {}, 1)
            for reply in ("Left.", "<think>Right?</think><answer>left</answer>", "The mug is left.")
        ),
        *((reply, "left", {}, 0) for reply in ("right", "left or right", "left right", "It is not left.")),
        ("The chair", "a chair", {}, 1),
        # Golds as training data writes them.
        *(("B", gold, {}, 1) for gold in ("<answer>B</answer>", "B. right", "(B) right", "$\\boxed{B}$")),
        ("right", "B. right", {"options": ["A. left", "B. right"]}, 1),
        ("3", "<think>Two and one.</think>\n<answer> 3 </answer>", {}, 1),
        ("J", "J", {}, 1),
        # Without options, the gold's own text would be the only one that the reader knows.
        ("left right front", "B. right", {}, 0),
        # A whole number is a measure where the question asks for one, or where it is negative.
        ("301", "300", {"question": "How tall is the door, in centimeters?"}, 1),
        ("3 m", 300, {"question": "How many centimeters tall is the door?"}, 1),
        ("21", 20, {"question": "How far is the door?"}, 1),
        *(
            (reply, 20.0, {"question": question}, score)
            for reply, score in (("21", 0), ("20", 1))
            for question in (
                "How many chairs are there?",
                "Count the chairs.",
                "Look at the room, and please count the chairs.",
                "What is the total number of chairs?",
                "Distances are in meters. How many chairs are near?",
            )
        ),
        *(("-4", gold, {}, 0.6) for gold in ("-5", -5, -5.0)),
        # A range earns what its worse end does.
        ("between 0 and 8", 4, {}, 0),
        ("3 to 5", 4, {}, 0),
        ("0 to 8 m", "4 m", {}, 0),
        ("190-250 cm", "2 m", {}, 0.6),
        ("1.9 m to 250 cm", "2 m", {}, 0.6),
        ("between 2 and 4", "B", {"options": ["2", "3", "4"]}, 0),
    ],
)
def test_reward(reply, gold, options, score):
    assert reward(reply, gold, **options) == score


@pytest.mark.parametrize(
    ("gold", "options"),
    [
        *(
            (gold, None)
            for gold in ("U.S. flag", "The answer is B", "left or right", "no idea", "3 cubits", "2-3", "2,5")
        ),
        *((gold, None) for gold in ("", None, float("nan"), "N/A", "#DIV/0!")),
        ("E", ["x", "y"]),
    ],
)
def test_a_gold_that_cannot_be_understood_is_an_error_and_not_a_zero(gold, options):
    with pytest.raises(ValueError, match="The gold"):
        reward("A", gold, options=options)


def test_options_in_one_string_are_refused():
    with pytest.raises(ValueError, match="one string"):
        reward("A", "A", options='["left", "right"]')


@pytest.mark.parametrize(
    ("reply", "score"),
    [
        ("<think>It is past the plate.</think>\n<answer>B</answer>\n", 1),
        ("It is past the plate.</think><answer>A</answer>", 1),
        ("<answer>B</answer>", 0),
        ("<think> </think><answer>B</answer>", 0),
        ("<think>Hm.</think><answer></answer>", 0),
        ("<think>Hm.</think><answer>A or B</answer>", 0),
        ("<think>Hm.</think><answer>A</answer><answer>B</answer>", 0),
        ("<think>Hm.</think>It is A.<answer>B</answer>", 0),
        ("<think>Hm.</think><answer>B</answer> or A", 0),
    ],
)
def test_format_is_paid_only_with_one_answer(reply, score):
    assert format_reward(reply, "B") == score


def test_a_range_is_not_paid_for_its_format():
    assert [format_reward(f"Hm.</think><answer>{answer}</answer>", "2 m") for answer in ("9 m", "1-3 m")] == [1, 0]


def assistant(content, **more):
    return {"role": "assistant", "content": content, **more}


@pytest.mark.parametrize(
    ("completion", "right", "formatted"),
    [
        ("<think>A?</think><answer>B</answer>", 1, 1),
        ([assistant("<think>A?</think><answer>B</answer>")], 1, 1),
        ([assistant([{"type": "image", "text": None}, {"type": "text", "text": "B"}])], 1, 0),
        ([assistant("<answer>B</answer>", reasoning_content="A?")], 1, 1),
        ([assistant("", reasoning_content="<answer>B</answer>")], 0, 0),
        ([assistant("A", tool_calls=[]), {"role": "tool", "name": "depth", "content": "A"}, assistant("B")], 1, 0),
        ([assistant(None, tool_calls=[]), {"role": "tool", "name": "depth", "content": "B"}], 0, 0),
    ],
)
def test_each_form_of_completion_that_trl_passes(completion, right, formatted):
    passed = {"prompts": ["Which?"], "completion_ids": [[1]], "trainer_state": object(), "log_metric": print}
    for function, score in ((trl_reward, right), (trl_format_reward, formatted)):
        assert function(completions=[completion], answer=["B"], **passed) == [score]


ROWS = [
    {"reply": "right", "answer": "B", "options": {"A": "left", "B": "right", "C": None}, "unit": None},
    {"reply": "C", "answer": "C", "options": {"A": "up", "B": "down", "C": "level"}, "unit": None},
    {"reply": "0.9 m", "answer": "80", "options": None, "unit": "cm"},
    {"reply": "four", "answer": "4", "options": {"A": None, "B": None, "C": None}, "unit": ""},
]


def test_trl_with_a_data_set_of_mixed_kinds():
    columns = Dataset.from_list(ROWS)[:]
    assert trl_reward(columns.pop("reply"), **columns) == [1, 1, 0.8, 1]


def test_trl_takes_the_question_from_the_prompt_and_the_gold_from_solution():
    question = [{"type": "image"}, {"type": "text", "text": "How tall is the door in cm?"}]
    prompt = [{"role": "system", "content": "Answer in meters."}, {"role": "user", "content": question}]
    assert trl_reward(["3.01 m"], prompts=[prompt], solution=["<answer>300</answer>"]) == [1]
    with pytest.raises(ValueError, match="column of golds 'answer'"):
        trl_reward(["3"], label=["3"])


def test_ms_swift_passes_the_question_in_messages_that_end_with_the_reply():
    replies = ["3.01 m", "3 cm"]
    asked = {"role": "user", "content": "<image>How tall is the door in cm?"}
    passed = {"messages": [[asked, assistant(reply)] for reply in replies], "trainer_state": object()}
    assert trl_reward(replies, solution=["300", "300"], **passed) == [1, 0]


@pytest.mark.parametrize(
    "options",
    [
        [{"label": "A", "text": "left"}, {"label": "B", "text": "right"}],
        {"label": ["A", "B"], "text": ["left", "right"]},
        [("A", "left"), ("B", "right")],
        ["left", "right", None],
    ],
)
def test_each_form_in_which_parquet_gives_options(options):
    assert [reward(reply, "B", options=options) for reply in ("It is on the right.", "left")] == [1, 0]


def test_options_with_unknown_fields_are_refused():
    with pytest.raises(ValueError, match="a `label` and a `text`"):
        reward("A", "A", options=[{"key": "A", "value": "left"}])


# An Item's fields, a reply, and what it earns.
EXPORTED = [
    ({"kind": "choice", "options": {"A": "left", "B": "right"}, "gold": "B"}, "It is on the right.", 1),
    ({"kind": "choice", "options": {"left": "left", "right": "right"}, "gold": "right"}, "On the right.", 1),
    ({"kind": "count", "gold": 20.0}, "21", 0),
    ({"kind": "count", "gold": 0.0}, "None.", 1),
    ({"kind": "length", "gold": 80.0, "unit": "cm", "grading": "mra"}, "0.9 m", 0.8),
    ({"kind": "yesno", "gold": "no"}, "No, it is not.", 1),
    ({"kind": "phrase", "gold": "no entry"}, "No entry", 1),
]


def test_the_rows_of_an_export_need_no_change(tmp_path):
    given, replies, scores = zip(*EXPORTED, strict=True)
    rows = [item_row(Item(id="1", question="Well?", cluster="1", **fields), []) for fields in given]
    pq.write_table(pa.Table.from_pylist(rows, SCHEMA), path := tmp_path / "test.parquet")
    assert trl_reward(replies, **Dataset(pq.read_table(path))[:]) == list(scores)
    infos = pd.read_parquet(path).to_dict("records")
    paid = [verl_reward("spatial", reply, info["gold"], info) for reply, info in zip(replies, infos, strict=True)]
    assert paid == list(scores)


def test_a_column_of_other_kinds_is_ignored():
    assert trl_reward(["21"], answer=["20"], kind=["indoor"]) == [0]


def test_verl_with_rows_from_parquet(tmp_path):
    rows = [row | {"options": [text for text in (row["options"] or {}).values() if text]} for row in ROWS]
    pd.DataFrame({"extra_info": rows}).to_parquet(path := tmp_path / "train.parquet")
    scores = [
        verl_reward(
            data_source="spatial",
            solution_str=info["reply"],
            ground_truth=info["answer"],
            extra_info=info | {"num_turns": None},
            reward_router_address=None,
        )
        for info in pd.read_parquet(path)["extra_info"]
    ]
    assert scores == [1, 1, 0.8, 1]


def test_verl_weighs_the_format():
    replies = ["Hm.</think><answer>B</answer>", "B", "Hm.</think><answer>A</answer>"]
    assert [verl_reward("spatial", reply, "B", format_weight=0.25) for reply in replies] == [1, 0.75, 0.25]
    with pytest.raises(ValueError, match="from 0 to 1"):
        verl_reward("spatial", "B", "B", format_weight=10)


JOINTS = [" or ", ", ", " ", "\n", "/", " to ", "-", " and ", ", maybe ", ". Or ", " ± ", ". Wait, ", ", not ", "; "]
FRAMES = ["{}", "({})", "**{}**", "\\boxed{{{}}}", "<answer>{}</answer>", "Answer: {}", "between {}", "at least {}"]
SIDES = ["left", "right", "front", "behind"]
LENGTHS = ["0.5 m", "80 cm", "1.2 m", "150 cm", "2 m", "2.4 m", "4 m"]
# The golds of one kind of question, what replies are built from, and the arguments of `reward`.
GAMES = {
    "letters": ([*"ABCDIJ"], [*"ABCDIJ"], {}),
    "letters with text": ([f"{a}. {b}" for a, b in zip("ABCD", SIDES, strict=True)], [*"ABCD", *SIDES], {}),
    "options": ([*"ABCD"], [*"ABCD", *SIDES], {"options": SIDES}),
    "amounts as options": ([*"ABCD"], [*"ABCD12345"], {"options": [*"1235"]}),
    "yes or no": (["yes", "no"], ["yes", "no", "true", "false"], {"question": "Is the cup left of the plate?"}),
    "phrases": (SIDES, SIDES, {}),
    "counts": (range(8), [*"01234567", "two", "none"], {"question": "How many chairs are there?"}),
    "lengths": (LENGTHS, [*LENGTHS, "0 m", "9 m"], {}),
    "bare lengths": ([40, 55.5, 80, 120], ["40", "55.5", "80 cm", "1.2 m"], {"question": "How wide is it in cm?"}),
}


@pytest.mark.parametrize("game", GAMES)
def test_no_hedge_list_or_range_beats_the_best_single_answer(game):
    golds, answers, details = GAMES[game]
    rng = random.Random(game)
    singles = answers + ([f"{centimetres} cm" for centimetres in range(30, 450)] if "lengths" in game else [])
    paid = [[reward(single, gold, **details) for gold in golds] for single in singles]
    for _ in range(400):
        parts = [rng.choice(FRAMES).format(answer) for answer in rng.choices(answers, k=rng.randint(2, 5))]
        reply = rng.choice(FRAMES).format("".join(part + rng.choice(JOINTS) for part in parts[:-1]) + parts[-1])
        scores = [reward(reply, gold, **details) for gold in golds]
        # One answer does as well for every gold, and so on average too, however common each gold is.
        assert any(all(map(operator.ge, single, scores)) for single in paid), (reply, scores)


def test_baselines_by_kind_of_question(annotations):
    items = list(load_task("spatialscore_hard").items.values())
    assert chance(items) == pytest.approx((3 * 1 / 3 + 4 * 1 / 2) / 10)
    answers = {"choice": "B", "count": 5, "length (cm)": 80, "length (m)": 2.4, "yesno": "no"}
    assert best_constant(items) == (0.7, answers)


def test_on_hard_a_constant_beats_the_best_published_model(real_data):
    items = list(load_task("spatialscore_hard").items.values())
    constant = best_constant(items)
    assert (constant.answers["choice"], constant.answers["yesno"]) == ("B", "no")
    assert constant.score > 0.4379  # What "B. No. 2 meters" gets. GPT-4o got 0.3057.
