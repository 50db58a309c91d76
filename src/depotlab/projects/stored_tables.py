"""Tables and documents as a project file holds them: JSON, compressed."""

import json
import zlib
from collections.abc import Mapping
from typing import Any

import pandas as pd

DAMAGE = (zlib.error, ValueError, KeyError, TypeError, AttributeError, IndexError)
"""What unpacking and rebuilding a damaged document can raise."""


def columns_of(table: pd.DataFrame) -> dict[Any, Any]:
    """A list for each column, with None in its gaps."""
    return table.astype(object).where(table.notna(), None).to_dict("list")


def table_of(columns: Mapping[str, list[Any]]) -> pd.DataFrame:
    """The reverse of `columns_of`."""
    return pd.DataFrame(columns)


def packed(document: Any) -> bytes:
    """Lightly compressed, as a save should not be felt."""
    return zlib.compress(json.dumps(document).encode(), 1)


def unpacked(content: bytes) -> Any:
    """The reverse of `packed`."""
    return json.loads(zlib.decompress(content))
