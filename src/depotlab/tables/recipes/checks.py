"""Holding a recipe's numbers against their meaning and against each other, and asking where they disagree."""

from dataclasses import dataclass
from typing import NoReturn

import numpy as np

from depotlab.chemistry.grades import figures_in
from depotlab.core.arrays import Bools, Floats, Objects
from depotlab.core.mass_balance import ENCAPSULATION, LOADING, RATIO, loading_pct
from depotlab.core.result import listed
from depotlab.tables.blocks.headed import HeadedTable
from depotlab.tables.headers.glossary import OWN
from depotlab.tables.headers.units import PERCENT, Kind, words_of
from depotlab.tables.recipes.columns import SheetColumn
from depotlab.tables.recipes.qualifiers import names_the_polymer
from depotlab.tables.recipes.quantities import usual_unit
from depotlab.tables.remarks import Remarks
from depotlab.tables.source import column_question

HUNDREDFOLD = (30.0, 300.0)
"""A figure this many times too small was a fraction. Published loadings are off by up to 7 times for other reasons."""
DISAGREEING = 2.0
LITTLE_DRUG_RATIO = 0.1
"""Where less drug than this went in, a loading under 1% is to be expected."""
SMALL_DRUG_DA = 150.0
"""Few drugs weigh less in Da, and few depot polymers more in kDa."""
UNLIKE_GRADE = 3.0
COOLEST_TEST_C = 30.0
_PLAINLY_PERCENT = 20.0
Values = dict[str, Floats | Objects]


@dataclass(frozen=True, eq=False)
class Checks:
    """The checks on one table. `values` has its columns by name, a value for each of the table's rows."""

    table: HeadedTable
    columns: list[SheetColumn]
    values: Values
    remarks: Remarks

    def run(self) -> None:
        """Raise the first question, or note what was assumed."""
        for column in self.columns:
            if not column.is_input or column.header.is_unit_confirmed:
                continue
            if column.name == "polymer_mw_kda":
                self._polymer_weight(column)
            may_be_fractions = column.header.kind in (None, Kind.PLAIN) or column.header.unit == PERCENT
            if column.header.column in ("lactide_pct", ENCAPSULATION) and may_be_fractions:
                self._no_fractions(column)
            if column.name == LOADING and may_be_fractions:
                self._loading_is_percent(column)
            if column.name in ("polymer_mw_kda", "particle_size_um"):
                self._has_unit(column)
            if column.name == "temperature_c":
                self._temperature_is_the_tests(column)
        self._mass_balance()

    def _numbers(self, name: str) -> Floats:
        return np.asarray(self.values.get(name, np.full(len(self.table.rows), np.nan)), float)

    def _bare(self, column: SheetColumn) -> Bools:
        """Which of its cells have a number above 0 that no unit of their own vouches for."""
        cells = (self.table.rows, column.position)
        return np.asarray((self.table.grid.value[cells] > 0) & ~self.table.grid.has_unit[cells])

    def _ask(self, column: SheetColumn, flags: Bools, doubt: str, *meanings: str) -> NoReturn:
        """About the first cell that is flagged. The `doubt` follows what it holds."""
        cell = (self.table.rows[flags][0], column.position)
        found = f'{self.table.grid.where(*cell)}: "{column.title}" is {self.table.grid.text(*cell)}'
        raise column_question(found + doubt, column.title, *meanings)

    def _note(self, disagreement: str, flags: Bools, ending: str) -> None:
        names = listed([name for name in dict.fromkeys(self.values["formulation"][flags]) if name])
        self.remarks.assumptions.append(f"{self.table.grid.place}: {disagreement} for {names}{ending}")

    def _ask_about_fractions(self, column: SheetColumn, is_small: Bools, reason: str) -> None:
        if is_small[self._bare(column)].all():
            doubt = f", {reason}. If these are fractions, say so."
            self._ask(column, is_small, doubt, f"{column.name} (fraction)", f"{column.name} (%)")
        doubt = f", {reason}. If this is a fraction, give the whole column in one unit."
        self._ask(column, is_small, doubt, f"{column.name} (%)")

    def _no_fractions(self, column: SheetColumn) -> None:
        """Cells formatted as percent hold fractions, and would be read a hundred times too low."""
        values = self._numbers(column.name)
        is_small = self._bare(column) & (values <= 1)
        if not is_small.any():
            return
        highest = np.nanmax(values)
        if highest <= 1.3:
            self._ask_about_fractions(column, self._bare(column), "and none is much above 1")
        # An encapsulation of 0.05% is a failed batch; one of 0.8% among 80s is a slip.
        is_slip = is_small & (values >= 0.1)
        if highest >= _PLAINLY_PERCENT and is_slip.any():
            self._ask_about_fractions(column, is_slip, "among percentages")

    def _loading_is_percent(self, column: SheetColumn) -> None:
        loading = self._numbers(LOADING)
        ratio = self._numbers(RATIO)
        is_small = self._bare(column) & (loading <= 1)
        expected = loading_pct(ratio, self._numbers(ENCAPSULATION))
        shortfall = expected / np.where(is_small, loading, np.nan)
        is_fraction = (shortfall >= HUNDREDFOLD[0]) & (shortfall <= HUNDREDFOLD[1])
        if is_fraction.any():
            reason = f"beside a ratio and an encapsulation that give {expected[is_fraction][0]:.3g}%"
            self._ask_about_fractions(column, is_fraction if np.nanmax(loading) > 1 else is_small, reason)
        is_unexplained = is_small & ~(ratio < LITTLE_DRUG_RATIO) & ~np.isfinite(expected)
        if column.title == LOADING or not is_unexplained.any():
            return
        others = loading[loading > 1]
        if not len(others):
            self._ask_about_fractions(column, is_small, "and none is above 1")
        # A hundred times as much would lie among the others, which are nowhere near it as it is.
        would_fit = (100 * loading >= others.min() / 1.5) & (100 * loading <= 1.5 * others.max())
        if (is_unexplained & would_fit).any() and others.min() > 5:
            self._ask_about_fractions(column, is_unexplained & would_fit, "among percentages")

    def _temperature_is_the_tests(self, column: SheetColumn) -> None:
        """Batches are made, stored and sized in the cold or at room temperature, and seldom tested there."""
        is_unsure = not column.header.meaning and words_of(column.header.name) in ("temperature", "temp")
        is_cool = self._numbers(column.name) < COOLEST_TEST_C
        is_always_cool = is_cool.any() and not (self._numbers(column.name) >= COOLEST_TEST_C).any()
        if is_unsure and is_always_cool and column.title != column.name:
            self._ask(column, is_cool, ". Is that the temperature of the release test?", OWN, f"{column.name} (°C)")

    def _mass_balance(self) -> None:
        """Loading follows from the ratio and the encapsulation."""
        ratio = self._numbers(RATIO)
        encapsulation = self._numbers(ENCAPSULATION)
        with np.errstate(all="ignore"):
            log_mismatch = np.abs(np.log(self._numbers(LOADING) / loading_pct(ratio, encapsulation)))
            if_inverted = np.abs(np.log(self._numbers(LOADING) / loading_pct(1 / ratio, encapsulation)))
        disagrees = np.isfinite(log_mismatch) & (log_mismatch > np.log(DISAGREEING))
        if not disagrees.any():
            return
        column = next(column for column in self.columns if column.name == RATIO)
        is_inverted = disagrees.sum() > np.isfinite(log_mismatch).sum() / 2 and (if_inverted[disagrees] < 0.1).all()
        if is_inverted and not column.header.meaning and column.title != RATIO:
            doubt = ", but loading and encapsulation fit its inverse."
            self._ask(column, disagrees, doubt, "polymer_drug_ratio", RATIO)
        disagreement = f"loading is over {DISAGREEING:g} times off what the ratio and encapsulation give"
        self._note(disagreement, disagrees, ". All three are used as given.")

    def _polymer_weight(self, column: SheetColumn) -> None:
        weights = self._numbers(column.name)
        polymers = self.values.get("polymer", np.full(len(weights), None)).tolist()
        by_polymer = {text: figures_in(text).get(column.name, np.nan) for text in set(polymers) - {None}}
        of_grades = np.array([by_polymer.get(text, np.nan) for text in polymers], float)
        log_mismatch = np.abs(np.log(weights / of_grades))
        is_bare = self._bare(column)
        is_unnamed = not column.header.meaning and not names_the_polymer(column.header)
        may_be_drugs = (weights >= SMALL_DRUG_DA) & ~(log_mismatch < np.log(DISAGREEING))
        otherwise = ("polymer_mw_kda (kDa)", OWN)
        if is_unnamed and not column.header.unit and is_bare.any() and may_be_drugs[is_bare].all():
            self._ask(column, is_bare, ". Is that the drug’s weight or the polymer’s?", "drug_mw (g/mol)", *otherwise)
        if is_unnamed and (log_mismatch > np.log(DISAGREEING)).any() and self._follows_the_drug(weights):
            doubt = ", and changes with the drug. Whose weight is it?"
            self._ask(column, np.isfinite(weights), doubt, "protein_kda (kDa)", *otherwise)
        is_unlike = log_mismatch > np.log(UNLIKE_GRADE)
        if is_unlike.any():
            disagreement = f"the polymer’s weight is over {UNLIKE_GRADE:g} times off its grade’s"
            self._note(disagreement, is_unlike, ", and is used as given.")

    def _follows_the_drug(self, weights: Floats) -> bool:
        """Whether each of several drugs has a weight of its own."""
        drugs = self.values.get("drug", np.full(len(weights), None)).tolist()
        pairs = set(zip(drugs, weights.tolist(), strict=True))
        return 1 < len(pairs) == len(set(drugs)) == len(set(weights.tolist()))

    def _has_unit(self, column: SheetColumn) -> None:
        is_bare = self._bare(column)
        if column.header.unit or not is_bare.any():
            return
        if "zav" in words_of(column.title).replace(" ", ""):
            doubt = ", with no unit. A Z-average is most often in nm."
            self._ask(column, is_bare, doubt, f"{column.name} (nm)", f"{column.name} (µm)")
        assumed = f'"{column.title}" states no unit, and is read in {usual_unit(column.name)}'
        self.remarks.assumptions.append(f"{self.table.grid.place}: {assumed}.")
