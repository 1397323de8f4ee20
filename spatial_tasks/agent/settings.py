"""The agent's own arguments. All others belong to its backbone."""

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import BaseModel, Field, ValidationError, field_validator

from spatial_tasks.errors import SpatialTasksError, first_problem

_STEP_TOKENS = 1024


class Settings(BaseModel, frozen=True):
    backbone: str
    paradigm: Literal["react", "plan_execute", "measure_first"] = "react"
    max_steps: int = Field(10, ge=1)
    max_seconds: float = Field(300, gt=0)
    step_tokens: int | None = Field(None, ge=1)
    tool_calls: Literal["auto", "json"] = "auto"
    questions_at_once: int = Field(32, ge=1)
    tools: str = "all"
    extra_tools: str = ""
    detector: str = "google/owlv2-base-patch16-ensemble"
    segmenter: str = "facebook/sam-vit-large"
    depth: str = "apple/DepthPro-hf"
    matcher: str = "facebook/dinov2-small"
    tool_device: str = ""
    tool_dtype: Literal["float32", "bfloat16", "float16"] = "float32"

    @field_validator("tools", "detector", "segmenter", "depth", "matcher", mode="before")
    @classmethod
    def _none_is_a_word(cls, value: object) -> object:
        return "none" if value is None or str(value).lower() == "none" else value

    def tokens_for_a_step(self, tasks_limit: int | None) -> int:
        """Any step may be the answer, so it has no less room than the task gives."""
        return self.step_tokens or max(_STEP_TOKENS, tasks_limit or 0)


def split_arguments(arguments: Mapping[str, Any]) -> tuple[Settings, dict[str, Any]]:
    """Return the agent's settings, and the remaining arguments, which are its backbone's."""
    try:
        settings = Settings.model_validate(dict(arguments))
    except ValidationError as error:
        name, problem = first_problem(error)
        raise SpatialTasksError(
            f"spatial_agent's argument {name}: {problem}. An example: backbone=openai,model=NAME,paradigm=react"
        ) from error
    if settings.backbone == "spatial_agent":
        raise SpatialTasksError("spatial_agent cannot be its own backbone. Name one of the host's models.")
    if settings.extra_tools and settings.paradigm == "measure_first":
        raise SpatialTasksError("measure_first never calls extra_tools. Leave them out, or use paradigm=react.")
    return settings, {name: value for name, value in arguments.items() if name not in Settings.model_fields}
