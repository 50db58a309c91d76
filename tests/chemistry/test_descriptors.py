import numpy as np
import pandas as pd
import pytest

from depotlab import InputError
from depotlab.chemistry.descriptors import descriptors_of, parent_of
from depotlab.chemistry.drugs import known_drugs, smiles_of
from depotlab.chemistry.grades import grade_named
from depotlab.experiment import experiment_of


def test_descriptors_are_those_of_the_published_data(published):
    drugs = published[0].drop_duplicates("smiles")
    # The published weights of sodium and potassium salts count a hydrogen too many.
    drugs = drugs.assign(drug_mw=drugs.drug_mw - 1.008 * drugs.smiles.str.count(r"\[(?:Na|K)\]"))
    found = [descriptors_of(smiles) for smiles in drugs.smiles]
    np.testing.assert_allclose(found, drugs[["drug_mw", "drug_tpsa", "drug_logp"]], rtol=1e-4, atol=1e-3)


@pytest.mark.parametrize(
    ("drug", "weight"),
    [("Risperidone", 410.5), ("NALTREXONE", 341.4), (" dexamethasone", 392.5), ("paclitaxel", 853.9)],
)
def test_names_resolve_to_the_known_weight(drug, weight):
    assert descriptors_of(smiles_of(drug))[0] == pytest.approx(weight, abs=0.1)


@pytest.mark.parametrize(
    ("drug", "weight"),
    [
        ("exenatide", 4186.6),
        ("lanreotide", 1096.3),
        ("pasireotide", 1047.2),
        ("histrelin", 1323.5),
        ("buserelin", 1239.4),
        ("degarelix", 1632.3),
        ("semaglutide", 4113.6),
    ],
)
def test_marketed_peptides_have_their_weights(drug, weight):
    assert descriptors_of(smiles_of(drug))[0] == pytest.approx(weight, abs=0.2)


@pytest.mark.parametrize(
    ("drug", "weight"),
    [
        ("tenofovir alafenamide fumarate", 534.5),
        ("Tenofovir alafenamide hemifumarate", 534.5),
        ("levofloxacin hemihydrate", 370.4),
        ("estradiol hemihydrate", 281.4),
        ("doxycycline hyclate", 512.9),
        ("mitoxantrone HCl", 517.4),
        ("bupivacaine hydrochloride monohydrate", 342.9),
        ("apomorphine hydrochloride hemihydrate", 312.8),
        ("olanzapine pamoate monohydrate", 718.8),
        ("diclofenac sodium", 318.1),
        ("leuprorelin acetate", 1269.5),
        ("naltrexone free base", 341.4),
        ("dexamethasone acetate", 434.5),
    ],
)
def test_salts_and_hydrates_have_the_weight_on_their_label(drug, weight):
    assert descriptors_of(smiles_of(drug)).drug_mw == pytest.approx(weight, abs=0.1)


def test_a_salt_of_unknown_ratio_is_asked_about_unless_its_figures_are_given():
    recipe = pd.DataFrame({"formulation": ["A"], "drug": "gentamicin sulphate"})
    with pytest.raises(InputError, match=r"how much sulfate.*smiles column"):
        _ = experiment_of(recipe).recipes
    assert experiment_of(recipe.assign(drug_mw=723)).recipes.drug_mw[0] == 723
    assert smiles_of("testosterone acetate") is smiles_of("risperidone tablets") is None


def test_every_known_drug_has_a_structure():
    assert all(descriptors_of(smiles_of(drug))[0] > 50 for drug in known_drugs())


def test_a_salt_has_its_free_base_as_parent():
    assert descriptors_of(parent_of("CN(C)C(=N)N=C(N)N.Cl"))[0] == pytest.approx(129.16, abs=0.01)


def test_a_bad_smiles_is_named():
    with pytest.raises(InputError, match="C1CC"):
        descriptors_of("C1CC")


@pytest.mark.parametrize("name", ["RG 503 H", "resomer® rg503h", "503H"])
def test_a_grade_in_any_spelling(name):
    grade = grade_named(name)
    assert (grade.lactide_pct, grade.end_cap, grade.polymer_mw_kda) == (50, "acid", 31)
