"""Every benchmark still runs, on small data. Nothing here asserts a time."""

import math
import subprocess
import sys
from dataclasses import replace

import pytest

from bench import cost_model, hunt
from bench.suite import inputs, measures, routes, startup, workloads
from resample_fast._core import costs


@pytest.fixture(autouse=True)
def small_data(monkeypatch):
    load = inputs.Made.load

    def load_little(data):
        return load(replace(data, rows=70 * data.classes + 500, columns=min(data.columns, 30), ratio=2))

    monkeypatch.setattr(inputs.Made, "load", load_little)
    monkeypatch.setattr(measures, "best_time", lambda run: workloads.best_time(run, 1e-9))


MADE = [name for name, workload in measures.WORKLOADS.items() if isinstance(workload.data, inputs.Made)]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", MADE)
def test_a_workload_runs(name):
    assert measures.WORKLOADS[name].prepare("resample_fast")() is not None


@pytest.mark.filterwarnings("ignore")
def test_the_ratio_is_tracked_where_there_is_a_peer():
    pytest.importorskip("imblearn")
    suite, shares = measures.Quick(), []
    for name in ("SMOTE on 20000 x 20", "EasyEnsemble on 4000 x 20"):
        suite.setup(name)
        suite.time_run(name), suite.peakmem_run(name)
        shares.append(suite.track_share_of_imbalanced_learn(name))
    assert [math.isnan(share) for share in shares] == [False, True]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", workloads.ROUTED)
def test_the_routes_run(name):
    routes.QuickDask().setup(name)
    for suffix in routes.QuickFiles.params[1]:
        files = routes.QuickFiles()
        files.setup(name, suffix)
        assert files.paths[1].stat().st_size > 0
        files.teardown(name, suffix)


@pytest.mark.filterwarnings("ignore")
def test_the_hunt_makes_jobs_that_run(monkeypatch):
    monkeypatch.setattr(hunt, "MOST_PRODUCTS", 2e8)
    for seed in range(5):
        assert hunt.seconds("resample_fast", *hunt.mixture(seed)[1:]) > 0


def test_the_first_call_runs():
    assert subprocess.run([sys.executable, "-c", startup.QuickStartup().timeraw_first_call()]).returncode == 0


def test_every_figure_of_the_cost_model_can_be_measured(monkeypatch):
    measured = [name for names in cost_model.MEASUREMENTS for name in names]
    assert sorted(measured) == [name for name in dir(costs) if name.isupper()]
    monkeypatch.setattr(cost_model, "best_time", lambda run, budget: workloads.best_time(run, 1e-9))
    for names, measure in cost_model.MEASUREMENTS.items():
        # These need a GPU, or take long.
        if not names[0].startswith(("GPU", "GRAPH", "ROWS_FOR_FOREST", "NUMBA_START", "MOST_")):
            assert len(measure()) == len(names)
