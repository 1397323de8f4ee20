"""Parquet schemas that every release of `datasets` can load."""

import json

import pyarrow as pa

TEXT = pa.string()
IMAGES = pa.list_(pa.struct({"bytes": pa.binary(), "path": TEXT}))


def schema_with_images(**columns: pa.DataType) -> pa.Schema:
    """Return a schema that tells `datasets` and the Hub's viewer that the column `images` holds images.

    `datasets` 4 would write that note itself, but with a type named List, on which `datasets` 3 fails.
    """
    note = {"info": {"features": {"images": [{"_type": "Image"}]}}}
    return pa.schema(columns, metadata={"huggingface": json.dumps(note)})
