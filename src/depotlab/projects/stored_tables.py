"""Tables and documents as a project file holds them: JSON, compressed."""

import json
import zlib
from collections.abc import Mapping
from typing import Any

import pandas as pd

from depotlab.core.columns import Role
from depotlab.experiment import Experiment

DAMAGE = (zlib.error, ValueError, KeyError, TypeError, AttributeError, IndexError)
"""What unpacking and rebuilding a damaged document can raise."""


def columns_of(table: pd.DataFrame) -> dict[Any, Any]:
    """A list for each column, with None in its gaps."""
    return table.astype(object).where(table.notna(), None).to_dict("list")


def table_of(columns: Mapping[str, list[Any]]) -> pd.DataFrame:
    """The reverse of `columns_of`."""
    return pd.DataFrame(columns)


def json_of(experiment: Experiment) -> dict[str, Any]:
    """Its tables, its headers, and the roles that were given. All else is worked out again."""
    tables = {"recipes": experiment.batches, "release": experiment.release, "plasma": experiment.plasma}
    described = {"headers": experiment.headers, "roles": experiment.given_roles}
    return {**{name: columns_of(table) for name, table in tables.items()}, **described}


def experiment_in(stored: Mapping[str, Any]) -> Experiment:
    """The reverse of `json_of`. Format versions 1 and 2 have only the tables."""
    recipes, release, plasma = (table_in(stored, name) for name in ("recipes", "release", "plasma"))
    roles = {key: Role(role) for key, role in stored.get("roles", {}).items()}
    return Experiment.of(recipes, release, plasma, stored.get("headers"), roles)


def table_in(stored: Mapping[str, Any], name: str) -> pd.DataFrame | None:
    """None, if it has no rows."""
    return table_of(stored[name]) if (stored.get(name) or {}).get("formulation") else None


def packed(document: Any) -> bytes:
    """Lightly compressed, as a save should not be felt."""
    return zlib.compress(json.dumps(document).encode(), 1)


def unpacked(content: bytes) -> Any:
    """The reverse of `packed`."""
    return json.loads(zlib.decompress(content))
