"""The validation report that a model's or a sensor's file holds."""

from depotlab.core.files import PathLike
from depotlab.model.card import ModelCard, read_card
from depotlab.sensor import SensorReport, sensor_report
from depotlab.sensor.model import KIND


def read_report(path: PathLike) -> ModelCard | SensorReport:
    """Open again the report that training gave.

    Args:
        path: The file of a trained model or sensor.

    Returns:
        A result with the held-out scores, which `depotlab.save` writes as a report.

    Example:
        >>> import depotlab
        >>> path = depotlab.load_model().save("model.zip")
        >>> first = depotlab.read_report(path).to_frame().iloc[0]
        >>> first.evidence, bool(first.curves > 300)
        ('recipe alone', True)
    """
    card = read_card(path)
    return sensor_report(path) if card.stored.kind == KIND else card
