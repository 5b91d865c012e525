"""The file and Dask routes."""

import tempfile
from pathlib import Path

from .workloads import ROUTED, warm_up


class QuickFiles:
    params = [list(ROUTED), ["parquet", "csv"]]
    param_names = ["workload", "format"]
    timeout = 300
    rounds, repeat, number, warmup_time = 1, 3, 1, 0

    def setup(self, name, suffix):
        warm_up()
        self.folder, self.sampler = tempfile.TemporaryDirectory(), ROUTED[name].build("resample_fast")
        self.paths = [Path(self.folder.name, f"{stem}.{suffix}") for stem in ("in", "out")]
        X, y = ROUTED[name].data.load()
        getattr(X.assign(label=y), f"to_{suffix}")(self.paths[0], index=False)
        self.time_run(name, suffix)

    def teardown(self, name, suffix):
        self.folder.cleanup()

    def time_run(self, name, suffix):
        from resample_fast.batch import resample_file

        resample_file(*self.paths, target="label", sampler=self.sampler, overwrite=True)

    def peakmem_run(self, name, suffix):
        self.time_run(name, suffix)


class QuickDask:
    """On Dask's local scheduler, which shows our own overhead; `bench/dask_job.py` times a cluster."""

    params = [list(ROUTED)]
    param_names = ["workload"]
    timeout = 300
    rounds, repeat, number, warmup_time = 1, 3, 1, 0

    def setup(self, name):
        import dask.dataframe as dd

        warm_up()
        X, self.y = ROUTED[name].data.load()
        self.X, self.sampler = dd.from_pandas(X, npartitions=4), ROUTED[name].build("resample_fast")
        self.time_run(name)

    def time_run(self, name):
        from resample_fast.distributed import fit_resample

        fit_resample(self.sampler, self.X, self.y)[0].compute()

    def peakmem_run(self, name):
        self.time_run(name)
