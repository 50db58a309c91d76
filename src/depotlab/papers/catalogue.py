"""The papers that can be reproduced, and running one."""

from importlib import import_module
from pathlib import Path

import pooch

from depotlab.core.errors import InputError, unknown_choice
from depotlab.core.files import PathLike
from depotlab.core.learning.running import Runner, workers
from depotlab.core.progress import Progress, silent
from depotlab.papers.form import Reproduction, Run

PAPERS = ("explainable", "two-stage", "reservoir", "soft-sensor", "macromolecule")


def reproduce(
    paper: str,
    *,
    full: bool = False,
    seed: int = 0,
    data: PathLike | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    checkpoints: PathLike | None = None,
    progress: Progress = silent,
) -> Reproduction:
    """Rerun a paper's experiments, and set its printed figures beside ours.

    Args:
        paper: "explainable", "two-stage", "reservoir", "soft-sensor" or "macromolecule".
        full: Search for longer, and keep finished fits in the user's cache. docs/papers.md has each budget.
        seed: Fixes the folds and the models' random choices.
        data: A folder with a subfolder for each data set. Without it, the downloaded copies are used.
        jobs: How many processes to use. The default is one for each core.
        cluster: A Dask scheduler's address, or "local" to start one. The figures are the same as without.
        checkpoints: A folder for finished fits, so that the same call picks up where it was interrupted.
        progress: Is told the task, and how many of its fits are done out of how many.

    Returns:
        The reproduction. Its `lead` is the finding, `to_frame()` has a row for each figure with `printed` beside
        `ours`, and `differences` says why they differ.

    Example:
        >>> import depotlab
        >>> rates = depotlab.reproduce("reservoir").to_frame()
        >>> rates["printed"].round().tolist()
        [194.0, 9.0, 70.0, 166.0, 32.0, 822.0]
        >>> bool((rates["ours"] / rates["printed"]).between(0.97, 1.03).all())
        True
    """
    name = paper.strip().casefold().replace("_", "-")
    if name not in PAPERS:
        raise unknown_choice("The paper", paper, PAPERS)
    if data is not None and not Path(data).is_dir():
        raise InputError(f"The data folder {data} does not exist.")
    if full and checkpoints is None:
        checkpoints = pooch.os_cache("depotlab") / "checkpoints" / name
    runner = Runner(progress, None if checkpoints is None else Path(checkpoints))
    experiments = import_module(f"depotlab.papers.{name.replace('-', '_')}")
    with workers(jobs, cluster):
        result: Reproduction = experiments.reproduce(Run(full, seed, None if data is None else Path(data), runner))
    return result
