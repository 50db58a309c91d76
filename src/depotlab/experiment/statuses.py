"""Whether a batch is planned, was made, or could not be made."""

import re
from enum import StrEnum

import numpy as np
import pandas as pd

from depotlab.core.arrays import Bools, Objects
from depotlab.tables.headers.units import words_of


class Status(StrEnum):
    """A made batch may have no curve."""

    PLANNED = "planned"
    MADE = "made"
    FAILED = "failed"


# The first that is found counts, so that "not made" is not "made".
_SPELLINGS = {
    Status.FAILED: re.compile(r"\b(fail\w*|unsuccessful|abort\w*|gelled|aggregat\w*|scrap\w*|discard\w*|not ok|nok)\b"),
    Status.PLANNED: re.compile(
        r"\b(plan\w*|propos\w*|pending|schedul\w*|queued|to ?do|to (be|make)|not (yet|made|started))\b"
    ),
    Status.MADE: re.compile(
        r"\b(made|done|ok|complete\w*|finish\w*|success\w*|pass\w*|prepared|produced|running|ongoing|in progress)\b"
    ),
}


def status_named(text: object) -> Status | None:
    """From a cell such as "Done" or "failed: gelled". None for any other words."""
    words = words_of(str(text))
    return next((status for status, spelling in _SPELLINGS.items() if spelling.search(words)), None)


def statuses_of(batches: pd.DataFrame, has_curve: Bools, has_outcome: Bools) -> Objects:
    """With no status, a batch was made if anything was measured. A planned one's outcomes are only its aims."""
    statuses = np.full(len(batches), Status.PLANNED, object)
    statuses[has_outcome] = Status.MADE
    if "status" in batches:
        codes, texts = pd.factorize(batches["status"])
        stated = np.array([*map(status_named, texts), None], object)[codes]
        statuses = np.where(pd.isna(stated), statuses, stated)
    # People add a curve sooner than they change the status.
    statuses[has_curve & (statuses == Status.PLANNED)] = Status.MADE
    return statuses
