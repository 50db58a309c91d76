import json
import re
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import depotlab
from depotlab import InputError
from depotlab.core.errors import ModelFileError
from depotlab.core.learning.screening import screened
from depotlab.experiment import experiment_of
from depotlab.experiment.training_set import TrainingSet, read_training_set
from depotlab.papers.datasets.proteins import AUTHORS_FOLDS, read_protein_set
from depotlab.papers.kinds.macromolecule import METHODS
from depotlab.papers.kinds.macromolecule.searches import stepwise_equation
from depotlab.papers.learners.formula import Formula
from depotlab.papers.learners.perceptrons import ACTIVATIONS, Perceptron

DAYS = np.array([0.5, 1, 2, 4, 7, 10, 14, 21, 28, 42])
LYSOZYME = (
    "KVFGRCELAAAMKRHGLDNYRGYSLGNWVCAAKFESNFNTQATNRNTDGSTDYGILQINSRWWCNDGRTPGSRNLCNIPCSALLSSDITASVNCAKKIVSDGNGMNAWVAWRNR"
    "CKGTDVQAWIRGCRL"
)


def simulated(irrelevant, seed=0):
    """First-order release at a rate of 4 / size a day, with noise."""
    rng = np.random.default_rng(seed)
    recipes = pd.DataFrame(rng.uniform(1, 2, (40, irrelevant))).add_prefix("other_")
    recipes = recipes.assign(formulation=[f"F{n}" for n in range(40)], particle_size_um=rng.uniform(10, 100, 40))
    lines = 100 - 100 * np.exp(-4 * DAYS / recipes.particle_size_um.to_numpy()[:, None])
    release = {"formulation": recipes.formulation.repeat(len(DAYS)), "time_days": np.tile(DAYS, 40)}
    return recipes, pd.DataFrame({**release, "release_pct": (lines + rng.normal(0, 1.5, lines.shape)).ravel()}), lines


@pytest.mark.parametrize("method", ["vote", "sensitivity"])
def test_ranking_finds_the_input_that_matters_and_names_bad_columns(method, tmp_path):
    recipes, release, _ = simulated(25)
    wide = recipes.assign(same=1, copy=recipes.other_3, wrapped=np.resize([5_000, -1_900_000_000, 2_000_000_000], 40))
    ranking = depotlab.rank_inputs(wide, release, method)
    assert next(iter(ranking.importance)) == "particle_size_um"
    assert ranking.left_out == {"same": "constant", "other_3": "a duplicate of copy", "wrapped": "overflowed"}
    assert depotlab.save(ranking, tmp_path / "ranking.png").stat().st_size


def test_the_published_index_has_overflowed(public_data):
    folder = public_data / "szlek2013"
    recipes = read_protein_set(folder / "PLGA_300in_SR_BAZA.txt")[0]
    tidy = pd.read_csv(folder / "release_300in.csv").drop_duplicates("Formulation_no")
    named = pd.read_csv(folder / "input_vectors.csv").query("column != 'Time_Days'").column
    np.testing.assert_array_equal(recipes[named], tidy[named])
    assert screened(recipes)[1]["prot_Hyper_wiener_index"] == "overflowed"


def test_the_carried_folds_are_the_first_authors(public_data):
    recipes = read_protein_set(public_data / "szlek2013" / "PLGA_300in_SR_BAZA.txt")[0]
    folds = pd.read_csv(public_data / "szlek2013" / "formulations.csv", index_col="Formulation_no").fold_authors_later
    assert tuple(folds[recipes.formulation.astype(int)]) == AUTHORS_FOLDS


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_a_monotone_network_rises_even_on_falling_data_and_its_slopes_are_right(activation):
    inputs = np.random.default_rng(0).standard_normal((60, 3))
    settings = {**METHODS["monotone-mlp"].settings, "activation": activation, "steps": 100}
    networks = Perceptron().fit(inputs, inputs[:, :1] + np.sin(3 * inputs[:, 2:]), settings, 0)
    assert (networks.members(inputs + np.array([0, 0, 0.5])) >= networks.members(inputs) - 1e-5).all()
    values, step = networks.activities(inputs), np.array([0.01, 0, 0])
    numeric = (networks.activities(inputs + step)[-1] - networks.activities(inputs - step)[-1]) / 0.02
    np.testing.assert_allclose(networks.backward(values, np.ones_like(values[-1]))[0][..., :1], numeric, atol=0.01)


@pytest.fixture(scope="module")
def symbolic():
    pytest.importorskip("pyoperon")
    return depotlab.train(*simulated(4)[:2], kind="symbolic")


def test_a_known_law_is_recovered_among_irrelevant_inputs(symbolic):
    equation, (new, _, truth) = depotlab.formula_of(symbolic), simulated(4, seed=1)
    assert set(equation.facts()["excel_cells"].values()) == {"particle_size_um", "time_days"}
    assert np.abs(equation.release_pct(new, DAYS) - truth).mean() < 0.6
    assert "neither falls" in equation.summary().notes[0]


def test_a_stepwise_formula_begins_with_the_input_that_matters_and_follows_the_law():
    data = read_training_set(*simulated(4)[:2])
    new, _, truth = simulated(4, seed=1)
    short, long = (stepwise_equation(data, 0, {"selection": "all", "terms": terms}) for terms in (2, 24))
    assert set(short.facts()["excel_cells"].values()) == {"particle_size_um", "time_days"}
    median_error = np.abs(np.median(truth, axis=0) - truth).mean()
    assert np.abs(long.release_pct(new, DAYS) - truth).mean() < median_error / 2


def test_a_stepwise_formula_rises_within_bounds_even_on_falling_data_and_far_outside_it():
    recipes, release, _ = simulated(2)
    data = read_training_set(recipes, release)
    falling = [replace(curve, release_pct=curve.release_pct[::-1]) for curve in data.curves[:15]]
    equation = stepwise_equation(
        TrainingSet(data.recipes, (*falling, *data.curves[15:])), 0, {"selection": "all", "terms": 40}
    )
    lines = equation.release_pct(recipes.assign(particle_size_um=np.geomspace(0.01, 1e5, 40)), DAYS)
    assert (np.diff(lines, prepend=0, append=100) >= 0).all()
    assert len(equation.facts()["excel"]) < 8_192


def as_python(text, style):
    """An independent reading of each written form."""
    if style == "latex":
        text = re.sub(r"\\mathrm\{(\w+)\}", r"\1", text).replace(r"\frac", "divide").replace("}{", ",")
        text = re.sub(r"\\left|\\right", "", text).replace(r"\cdot", "*").replace("{", "(").replace("}", ")")
    return text.replace("\\", "").lower().replace("ln", "log").replace("^", "**")


@pytest.mark.parametrize("style", ["text", "latex", "excel"])
def test_written_forms_give_the_same_numbers(style):
    formula = Formula.parse(
        "(-2)^2 * X1 / (X2 / 3) - (X1 - sqrt(X2)) + (X1^X2)^(-0.5) * exp(log(X1 + 1e-7) * X2^(X1^2))"
    )
    a, b = inputs = np.random.default_rng(0).uniform(0.5, 2, (2, 5))
    names = {"a": a, "b": b, "log": np.log, "exp": np.exp, "sqrt": np.sqrt, "divide": np.divide}
    np.testing.assert_allclose(eval(as_python(formula.text("ab", style), style), names), formula(inputs.T))


def test_a_pole_between_the_points_is_seen():
    assert Formula.parse("1 / (X1 - 1.5)").has_pole(np.array([[1.0], [2.0]]))
    assert not Formula.parse("1 / (X1 + 1.5)").has_pole(np.array([[1.0], [2.0]]))


def test_a_saved_formula_is_never_run(symbolic, tmp_path):
    with (
        zipfile.ZipFile(symbolic.save(tmp_path / "sound.zip")) as sound,
        zipfile.ZipFile(tmp_path / "bad.zip", "w") as bad,
    ):
        manifest = json.loads(sound.read("manifest.json"))
        manifest["settings"]["front"][0]["formula"] = f"open({str(tmp_path / 'ran')!r}, 'w')"
        for name in sound.namelist():
            bad.writestr(name, json.dumps(manifest) if name == "manifest.json" else sound.read(name))
    with pytest.raises(ModelFileError, match="damaged"):
        depotlab.load_model(tmp_path / "bad.zip")
    assert not (tmp_path / "ran").exists()


def test_a_sequence_gives_mass_and_pi():
    pytest.importorskip("Bio")
    recipe = experiment_of(pd.DataFrame({"formulation": ["L"], "sequence": LYSOZYME.lower()})).recipes.iloc[0]
    # UniProt P00698's mature chain, as ProtParam gives it.
    assert (recipe.protein_kda, recipe.protein_pi) == pytest.approx((14.313, 9.32), abs=0.02)
    with pytest.raises(InputError, match=r'row 1.*holds "Z"'):
        _ = experiment_of(pd.DataFrame({"formulation": ["L"], "sequence": "KVZ"})).recipes


def test_the_protein_model_takes_measured_batches_and_the_default_points_to_it(model):
    table = pd.DataFrame({"formulation": ["A", "B"], "protein_kda": 66, "protein_pi": 5, "polymer_mw_kda": [30, 34]})
    stalled = pd.DataFrame({"formulation": "A", "time_days": DAYS, "release_pct": 15 - 10 * np.exp(-DAYS)})
    alone, informed = (depotlab.predict(table, [28], known, "protein").to_frame().iloc[1] for known in (None, stalled))
    assert informed.release_pct < min(30, alone.release_pct - 15)
    assert "--model protein" in " ".join(model.predict(table).notes)
