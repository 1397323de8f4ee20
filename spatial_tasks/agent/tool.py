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

ImageName = Annotated[str, Field(pattern=r"^image-\d{1,4}$")]


class ToolError(Exception):
    """Why a tool has no result. The model is told, and may try something else."""


@dataclass(frozen=True)
class Tool:
    function: Callable[..., Any]
    needs: tuple[str, ...]
    """The perception models without which it cannot work."""
    arguments: type[BaseModel]
    images: tuple[str, ...]
    """The parameters that are images."""

    @property
    def name(self) -> str:
        return self.function.__name__

    @cached_property
    def takes_perception(self) -> bool:
        return "perception" in inspect.signature(self.function).parameters

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.function(*args, **kwargs)

    @cached_property
    def description(self) -> str:
        schema = self.arguments.model_json_schema()
        types = {name: _type(spec, schema) for name, spec in schema["properties"].items()}
        types |= dict.fromkeys(self.images, "image name")
        required = schema.get("required", ())
        listed = (f"{name}: {kind}" if name in required else f"{name}?: {kind}" for name, kind in types.items())
        summary = " ".join((inspect.getdoc(self.function) or "").split())
        return f"{self.name}({', '.join(listed)}): {summary}"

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
        for name in self.images:
            if (number := int(bound[name].removeprefix("image-"))) >= len(views):
                raise ToolError(f"There is no {bound[name]}. The images are {names}.")
            bound[name] = views[number]
        return bound


@overload
def tool(function: Callable[..., Any], /) -> Tool: ...
@overload
def tool(*, needs: Sequence[str]) -> Callable[[Callable[..., Any]], Tool]: ...
def tool(function: Callable[..., Any] | None = None, /, *, needs: Sequence[str] = ()) -> Any:
    """Make a function a tool. It returns anything that JSON can hold, or raises ToolError.

    A parameter of the type `View` is one of the question's images. One named `perception` gets the shared models.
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
            fields[name] = (ImageName, Field()) if hints[name] is View else (hints[name], default)
    config = ConfigDict(extra="forbid", allow_inf_nan=False)
    try:
        arguments = create_model(function.__name__, __config__=config, **fields)
        schema = json.dumps(arguments.model_json_schema())
    except PydanticUserError as error:
        raise refuse("has a parameter that JSON cannot hold. Use numbers, texts, lists and View") from error
    if any(f'"format": "{form}"' in schema for form in ("path", "file-path", "directory-path")):
        raise refuse("would let the model name a file. Take a View in its place")
    return Tool(function, tuple(needs), arguments, tuple(name for name in fields if hints[name] is View))


def _type(spec: Mapping[str, Any], schema: Mapping[str, Any]) -> str:
    """Describe a JSON Schema type in the fewer tokens that a small model can follow."""
    if "$ref" in spec:
        return _type(schema["$defs"][spec["$ref"].rpartition("/")[2]], schema)
    if "anyOf" in spec:
        return " or ".join(_type(one, schema) for one in spec["anyOf"] if one.get("type") != "null")
    if "enum" in spec:
        return " or ".join(map(json.dumps, spec["enum"]))
    if "description" in spec:
        return str(spec["description"])
    if "prefixItems" in spec:
        return f"[{', '.join(_type(one, schema) for one in spec['prefixItems'])}]"
    if "properties" in spec:
        return f"{{{', '.join(f'{name}: {_type(one, schema)}' for name, one in spec['properties'].items())}}}"
    return f"list of {_type(spec['items'], schema)}" if spec.get("items") else str(spec.get("type", "any"))
