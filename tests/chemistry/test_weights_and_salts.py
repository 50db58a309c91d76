from itertools import product

import pytest

from depotlab.chemistry.drugs import smiles_of
from depotlab.chemistry.grades import figures_in


def test_a_range_is_its_middle_in_every_spelling():
    in_daltons = product(["", ",", ".", " ", "\u202f", "'"], [" Da", "Da", " g/mol", " daltons", " g mol-1"])
    ends = [(f"24{mark}000", f"38{mark}000", unit) for mark, unit in in_daltons]
    ends += [("24", "38", unit) for unit in (" kDa", "k", " KD", " kg/mol")] + [("23,5", "38,5", " kDa")]
    starts = ["PLGA 50:50, ", "PLGA 50:50 ", "PLGA 50/50,", "PLGA Mw=", "PLGA 5050, Mw "]
    for start, (low, high, unit), dash in product(starts, ends, ["-", " - ", "–", " — ", " to ", "~"]):
        for text in (f"{start}{low}{dash}{high}{unit}", f"{start}{low}{unit.removesuffix('-1')}{dash}{high}{unit}"):
            assert figures_in(text).get("polymer_mw_kda") == 31, text


@pytest.mark.parametrize(
    ("text", "weight_kda"),
    [
        ("PLGA, acid terminated, Mw 7,000-17,000", 12),
        ("PLGA, mol wt 30,000-60,000", 45),
        ("PLGA 75:25 100 kDa", 100),
        ("PLGA 30 ± 2 kDa", 30),
        ("PLGA 12.345 kDa", 12.345),
        ("RG 503 - 30 kDa", 30),
        ("PLGA 5050-20k", 20),
        ("low molecular weight PLGA 5050", None),
        ("PLGA 50:50, lot 24038", None),
        ("PLGA 10,000 Da and 40,000 Da", None),
        ("PLGA 50:50, Mn 10 kDa", None),
        ("PLGA, Mₙ = 10,000-15,000 Da", None),
        ("PLGA, Mn (GPC): 10k", None),
        ("PLGA 10 kDa (Mn)", None),
        ("PLGA, number-average molecular weight 10 kDa", None),
        ("PLGA, Mn 18 kDa, Mw 30 kDa", 30),
        ("PLGA Mw 30 kDa Mn 18 kDa", 30),
        ("PLGA, Mw 30,000, Mn 18,000", 30),
        ("PLGA, Mw 30,000, 18 kDa Mn", 30),
        ("PLGA 18 kDa (Mn), 30 kDa (Mw)", 30),
        ("PLGA 30 kDa (Mn 18 kDa)", 30),
        ("PLGA, Mw/Mn 1.8, 30 kDa", 30),
        ("RG 503 H, Mn 15 kDa", 31),
    ],
)
def test_only_a_weight_average_is_a_weight(text, weight_kda):
    assert figures_in(text).get("polymer_mw_kda") == weight_kda


@pytest.mark.parametrize(
    "name",
    [
        "Paclitaxel acetate",
        "paclitaxel HCl",
        "paclitaxel sulfate",
        "tacrolimus diacetate",
        "paracetamol acetate",
        "progesterone mesylate",
        "ibuprofen hydrochloride",
        "camptothecin acetate",
        "metronidazole acetate",
    ],
)
def test_an_acid_forms_no_salt_without_a_basic_centre(name):
    assert smiles_of(name) is None


@pytest.mark.parametrize(
    "name",
    [
        "leuprolide acetate",
        "octreotide acetate",
        "exenatide acetate",
        "clonidine HCl",
        "rilpivirine hydrochloride",
        "metronidazole hydrochloride",
        "imatinib mesylate",
        "caffeine citrate",
        "ketorolac tromethamine",
    ],
)
def test_marketed_salts_are_salts(name):
    assert smiles_of(name).startswith(f"{smiles_of(name.split()[0])}.")
