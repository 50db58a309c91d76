"""The short cuts for many recipes give the answers that a few get."""

import numpy as np
import pandas as pd
import pytest

from depotlab.core import spread
from depotlab.experiment import experiment_of
from depotlab.model.default import band, prior, siblings


@pytest.fixture
def many(recipes):
    """With repeats, recipes that differ only in their polymer, and gaps."""
    table = pd.concat([recipes] * 5, ignore_index=True)
    table.loc[6:, "formulation"] = [f"N{row}" for row in range(6, len(table))]
    table.loc[12:17, "lactide_pct"] = 85
    table.loc[18:23, "particle_size_um"] = np.nan
    return table


def test_quantiles_that_are_worked_out_on_reading_are_those_that_are_kept(model, many, measured, monkeypatch):
    many = many[::-1]
    kept = model.predict(many, None, measured)
    monkeypatch.setattr(band, "MAX_HELD_ROWS", 10)
    monkeypatch.setattr(spread, "CURVES_AT_ONCE", 4)
    deferred = model.predict(many, None, measured)
    assert not isinstance(deferred.spread.source, np.ndarray)
    pd.testing.assert_frame_equal(deferred.to_frame(), kept.to_frame())
    pd.testing.assert_frame_equal(deferred.milestones(), kept.milestones())
    for names in (["RIS-04", "N7"], many.formulation[::-2]):
        np.testing.assert_array_equal(deferred.of(names).sample(10), kept.of(names).sample(10))


@pytest.mark.parametrize("days", [[14], [0, 0.001, 0.3, 90, 7, 5000]])
def test_the_middle_curve_alone_is_that_of_a_prediction(model, many, days, monkeypatch):
    monkeypatch.setattr(prior, "MAX_WEIGHTS_AT_ONCE", 5 * len(model.prior.curves))
    quick_pct = model.recipe_release_pct(experiment_of(many).recipes, np.array(days, float))
    np.testing.assert_allclose(quick_pct.ravel(), model.predict(many, days).to_frame().release_pct, atol=1e-3)


def test_of_too_many_batches_those_of_the_recipes_own_drug_are_kept(model, recipes, measured, monkeypatch):
    monkeypatch.setattr(siblings, "MAX_SIBLINGS", 2)
    table = recipes.assign(drug=["naltrexone", "risperidone", "risperidone", "naltrexone", "risperidone", "naltrexone"])
    own = measured[measured.formulation.isin(["RIS-02", "RIS-03"])]
    from_all, from_own = (model.predict(table, [14], given).of(["RIS-05"]).to_frame() for given in (measured, own))
    pd.testing.assert_frame_equal(from_all, from_own, atol=1e-3)
