"""A tool is a typed function. Its signature is both the schema that the model is shown and the check on a call."""

import inspect
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Annotated, Any, get_type_hints, overload

from pydantic import BaseModel, ConfigDict, Field, PydanticUserError, ValidationError, create_model

from spatial_tasks.agent.view import View
from spatial_tasks.errors import SpatialTasksError

ImageName = Annotated[str, Field(pattern=r"^image-\d{1,4}$", description="image name")]
_NAMES_OF = {View: ImageName, list[View]: Annotated[list[ImageName], Field(max_length=512)]}


class ToolError(Exception):
    """Why a tool has no result. The model is told, and may try something else."""


@dataclass(frozen=True)
class Tool:
    function: Callable[..., Any]
    needs: tuple[str, ...]
    """The perception models without which it cannot work."""
    arguments: type[BaseModel]
    images: tuple[str, ...]
    """The parameters that are an image or a list of them."""
    typical_error: str = ""

    @property
    def name(self) -> str:
        return self.function.__name__

    @cached_property
    def takes_perception(self) -> bool:
        return "perception" in inspect.signature(self.function).parameters

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.function(*args, **kwargs)

    @cached_property
    def summary(self) -> str:
        return " ".join([*(inspect.getdoc(self.function) or "").split(), *self.typical_error.split()])

    @cached_property
    def description(self) -> str:
        """The tool in one line, for a model that is told of it in words."""
        schema = self.as_function["function"]["parameters"]
        marks = {name: "" if name in schema.get("required", ()) else "?" for name in schema["properties"]}
        listed = (f"{name}{marks[name]}: {_type(spec)}" for name, spec in schema["properties"].items())
        return f"{self.name}({', '.join(listed)}): {self.summary}"

    @cached_property
    def as_function(self) -> dict[str, Any]:
        """The tool as OpenAI's API and chat templates take it."""
        schema = self.arguments.model_json_schema()
        parameters = _simplified(schema, schema.get("$defs", {}))
        return {
            "type": "function",
            "function": {"name": self.name, "description": self.summary, "parameters": parameters},
        }

    def bind(self, arguments: object, views: Sequence[View]) -> dict[str, Any]:
        """Check a call's arguments and look up its images, each of which can only be one of the question's."""
        names = f"image-0 to image-{len(views) - 1}" if len(views) > 1 else "image-0"
        try:
            bound = dict(self.arguments.model_validate(arguments))
        except ValidationError as error:
            problems = []
            for problem in error.errors()[:3]:
                parameter = next(map(str, problem["loc"]), "")
                problems.append(f"{parameter or 'arguments'}: {problem['msg']}")
            raise ToolError(f"{'; '.join(problems)}. The images are {names}. Usage: {self.description}") from error

        def view_named(name: str) -> View:
            if (number := int(name.removeprefix("image-"))) >= len(views):
                raise ToolError(f"There is no {name}. The images are {names}.")
            return views[number]

        for name in self.images:
            bound[name] = (
                list(map(view_named, bound[name])) if isinstance(bound[name], list) else view_named(bound[name])
            )
        return bound


@overload
def tool(function: Callable[..., Any], /) -> Tool: ...
@overload
def tool(*, needs: Sequence[str]) -> Callable[[Callable[..., Any]], Tool]: ...
def tool(function: Callable[..., Any] | None = None, /, *, needs: Sequence[str] = ()) -> Any:
    """Make a function a tool. It returns anything that JSON can hold, or raises ToolError.

    A parameter of the type `View` is one of the question's images, and `list[View]` is several. One named `perception`
    gets the shared models. A Pillow image among the values of a dictionary is shown to the model.
    """
    if function is None:
        return partial(tool, needs=needs)

    def refuse(reason: str) -> SpatialTasksError:
        return SpatialTasksError(f"The tool {function.__name__} {reason}.")

    if not inspect.getdoc(function):
        raise refuse("has no docstring. Write one: it is all that the model is told")
    hints = get_type_hints(function, include_extras=True)
    fields: dict[str, Any] = {}
    for name, parameter in inspect.signature(function).parameters.items():
        if name not in hints:
            raise refuse(f"does not give the type of `{name}`. Add it")
        if name != "perception":
            default = Field() if parameter.default is parameter.empty else parameter.default
            fields[name] = (_NAMES_OF[hints[name]], Field()) if _is_image(hints[name]) else (hints[name], default)
    config = ConfigDict(extra="forbid", allow_inf_nan=False)
    try:
        arguments = create_model(function.__name__, __config__=config, **fields)
        schema = json.dumps(arguments.model_json_schema())
    except PydanticUserError as error:
        raise refuse("has a parameter that JSON cannot hold. Use numbers, texts, lists and View") from error
    if any(f'"format": "{form}"' in schema for form in ("path", "file-path", "directory-path")):
        raise refuse("would let the model name a file. Take a View in its place")
    return Tool(function, tuple(needs), arguments, tuple(name for name in fields if _is_image(hints[name])))


def _is_image(hint: Any) -> bool:
    return hint in list(_NAMES_OF)  # Not every type can be hashed.


def _simplified(spec: Mapping[str, Any], definitions: Mapping[str, Any]) -> dict[str, Any]:
    """Return a JSON Schema with only what every server takes: no references, no null, and no types by position."""
    if "$ref" in spec:
        name = spec["$ref"].rpartition("/")[2]
        others = {other: definition for other, definition in definitions.items() if other != name}
        return _simplified(definitions.get(name, {"type": "object"}), others)  # It may refer to itself.
    simple = {
        key: value for key, value in spec.items() if key not in ("title", "$defs", "default", "anyOf", "prefixItems")
    }
    if "anyOf" in spec:
        simple |= _any_of([_simplified(one, definitions) for one in spec["anyOf"] if one.get("type") != "null"])
    if "prefixItems" in spec:
        simple["items"] = _any_of([_simplified(one, definitions) for one in spec["prefixItems"]])
    elif "items" in spec:
        simple["items"] = _simplified(spec["items"], definitions)
    if "properties" in spec:
        simple["properties"] = {name: _simplified(one, definitions) for name, one in spec["properties"].items()}
    return simple


def _any_of(specs: Sequence[dict[str, Any]]) -> dict[str, Any]:
    return specs[0] if all(spec == specs[0] for spec in specs) else {"anyOf": list(specs)}


def _type(spec: Mapping[str, Any]) -> str:
    """Describe a simplified schema in the fewer tokens that a small model can follow."""
    if "anyOf" in spec:
        return " or ".join(map(_type, spec["anyOf"]))
    if "enum" in spec:
        return " or ".join(map(json.dumps, spec["enum"]))
    if "description" in spec:
        return str(spec["description"])
    if "properties" in spec:
        return f"{{{', '.join(f'{name}: {_type(one)}' for name, one in spec['properties'].items())}}}"
    if spec.get("items") and spec.get("minItems", 0) == spec.get("maxItems"):
        return f"[{', '.join([_type(spec['items'])] * spec['maxItems'])}]"
    return f"list of {_type(spec['items'])}" if spec.get("items") else str(spec.get("type", "any"))
