"""CSV as it is written, beside pandas' own."""

import io

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from depotlab.tables import csv_bytes
from depotlab.tables.writing import files


def test_every_kind_of_column_is_written_as_pandas_writes_it(monkeypatch):
    monkeypatch.setattr(files, "ROWS_AT_ONCE", 2)
    table = pd.DataFrame(
        {
            "name, quoted": ['a "b"', "two\nlines", None],
            "double": [0.1, 1 / 3, np.nan],
            "whole": [1.0, 2.0, 2.0**40],
            "far": [np.inf, 1e300, -1e-300],
            "count": [1, -2, 3],
            "optional": pd.array([1, None, 3], "Int64"),
            "passes": [True, False, True],
            "mixed": [1, True, 1.0],
            "made": pd.to_datetime(["2027-01-02 10:30", None, "2027-01-03 08:00"]),
            "level": pd.Categorical(["x", "y", None]),
        }
    )
    for part in (table, table.iloc[:0], table[["double"]]):
        assert csv_bytes(part).decode() == part.to_csv(index=False, lineterminator="\n")


@given(st.lists(st.floats(width=32, allow_nan=False), min_size=1), st.sampled_from([np.float32, float]))
def test_numbers_read_back_to_the_precision_that_they_had(numbers, kind):
    values = np.array(numbers, np.float32)
    read = pd.read_csv(io.BytesIO(csv_bytes(pd.DataFrame({"x": values.astype(kind)}))), float_precision="round_trip")
    assert read.x.to_numpy(np.float32).tolist() == values.tolist()
