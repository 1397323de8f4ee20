"""Native tool calls, with no host. Every request must be one that the API would take."""

import json
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spatial_tasks.agent.queries import StepPrompt, Turn
from spatial_tasks.agent.tools import TOOLS
from spatial_tasks.running.completions import joined_stream, read_completion
from support.agents import agent_maker, played
from support.tool_server import calling, check

PARADIGMS = ["react", "plan_execute"]
RED = ("red", {"image": "image-0"})


@pytest.fixture(scope="module")
def make(tmp_path_factory):
    return agent_maker(tmp_path_factory.mktemp("tools"), takes_tools=True)


def play(agent, *messages):
    """Return the outcome, and each request with tools as an endpoint gets it."""
    messages = [{"role": "assistant", "content": one} if isinstance(one, str) else one for one in messages]
    received = [read_completion({"choices": [{"message": one}]}, {"tools": []}) for one in messages]
    outcome, queries = played(agent, [Turn(one.text, one.said) for one in received])
    requests = [
        query.tool_turns.added_to({"model": "m", "messages": [{"role": "user", "content": query.text}]})
        for query in queries
        if isinstance(query, StepPrompt)
    ]
    for request in requests:
        check(request)
    for earlier, later in pairwise(requests):
        assert later["messages"][: len(earlier["messages"])] == earlier["messages"]
        assert later["tools"] == earlier["tools"]
    return outcome, requests


def results_in(request):
    return [message["content"] for message in request["messages"] if message["role"] == "tool"]


@pytest.mark.parametrize("paradigm", PARADIGMS)
def test_every_call_of_a_turn_is_made_and_the_message_goes_back_as_it_came(make, paradigm):
    said = calling(RED, ("red", '{"scale":4,  "image":"image-0"}'), content="Look.", reasoning_content="Hm.")
    said["tool_calls"][0]["extra_content"] = {"google": {"thought_signature": "abc"}}
    (answer, trace), requests = play(make(paradigm=paradigm), said, "It is B.")
    assert (answer, trace.native, trace.fallback) == ("It is B.", True, None)
    assert requests[1]["messages"][1] == said
    assert results_in(requests[1]) == ['{"red": 10.0}', '{"red": 2.5}']
    assert "How red the image is" not in requests[0]["messages"][0]["content"]


@pytest.mark.parametrize("paradigm", PARADIGMS)
@pytest.mark.parametrize(
    ("call", "result"),
    [
        (("red", '{"image": "ima'), "Error: arguments: Input should be"),
        (("red", "[]"), "Error: arguments: Input should be"),
        (("red", ""), "Error: image: Field required"),
        (("blue", {}), "Error: There is no such tool"),
    ],
)
def test_a_bad_call_gets_its_error_and_another_try(make, paradigm, call, result):
    (answer, _), requests = play(make(paradigm=paradigm), calling(call), calling(RED), "B")
    first, second = results_in(requests[-1])
    assert (answer, first.startswith(result), second) == ("B", True, '{"red": 10.0}')


@pytest.mark.parametrize("paradigm", PARADIGMS)
def test_calls_past_the_limit_are_answered_but_not_made(make, paradigm):
    (answer, trace), requests = play(make(paradigm=paradigm, max_steps=1), calling(RED, RED), calling(RED), "B")
    assert (answer, sum(step.kind == "tool" for step in trace.steps)) == ("B", 1)
    assert [request.get("tool_choice") for request in requests] == [None, "none", "none"]
    assert ["not made" in result for result in results_in(requests[-1])] == [False, True, True]


def test_a_tools_image_follows_the_results_in_a_turn_of_the_user(make):
    _, requests = play(make(), calling(("red", {"image": "image-0", "scale": 2}), RED), "B")
    *_, first, _, _, shown = requests[1]["messages"]
    title, image = shown["content"]
    assert (first["content"], shown["role"]) == ('{"red": 5.0}', "user")
    assert title["text"].startswith(
        """The image 'enlarged' of the call {"tool": "red", "arguments": {"image": "image-0","""
    )
    assert image["image_url"]["url"].startswith("data:image/png;base64,iVBOR")


def test_a_call_that_the_server_left_in_the_text_is_made(make):
    written = f"<tool_call>{json.dumps({'name': 'red', 'arguments': RED[1]})}</tool_call>"
    (answer, _), requests = play(make(), written, "B")
    assert (answer, results_in(requests[1])) == ("B", ['{"red": 10.0}'])


CALLS = st.lists(
    st.tuples(st.sampled_from(["red", "x"]), st.text(max_size=9) | st.just(RED[1])), min_size=1, max_size=3
)


@settings(max_examples=80)
@given(
    st.lists(st.text() | CALLS.map(lambda calls: calling(*calls)), min_size=1, max_size=5), st.sampled_from(PARADIGMS)
)
def test_any_messages_at_all_give_valid_requests_and_an_answer(make, messages, paradigm):
    outcome, _ = play(make(paradigm=paradigm, max_steps=3), *messages)
    assert outcome.answer


def test_a_call_is_put_together_from_a_stream():
    pieces = [{"id": "a", "type": "function", "function": {"name": "red", "arguments": '{"im'}}]
    pieces.append({"function": {"arguments": 'age": 1}'}})
    pieces.append({"id": "b", "type": "function", "function": {"name": "red", "arguments": "{}"}})
    events = [{"choices": [{"delta": {"tool_calls": [{"index": 0} | piece]}}]} for piece in pieces]
    body = "".join(f"data: {json.dumps(event)}\n\n" for event in events) + "data: [DONE]"
    call, other = read_completion(joined_stream(body.encode()), {"tools": []}).said["tool_calls"]
    assert other == pieces[-1]
    assert call == {"id": "a", "type": "function", "function": {"name": "red", "arguments": '{"image": 1}'}}


def test_our_tools_are_functions_that_the_api_takes():
    check({"model": "m", "messages": [{"role": "user", "content": "?"}], "tools": [one.as_function for one in TOOLS]})
    with pytest.raises(AssertionError, match="must be followed by a tool message"):
        check({"model": "m", "messages": [calling(RED)]})
