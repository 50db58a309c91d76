"""Finding the public data that a reproduction runs on."""

from pathlib import Path

from depotlab.experiment.training_set import TrainingSet, read_training_set
from depotlab.papers.datasets.published import PUBLISHED, data_folder, load_published, published_file
from depotlab.papers.form import Run


def data_file(run: Run, data_set: str, name: str) -> Path | None:
    """A file in a set's subfolder of the run's data folder, or of the user's own; None if it is in neither."""
    paths = [folder / data_set / name for folder in (run.data, data_folder()) if folder]
    return next((path for path in paths if path.is_file()), None)


def original_file(run: Run, data_set: str) -> Path:
    """A published set's own file."""
    return data_file(run, data_set, PUBLISHED[data_set].file_name) or published_file(data_set)


def published_curves(run: Run) -> TrainingSet:
    """The 321 published curves."""
    return read_training_set(*load_published("bao2025", original_file(run, "bao2025")))
