import sqlite3

import pandas as pd
import pytest

import depotlab
from depotlab.projects import Store
from depotlab.projects.evaluations import KeptEvaluation
from depotlab.projects.store import KEPT_EVALUATIONS


@pytest.mark.parametrize("kind", ["default", "early-linear"])
def test_a_kept_evaluation_is_the_one_that_was_made(kind, laboratory, tmp_path):
    made = depotlab.evaluate(*laboratory, kind=kind)
    Store(tmp_path / "projects.sqlite").keep_evaluation("key", KeptEvaluation(made, ["A remark."]))
    kept = Store(tmp_path / "projects.sqlite").evaluation("key")
    assert kept.remarks == ["A remark."]
    pd.testing.assert_frame_equal(kept.evaluation.to_frame(), made.to_frame())
    assert repr(kept.evaluation) == repr(made)


def test_the_oldest_evaluations_give_way_and_a_damaged_one_counts_as_none(laboratory, tmp_path):
    store = Store(tmp_path / "projects.sqlite")
    kept = KeptEvaluation(depotlab.evaluate(*laboratory, kind="early-linear"), [])
    for number in range(KEPT_EVALUATIONS + 1):
        store.keep_evaluation(str(number), kept)
    assert store.evaluation("0") is None
    assert store.evaluation("1") is not None
    with sqlite3.connect(store.path) as database:
        database.execute("UPDATE evaluations SET content = substr(content, 1, 50)")
    assert store.evaluation("1") is None
