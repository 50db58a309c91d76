"""A unit or a qualifier that is stated, in a header, a title or a footnote, is understood or asked about."""

import numpy as np
import pytest
from sheets import means, text, workbook

from depotlab import InputError, Source, read_formulations, read_release
from depotlab.experiment import read
from depotlab.tables import AmbiguityError
from depotlab.tables.headers.units import Kind, unit_named

pytestmark = pytest.mark.filterwarnings("ignore::depotlab.core.errors.ReadingWarning")
ROWS = "|1,12|3,30|7,61|14,88"


@pytest.mark.parametrize(
    ("spelling", "kind", "factor"),
    [
        ("µg mL-1", Kind.CONCENTRATION, 1e-3),
        ("μg·mL⁻¹", Kind.CONCENTRATION, 1e-3),
        ("ug per ml", Kind.CONCENTRATION, 1e-3),
        ("mcg.mL^-1", Kind.CONCENTRATION, 1e-3),
        ("mg/100 mL", Kind.CONCENTRATION, 1e-2),
        ("ng/µL", Kind.CONCENTRATION, 1e-3),
        ("µg d−1", Kind.MASS_RATE, 1e-3),
        ("%/h", Kind.SHARE_RATE, 24),
        ("mg g-1", Kind.MASS_RATIO, 0.1),
        ("g mol⁻¹", Kind.MOLAR_MASS, 1e-3),
        ("×10³ g/mol", Kind.MOLAR_MASS, 1),
        ("10⁴ Da", Kind.MOLAR_MASS, 10),
        ("r.nm", Kind.LENGTH, 2e-3),
        ("mL/g", Kind.VISCOSITY, 0.01),
        ("µg/cm²", Kind.OTHER, 1),
        ("×10^-3 g/mol", Kind.OTHER, 1),
    ],
)
def test_a_compound_unit_is_taken_apart(spelling, kind, factor):
    unit = unit_named(spelling)
    assert (unit.kind, unit.factor) == (kind, pytest.approx(factor))


@pytest.mark.parametrize("name", ["F1", "D2", "G3", "MG2", "L/G", "W/O/W", "25 mg", "Min/Max", "mol wt"])
def test_names_are_no_units(name):
    assert unit_named(name) is None


@pytest.mark.parametrize(
    ("file", "option"),
    [
        ("concentration_headers.csv", "dose_mg"),
        ("unit_in_footnote.csv", "dose_mg"),
        ("per_mg.csv", "loading_pct"),
    ],
)
def test_amounts_and_concentrations_are_never_percent(cases, cli, file, option):
    run = cli("read", cases / "tables" / file)
    assert run.code == 2
    assert f"--{option.replace('_', '-')}" in run.err


@pytest.mark.parametrize(
    ("rows", "option"),
    [
        ("Day,F1 µg/mL" + ROWS, "dose_mg"),
        ("Day,F1 [mg L^-1]" + ROWS, "dose_mg"),
        ("Day,Release (µg/implant)" + ROWS, "dose_mg"),
        ("Konzentration in µg/ml||Tag,F1" + ROWS, "dose_mg"),
        ("Study 7|Units:,ng/mL|Analyst:,JB|Day,F1" + ROWS, "dose_mg"),
        ("Day,F1" + ROWS + "||* Valeurs en mg", "dose_mg"),
        ("Day,F1" + ROWS + "||Values in nmol", "release_unit"),
        ("Day,F1" + ROWS + "||All values in µM", "release_unit"),
        ("Day,F1" + ROWS + "||单位：μg/mL", "dose_mg"),
        ("Day,F1" + ROWS + "||Amounts are µg of drug per mg of microspheres", "loading_pct"),
        ("Day,F1|1,12,,values in µg/mL|3,30|7,61", "dose_mg"),
        ("Day,Release (мкг/мл)" + ROWS, "dose_mg"),
        ("Day,Release (µEq)" + ROWS, "release_unit"),
        ("Mass loss (%)|Day,F1" + ROWS, "release_unit"),
        ("Day,Release (% of day 28)" + ROWS, "release_unit"),
        ("Day,F1 (%)" + ROWS + "||Values are not cumulative", "amounts"),
        ("Day,Release (µmol)" + ROWS, "columns"),
        ("Day,Cumulative release (µg/cm2)" + ROWS, "columns"),
        ("log time (h),Release (%)" + ROWS, "columns"),
        ("Time (h) ×10^-2,Release (%)" + ROWS, "columns"),
    ],
)
def test_a_stated_unit_leads_to_a_question(rows, option):
    with pytest.raises(AmbiguityError) as caught:
        read_release(text(rows))
    assert caught.value.option == option


@pytest.mark.parametrize("unit", ["µM", "mAU", "IU/mL", "cpm"])
def test_a_unit_that_gives_no_percentage_is_named(unit):
    with pytest.raises(InputError, match=f"{unit}.*cannot be turned into percent"):
        read_release(text(f"Day,F1 ({unit})" + ROWS))


@pytest.mark.parametrize(
    "rows",
    [
        "Medium: PBS with 0.1% SDS and 5 mg/mL azide|Day,A" + ROWS,
        "Day,A" + ROWS + "||LOQ (µg/mL),0.5",
        "Sieve fraction with Mg(OH)2|Day,A" + ROWS,
        "Day,A (% of loaded drug)" + ROWS + "||Assay in µg/mL",
        "Time,A" + ROWS + "||Times are in days",
        "Day,A (% drug remaining)|1,88|3,70|7,39|14,12",
        "√Time (d),A|1,12|1.7320508075688772,30|2.6457513110645907,61|3.7416573867739413,88",
    ],
)
def test_other_words_change_nothing(rows):
    curve = means(text(rows))["A"]
    np.testing.assert_allclose([list(curve), list(curve.values())], [[1, 3, 7, 14], [12, 30, 61, 88]])


def test_what_remains_may_be_the_polymer():
    rows = "Day,A (% remaining)|1,88|7,39"
    with pytest.raises(InputError, match="may be something else"):
        read_release(text(rows))
    assert means(text(rows, columns={"A (% remaining)": "remaining"})) == {"A": {1: 12, 7: 61}}


def test_amounts_per_mg_are_read_against_the_loading(cases):
    found = read_release(Source(cases / "tables" / "per_mg.csv", loading_pct=10))
    assert found.release_pct.tolist() == pytest.approx([12, 30, 61, 88])
    assert read_release(text("Day,Rate (%/day)|1,10|3,20")).release_pct.tolist() == [10, 40]


def test_a_letter_in_brackets_is_part_of_a_name():
    assert list(means(text("Day,F (H),F (L),F (S)|1,5,6,7|7,20,30,40"))) == ["F (H)", "F (L)", "F (S)"]


def test_a_root_of_time_is_squared(cases):
    assert read_release(cases / "tables" / "root_time.csv").time_days.iloc[-1] == 144 / 24


@pytest.mark.parametrize(
    ("source", "temperatures"),
    [
        (text("Day,F1 37°C,F1 45 ºC|1,5,9|7,20,40"), [37, 45]),
        (text(",37C,45C|Day,A,A|1,5,9|7,20,40"), [37, 45]),
        (text("Release at 45 °C|Day,A,B|1,5,9|7,20,40"), [45, 45]),
        (text("Temperature (°F):,113|Day,A,B|1,5,9|7,20,40"), [45, 45]),
        (text("Day,A,B|1,5,9|7,20,40||In PBS at 37 ± 0.5 °C. Samples were stored at 4 °C"), [37, 37]),
        (text("A at 37 °C|Day,%|1,5|7,20||A at 50 °C|Day,%|1,9|7,40"), [37, 50]),
        (workbook({"37 °C": "Day,A|1,5|7,20", "55 °C": "Day,A|1,9|7,40"}), [37, 55]),
        (text("Day,A 37oC,B 113°F|1,5,9|7,20,40"), [37, 45]),
        (text("Day,A,B|1,5,9|7,20,40||A at 37 °C; B at 45 °C"), [37, 45]),
        (text("Day,A,B*|1,5,9|7,20,40||Tested at 37 °C|* at 45 °C"), [37, 45]),
        (text("Day,A,B|1,5,9|7,20,40||Getrocknet bei 25 °C|Tg = 45 °C"), None),
        (text("Day,Extruded at 80°C,Lot 45C|1,5,9|7,20,40"), None),
    ],
)
def test_a_stated_temperature_is_kept(source, temperatures):
    batches = read_release(source).groupby("formulation", sort=False).first()
    assert (batches.temperature_c.round(6).tolist() if "temperature_c" in batches else None) == temperatures


@pytest.mark.parametrize(
    ("header", "cell", "minutes"),
    [
        ("Time (min)", "1:30", 1.5),
        ("Time (min)", "02:00:00", 120),
        ("Time (mm:ss)", "30:00", 30),
        ("Time (d:hh:mm)", "7:00:30", 7 * 1_440 + 30),
        ("Time (h:mm)", "36:30", 2_190),
        ("Time", "1 days 06:00:00", 1_800),
    ],
)
def test_a_clock_is_read_as_its_header_says(header, cell, minutes):
    found = read_release(text(f"{header},A (%)|0:00,0|{cell},20"))
    assert 1_440 * found.time_days[1] == pytest.approx(minutes)


def test_a_unit_in_a_number_format_counts():
    def formatted(book):
        book["Recipes"]["B2"].number_format = '0" nm"'

    assert read_formulations(workbook({"Recipes": "Batch,Size|A,182"}, formatted)).particle_size_um[0] == 0.182


def test_a_standard_error_is_no_sd():
    rows = "Day,A (%)|1,5 ± 1|7,20 ± 2||Mean ± SEM"
    assert read_release(text(rows + " (n = 4)")).sd_pct.tolist() == [2, 4]
    assert "sd_pct" not in read_release(text(rows))


@pytest.mark.parametrize(
    ("rows", "column", "value"),
    [
        ("Batch,Z-Ave (d.nm)|A,182.4", "particle_size_um", 0.1824),
        ("Batch,Size (r.nm)|A,100", "particle_size_um", 0.2),
        ("Batch,Size nm|A,800", "particle_size_um", 0.8),
        ("Batch,Size|A,800||All sizes in nm", "particle_size_um", 0.8),
        ('Batch,"Size (mean, µm)"|A,45', "particle_size_um", 45),
        ("Batch,PLGA Mw (10^4 Da)|A,4.5", "polymer_mw_kda", 45),
        ("Batch,Mw (×10³)|A,45", "polymer_mw_kda", 45),
        ("Batch,Encapsulation efficiency (EE) (%)|A,80", "encapsulation_pct", 80),
        ("Batch,Size (µm)*|A,45|* Mean of three by laser diffraction", "particle_size_um", 45),
        ("Batch,Drug,MW,Polymer Mw (kDa)|A,leuprolide,1209,45", "drug_mw", 1209),
        ("Batch,Mw (g mol-1)|A,45000", "polymer_mw_kda", 45),
        ("Batch,Mw (GPC)|A,45", "polymer_mw_kda", 45),
        ("Batch,Temperature (K)|A,310.15", "temperature_c", 37),
        ("Batch,pH (medium)|A,5.5", "medium_ph", 5.5),
        ("Batch,Loading (µg/mg microspheres)|A,45", "loading_pct", 4.5),
        ("Batch,Loading (mg/g PLGA)|A,250", "loading_pct", 20),
        ("Batch,Drug:polymer (mg/g)|A,250", "drug_polymer_ratio", 0.25),
        ("Batch,Size,Stirring|A,40,30 min|B,50,2 h", "Stirring", 120),
    ],
)
def test_a_recipes_unit_is_understood(rows, column, value):
    assert read_formulations(text(rows))[column].iloc[-1] == pytest.approx(value)


@pytest.mark.parametrize(
    "header",
    [
        "Mw (×10^-3)",
        "Mw (104 Da)",
        "Size (mL)",
        "Loading (mg/mL)",
        "Drug:polymer (mol/mol)",
        "Z-average",
        "SDS in medium (mM)",
    ],
)
def test_a_recipes_odd_unit_is_asked_about(header):
    with pytest.raises(AmbiguityError, match="--column"):
        read_formulations(text(f"Batch,Drug,{header}|A,risperidone,4.5"))


@pytest.mark.parametrize(
    "header",
    [
        "Temperature (emulsification)",
        "pH (inner phase)",
        "Size (D90)",
        '"Size (µm, D10)"',
        "Mw (PVA)",
        "Mw (day 28)",
        "Loading (% of theoretical)",
    ],
)
def test_a_qualifier_makes_a_column_the_laboratorys_own(header):
    found = read(text(f"Batch,Drug,{header}|A,risperidone,4"))
    name = header.strip('"')
    assert list(found.experiment.batches) == ["formulation", "drug", name]
    assert any(f'"{name}" is kept as a column of your own' in note for note in found.notes)


@pytest.mark.parametrize(
    ("rows", "first_choice"),
    [
        ("Batch,Size (µm)*|A,182|* D90", "Size (µm)*=own"),
        ("Batch,Loading (%)|A,18||Loading is theoretical", "Loading (%)=theoretical_loading_pct"),
        ("Batch,Temperature (°C),Z-Average (d.nm)|A,25,182", "Temperature (°C)=own"),
        ("Batch,Mw (104 Da)|A,4.5", "Mw (104 Da)=polymer_mw_kda (10^4 Da)"),
    ],
)
def test_a_qualifier_outside_the_header_is_asked_about(rows, first_choice):
    with pytest.raises(AmbiguityError) as caught:
        read_formulations(text(rows))
    assert caught.value.choices[0] == first_choice
    assert len(read_formulations(text(rows, columns=dict([first_choice.split("=")])))) == 1


def test_conditions_under_a_header_for_the_process_are_not_the_tests():
    found = read_formulations(text(",,Process conditions,|Batch,Drug,Temperature (°C),pH|A,risperidone,45,3"))
    assert list(found) == ["formulation", "drug", "Temperature (°C) (own)", "pH (own)"]
