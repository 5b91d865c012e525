"""What asv measures of each workload."""

from .workloads import FULL, QUICK, best_time

WORKLOADS = QUICK | FULL


class _Measures:
    param_names = ["workload"]
    timeout = 600
    rounds, repeat, warmup_time = 2, (3, 10, 0.5), 0

    def setup(self, name):
        self.run = WORKLOADS[name].prepare("resample_fast")
        self.run()  # compiles, or loads the compiled kernels

    def time_run(self, name):
        self.run()

    def peakmem_run(self, name):
        self.run()

    def track_share_of_imbalanced_learn(self, name):
        """Our time over theirs, so that lower is better, as asv assumes."""
        try:
            return best_time(self.run) / best_time(WORKLOADS[name].prepare("imblearn"))
        except (NotImplementedError, ValueError, RuntimeError):  # imbalanced-learn cannot run it
            return float("nan")

    track_share_of_imbalanced_learn.unit = "share"


class Quick(_Measures):
    params = [list(QUICK)]


class Full(_Measures):
    params = [list(FULL)]
