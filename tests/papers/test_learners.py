import numpy as np
import pytest
from sklearn.svm import SVR
from sklearn.tree import DecisionTreeRegressor

from depotlab.core.learning.linear import SupportVectors
from depotlab.core.learning.metrics import rmse
from depotlab.core.learning.running import Runner
from depotlab.core.learning.trees import RandomForest
from depotlab.papers.kinds.classification import class_scores, confusion
from depotlab.papers.kinds.explainable import METHODS
from depotlab.papers.learners.process import Process
from depotlab.papers.learners.tuning import Problem, Search, best_of_grid

RNG = np.random.default_rng(0)
INPUTS = RNG.standard_normal((120, 4))
TARGET = np.sin(INPUTS[:, :1]) + 0.1 * RNG.standard_normal((120, 1))


def test_class_scores_of_five_batches():
    outcome, chance = np.array([1.0, 1, 1, 0, 0]), np.array([0.9, 0.4, 0.2, 0.6, 0.2])
    expected = {"Accuracy": 2 / 5, "AUROC": 3.5 / 6, "Precision": 1 / 2, "Recall": 1 / 3, "F1": 2 / 5}
    assert class_scores(outcome, chance) == pytest.approx(expected)
    assert confusion(outcome, chance).tolist() == [[1, 1], [2, 1]]


def test_one_class_alone_has_no_auroc():
    scores = class_scores(np.zeros(3), np.array([0.1, 0.2, 0.3]))
    assert np.isnan(scores.pop("AUROC"))
    assert scores == {"Accuracy": 1, "Precision": 0, "Recall": 0, "F1": 0}


def test_support_vectors_predict_as_scikit_learn_does():
    ours = SupportVectors().fit(INPUTS, TARGET, {"C": 2.0}, 0).predict(INPUTS + 0.3)
    np.testing.assert_allclose(ours[:, 0], SVR(C=2.0).fit(INPUTS, TARGET[:, 0]).predict(INPUTS + 0.3), atol=1e-9)


def test_a_tree_cut_from_a_larger_one_is_the_tree_grown_alone():
    shared = {"n_estimators": 1, "bootstrap": False, "max_features": 1.0, "min_samples_leaf": 2}
    limits = [{"max_depth": 3, "min_samples_split": 20}, {"max_depth": 9, "min_samples_split": 2}]
    for cut, limit in zip(
        RandomForest().fit_trials(INPUTS, TARGET, [shared | x for x in limits], 0), limits, strict=True
    ):
        alone = DecisionTreeRegressor(min_samples_leaf=2, **limit).fit(INPUTS, TARGET)
        np.testing.assert_allclose(cut.predict(INPUTS)[:, 0], alone.predict(INPUTS))


def test_a_grid_is_judged_on_rows_that_it_was_not_fitted_to():
    tree = {"n_estimators": 1, "bootstrap": False, "min_samples_split": 2, "max_depth": (30, 1)}
    chosen = {
        name: best_of_grid(RandomForest(), rmse, Problem(INPUTS, target, np.arange(120)), tree, 0)["max_depth"]
        for name, target in {"signal": TARGET, "noise": np.random.default_rng(1).random((120, 1))}.items()
    }
    assert chosen == {"signal": 30, "noise": 1}


def test_reweighting_halves_the_pull_of_one_odd_batch(monkeypatch):
    rng = np.random.default_rng(0)
    inputs = np.c_[np.linspace(-1.5, 1.5, 21).repeat(6), np.tile(np.linspace(-1, 1, 6), 21)]
    target = 0.5 + 0.1 * inputs.sum(axis=1, keepdims=True) + rng.normal(0, 0.01, (126, 1))
    odd = target + 0.4 * (np.arange(126) // 6 == 10)[:, None]
    between = np.array([[0.07, 0.0]])

    def pull():
        return (Process().fit(inputs, odd, {}, 0).predict(between) - 0.507).item()

    reweighted = pull()
    monkeypatch.setattr("depotlab.papers.learners.process.REWEIGHTINGS", 0)
    assert 0 < reweighted < pull() / 2


def test_a_stored_process_keeps_its_kernel():
    stored = {"points": np.zeros((1, 2)), "weights": np.ones((1, 1)), "level": np.zeros(1)}
    assert Process().load(stored).predict(np.array([[1.4, 0]])).item() == pytest.approx(0.8 + np.exp(-2))


def search(runner):
    problems = [Problem(INPUTS[at::2], TARGET[at::2], np.arange(60)) for at in (0, 1)]
    fitted = Search(METHODS["early-forest"].learner, rmse, 4).fit("test", problems, runner)
    return [(learner.predict(INPUTS).tolist(), settings) for learner, settings in fitted]


def test_an_interrupted_search_resumes(tmp_path):
    def interrupt(task, done, total):
        if done == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        search(Runner(interrupt, tmp_path))
    starts = []
    assert search(Runner(lambda task, done, total: starts.append(done), tmp_path)) == search(Runner())
    assert starts[0] == 3
