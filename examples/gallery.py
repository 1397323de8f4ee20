"""Draw one question of each family of a generated test, with its images and its gold.

python examples/gallery.py spatial_fresh docs/benchmarks/fresh.jpg
"""

import sys

from spatial_tasks.generate.rendered import asked_again, scene_named
from spatial_tasks.tasks import load_task
from spatial_tasks.training.corpus.contact_sheet import contact_sheet

name, output = sys.argv[1:]
task = load_task(name)
items = {item.categories["family"]: item for item in reversed(task.items.values())}
chosen = (items[family] for family in task.benchmark.breakdowns["family"])
contact_sheet(asked_again(scene_named(item.cluster), item.id) for item in chosen).save(output, quality=80)
