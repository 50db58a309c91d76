"""From the sheets of a file to one formulations table."""

from dataclasses import replace

from depotlab.core.errors import InputError
from depotlab.core.formulations import label_of
from depotlab.core.result import listed
from depotlab.tables.grid.grid import Grid
from depotlab.tables.recipes.columns import SheetColumn
from depotlab.tables.recipes.finding import HeaderRow, header_rows
from depotlab.tables.recipes.run_sheets import run_order_column
from depotlab.tables.recipes.sheet import RecipeTable, sheet_recipes
from depotlab.tables.remarks import Remarks
from depotlab.tables.source import AmbiguityError, Source

__all__ = ["RecipeTable", "recipes_of"]

# The inputs that move a curve most, each with the columns that can give it.
_MAIN_INPUTS = {
    "drug": ("drug", "smiles", "drug_mw", "protein_kda", "sequence"),
    "polymer_mw_kda": ("polymer_mw_kda", "polymer", "viscosity"),
    "lactide_pct": ("lactide_pct", "polymer", "glycolide_pct"),
    "particle_size_um": ("particle_size_um",),
    "loading_pct": ("loading_pct", "drug_polymer_ratio", "polymer_mass", "theoretical_loading_pct"),
    "encapsulation_pct": ("encapsulation_pct",),
}


def recipes_of(sheets: list[Grid], source: Source, remarks: Remarks) -> RecipeTable:
    """The likeliest sheet's recipes, joined with those of other sheets that share their names."""
    best, *others = header_rows(sheets, source)
    if not best.known_columns and not best.is_run_sheet and run_order_column(best.table) is None:
        raise InputError(
            f'{source.label} has no table of recipes. Expected a header row with "formulation" and the inputs. Under '
            'other headers, say what the columns are (--column "Partia=formulation").'
        )
    found = sheet_recipes(best, source, remarks)
    for header in filter(lambda header: header.names_an_input, others):
        if header.table.columns_named("formulation") and not header.table.columns_named("time"):
            found = _with_sheet(found, header, source, remarks)
            found = replace(found, sheets=found.sheets | {header.grid.sheet})
    if not best.is_run_sheet:
        _name_missing_inputs(found.columns, best.grid.place, remarks)
    return found


def _with_sheet(found: RecipeTable, header: HeaderRow, source: Source, remarks: Remarks) -> RecipeTable:
    """One sheet may hold what went in, and another what was measured. One of other names may be a list of stock."""
    grid = header.grid
    place = grid.place
    own_remarks = Remarks()
    names = set(grid.raw[header.table.rows].ravel().tolist())
    try:
        more = sheet_recipes(header, source, own_remarks)
    except InputError as error:
        if isinstance(error, AmbiguityError) and not names.isdisjoint(found.recipes["formulation"]):
            raise
        remarks.losses.append(f"A sheet is not read. {error}")
        return found
    first = found.recipes.set_index("formulation")
    second = more.recipes.set_index("formulation")
    if source.sheet != "all" and not second.index.isin(first.index).any():
        remarks.losses.append(f"{place} has recipes of other names, which only reading all sheets adds (--sheet all).")
        return found
    remarks.add(own_remarks)
    inputs = {column.name for column in more.columns if column.is_input}
    left, right = first.align(second, join="inner")
    differs = left.ne(right) & left.notna() & right.notna()
    for name in differs.columns[differs.any()]:
        if name in inputs:
            batch = differs[name].idxmax()
            raise AmbiguityError(f'{place}: {name} of "{batch}" differs from another sheet\'s.', "sheet")
        # Each sheet may have its own notes or dates.
        second = second.rename(columns={name: f"{grid.sheet} {name}"})
    rows = first.index.append(second.index).unique()
    headers = first.columns.append(second.columns).unique()
    both = first.combine_first(second).loc[rows, headers].reset_index()
    columns = [*found.columns, *more.columns]
    return RecipeTable(both, found.sheets, columns, {**more.headers, **found.headers}, {**found.roles, **more.roles})


def _name_missing_inputs(columns: list[SheetColumn], place: str, remarks: Remarks) -> None:
    """Where most headers are not recognised, as in another language, the missing inputs may be among them."""
    unrecognised = [
        column.title
        for column in columns
        if not (column.header.column or column.header.meaning or column.header.resembles)
    ]
    present = {name for column in columns for name in (column.name, column.header.column)}
    missing = [_plain_label(name) for name, givers in _MAIN_INPUTS.items() if present.isdisjoint(givers)]
    inputs = list(dict.fromkeys(_plain_label(column.name) for column in columns if column.is_input))
    if missing and len(unrecognised) > len(inputs):
        remarks.assumptions.append(
            f"{place}: Inputs found: {listed(inputs, 12) or 'none'}. Not found: {listed(missing, 12)}. "
            f"Kept as columns of your own: {listed(unrecognised, 12)}. If one is an input, say which (--column)."
        )


def _plain_label(name: str) -> str:
    return label_of(name).partition(" (")[0]
