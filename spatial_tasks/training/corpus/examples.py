"""A generated question as a trainer gets it."""

from dataclasses import dataclass

from PIL import Image

from spatial_tasks.benchmarks.common.wording import plain_text
from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.generate.drawing import Filming
from spatial_tasks.generate.stream import TWIN_ENDING, GeneratedQuestion, about_the_frames
from spatial_tasks.item import Item
from spatial_tasks.training.corpus.geometry import ViewGeometry, views_in


@dataclass(frozen=True)
class Example:
    made: GeneratedQuestion

    def __repr__(self) -> str:
        return f"<Example {self.id}>"

    @property
    def item(self) -> Item:
        return self.made.item

    @property
    def id(self) -> str:
        return self.item.id

    @property
    def family(self) -> str:
        return self.item.categories["family"]

    @property
    def pair(self) -> str:
        """What it shares with its twin: the id of the first of the two."""
        return self.id.removesuffix(TWIN_ENDING)

    @property
    def frames(self) -> int | None:
        """How many its video has, if it has one."""
        return next((visual.frames for visual in self.made.drawings.values() if isinstance(visual, Filming)), None)

    @property
    def opening(self) -> str:
        """The line that stands before a question about a video."""
        return f"{about_the_frames(self.frames)}\n" if self.frames else ""

    @property
    def prompt(self) -> str:
        """The words that follow the images."""
        return self.opening + plain_text(self.item)

    @property
    def answer(self) -> str:
        """The gold, written as a reply."""
        return self.item.target

    @property
    def reasoning(self) -> str:
        """The worked steps, one a line."""
        return self.made.reasoning

    @property
    def reasoned_answer(self) -> str:
        """The reply that gives the steps and then the gold."""
        return f"<think>{self.reasoning}</think><answer>{self.answer}</answer>"

    def check_steps(self) -> None:
        if not self.reasoning:
            raise SpatialTasksError(
                f"The family {self.family} gives no worked steps. Leave out that family or --reasoning, or make it "
                "return `draft.solved(steps)`."
            )

    def images(self) -> list[Image.Image]:
        """Draw what the model sees, with a video as its frames."""
        images: list[Image.Image] = []
        for path in self.item.media:
            visual = self.made.drawings[path]
            images += visual.images() if isinstance(visual, Filming) else [visual.draw()]
        return images

    def geometry(self) -> list[list[ViewGeometry]]:
        """Return the views of each image or video, with their cameras and the boxes of their things."""
        return [views_in(self.made.drawings[path]) for path in self.item.media]

    def twin(self) -> "Example | None":
        """Return the same words with another gold, in a scene that differs in one thing, if there is a fair one."""
        made = self.made.twin()
        return Example(made) if made else None
