"""The role that a column's header and values suggest. This is the only place that guesses one."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from depotlab.core.arrays import Bools
from depotlab.core.columns import Role
from depotlab.core.formulations import ALL_CONDITIONS, QUANTITIES, TEXT_LABELS
from depotlab.experiment.forms import DosageForm
from depotlab.experiment.statuses import tells_status
from depotlab.tables.grid.cell import DATE, cell_of
from depotlab.tables.grid.numerals import Marks
from depotlab.tables.headers.header import OWN_MARK, header_of
from depotlab.tables.headers.units import words_of
from depotlab.tables.recipes.run_sheets import MOSTLY_DISTINCT

MIN_NUMBERED_ROWS = 8
"""With fewer batches, a setting such as the number of washes may well run 1, 2, 3, 4."""
MAX_DATES_TRIED = 200

_WHO_AND_WHEN = re.compile(
    r"\b(date|datum|dated|timestamp|operator|analyst|technician|scientist|chemist|person|initials|author"
    r"|notes?|comments?|remarks?|status|probability)$"
    r"|^((made|prepared|done|run|tested|checked|measured|analy[sz]ed|weighed|entered|reviewed|approved) )?by$"
    r"|^(date|operator|analyst|notes?|comments?|unnamed)\b|\b(lot|notebook|eln)\b|^(made|prepared) on$"
    r"|^((run|std|standard|batch|test|sample|production|random) ?order|order|round|page|row|index|blocks?|why)$"
)
# "Needle ID" and "Cycle number" end in the same way, so what is counted decides.
_COUNTED = re.compile(r"(?P<thing>.*?) ?\b(id|no|nr|number|code)")
_RECORDED_THINGS = re.compile(
    r"|(.* )?(batch|run|sample|exp(eriment)?|trial|page|row|round|block|serial|project|record|item|catalog(ue)?|cas"
    r"|instrument|equipment|machine|reactor|bath|hplc)"
)
_MEASURED = re.compile(
    r"\b(yield|zeta|pdi|span|d[159]0|porosity|residual|moisture|tg|density|assay|impurit\w+|potency|measured"
    r"|burst|released?|t[589]0|response)\b|^y\d*$"
)
# Span 80 is a surfactant, and an ingredient's own figures are known before the batch is made.
_PUT_IN = re.compile(
    r"\bspan ?[2468][05]\b|\b(modifier|agent|enhancer|retardant|medium|vacuum|pressure|target|nominal)\b"
    r"|^(polymer|plga|solvent|oil) (tg|density|pdi)\b"
)


def suggested_roles(
    batches: pd.DataFrame, given: Mapping[str, Role], form: DosageForm, has_curve: Bools
) -> dict[str, Role]:
    """The role of every column but the names. Those that are `given` stay, and bear on the others."""
    keys = [str(key) for key in batches if key != "formulation"]
    roles = {key: given.get(key) or _role_by_itself(key, batches[key], form) for key in keys}
    own_settings = [key for key in keys if roles[key] == Role.SETTING and not _is_known(key)]

    open_keys = set(own_settings) - set(given)
    if open_keys and not has_curve.all():
        roles |= dict.fromkeys(open_keys.intersection(_left_for_later(batches, roles, has_curve)), Role.OUTCOME)

    # With no setting of the process on record, size is what the laboratory set out to change.
    records_the_process = any(role == Role.SETTING and not _is_known(key) for key, role in {**given, **roles}.items())
    is_size_open = "particle_size_um" in batches and "particle_size_um" not in given
    if is_size_open and not records_the_process and not batches["particle_size_um"].hasnans:
        roles["particle_size_um"] = Role.SETTING
    return roles


def known_role(key: str, form: DosageForm) -> Role:
    """Of one of the product's own columns, whether a table gives it or it is worked out."""
    if key in ALL_CONDITIONS:
        return Role.CONDITION
    if key in ("study", "status"):
        return Role.RECORD
    return Role.OUTCOME if key in (*form.outcomes, "encapsulation_pct") else Role.SETTING


def _is_known(key: str) -> bool:
    return key in QUANTITIES or key in TEXT_LABELS


def _role_by_itself(key: str, values: "pd.Series[Any]", form: DosageForm) -> Role:
    if _is_known(key):
        return known_role(key, form)
    stated = values.dropna()
    if _keeps_a_record(key, stated) or tells_status(key, stated):
        return Role.RECORD
    is_numeric = pd.api.types.is_numeric_dtype(stated) or stated.empty
    words = words_of(key)
    is_of_the_product = _MEASURED.search(words) or header_of(key).resembles in form.outcomes
    return Role.OUTCOME if is_numeric and is_of_the_product and not _PUT_IN.search(words) else Role.SETTING


def _keeps_a_record(key: str, stated: "pd.Series[Any]") -> bool:
    header = header_of(key)
    is_a_date = header.column == "time" and header.rank > 0
    if is_a_date or header.column in ("formulation", "replicate", "notes"):
        return True
    words = words_of(key.removesuffix(OWN_MARK))
    if _WHO_AND_WHEN.search(words):
        return True
    # What has a unit was set or measured.
    if header.unit:
        return False
    counted = _COUNTED.fullmatch(words)
    if counted and _RECORDED_THINGS.fullmatch(counted["thing"]):
        return True
    is_new_in_every_row = len(stated) >= MIN_NUMBERED_ROWS and stated.is_unique
    if pd.api.types.is_numeric_dtype(stated):
        return (
            is_new_in_every_row and bool((np.diff(np.sort(stated)) == 1).all()) and (bool(counted) or stated.min() <= 1)
        )
    return (bool(counted) and is_new_in_every_row) or are_dates(stated)


def are_dates(stated: "pd.Series[Any]") -> bool:
    """Whether a column holds nothing else. The parts of a mixture, such as 10/10/80, add up to 100."""
    texts = stated.unique()[:MAX_DATES_TRIED]
    are_shares = all(sum(map(int, re.findall(r"\d+", str(text)))) == 100 for text in texts)
    return not are_shares and all(cell_of(text, Marks()).unit == DATE for text in texts)


def _left_for_later(batches: pd.DataFrame, roles: Mapping[str, Role], has_curve: Bools) -> list[str]:
    """Settings are filled in before a batch is made. The numbers after them, which planned batches lack, are not."""
    numbers = batches.select_dtypes("number")
    settings = [key for key in map(str, numbers) if roles[key] == Role.SETTING]
    outcomes = [key for key in map(str, numbers) if roles[key] == Role.OUTCOME]
    is_measured = has_curve | numbers[outcomes].notna().any(axis=1).to_numpy()
    is_planned_ahead = numbers[settings][~is_measured].notna().any(axis=0).to_numpy()
    if not is_planned_ahead.any():
        return []
    after_the_last = settings[np.flatnonzero(is_planned_ahead)[-1] + 1 :]
    return [key for key in after_the_last if numbers[key].nunique() > MOSTLY_DISTINCT * numbers[key].count()]
