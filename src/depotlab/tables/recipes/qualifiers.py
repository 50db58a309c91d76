"""Whether a header that sounds like an input is one, given its qualifiers, its footnote and the drug beside it."""

import re
from dataclasses import replace

import numpy as np

from depotlab.chemistry.descriptors import descriptors_of, parent_of
from depotlab.chemistry.drugs import UnknownRatioError, smiles_of
from depotlab.core.formulations import CONDITIONS, QUANTITIES
from depotlab.tables.blocks.headed import HeadedTable
from depotlab.tables.blocks.margins import Caption
from depotlab.tables.headers.conditions import is_of_making
from depotlab.tables.headers.glossary import MEANINGS, OWN
from depotlab.tables.headers.header import RATIOS, Header, unexplained
from depotlab.tables.headers.statements import units_stated
from depotlab.tables.headers.units import has_scale, unit_named, words_of
from depotlab.tables.recipes.quantities import POLYMER_BASIS, kinds_for, meanings_for
from depotlab.tables.remarks import Remarks
from depotlab.tables.source import column_question

LIGHTEST_POLYMER_DA = 1_000
LIGHTEST_DRUG_DA = 100
_THEORETICAL_LOADING = re.compile(r"(?=.*\b(load|content|DL\b))(?=.*\b(theor|nominal|target))", re.I)
_OF_THE_MEASUREMENT = re.compile(r"\b(values?|data|results?|are|is|as|in|triplicates?|three|sd|se|n|\d+)\b")


def checked_header(
    table: HeadedTable, position: int, header: Header, captions: list[Caption], remarks: Remarks
) -> Header:
    """A qualifier that is not understood makes a column the laboratory's own, and an odd unit is asked about."""
    title = table.title_with_unit(position)
    qualifier = _outer_qualifier(table, position, header) if header.column in (*QUANTITIES, *RATIOS) else ""
    if qualifier:
        header = Header(header.name, header.unit, resembles=header.column, qualifier=qualifier, role=header.role)
    if header.resembles:
        if _may_be_a_unit(header):
            question = f'{table.grid.where(table.header_row, position)}: the unit of "{title}" is not understood.'
            raise column_question(question, title, *meanings_for(header.resembles, title), OWN)
        label = MEANINGS.get(header.resembles, header.resembles)
        kept = f'"{title}" is kept as a column of your own, and is not taken for "{label}"'
        remarks.assumptions.append(f"{table.grid.place}: {kept}.")
    elif _is_drug_weight(table, position, header):
        remarks.assumptions.append(f'{table.grid.place}: "{title}" is read as the drug’s molecular weight.')
        return replace(header, column="drug_mw")
    elif header.column in QUANTITIES and (footnote := _footnote_on(title, header, captions)):
        question = f'{table.grid.place}: does "{footnote}" make "{title}" something else?'
        theoretical = ["theoretical_loading_pct"] if header.column == "loading_pct" else []
        raise column_question(question, title, *theoretical, OWN, header.column)
    return header


def names_the_polymer(header: Header) -> bool:
    """Whether a header of a weight says whose it is."""
    return bool(re.search("pol|pl[ga]", header.name, re.I))


def _outer_qualifier(table: HeadedTable, position: int, header: Header) -> str:
    """Words after the unit, or a header such as "Process" over a group of columns."""
    basis = header.unit.basis if header.unit else ""
    is_per_polymer = header.column == "loading_pct" and POLYMER_BASIS.fullmatch(basis)
    if unexplained(basis) and not is_per_polymer and header.column != "encapsulation_pct":
        return basis
    if header.column not in CONDITIONS or table.header_row == 0:
        return ""
    # The first cell above is the table's title.
    above = [table.grid.text(table.header_row - 1, column) for column in range(1, position + 1)]
    group = next(filter(None, reversed(above)), "")
    return group if is_of_making(group) else ""


def _footnote_on(title: str, header: Header, captions: list[Caption]) -> str:
    """One that may change a column's meaning. Units in footnotes are dealt with elsewhere."""
    for caption in captions:
        if header.column == "loading_pct" and _THEORETICAL_LOADING.match(caption.text) and not caption.labels_number:
            return caption.text
        is_its_own = "*" in title and caption.text.startswith("*") and not units_stated(caption.text)
        if is_its_own and _OF_THE_MEASUREMENT.sub("", unexplained(caption.text)).strip():
            return caption.text
    return ""


def _may_be_a_unit(header: Header) -> bool:
    kinds = {unit.kind for word in words_of(header.qualifier).split() if len(word) > 1 and (unit := unit_named(word))}
    return has_scale(header.qualifier) or bool(kinds & set(kinds_for(str(header.resembles))))


def _is_drug_weight(table: HeadedTable, position: int, header: Header) -> bool:
    """A bare "MW" is the drug's if it is a few hundred g/mol, or if it is the weight of the drugs beside it."""
    weights = table.grid.value[table.rows, position]
    highest = np.fmax.reduce(weights, initial=0)
    is_in_daltons = header.unit is not None and header.unit.symbol in ("g/mol", "da")
    if header.column != "polymer_mw_kda" or names_the_polymer(header) or highest < LIGHTEST_DRUG_DA:
        return False
    if is_in_daltons and highest < LIGHTEST_POLYMER_DA:
        return True
    drug_columns = table.columns_named("drug")
    if not drug_columns or (header.unit and not is_in_daltons):
        return False
    pairs = set(zip(table.texts(drug_columns[0]).tolist(), weights.tolist(), strict=True))
    verdicts = [_is_weight_of(drug, weight) for drug, weight in pairs if drug and weight > 0]
    return True in verdicts and False not in verdicts


def _is_weight_of(drug: str, weight_da: float) -> bool | None:
    """Of the salt or of the free drug; None for a drug that is not known."""
    try:
        smiles = smiles_of(drug)
    except UnknownRatioError:
        return None
    if smiles is None:
        return None
    return any(abs(weight_da / descriptors_of(form).drug_mw - 1) < 0.01 for form in (smiles, parent_of(smiles)))
