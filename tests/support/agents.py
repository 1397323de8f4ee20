"""An agent with no host, a tool of a user's own, and a task that only tools can solve."""

from PIL import Image

from spatial_tasks.agent.driver import Agent, AgentQuestion
from spatial_tasks.agent.queries import OwnPrompt, Turn
from spatial_tasks.agent.settings import split_arguments
from support import scenes
from support.files import encoded, jsonl, write

OWN_TOOLS = '''
import threading
from spatial_tasks.agent import ToolError, View, tool

@tool
def red(image: View, scale: float = 1) -> dict:
    """How red the image is."""
    red.function.calls = getattr(red.function, "calls", 0) + 1
    if scale == 13:
        raise ToolError("Unlucky.")
    if scale == 99:
        threading.Event().wait(30)
    drawn = {"enlarged": image.image.resize((16, 16))} if scale == 2 else {}
    return {"red": image.image.getpixel((0, 0))[0] / scale} | drawn
'''


def agent_maker(folder, *, takes_tools):
    given = {"backbone": "b", "tools": "none", "extra_tools": str(write(folder / "mine.py", OWN_TOOLS.encode()))}
    return lambda **more: Agent(split_arguments(given | more)[0], takes_tools=takes_tools)


def question(red=10, images=1):
    return AgentQuestion("How red?", [Image.new("RGB", (8, 8), (red, 0, 0))] * images, red)


def played(agent, replies, asked=None):
    """Return the outcome and the queries. The last reply repeats, and the task's own prompt gets "plain"."""
    queries = []

    def backbone(batch):
        [(_, query)] = batch
        queries.append(query)
        return [Turn("plain") if isinstance(query, OwnPrompt) else replies[min(len(queries), len(replies)) - 1]]

    [(_, outcome)] = agent.answer([asked or question()], backbone)
    return outcome, queries


def write_motions(tmp_path):
    """Seven questions whose words do not tell them apart."""
    texture, rows = Image.fromarray(scenes.texture()).convert("RGB"), []
    write(tmp_path / "own/start.png", encoded(texture.crop((100, 100, 356, 356))))
    for shift in (-14, -6, 5, 11):
        write(tmp_path / f"own/{shift}.png", encoded(texture.crop((100 - shift, 100, 356 - shift, 356))))
        question = {
            "question": "By how many pixels does the scene move to the right?",
            "kind": "number",
            "grading": "exact",
        }
        rows.append(
            question
            | {"id": f"flow{shift}", "gold": shift, "media": ["start.png", f"{shift}.png"], "cluster": str(shift)}
        )
    write(tmp_path / "own/room.png", encoded(scenes.shoot().image))
    for turn in (-9, 7, 16):
        write(tmp_path / f"own/room{turn}.png", encoded(scenes.shoot(turned=(turn, 0, 0)).image))
        question = {
            "question": "The focal length is 400. How far does the camera turn right?",
            "kind": "number",
            "unit": "deg",
        }
        rows.append(
            question
            | {"id": f"turn{turn}", "gold": turn, "media": ["room.png", f"room{turn}.png"], "cluster": str(turn)}
        )
    write(tmp_path / "own/rows.jsonl", jsonl(rows))
    return str(write(tmp_path / "own/motions.yaml", b"task: motions\nitems: rows.jsonl"))
