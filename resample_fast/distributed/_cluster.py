"""Where tasks run: on a `distributed` client or, without one, on Dask's local scheduler."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import dask
import dask.array as da
from dask.delayed import Delayed, delayed
from distributed import Client, get_client

from resample_fast._core.threads import thread_count


def task(function: Callable[..., Any], *inputs: object, **fixed: object) -> Delayed:
    """``function(*inputs, **fixed)``, lazily. Dask resolves the inputs, and never looks inside ``fixed``."""
    return delayed(partial(function, **fixed), pure=False)(*inputs)


def _constant(value: object) -> Any:
    return value


class Cluster:
    def __init__(self, client: Client | None) -> None:
        self._client = client

    @classmethod
    def current(cls) -> "Cluster":
        try:
            return cls(get_client())
        except ValueError:
            return cls(None)

    def slots(self) -> int:
        """How many tasks can run at once."""
        if self._client is None:
            return thread_count(None)
        return max(1, sum(self._client.nthreads().values()))

    def send(self, value: object) -> Delayed:
        """A value of the client's, for tasks to use.

        It travels as a task, which the scheduler can run again. Scattered data would die with its worker.
        """
        if self._client is None:
            return task(_constant, value=value)
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 PB"}):
            return delayed(self._client.submit(partial(_constant, value), pure=False))

    def keep(self, values: Sequence[Delayed]) -> list[Delayed]:
        """The same values, computed once and held by the workers, if there are any."""
        if self._client is None:
            return list(values)
        return list(self._client.persist(list(values)))

    def settle(self, X: Any, y: Any) -> tuple[Any, Any]:
        """X and y computed once and together, as a merge or a sort orders a frame's rows anew each time."""
        if self._client is None and isinstance(X, da.Array):
            return X, y  # its order is fixed, and it may not fit in this one process
        return dask.persist(X, y, traverse=False, scheduler=self._client)

    def compute(self, values: Sequence[Any]) -> list[Any]:
        return list(dask.compute(*values, scheduler=self._client))
