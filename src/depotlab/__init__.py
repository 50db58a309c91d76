"""depotlab: predict, explain and design the release of long-acting drug depots."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.2.0"

if TYPE_CHECKING:
    from depotlab.analysis import accelerate as accelerate
    from depotlab.analysis import compare as compare
    from depotlab.analysis import fit as fit
    from depotlab.analysis import plasma_level as plasma_level
    from depotlab.analysis.in_body import ivivc as ivivc
    from depotlab.analysis.limits import spec as spec
    from depotlab.core.errors import DepotlabError as DepotlabError
    from depotlab.core.errors import InputError as InputError
    from depotlab.correlation import load_correlation as load_correlation
    from depotlab.design import design_batches as design_batches
    from depotlab.design import design_space as design_space
    from depotlab.evaluation import evaluate as evaluate
    from depotlab.evaluation.stored import read_report as read_report
    from depotlab.explain import effects as effects
    from depotlab.explain import explain_prediction as explain_prediction
    from depotlab.explain import what_if as what_if
    from depotlab.implant import calibrate_implant as calibrate_implant
    from depotlab.implant import design_implant as design_implant
    from depotlab.implant import predict_implant as predict_implant
    from depotlab.models.answers import predict as predict
    from depotlab.models.forecast import forecast as forecast
    from depotlab.models.kinds import load_model as load_model
    from depotlab.models.kinds import train as train
    from depotlab.models.macromolecule import formula_of as formula_of
    from depotlab.models.macromolecule import rank_inputs as rank_inputs
    from depotlab.papers import reproduce as reproduce
    from depotlab.report import save as save
    from depotlab.sensor import load_sensor as load_sensor
    from depotlab.sensor import train_sensor as train_sensor
    from depotlab.tables import Source as Source
    from depotlab.tables import read_formulations as read_formulations
    from depotlab.tables import read_plasma as read_plasma
    from depotlab.tables import read_release as read_release

# Names load on first use, so that `import depotlab` and the command line start quickly.
_HOMES = {
    "DepotlabError": "core.errors",
    "InputError": "core.errors",
    "Source": "tables",
    "accelerate": "analysis",
    "calibrate_implant": "implant",
    "compare": "analysis",
    "design_batches": "design",
    "design_implant": "implant",
    "design_space": "design",
    "effects": "explain",
    "evaluate": "evaluation",
    "explain_prediction": "explain",
    "fit": "analysis",
    "forecast": "models.forecast",
    "formula_of": "models.macromolecule",
    "ivivc": "analysis.in_body",
    "load_correlation": "correlation",
    "load_model": "models.kinds",
    "load_sensor": "sensor",
    "plasma_level": "analysis",
    "predict": "models.answers",
    "predict_implant": "implant",
    "rank_inputs": "models.macromolecule",
    "read_formulations": "tables",
    "read_plasma": "tables",
    "read_release": "tables",
    "read_report": "evaluation.stored",
    "reproduce": "papers",
    "save": "report",
    "spec": "analysis.limits",
    "train": "models.kinds",
    "train_sensor": "sensor",
    "what_if": "explain",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'depotlab' has no attribute {name!r}")
    return getattr(import_module(f"depotlab.{_HOMES[name]}"), name)
