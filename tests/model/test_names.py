"""A name counts as one however it is spelt."""

import pandas as pd
import pytest

import depotlab
from depotlab.core.learning.encoding import Encoder
from depotlab.experiment.drugs import Drugs
from depotlab.model.default.features import Columns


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
    assert pd.factorize(Columns.of(dict(table.items()), {}, 4).column("solvent"))[0].tolist() == [0, 0, 1, 1]


@pytest.mark.parametrize(("name", "kda", "pi"), [("BSA", 66.4, 4.7), ("Hen egg-white lysozyme", 14.3, 11.35)])
def test_a_common_protein_needs_only_its_name(name, kda, pi):
    recipe = pd.DataFrame([{"formulation": "A", "polymer": "RG 503 H"}])
    by_name = depotlab.predict(recipe.assign(drug=name), [1, 14])
    by_figures = depotlab.predict(recipe.assign(protein_kda=kda, protein_pi=pi), [1, 14], model="protein")
    pd.testing.assert_frame_equal(by_name.to_frame(), by_figures.to_frame())


def test_insulin_is_a_peptide_and_its_analogues_are_not_taken_for_it():
    recipes = pd.DataFrame({"formulation": ["A", "B"], "drug": ["Insulin", "insulin glargine"], "lactide_pct": 50})
    notes = " ".join(depotlab.predict(recipes, [1]).notes)
    assert "No structure is known for insulin glargine:" in notes
