import numpy as np
import pytest

import depotlab
from depotlab import InputError
from depotlab.core.errors import ReadingWarning
from depotlab.experiment.training_set import read_training_set
from depotlab.model.card import read_card
from depotlab.model.evaluation.splits import held_out_folds
from depotlab.papers.kinds.evaluation import ValueEvaluation
from depotlab.papers.kinds.targets import SLOW_RELEASE


@pytest.mark.parametrize(("column", "split"), [("study", "study"), ("drug", "drug"), ("shift", "formulation")])
def test_the_default_split_is_the_strictest_that_the_table_allows(laboratory, column, split):
    recipes, release = laboratory
    data = read_training_set(recipes.assign(**{column: list("abcdef") * 5}), release)
    assert held_out_folds(data, None, 0)[0] == split


def test_a_split_that_the_table_lacks_is_refused(laboratory):
    with pytest.raises(InputError, match="study column"):
        depotlab.evaluate(*laboratory, "study")


def test_what_the_reader_remarks_is_said_once_and_not_for_each_fold(laboratory):
    recipes, release = laboratory
    mistyped = recipes.assign(loading_pct=recipes.loading_pct.mask(recipes.index == 0, 80))
    with pytest.warns(ReadingWarning) as remarks:
        depotlab.evaluate(mistyped, release)
    assert sum("times off" in str(remark.message) for remark in remarks) == 1


def test_the_model_gains_on_the_baseline_only_where_recipes_mean_something(laboratory, tmp_path):
    recipes, release = laboratory
    result = depotlab.evaluate(recipes, release)
    real = result.to_frame().iloc[0]
    shuffled = recipes.assign(formulation=np.random.default_rng(0).permutation(recipes.formulation))
    control = depotlab.evaluate(shuffled, release).to_frame().iloc[0]
    assert real.mae_pct < 0.7 * real.baseline_mae_pct
    assert control.mae_pct > 0.9 * control.baseline_mae_pct
    assert min(real.coverage_90, control.coverage_90) > 0.8
    assert depotlab.save(result, tmp_path / "scores.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("kind", ["two-stage-tree", "early-linear"])
def test_a_trained_model_s_score_stands_beside_a_baseline(laboratory, tmp_path, kind):
    recipes, release = laboratory
    shuffled = recipes.assign(formulation=np.random.default_rng(0).permutation(recipes.formulation))
    real, control = (
        read_card(depotlab.train(table, release, kind=kind).save(tmp_path / "m.zip")) for table in (recipes, shuffled)
    )
    assert real.to_frame().mae_pct[0] < 0.7 * real.to_frame().baseline_mae_pct[0]
    assert [card.summary().lead.split()[0] for card in (real, control)] == ["Usable:", "Not"]


def test_class_scores_agree_with_scikit_learn_when_a_fold_lacks_the_class():
    from sklearn.metrics import f1_score

    measured, predicted = np.array([[1.0, 1, 0, 1, 0, 0, 0, 0], [0.9, 0.2, 0.1, 0.8, 0.1, 0.1, 0.3, 0.2]])[..., None]
    result = ValueEvaluation("slow-logistic", "study", SLOW_RELEASE, np.arange(8) // 2, measured, predicted)
    assert result.to_frame().set_index("measure").model["F1"] == pytest.approx(f1_score(measured, predicted > 0.5))


def test_one_class_is_no_perfect_score(laboratory):
    with pytest.raises(InputError, match='All 30 curves are "burst"'):
        depotlab.evaluate(*laboratory, kind="profile-logistic")


def test_a_polymer_that_only_the_held_out_study_has_is_scored_only_with_measurements(laboratory):
    recipes, release = laboratory
    table = recipes.assign(study=[f"study {row // 5}" for row in range(30)], polymer=["PCL"] * 5 + ["PLGA"] * 25)
    scores = depotlab.evaluate(table, release).to_frame()
    assert scores.curves.tolist() == [25, 30, 30]
