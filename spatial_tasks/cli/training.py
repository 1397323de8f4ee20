"""The commands that give data to train on: `generate` and `spatialcorpus`."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from spatial_tasks.cli.options import AsJson, print_json


def generate(
    n: Annotated[int, typer.Option("--n", min=1, metavar="N", help="How many rows the whole corpus has.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="A new folder, or one to go on with.")],
    seed: Annotated[int, typer.Option(min=0, metavar="S", help="No seed gives the scenes of spatial_fresh.")] = 0,
    source: Annotated[
        str, typer.Option(metavar="KIND[:PATH]", help="rendered, kitti:DIR, omni3d:FILE or photos:DIR.")
    ] = "rendered",
    format_name: Annotated[str, typer.Option("--format", metavar="F", help="items, trl, qwen or verl.")] = "items",
    family: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Only these, with commas between. Also FILE.py:FUNCTION, and all."),
    ] = None,
    level: Annotated[int, typer.Option(min=1, max=3, metavar="1..3", help="How hard the questions are.")] = 1,
    video: Annotated[bool, typer.Option("--video", help="Ask about clips of walks, and of things that move.")] = False,
    frames: Annotated[int | None, typer.Option(metavar="N", help="How many each clip has. By default, 32.")] = None,
    twins: Annotated[
        bool, typer.Option("--twins", help="Follow each question with the same words in a scene with another answer.")
    ] = False,
    reasoning: Annotated[bool, typer.Option("--reasoning", help="Put worked steps before each answer.")] = False,
    geometry: Annotated[
        bool, typer.Option("--geometry", help="Give each row its cluster, its cameras and the boxes of its things.")
    ] = False,
    validation: Annotated[
        float, typer.Option(metavar="SHARE", help="Hold out this share of the rows, on scenes or photos of their own.")
    ] = 0,
    images: Annotated[Path | None, typer.Option(metavar="DIR", help="Where the annotated photos are.")] = None,
    skip_bad: Annotated[
        bool, typer.Option("--skip-bad", help="Leave out photos that are damaged or have a bad annotation.")
    ] = False,
    shard: Annotated[str, typer.Option(metavar="I/N", help="Write only shard I of N, counting from 0.")] = "0/1",
    processes: Annotated[int | None, typer.Option(min=1, metavar="N", help="By default, one for each core.")] = None,
    as_json: AsJson = False,
) -> None:
    """Generate spatial questions to train on, from rendered rooms or from your own photos."""
    from spatial_tasks.cli.terminal import print_table, say
    from spatial_tasks.present.tables import Table, count
    from spatial_tasks.training.corpus.api import generate_corpus

    with _stopping_cleanly():
        result = generate_corpus(
            output,
            n,
            format=format_name,
            seed=seed,
            families=family or (),
            level=level,
            video=video,
            frames=frames,
            twins=twins,
            reasoning=reasoning,
            geometry=geometry,
            validation=validation,
            source=source,
            images=images,
            skip_bad=skip_bad,
            shard=shard,
            processes=processes,
        )
    if as_json:
        print_json(result)
        return
    print_table(Table("", ["family", "questions"], [[name, count(rows)] for name, rows in result["families"].items()]))
    say(f"{output} holds {result['rows']:,} questions. Its README.md says how to use them, and on what terms.")
    if validation:
        say(f"{result['splits']['validation']:,} of them are the split validation.")
    if result["parts_done"] < result["parts"]:
        say(f"{result['parts_done']:,} of its {result['parts']:,} parts are written. The other shards write the rest.")


@contextmanager
def _stopping_cleanly() -> Iterator[None]:
    """Treat `kill` as Ctrl-C, after which the workers are ended and their files are tidied up."""
    from spatial_tasks.training.corpus.workers import handling

    try:
        with handling(signal.SIGTERM, signal.default_int_handler):
            yield
    except KeyboardInterrupt:
        print("Stopped. Run the command again to go on from the finished parts.", file=sys.stderr)
        raise typer.Exit(128 + signal.SIGINT) from None


def spatialcorpus(
    parts: Annotated[
        list[str] | None, typer.Argument(metavar="[PART]...", help="The parts to fetch. With none, they are listed.")
    ] = None,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="Where they go.")] = Path(
        "SpatialCorpus"
    ),
    limit: Annotated[int | None, typer.Option(min=1, metavar="N", help="Only the first N rows of each.")] = None,
    as_json: AsJson = False,
) -> None:
    """List the parts of SpatialScore's training set, or fetch some without the rest of its 74 GB."""
    from rich.filesize import decimal

    from spatial_tasks.cli.terminal import print_table, say
    from spatial_tasks.errors import warn
    from spatial_tasks.present.tables import Table
    from spatial_tasks.training.spatialcorpus import CAVEAT, fetch_parts, list_parts

    found = fetch_parts(parts, output.expanduser(), limit) if parts else list_parts()
    if as_json:
        print_json(found)
    elif parts:
        for one in found:
            say(f"{one['file']}: {one['rows']:,} rows, with {one['pictures']:,} images ({decimal(one['bytes'])}).")
    else:
        print_table(
            Table("", ["part", "annotations"], [[one["part"], decimal(one["annotation_bytes"])] for one in found])
        )
    warn(CAVEAT)
