"""One batch has one name, however it is typed."""

from collections import defaultdict
from collections.abc import Iterable

import pandas as pd

from depotlab.core.names import plain_spelling


class Spellings:
    """The names that a project has saved."""

    def __init__(self, names: Iterable[str]) -> None:
        self.names = dict.fromkeys(names)
        self._alike: dict[str, list[str]] = defaultdict(list)
        for name in self.names:
            self._alike[_key(name)].append(name)

    def saved(self, name: str) -> str:
        """The one saved name that differs from `name` only in letter case or spacing; or else `name` itself."""
        alike = self._alike.get(_key(name), [])
        return alike[0] if len(alike) == 1 else name

    def changes_in(self, names: Iterable[str]) -> dict[str, str]:
        """Which of a table's names take a saved spelling. A table that has both "A" and "a" means two batches."""
        given = Spellings(names)
        lone = [name for name in given.names if len(given._alike[_key(name)]) == 1]
        return {name: self.saved(name) for name in lone if self.saved(name) != name}

    def applied_to(self, table: pd.DataFrame) -> pd.DataFrame:
        """A table with its batches' names as they are saved."""
        changes = self.changes_in(table["formulation"].unique())
        return table.replace({"formulation": changes}) if changes else table


def _key(name: str) -> str:
    return "".join(plain_spelling(name).split())
