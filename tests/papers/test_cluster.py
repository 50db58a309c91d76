import numpy as np
import pytest

from depotlab.core.learning.metrics import rmse
from depotlab.core.learning.running import Runner, workers
from depotlab.papers.kinds.explainable import METHODS
from depotlab.papers.learners.tuning import Problem, Search

distributed = pytest.importorskip("distributed")
psutil = pytest.importorskip("psutil")


def search(runner):
    inputs = np.random.default_rng(0).standard_normal((3, 60, 4))
    problems = [Problem(table, np.sin(table[:, :1]), np.arange(60)) for table in inputs]
    fitted = Search(METHODS["early-forest"].learner, rmse, 4).fit("test", problems, runner)
    return [(learner.predict(inputs[0]).tolist(), settings) for learner, settings in fitted]


def test_a_dask_cluster_that_loses_a_worker_midway_gives_the_local_figures():
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        victim = psutil.Process(cluster.workers[0].pid)
        left_when_ended = []

        def end_a_worker(task, done, total):
            if done == 1 and not left_when_ended:
                victim.kill()
                left_when_ended.append(total - done)

        with workers(cluster=cluster.scheduler_address):
            on_cluster = search(Runner(end_a_worker))
    assert left_when_ended[0] > 2
    assert on_cluster == search(Runner())
