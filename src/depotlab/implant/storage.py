"""A calibration as plain values, and as a file."""

import json
import zipfile
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import depotlab
from depotlab.core.errors import ModelFileError
from depotlab.core.files import PathLike, write_atomically
from depotlab.core.model_file import ModelFile, opened_model_file
from depotlab.core.result import plain
from depotlab.implant.knowledge import EQUATION_1, Knowledge, Measurement, Regression

# Version 1 is a model file, which is a zip. Version 2 is JSON.
FORMAT_VERSION = 2
MAX_FILE_BYTES = 1_000_000
_KINDS: dict[str, type[Knowledge]] = {"implant-regression": Regression, "implant-measurement": Measurement}

CalibrationSource = Knowledge | Mapping[str, Any] | PathLike | None
"""A result's `knowledge`, its plain values, or its file."""


def calibration_to_dict(knowledge: Knowledge) -> dict[str, Any]:
    """Turn a calibration into values that JSON can hold.

    Args:
        knowledge: That of a calibration's or a refit's result.

    Returns:
        Plain values, which `calibration_from_dict` and any `calibration` argument take.

    Example:
        >>> from depotlab.implant import Tube, calibrate_rate, calibration_to_dict
        >>> knowledge = calibrate_rate("ENG", "ethyl oleate", Tube(70, 10, 8), 50).knowledge
        >>> calibration_to_dict(knowledge)["kind"]
        'implant-measurement'
    """
    kind = next(name for name, kind in _KINDS.items() if isinstance(knowledge, kind))
    stamp = {"format_version": FORMAT_VERSION, "depotlab_version": depotlab.__version__}
    return {**stamp, "kind": kind, "settings": plain(asdict(knowledge))}


def calibration_from_dict(content: object, name: str = "The calibration") -> Knowledge:
    """Check and rebuild a calibration from plain values.

    Args:
        content: What `calibration_to_dict` gave.
        name: What an error calls it.

    Returns:
        The `knowledge` that it was made from.

    Example:
        >>> from depotlab.implant import Tube, calibrate_rate, calibration_from_dict, calibration_to_dict
        >>> knowledge = calibrate_rate("ENG", "ethyl oleate", Tube(70, 10, 8), 50).knowledge
        >>> calibration_from_dict(calibration_to_dict(knowledge)).excipient
        'ethyl oleate'
    """
    if not isinstance(content, Mapping) or not {"format_version", "kind", "settings"} <= content.keys():
        raise ModelFileError(f"{name} is damaged, or is not one that `implant calibrate` or `implant refit` saved.")
    version = content["format_version"]
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise ModelFileError(f"{name} is from a newer depotlab (format {version}). Upgrade to open it.")
    return _rebuilt(str(content["kind"]), content["settings"], name)


def save_calibration(knowledge: Knowledge, path: PathLike, data_hash: str) -> Path:
    """Write JSON, or a model file if the name ends in .zip."""
    content = calibration_to_dict(knowledge)
    if Path(path).suffix.lower() == ".zip":
        return ModelFile(content["kind"], data_hash, 0, settings=content["settings"]).write(path)
    return write_atomically(path, json.dumps({**content, "data_hash": data_hash}, indent=1).encode() + b"\n")


def load_calibration(calibration: CalibrationSource) -> Knowledge:
    """Open a calibration.

    Args:
        calibration: The `knowledge` of a calibration or a refit, its plain values, or its file.

    Returns:
        That knowledge; for None, the paper's regression.

    Example:
        >>> from depotlab.implant import Tube, calibrate_rate, load_calibration
        >>> path = calibrate_rate("ENG", "ethyl oleate", Tube(70, 10, 8), 50).save("tube.json")
        >>> load_calibration(path).excipient
        'ethyl oleate'
    """
    if calibration is None:
        return EQUATION_1
    if isinstance(calibration, Knowledge):
        return calibration
    if isinstance(calibration, Mapping):
        return calibration_from_dict(calibration)
    # A file of version 1 may have any name.
    if zipfile.is_zipfile(calibration):
        with opened_model_file(calibration) as stored:
            return _rebuilt(stored.kind, stored.settings, str(calibration))
    try:
        with Path(calibration).open("rb") as file:
            content = json.loads(file.read(MAX_FILE_BYTES))
    except OSError as error:
        raise ModelFileError(f"Cannot open the calibration {calibration}: {error.strerror}.") from error
    except (ValueError, RecursionError):
        content = None
    return calibration_from_dict(content, str(calibration))


def _rebuilt(kind: str, settings: object, name: str) -> Knowledge:
    from pydantic import TypeAdapter, ValidationError

    if kind not in _KINDS:
        raise ModelFileError(f'{name} holds a model of kind "{kind}", not an implant calibration.')
    try:
        return TypeAdapter(_KINDS[kind]).validate_python(settings)
    except ValidationError as error:
        fault = error.errors()[0]
        reason = " ".join([*map(str, fault["loc"]), fault["msg"].removeprefix("Value error, ").rstrip(".")])
        raise ModelFileError(f"{name} is damaged ({reason}). Calibrate again.") from None
