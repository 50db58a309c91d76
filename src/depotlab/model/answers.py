"""One way to ask any kind of model."""

from collections.abc import Sequence

from numpy.typing import ArrayLike

from depotlab.core.errors import InputError
from depotlab.core.files import PathLike
from depotlab.core.prediction import Prediction
from depotlab.core.values import Values
from depotlab.experiment import Data, experiment_of
from depotlab.experiment.observations import Observations
from depotlab.model.default.model import Model
from depotlab.model.kinds import model_for
from depotlab.model.protocols import CurveModel, NormalisedCurveModel, TableModel


def predict(
    formulations: Data,
    times_days: ArrayLike | None = None,
    measured: Data | None = None,
    model: CurveModel | TableModel | PathLike | None = None,
    duration_days: float | None = None,
    *,
    use: Sequence[str] = (),
) -> Prediction | Values:
    """Predict each recipe's release curve, with a 90% band, from whatever has been measured.

    Args:
        formulations: A row for each batch, made or not.
        times_days: The days to report; by default, round ones that span the curves.
        measured: Release of any of the batches, finished or running.
        model: A model or its file. By default the shipped one, or the protein model if all the drugs are proteins.
        duration_days: The study's length, for a model of curves in normalised time.
        use: Columns to learn from although they look like records, such as an operator.

    Returns:
        Curves with 90% bands, or the fixed outputs of a kind that has those.

    Example:
        >>> import depotlab
        >>> measured = "examples/simulated_measured.csv"
        >>> table = depotlab.predict("examples/recipes.csv", [7, 28], measured).to_frame()
        >>> running = table[table.formulation == "RIS-04"]  # It was at 19% on day 7, its last.
        >>> running.release_pct.round(-1).tolist()
        [20.0, 80.0]
    """
    experiment = experiment_of(formulations, measured, are_running=True)
    chosen = model_for(model, experiment.recipes)
    if duration_days is not None and not isinstance(chosen, NormalisedCurveModel):
        raise InputError(f'A model of kind "{chosen.kind}" takes no duration: that is for the shape kinds.')
    if use and not isinstance(chosen, Model):
        raise InputError(f'A model of kind "{chosen.kind}" has only the inputs that it was trained on.')
    if isinstance(chosen, CurveModel):
        return chosen.predict_observed(Observations.of(experiment.learning_from(use)), times_days)
    if measured is not None:
        raise InputError(f'A model of kind "{chosen.kind}" cannot use measured release. The default kind can.')
    if isinstance(chosen, NormalisedCurveModel) and duration_days is not None:
        return chosen.in_days(experiment, duration_days, times_days)
    if times_days is not None:
        fix = "give --duration-days too" if isinstance(chosen, NormalisedCurveModel) else "leave the times out"
        raise InputError(f'A model of kind "{chosen.kind}" has outputs of its own, not days: {fix}.')
    return chosen.predict(experiment)
