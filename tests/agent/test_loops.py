"""The loops, with no host."""

import json
import threading
from itertools import pairwise
from pathlib import Path
from typing import Literal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spatial_tasks import SpatialTasksError
from spatial_tasks.agent import View, tool
from spatial_tasks.agent.actions import Action, Call, read_action
from spatial_tasks.agent.driver import question_text
from spatial_tasks.agent.queries import OwnPrompt, Turn
from spatial_tasks.logs.traces import split_trace, with_trace
from spatial_tasks.scoring import is_failure
from support.agents import agent_maker, played, question

PARADIGMS = ["react", "plan_execute"]


def use(name="red", **arguments):
    return json.dumps({"thought": "Look.", "tool": name, "arguments": {"image": "image-0"} | arguments})


def answer(text):
    return json.dumps({"answer": text})


@pytest.fixture(scope="module")
def make(tmp_path_factory):
    return agent_maker(tmp_path_factory.mktemp("tools"), takes_tools=False)


def play(agent, *replies, asked=None):
    """The last reply repeats. The task's own prompt gets "plain", and is listed as its notes in a tuple."""
    outcome, queries = played(agent, [Turn(reply) for reply in replies], asked)
    return outcome.answer, outcome.trace, [query if isinstance(query, OwnPrompt) else query.text for query in queries]


@pytest.mark.parametrize(
    ("text", "action"),
    [
        ('Sure!\n```json\n{"thought": "x", "answer": "(B)"}\n```', Action(answer="(B)")),
        ('{"answer": 0}', Action(answer="0")),
        ('{"answer": false}', Action(answer="no")),
        ('<think>{"answer": "A"}</think>{"answer": "C"}', Action(answer="C")),
        ('{"tool": "t"}\nObservation: 3\n{"answer": "3"}', Action([Call("t", {})])),
        ('{"tool": "t", "arguments": {"a": 1}, "answer": "guess"}', Action([Call("t", {"a": 1})])),
        ('{"tool": null, "answer": "B"}', Action(answer="B")),
        ('[{"name": "t", "arguments": {}}, {"name": "t"}]', Action([Call("t", {})] * 2)),
        ('{"tool": "none", "answer": ["bed", "lamp"]}', Action(answer="bed, lamp")),
        ('{"answer": "A"} Wait, no. {"answer": "B"}', Action(answer="B")),
        (r'{"name": "t", "arguments": "{\"a\": 1}"}', Action([Call("t", {"a": 1})])),
        (r'{"answer": "\scalar{2} \text{cm}\n\\frac"}', Action(answer="\\scalar{2} \\text{cm}\n\\frac")),
        ('{"plan": []}', Action([])),
        ('{"plan": [], "answer": "B"}', Action(answer="B")),
        ('{"thought": "Do not Terminate yet"}', Action()),
        ('{"thought": "REASON", "answer": "ANSWER"}', Action()),
        (
            '<tool_call>{"name": "t"}</tool_call><tool_call>{"name": "u"}</tool_call>',
            Action([Call("t", {}), Call("u", {})]),
        ),
        (
            "<tool_call><function=t><parameter=a>\nimage-0\n</parameter><parameter=b>[1, 2]</parameter></function>",
            Action([Call("t", {"a": "image-0", "b": [1, 2]})]),
        ),
        ("The answer is B.", Action(answer="The answer is B.")),
        ("<think>A?</think>B", Action(answer="<think>A?</think>B")),
        ("Let me check. It moved left, so B.", Action(answer="Let me check. It moved left, so B.")),
        (r"\boxed{2} m", Action(answer=r"\boxed{2} m")),
        *(
            (text, Action(answer=text))
            for text in (
                "I will estimate the distance as 2 meters.",
                "I'll use option B.",
                "Let me check the image: the chair is closer, so B",
                'It is [{"bbox_2d": [1, 2, 3, 4], "name": "chair"}]. Answer: B',
            )
        ),
        ("Let me run flow on image-0:", Action()),
        ("It seems to move. I will use the flow tool.", Action()),
        ("{'tool': 'red'}", Action()),
        ("<tool_call>red", Action()),
        (" ... ", Action()),
        ('{"answer": "1', Action()),
        ('{"answer": NaN}', Action()),
        ('<think>{"answer": "A"}', Action()),
        ('{"tool":' * 100_000, Action()),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_reading_an_action(text, action):
    assert read_action(text) == action


@pytest.mark.parametrize("paradigm", PARADIGMS)
def test_a_result_goes_back_to_the_model_and_into_the_trace(make, paradigm):
    text, trace, prompts = play(make(paradigm=paradigm), use(), answer("ten"))
    assert (text, trace.fallback, [step.kind for step in trace.steps]) == ("ten", None, ["model", "tool", "model"])
    assert "- red(image: image name, scale?: number): How red the image is." in prompts[0]
    assert 'Observation: {"red": 10.0}' in prompts[1]
    assert split_trace(with_trace("B", trace)) == ("B", trace)


@pytest.mark.parametrize("paradigm", PARADIGMS)
@pytest.mark.parametrize(
    ("reply", "observation"),
    [
        ('{"tool": <image>', "neither an answer nor a JSON object"),
        (use("os.system"), "There is no such tool. The tools are: red."),
        (use(image="image-7"), "There is no image-7"),
        (use(image="/etc/hostname"), "image: String should match pattern"),
        (use(scale="__import__('os')"), "scale: Input should be a valid number"),
        (use(path="x"), "path: Extra inputs are not permitted"),
        ('{"tool": "red", "arguments": 3}', "arguments: Input should be"),
        (use(scale=13), "Unlucky."),
        (use(scale=0), "The tool failed (ZeroDivisionError"),
        (use(scale=1e-320), "could not work out a number"),
    ],
)
def test_a_fault_is_an_observation_and_the_model_may_try_again(make, paradigm, reply, observation):
    text, trace, prompts = play(make(paradigm=paradigm), reply, use(), answer("ten"))
    assert observation in prompts[1].partition("You said: ")[2]
    assert "<image>" not in prompts[1]
    assert (text, trace.fallback, trace.steps[-2].result) == ("ten", None, '{"red": 10.0}')


@pytest.mark.parametrize("paradigm", PARADIGMS)
def test_an_answer_in_plain_words_is_the_answer(make, paradigm):
    text, trace, prompts = play(make(paradigm=paradigm), use(), "The answer is B.")
    assert (text, trace.fallback, trace.aid, len(prompts)) == ("The answer is B.", None, "measured", 2)


@pytest.mark.parametrize("paradigm", PARADIGMS)
@pytest.mark.parametrize("last", ['{"answer": ', "[LMMS_EVAL_REQUEST_FAILED] too long"])
def test_a_fallback_keeps_what_was_measured(make, paradigm, last):
    text, trace, prompts = play(make(paradigm=paradigm), use(scale=13), use(), last)
    assert (text, trace.aid) == ("plain", "fell back")
    assert '{"image": "image-0"}} gave {"red": 10.0}' in prompts[-1].notes and "Unlucky" not in prompts[-1].notes


def test_words_that_were_cut_off_are_no_answer(make):
    outcome, queries = played(make(), [Turn("Comparing the chair with the tab", is_cut_off=True), Turn("B")])
    assert (outcome.answer, "cut off at the token limit" in queries[1].text) == ("B", True)


@pytest.mark.parametrize("paradigm", PARADIGMS)
def test_each_prompt_starts_with_the_last(make, paradigm):
    *_, prompts = play(make(paradigm=paradigm, max_steps=2), use(scale=13), "{}", use(), answer("ten"))
    assert len(prompts) == 4 and all(later.startswith(earlier) for earlier, later in pairwise(prompts))


@pytest.mark.parametrize("paradigm", PARADIGMS)
def test_steps_are_bounded(make, paradigm):
    endless = json.dumps({"plan": [json.loads(use(scale=n + 1)) for n in range(50)]})
    text, trace, prompts = play(make(paradigm=paradigm, max_steps=4), endless)
    assert (text, trace.fallback, sum(step.kind == "tool" for step in trace.steps)) == ("plain", "malformed replies", 4)
    assert "No more tools" in prompts[-2] and isinstance(prompts[-1], OwnPrompt)


@pytest.mark.parametrize("paradigm", PARADIGMS)
def test_time_is_bounded_even_in_a_tool_that_hangs(make, paradigm):
    text, trace, prompts = play(make(paradigm=paradigm, max_seconds=0.2), use(scale=99))
    assert (text, trace.fallback, trace.steps[1].result, len(prompts)) == (
        "plain",
        "out of time",
        "The tool ran out of time.",
        3,
    )


def test_with_no_images_or_a_failed_request_the_plain_prompt_is_asked(make):
    assert play(make(), "unused", asked=question(images=0))[2] == [OwnPrompt()]
    text, trace, _ = play(make(), "[LMMS_EVAL_REQUEST_FAILED] too long")
    assert (text, trace.fallback) == ("plain", "a request failed")
    trace = play(make(), "Failed to obtain answer via API.")[1]
    assert "Failed to obtain" not in (stored := with_trace("B", trace))
    assert split_trace(stored) == ("B", trace)


JSON = st.recursive(
    st.none() | st.floats() | st.text(max_size=9) | st.sampled_from(["red", "image-0"]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["tool", "arguments", "answer", "plan", "image", "scale"]), inner)
    ),
)


@settings(max_examples=150)
@given(replies=st.lists(st.text() | JSON.map(json.dumps), min_size=1, max_size=6), paradigm=st.sampled_from(PARADIGMS))
def test_any_text_at_all_ends_in_an_answer(make, replies, paradigm):
    text, trace, prompts = play(make(paradigm=paradigm, max_steps=3), *replies)
    assert text and (trace.fallback is None) == isinstance(prompts[-1], str)
    assert len(prompts) <= 13


def test_questions_are_batched_results_are_cached_by_image_and_one_crash_costs_one_question(make):
    agent, sizes = make(questions_at_once=4), []

    def backbone(batch):
        sizes.append(len(batch))
        if any(asked.request == 66 for asked, _ in batch):
            raise MemoryError("too large")
        results = [query.text.partition('Observation: {"red": ')[2] for _, query in batch]
        return [Turn(answer(result[:2]) if result else use()) for result in results]

    outcomes = [
        (asked.request, outcome)
        for asked, outcome in agent.answer(map(question, [10, 20, 10, 30, 20, 10, 40, 40, 66]), backbone)
    ]
    assert [outcome.answer for _, outcome in outcomes[:8]] == [str(red) for red, _ in outcomes[:8]]
    assert sizes == [4, 4, 4, 4, 1, 1]
    assert sum(step.cached for _, outcome in outcomes for step in outcome.trace.steps) == 4
    assert agent._toolbox.available["red"].function.calls == 4
    assert is_failure(outcomes[8][1].answer)
    assert [is_failure(outcome.answer) for _, outcome in agent.answer(map(question, [66, 10]), backbone)] == [
        True,
        False,
    ]


def test_images_that_stand_apart_in_a_prompt_are_named_there():
    assert question_text([None, None, "Which?"]) == "Which?"
    assert question_text(["A.", None, "B.", None]) == "A. [image-0] B. [image-1] "


def test_a_tools_schema_comes_from_its_types():
    @tool
    def pick(image: View, side: Literal["left", "right"], sizes: list[tuple[int, int]], note: str | None = None):
        """Pick one."""

    assert (
        pick.description == 'pick(image: image name, side: "left" or "right", '
        "sizes: list of [integer, integer], note?: string): Pick one."
    )


def test_a_tool_that_cannot_be_described_or_takes_a_file_is_refused():
    def untyped(image):
        """Doc."""

    def undocumented(image: View): ...

    def reader(file: Path):
        """Doc."""

    def odd(lock: threading.Event):
        """Doc."""

    for function, message in [
        (untyped, "type of `image`"),
        (undocumented, "no docstring"),
        (reader, "name a file"),
        (odd, "JSON cannot hold"),
    ]:
        with pytest.raises(SpatialTasksError, match=message):
            tool(function)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"paradigm": "tree"}, "paradigm: Input should be 'react', 'plan_execute' or 'measure_first'"),
        ({"paradigm": "measure_first"}, "never calls extra_tools"),
        ({"max_steps": 0}, "max_steps"),
        ({"tools": "optical_flow+sonar"}, "no tool named 'sonar'"),
        ({"extra_tools": "absent.py"}, "cannot be loaded"),
        ({"extra_tools": "json"}, "has no tool"),
    ],
)
def test_bad_settings_are_named(make, arguments, message):
    with pytest.raises(SpatialTasksError, match=message):
        make(**arguments)
