"""Random draws that can be made again piece by piece, so that a plan need not hold them."""

import os
import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.random import RandomState

from resample_fast._core.compiling import kernel_pays, numpy_seconds
from resample_fast._core.costs import DRAWS_FOR_KERNEL
from resample_fast._core.threads import slices
from resample_fast._core.types import Array
from resample_fast._plan.row_sets import Positions

CHUNK = 1 << 17
# A stream shorter than this share of a chunk keeps its values: saving a generator's state is slow.
_SHORT_SHARE = 1 / 128
Draw = Callable[[RandomState, slice], Array]

# Threads may share NumPy's global generator. The lock keeps a saved state and its draws together.
_drawing = threading.Lock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_drawing.acquire, after_in_parent=_drawing.release, after_in_child=_drawing.release
    )


def _words(generator: RandomState, needed: int) -> Array:
    # Each value takes at least one word, so these never run past where NumPy would stop.
    return generator.randint(0, 2**32, min(needed, CHUNK), np.uint32)


def _kernel_pays(draws: int) -> bool:
    return draws > DRAWS_FOR_KERNEL and kernel_pays("write.random_integers", numpy_seconds(5 * draws))


def integers(high: int, generator: RandomState, chunk: slice) -> Array:
    """``generator.randint(0, high, ...)``, but quicker."""
    out, filled = np.empty(chunk.stop - chunk.start, np.int64), 0
    if 1 < high < 2**32 and _kernel_pays(len(out)):
        from resample_fast.kernels.write.random_integers import keep_below

        mask = 2 ** (high - 1).bit_length() - 1
        while len(out) - filled > DRAWS_FOR_KERNEL:
            filled = keep_below(_words(generator, len(out) - filled), high, mask, out, filled)
    out[filled:] = generator.randint(0, high, len(out) - filled, np.int64)
    return out


def shuffle(generator: RandomState, values: Array) -> Array:
    """``generator.shuffle(values)``, but quicker. Returns the values."""
    last = len(values) - 1
    if last < 2**32 and _kernel_pays(last):
        from resample_fast.kernels.write.random_integers import shuffle_down

        while last > DRAWS_FOR_KERNEL:
            last = shuffle_down(_words(generator, last), values, last, 2 ** last.bit_length() - 1)
    generator.shuffle(values[: last + 1])
    return values


def fractions(generator: RandomState, chunk: slice) -> Array:
    return generator.random_sample(chunk.stop - chunk.start)


def normals(columns: int, generator: RandomState, chunk: slice) -> Array:
    return generator.randn(chunk.stop - chunk.start, columns)


@dataclass
class Stream:
    """``count`` random values, indexed like an array, but kept as the generator's state before each chunk."""

    draw: Draw
    count: int
    chunk_size: int
    states: list[Any]  # empty for a short stream, which just keeps its values
    held: dict[int, Array]  # the chunks that are in memory, by number

    @classmethod
    def drawn(
        cls, generator: RandomState, count: int, draw: Draw, hold: bool, chunk_size: int = CHUNK
    ) -> Self:
        """The generator moves on as if one call had drawn all. With ``hold``, they stay until `forget`."""
        stream, is_long = cls(draw, count, chunk_size, [], {}), count > chunk_size * _SHORT_SHARE
        for number, span in enumerate(slices(count, chunk_size)):
            with _drawing:
                if is_long:
                    stream.states.append(generator.get_state(legacy=False))
                values = draw(generator, span)
            if hold or not is_long:
                stream.held[number] = values
        return stream

    def forget(self) -> None:
        if self.states:
            self.held = {}

    def _chunk(self, number: int) -> Array:
        if (values := self.held.get(number)) is None:
            state = self.states[number]
            generator = RandomState(getattr(np.random, state["bit_generator"])(0))
            generator.set_state(state)
            start = number * self.chunk_size
            values = self.draw(generator, slice(start, min(start + self.chunk_size, self.count)))
        return values

    def __getitem__(self, positions: Positions) -> Array:
        size = self.chunk_size
        if isinstance(positions, slice):
            pieces = [
                self._chunk(number)[max(0, positions.start - number * size) : positions.stop - number * size]
                for number in range(positions.start // size, (positions.stop - 1) // size + 1)
            ]
            return pieces[0] if len(pieces) == 1 else np.concatenate(pieces)
        numbers = positions // size
        order = np.argsort(numbers, kind="stable")
        runs = np.split(order, np.flatnonzero(np.diff(numbers[order])) + 1)
        drawn = np.concatenate([self._chunk(numbers[run[0]])[positions[run] % size] for run in runs])
        values = np.empty_like(drawn)
        values[order] = drawn
        return values
