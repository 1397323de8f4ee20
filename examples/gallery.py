"""Draw one question of each of spatial_fresh's families, with its images and its gold.

python examples/gallery.py docs/benchmarks/fresh.jpg
"""

import math
import sys
import textwrap

from PIL import Image, ImageDraw, ImageFont, ImageOps

from spatial_tasks.options import TaskOptions
from spatial_tasks.tasks import load_task

WIDTH, HEIGHT, IMAGE_HEIGHT, COLUMNS = 520, 390, 230, 3

task = load_task("spatial_fresh", TaskOptions.from_environment())
items = {item.categories["family"]: item for item in reversed(task.items.values())}
families = task.benchmark.breakdowns["family"]
sheet = Image.new("RGB", (COLUMNS * WIDTH, math.ceil(len(families) / COLUMNS) * HEIGHT), "white")
draw = ImageDraw.Draw(sheet)
for number, family in enumerate(families):
    item, x, y = items[family], number % COLUMNS * WIDTH + 8, number // COLUMNS * HEIGHT + 8
    draw.text((x, y), family, "navy", ImageFont.load_default(18))
    for place, path in enumerate(item.media):
        room = ((WIDTH - 16) // len(item.media) - 4, IMAGE_HEIGHT)
        image = ImageOps.contain(*task.media.open(path), room)
        sheet.paste(image, (x + place * (room[0] + 4), y + 26))
    gold = item.options[item.gold] if item.options else item.target
    wrong = textwrap.shorten("; ".join(text for text in (item.options or {}).values() if text != gold), 70)
    texts = (item.question, f"Right: {gold}", wrong and f"Wrong: {wrong}")
    lines = [line for text in texts for line in textwrap.wrap(text, 80)]
    draw.text((x, y + 32 + image.height), "\n".join(lines), "black", ImageFont.load_default(13))
sheet.save(sys.argv[1], quality=80)
