"""A name counts as one however it is spelt."""

import pandas as pd
import pytest

from depotlab.learning.encoding import Encoder
from depotlab.models.default.columns import Columns
from depotlab.models.drugs import Drugs


def are_same(column, first, second):
    drugs = Drugs.of(pd.DataFrame({column: [first, second]}))
    is_same = bool(drugs.same_as(drugs)[0, 1])
    assert (len(set(drugs.numbers())) == 1) == is_same
    return is_same


@pytest.mark.parametrize(
    ("column", "first", "second"),
    [
        ("drug", "XR-17", "xr-17."),
        ("drug", "XR-17", " XR  17 "),
        ("drug", "XR-17", "ＸＲ17"),
        ("drug", "XR-17", "XR-17 HCl monohydrate"),
        ("drug", "XR-17", "XR-17 free base"),
        ("drug", "rapamycin", "Sirolimus"),
        ("smiles", "CCN", "NCC.Cl"),
        ("sequence", "ACDE FGH", ">name\nacdefgh"),
    ],
)
def test_one_drug(column, first, second):
    assert are_same(column, first, second)


@pytest.mark.parametrize(
    ("first", "second"),
    [("XR-1-7", "XR-17"), ("XR 1.7", "XR 17"), ("(+)-XR", "(-)-XR"), ("cortisone", "cortisone acetate")],
)
def test_two_drugs(first, second):
    assert not are_same("drug", first, second)


def test_a_text_input_has_one_level_for_each_name():
    table = pd.DataFrame({"solvent": ["ethyl acetate", "Ethyl  acetate.", "DCM", "dcm. "]})
    encoded = Encoder.fit(table).encode(table)
    assert encoded.tolist() == [[-0.5, 0.5], [-0.5, 0.5], [0.5, -0.5], [0.5, -0.5]]
    assert Columns.of(dict(table.items()), 4).column("solvent").tolist() == [0, 0, 1, 1]
