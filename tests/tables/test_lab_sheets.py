"""Real laboratories' files, against the numbers that a reader must find."""

import numpy as np
import pandas as pd
import pytest

from depotlab import Source, read_formulations, read_release
from depotlab.papers.datasets.published import load_published
from depotlab.tables import AmbiguityError

pytestmark = pytest.mark.filterwarnings("ignore::depotlab.core.errors.ReadingWarning")
DAYS = {"s": 1 / 86400, "min": 1 / 1440, "h": 1 / 24, "d": 1}
FILES = {
    "02_merged_replicate_headers.xlsx": {"time_unit": "d"},
    "03_title_row_mean_sd.xlsx": {},
    "04_italian_headers.xls": {},
    "06_times_across_columns.xlsx": {"sheet": "full", "time_unit": "h"},
    "08_tab_separated_transposed.csv": {},
    "09_headerless_seconds.csv": {"time_unit": "s"},
}


def curves(table, name, *columns):
    """Each curve's sorted points, whatever it is called."""
    return sorted(sorted(map(tuple, rows[list(columns)].round(6).to_numpy())) for _, rows in table.groupby(name))


def expected(public_data, file):
    table = pd.read_csv(public_data / "lab_sheets" / "expected" / f"{file.rsplit('.')[0]}.csv")
    scale = np.where(table.value_unit == "fraction", 100, 1)
    return table.assign(days=table.time * table.time_unit.map(DAYS), pct=table.value * scale)


@pytest.mark.parametrize("file", FILES)
def test_gives_the_expected_numbers(public_data, file):
    found, wanted = read_release(Source(public_data / "lab_sheets" / file, **FILES[file])), expected(public_data, file)
    assert curves(found, "formulation", "time_days", "release_pct") == curves(wanted, "curve", "days", "pct")
    if wanted.sd.notna().any():
        np.testing.assert_allclose(found.sd_pct, wanted.sd)


def test_fractions_under_a_percent_header_get_a_question_and_then_read(public_data):
    path = public_data / "lab_sheets" / "07_bench_workbook.xlsx"
    with pytest.raises(AmbiguityError, match=r"fractions.*--release-unit"):
        read_release(path)
    found = read_release(Source(path, release_unit="fraction"))
    wanted = expected(public_data, path.name).assign(vessel=lambda table: table.curve + table.replicate)
    assert curves(found, "formulation", "time_days", "release_pct") == curves(wanted, "vessel", "days", "pct")


def test_the_published_workbook_reads_as_it_is(public_data):
    folder = public_data / "bao2025"
    recipes, tidy = read_formulations(folder / "mp_dataset_initial.xlsx"), pd.read_csv(folder / "formulations.csv")
    assert recipes.polymer_mw_kda.isna().sum() == 4
    weights = load_published("bao2025", folder / "mp_dataset_initial.xlsx")[0].polymer_mw_kda
    np.testing.assert_allclose(weights, tidy.polymer_mw_kda, rtol=1e-5)
    for column in ["drug_polymer_ratio", "particle_size_um", "loading_pct", "enhancer_pct"]:
        np.testing.assert_allclose(recipes[column], tidy[column], rtol=1e-5)
    np.testing.assert_allclose(recipes.lactide_pct, tidy.lactide_pct, atol=0.1)
    assert recipes.study.nunique() == 113
    release, points = read_release(folder / "mp_dataset_initial.xlsx"), pd.read_csv(folder / "release.csv")
    np.testing.assert_allclose(np.sort(release.release_pct), np.sort(points.release_pct), atol=1e-4)
    np.testing.assert_allclose(np.sort(release.time_days), np.sort(points.time_days), atol=1e-4)
