"""SpatialAgent: a model that may call perception tools before it answers. Nothing here knows a host.

The names below are for writing a tool of your own.
"""

from spatial_tasks.agent.tool import ToolError, tool
from spatial_tasks.agent.view import View

__all__ = ["ToolError", "View", "tool"]
