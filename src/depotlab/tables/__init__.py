"""Laboratory sheets in, tidy tables out.

A table passes through stages, each of which hands a frozen value to the next:

    grid      a file or a DataFrame  ->  Grid, a sheet's cells, each read once
    blocks    Grid                   ->  Block along a time axis, or HeadedTable
    samples   Block                  ->  Layout, and Samples: each value with its batch, time and conditions
    release   Samples                ->  Scale, and the release table
    plasma    Samples                ->  the plasma table
    recipes   HeadedTable            ->  SheetColumn, and the formulations table

`headers` says what the words mean at every stage. `writing` goes the other way.
"""

from depotlab.tables.explaining import FileHeaders, headers_in, is_house_style
from depotlab.tables.headers.glossary import MEANINGS
from depotlab.tables.reader import read_plasma, read_release, read_table
from depotlab.tables.source import AmbiguityError, Source, TableSource, as_source, settled
from depotlab.tables.writing.files import csv_bytes, workbook_bytes

__all__ = [
    "MEANINGS",
    "AmbiguityError",
    "FileHeaders",
    "Source",
    "TableSource",
    "as_source",
    "csv_bytes",
    "headers_in",
    "is_house_style",
    "read_plasma",
    "read_release",
    "read_table",
    "settled",
    "workbook_bytes",
]
