"""The user can say what a column is, with its unit."""

import pandas as pd
import pytest
from sheets import means, text

from depotlab import InputError, Source, read_formulations, read_release
from depotlab.core.errors import ReadingWarning
from depotlab.experiment import read
from depotlab.projects import Store
from depotlab.tables import MEANINGS, headers_in
from depotlab.tables.headers.glossary import Meaning

pytestmark = pytest.mark.filterwarnings("ignore::depotlab.core.errors.ReadingWarning")
GERMAN = {
    "Wirkstoff": "drug",
    "molekulargewicht": "polymer_mw_kda",
    "Partikelgröße (µm)": "Particle size",
    "Beladung (%)": "loading",
    "Verkapselungseffizienz (%)": "EE",
}


def test_recipes_in_another_language(cases, cli):
    path = cases / "tables" / "german_recipes.csv"
    found = read_formulations(Source(path, columns=GERMAN))
    columns = ["drug", "polymer_mw_kda", "particle_size_um", "loading_pct", "encapsulation_pct"]
    assert found[columns].iloc[0].tolist() == ["Risperidon", 31.5, 55.2, 18.5, 80]
    flags = [part for header, meaning in GERMAN.items() for part in ("--column", f"{header}={meaning}")]
    assert cli("read", path, *flags, "--json").json["formulations"][0]["particle_size_um"] == 55.2
    assert cli("predict", path, *flags).code == 0


def test_release_in_another_language():
    rows = "Partia,Próbka,Absorbancja,Czas,Uwolnione,Odch|A,1,0.1,24,0.05,0.01|A,1,0.3,168,0.2,0.02"
    columns = {
        "Partia": "batch",
        "Próbka": "replicate",
        "Czas": "time (h)",
        "Uwolnione": "release (fraction)",
        "Odch": "SD",
    }
    assert read_release(text(rows, columns=columns)).to_numpy().tolist() == [["A", 1, 5, "1", 1], ["A", 7, 20, "1", 2]]


@pytest.mark.parametrize(
    ("header", "columns", "size_um"),
    [
        ("Größe (nm)", {"Größe (nm)": "particle_size_um"}, 0.8),
        ("Größe (nm)", {"Größe": "particle size (µm)"}, 0.8),
        ("Größe (nm)", {"GRÖSSE (nm)": "particle size (µm)"}, 800),
        ("Größe", {"Größe": "particle size (nm)"}, 0.8),
        ("Size (D90)", {"Size (D90)": "particle_size_um"}, 800),
    ],
)
def test_the_files_unit_holds_unless_that_very_header_is_given_another(header, columns, size_um):
    assert read_formulations(text(f"Batch,{header}|A,800", columns=columns)).particle_size_um[0] == size_um


def test_a_column_may_be_ones_own_or_ignored_and_stays_so():
    found = read_formulations(
        text(
            "Batch,Temperature,Method,Size|A,4,HPLC,40",
            columns={"Temperature": "own", "Method": "own", "Size": "ignore"},
        )
    )
    assert list(found) == ["formulation", "Temperature (own)", "Method (own)"]
    pd.testing.assert_frame_equal(read_formulations(Source(found.to_csv(index=False).encode())), found)


def test_the_users_column_wins_over_a_known_one():
    assert means(text("Day,Stunden,A|1,12,5|2,48,20", columns={"Stunden": "time (h)", "Day": "ignore"}))["A"] == {
        0.5: 5,
        2: 20,
    }
    assert read_formulations(text("Batch,Size,Mode|A,40,55", columns={"Mode": "size"})).particle_size_um[0] == 55


def test_every_meaning_can_be_given_by_its_key_or_its_label():
    assert (
        [Meaning.of("x", label).key for label in MEANINGS.values()]
        == [Meaning.of("x", key).key for key in MEANINGS]
        == list(MEANINGS)
    )


@pytest.mark.parametrize(
    ("meaning", "message"), [("particle_sise_um", 'Did you mean "particle_size_um"'), ("size (furlong)", "The unit")]
)
def test_a_meaning_that_is_not_known_is_refused(meaning, message):
    with pytest.raises(InputError, match=message):
        read_formulations(text("Batch,X|A,4", columns={"X": meaning}))


def test_a_header_that_is_not_there_is_named(cli, tmp_path):
    assert 'no column headed "Sise"' in read(text("Batch,Size (µm)|A,4", columns={"Sise": "own"})).notes[0]
    with pytest.warns(ReadingWarning, match='Did you mean "Beladung"'):
        read_formulations(text("Batch,Size (µm),Beladung (%)|A,4,18", columns={"Beladng": "loading"}))
    assert "HEADER=MEANING" in cli("read", tmp_path / "lab.csv", "--column", "Size").err


def test_a_store_remembers_a_house_style_and_not_one_files_slips(tmp_path):
    said = {"Größe": "particle_size_um (nm)", "Zeit": "time (h)", "F2": "curve (fraction)", "release_pct": "release"}
    Store(tmp_path / "projects.sqlite").remember_columns(said)
    store = Store(tmp_path / "projects.sqlite")
    found = headers_in(text("Charge,GRÖSSE,F2|A,800,1"), store.column_meanings())
    assert (found.headers, found.meanings) == (["Charge", "Größe", "F2"], {"Größe": "particle_size_um (nm)"})
    store.remember_columns({}, instead_of=found.meanings)
    assert store.column_meanings() == {"Zeit": "time (h)"}


def test_a_header_may_be_given_without_a_unit_that_is_not_known():
    rows = "Batch,Polymer,Stir (rpm),Hardness (N)|A,RG 502,600,51|B,RG 503,900,58"
    found = read(text(rows, columns={"Hardness": "outcome", "stir": "record"}))
    assert [found.experiment.columns[key].role for key in ("Hardness (N)", "Stir (rpm)")] == ["outcome", "record"]
    assert not any("no column headed" in note for note in found.notes)
