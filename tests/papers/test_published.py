import pandas as pd

from depotlab.experiment.training_set import read_training_set
from depotlab.papers.datasets.published import load_published
from depotlab.papers.shipping import new_plga_curves


def test_bannigans_workbook_is_read_and_none_of_its_shared_curves_is_added(public_data, published):
    folder = public_data / "bannigan2023"
    recipes, release = load_published("bannigan2023", folder / "Dataset_17_feat.xlsx")
    expected = pd.read_csv(folder / "formulations.csv")
    pd.testing.assert_frame_equal(recipes, expected[recipes.columns], check_dtype=False, rtol=0.01)
    pd.testing.assert_frame_equal(release, pd.read_csv(folder / "release.csv"), check_dtype=False, atol=1e-3)

    added = new_plga_curves(read_training_set(recipes, release), read_training_set(*published))
    assert len(added) == 44
    assert not expected.also_in_bao[expected.formulation.isin(added.recipes.formulation)].any()
