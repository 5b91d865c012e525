"""What a new process pays before its first result."""

_FIRST_CALL = """
import numpy as np
from resample_fast.over_sampling import SMOTE
SMOTE().fit_resample(np.random.rand(200, 5), np.arange(200) % 5 == 0)
"""


class QuickStartup:
    rounds, repeat, number, warmup_time = 1, 3, 1, 0
    timeout = 300

    def timeraw_import(self):
        return "import resample_fast.combine"

    def timeraw_first_call(self):
        return _FIRST_CALL

    def timeraw_first_call_after_install(self):
        fresh_cache = "import os, tempfile; cache = tempfile.TemporaryDirectory()"
        return _FIRST_CALL, f"{fresh_cache}; os.environ['NUMBA_CACHE_DIR'] = cache.name"
