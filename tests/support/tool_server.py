"""A stand-in for an endpoint with function calling.

Requests and responses are checked by the types of the `openai` package, which are generated from the API's
specification. The rules that those types cannot hold are the API's too, as its error messages state them.
"""

import json
import re
from itertools import pairwise

from openai.types.chat import ChatCompletion, ChatCompletionMessageParam, ChatCompletionToolParam
from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming
from pydantic import TypeAdapter

from support.servers import Response, Server, as_json

_REQUEST, _MESSAGE, _TOOL = map(
    TypeAdapter, (CompletionCreateParamsNonStreaming, ChatCompletionMessageParam, ChatCompletionToolParam)
)


def calling(*calls, content=None, **more):
    """A message with calls, each a name and its arguments. Arguments that are a text are sent as they are."""
    functions = [{"name": name, "arguments": one if isinstance(one, str) else json.dumps(one)} for name, one in calls]
    listed = [{"id": f"call_{n}", "type": "function", "function": one} for n, one in enumerate(functions)]
    return {"role": "assistant", "content": content, "tool_calls": listed} | more


def check(request):
    """Raise if the API would refuse a request."""
    _REQUEST.validate_python({"stream": False} | request)  # The default, which an old pydantic takes as required.
    assert "tools" in request or "tool_choice" not in request, "tool_choice is only allowed with tools"
    for tool in request.get("tools", ()):
        _TOOL.validate_python(tool)
        assert re.fullmatch(r"[\w-]{1,64}", tool["function"]["name"]) and len(tool["function"]["description"]) <= 1024
        assert tool["function"]["parameters"]["type"] == "object"
        _check_schema(tool["function"]["parameters"])
    roles = [message["role"] for message in request["messages"]]
    assert not {("tool", "user"), ("user", "user")} & set(pairwise(roles)), "Mistral's API refuses this order"
    unanswered = []
    for message in request["messages"]:
        for value in _MESSAGE.validate_python(message).values():
            if hasattr(value, "__next__"):  # The types check a list only as it is read.
                list(value)
        if message["role"] == "tool":
            assert message["tool_call_id"] in unanswered, "a tool message must respond to a preceding call"
            unanswered.remove(message["tool_call_id"])
            continue
        assert not unanswered, "each tool_call_id must be followed by a tool message"
        assert message.get("content") or message.get("tool_calls"), "content is required without tool_calls"
        unanswered = [call["id"] for call in message.get("tool_calls", ())]
        for call in message.get("tool_calls", ()):
            assert isinstance(json.loads(call["function"]["arguments"]), dict)  # As vLLM needs, to render them.
    assert not unanswered, "each tool_call_id must be followed by a tool message"


def _check_schema(schema):
    assert schema.get("type") != "array" or "items" in schema, "array schema missing items"
    for inner in (
        *schema.get("properties", {}).values(),
        *schema.get("anyOf", ()),
        *filter(None, [schema.get("items")]),
    ):
        _check_schema(inner)


class ToolEndpoint(Server):
    """Answers with `reply(request)`, which is a message or a text. `tools` is "used", "refused" or "dropped"."""

    def __init__(self, reply):
        super().__init__()
        self.reply, self.tools, self.asked, self.invalid = reply, "used", [], []

    @property
    def model_args(self):
        return f"model=scripted,base_url={self.url}/v1,api_key=none"

    def respond(self, request):
        if request.command == "GET":
            return Response(404)
        given = json.loads(request.body)
        self.asked.append(given)
        try:
            check(given)
        except (AssertionError, ValueError) as error:
            self.invalid.append(error)
            return as_json({"error": {"message": "Invalid request", "type": "invalid_request_error"}}, 400)
        if self.tools == "refused" and "tools" in given:
            words = '"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set'
            return as_json({"error": {"message": words, "type": "BadRequestError", "code": 400}}, 400)
        seen = {"messages": given["messages"]} if self.tools == "dropped" else given
        said = self.reply(seen)
        message = {"role": "assistant", "content": said} if isinstance(said, str) else said
        choice = {
            "index": 0,
            "message": message,
            "finish_reason": "tool_calls" if message.get("tool_calls") else "stop",
        }
        tokens = len(json.dumps([seen["messages"], seen.get("tools")])) // 4
        usage = {"prompt_tokens": tokens, "completion_tokens": 5, "total_tokens": tokens + 5}
        fields = {
            "id": "1",
            "object": "chat.completion",
            "created": 0,
            "model": "m",
            "choices": [choice],
            "usage": usage,
        }
        return as_json(ChatCompletion.model_validate(fields).model_dump(mode="json"))
