"""How a memory limit is shared out."""

import math
from dataclasses import dataclass

import duckdb

from resample_fast._core.memory import free_memory, used_memory
from resample_fast.batch._files import Source, sizes
from resample_fast.batch._files.database import connect

# Python, its libraries and Numba's compiler.
FIXED_BYTES = 400_000_000
# The batches on their way in and out, and what Arrow's allocator keeps of them, at most.
TRANSIT_BYTES = 240_000_000
# How much of that is for the pages that are being decoded, which is enough for some 30 columns.
USUAL_BUFFER_BYTES = 110_000_000
# With less, blocks would be too small to finish in any useful time.
LEAST_WORKING_BYTES = 32_000_000


def limit_in_bytes(limit: int | str | None) -> int:
    if limit is None:
        free = free_memory()
        # Where memory is short, take what a usual job needs, but never more than there is.
        return min(max(free // 2, FIXED_BYTES + 2 * TRANSIT_BYTES), free + min(used_memory(), FIXED_BYTES))
    return in_bytes(limit, "the memory limit")


def in_bytes(size: int | str, what: str) -> int:
    if not isinstance(size, str):
        return int(size)
    try:
        with connect() as database:
            return database.execute("SELECT parse_formatted_bytes(?)", [size]).fetchall()[0][0]
    except duckdb.Error:
        raise ValueError(f"{what} must be a size such as 800MB or 2GiB: got {size!r}") from None


def fit_reader(source: Source, budget: "Budget") -> int:
    """Limit the reader's buffers; return what reading this file and writing another may then take."""
    usual = int(TRANSIT_BYTES * min(1, source.decoded_bytes / sizes.BATCH_BYTES / 2))
    spare = max(0, budget.working - usual)
    if source.buffer_bytes > USUAL_BUFFER_BYTES + spare // 2:
        source.buffer_bytes = USUAL_BUFFER_BYTES
    return usual + max(0, source.buffer_bytes - USUAL_BUFFER_BYTES)


def _megabytes(size: float) -> str:
    return f"{math.ceil(size / 1e6):,} MB"


@dataclass(frozen=True)
class Budget:
    """A limit, of which ``reserved`` is taken for the whole job. Each stage may use the rest."""

    limit: int
    reserved: int

    @property
    def working(self) -> int:
        return self.limit - self.reserved

    def require(self, size: float, task: str, way_out: str = "") -> None:
        if size > self.working:
            raise MemoryError(
                f"{task} needs at least {_megabytes(self.reserved + size)}, but the memory limit is "
                f"{_megabytes(self.limit)}: raise it{way_out}"
            )

    def without(self, size: float, task: str, way_out: str = "") -> "Budget":
        """What is left once ``size`` is set aside for ``task``."""
        self.require(size + LEAST_WORKING_BYTES, task, way_out)
        return Budget(self.limit, self.reserved + int(size))

    def share(self, fraction: float) -> int:
        return int(self.working * fraction)


def whole_budget(limit: int | str | None) -> Budget:
    return Budget(limit_in_bytes(limit), 0).without(FIXED_BYTES, "Even the smallest job")
