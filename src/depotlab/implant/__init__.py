"""Reservoir implants: a PCL tube of drug in an excipient (Li et al. 2022, doi:10.3390/ph15101226)."""

from depotlab.implant.brief import ImplantBrief
from depotlab.implant.calibration import Calibration, calibrate_implant, calibrate_rate
from depotlab.implant.catalogue import DRUGS, EXCIPIENTS, Drug
from depotlab.implant.design import ImplantDesign, design_implant
from depotlab.implant.plausibility import SurprisingRateError
from depotlab.implant.prediction import ImplantPrediction, predict_implant
from depotlab.implant.refit import Refit, refit_dk
from depotlab.implant.storage import calibration_from_dict, calibration_to_dict, load_calibration
from depotlab.implant.tube import Tube

__all__ = [
    "DRUGS",
    "EXCIPIENTS",
    "Calibration",
    "Drug",
    "ImplantBrief",
    "ImplantDesign",
    "ImplantPrediction",
    "Refit",
    "SurprisingRateError",
    "Tube",
    "calibrate_implant",
    "calibrate_rate",
    "calibration_from_dict",
    "calibration_to_dict",
    "design_implant",
    "load_calibration",
    "predict_implant",
    "refit_dk",
]
