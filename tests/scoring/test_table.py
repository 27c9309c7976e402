import pytest

from orchestrator import score
from orchestrator.experiments.findings import tuning_fault
from orchestrator.scoring.table import METRICS


@pytest.mark.parametrize("name", [name for name, metric in METRICS.items() if "names" in metric.suits])
def test_each_metric_knows_which_way_is_better(name):
    right, wrong = (score(name, [output], ["a b c d e"]).value for output in ("a b c d e", "a b x y z"))
    assert METRICS[name].loss(right) < METRICS[name].loss(wrong)
    assert tuning_fault(name, right, wrong, False) is None and "worse" in tuning_fault(name, wrong, right, False)
