"""The results that pages are showing, so that a download is the very one that is on the screen."""

import secrets
from collections import defaultdict, deque
from collections.abc import Mapping
from dataclasses import dataclass

from depotlab.core.errors import DepotlabError
from depotlab.core.result import Result

KEPT_OF_A_KIND = 12


class GoneError(DepotlabError):
    """A result has given way to newer ones, or to a restart."""


@dataclass(frozen=True)
class Kept:
    """A result, and its job's inputs by label."""

    result: Result
    inputs: Mapping[str, object]


class Results:
    """Each kind has its own room, so that a dragged slider does not push out another tab's result."""

    def __init__(self) -> None:
        self._kinds: dict[type, deque[tuple[str, Kept]]] = defaultdict(lambda: deque(maxlen=KEPT_OF_A_KIND))

    def keep(self, kept: Kept) -> str:
        """Its key."""
        key = secrets.token_hex(8)
        self._kinds[type(kept.result)].append((key, kept))
        return key

    def get(self, key: str) -> Kept:
        """By its key."""
        # Copies, as other requests go on keeping results meanwhile.
        for room in list(self._kinds.values()):
            found = dict(room.copy()).get(key)
            if found:
                return found
        raise GoneError("That result is no longer held. Ask for it again.")
