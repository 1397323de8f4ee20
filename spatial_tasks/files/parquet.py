"""Read a Parquet file's rows, a few at a time."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.files.text import Rows


@contextmanager
def opened_parquet(file: Path | IO[bytes], name: str) -> Iterator[Any]:
    """Give Arrow's reader of the file, and explain any damage. Arrow reports a damaged page as an OSError."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        with pq.ParquetFile(file, buffer_size=8 << 20, pre_buffer=False) as table:
            yield table
    except (pa.ArrowException, OSError) as error:
        raise SpatialTasksError(f"Cannot read {name}: {str(error).strip()}. Replace it with a good copy.") from error


def parquet_rows(
    file: Path | IO[bytes], name: str, is_wanted: Callable[[str], bool] = lambda _: True, *, at_a_time: int = 1024
) -> Rows:
    """Yield each row with only the wanted columns."""
    with opened_parquet(file, name) as table:
        batches = table.iter_batches(
            at_a_time, columns=list(filter(is_wanted, table.schema_arrow.names)), use_threads=False
        )
        for number, row in enumerate((row for batch in batches for row in batch.to_pylist()), start=1):
            yield f"{name}, row {number}", row
