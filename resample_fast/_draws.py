"""Random draws that can be made again piece by piece, so that a plan need not hold them."""

import os
import threading
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import MT19937, RandomState
from sklearn.utils import check_random_state

from ._threads import slices
from .kernels.jit import Array
from .kernels.rejection import keep_below, shuffle_down

CHUNK = 1 << 17
_FEW_DRAWS = 2048
_SHORT_SHARE = 1 / 128  # of a chunk: so few values take little more room than a state, which is slow to read
Positions = slice | Array
Draw = Callable[[RandomState, slice], Array]

# Threads may share NumPy's global generator, and none may draw between a saved state and its chunk.
_drawing = threading.Lock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_drawing.acquire, after_in_parent=_drawing.release, after_in_child=_drawing.release
    )


class _Reseeded(RandomState):
    """Equal to ``RandomState(seed)``, which spends most of its time on a state that the seed replaces."""

    _spare: list[MT19937] = []

    def __init__(self, seed: int) -> None:
        try:
            self._borrowed = self._spare.pop()
        except IndexError:
            self._borrowed = MT19937()
        super().__init__(self._borrowed)
        self.seed(seed)

    def __del__(self) -> None:
        self._spare.append(self._borrowed)


def generator_for(random_state: Any) -> RandomState:
    """`check_random_state`, sooner, for a generator that only our own code will hold."""
    return _Reseeded(random_state) if isinstance(random_state, int) else check_random_state(random_state)


def _words(generator: RandomState, needed: int) -> Array:
    # Each value takes at least one word, so these never run past where NumPy would stop.
    return generator.randint(0, 2**32, min(needed, CHUNK), np.uint32)


def integers(high: int, generator: RandomState, chunk: slice) -> Array:
    """``generator.randint(0, high, ...)``, sooner."""
    out, filled = np.empty(chunk.stop - chunk.start, np.int64), 0
    while len(out) - filled > _FEW_DRAWS and 1 < high < 2**32:
        filled = keep_below(
            _words(generator, len(out) - filled), high, 2 ** (high - 1).bit_length() - 1, out, filled
        )
    out[filled:] = generator.randint(0, high, len(out) - filled, np.int64)
    return out


def shuffle(generator: RandomState, values: Array) -> Array:
    """``generator.shuffle(values)``, sooner; returns them."""
    last = len(values) - 1
    while _FEW_DRAWS < last < 2**32:
        last = shuffle_down(_words(generator, last), values, last, 2 ** last.bit_length() - 1)
    generator.shuffle(values[: last + 1])
    return values


def fractions(generator: RandomState, chunk: slice) -> Array:
    return generator.random_sample(chunk.stop - chunk.start)


def normals(columns: int, generator: RandomState, chunk: slice) -> Array:
    return generator.randn(chunk.stop - chunk.start, columns)


class Stream:
    """``count`` draws, indexed like an array, kept as the generator's state before each chunk.

    The generator moves on just as if they had been drawn in one call. With ``hold``, the values stay
    in memory until `forget`. A short stream just keeps its values.
    """

    def __init__(
        self, generator: RandomState, count: int, draw: Draw, hold: bool, chunk: int = CHUNK
    ) -> None:
        self._draw, self._size, self._chunks = draw, chunk, slices(count, chunk)
        self._states: list[Any] = []
        self._held: dict[int, Array] = {}
        is_long = count > chunk * _SHORT_SHARE
        for number, span in enumerate(self._chunks):
            with _drawing:
                if is_long:
                    self._states.append(generator.get_state(legacy=False))
                values = draw(generator, span)
            if hold or not is_long:
                self._held[number] = values

    def forget(self) -> None:
        if self._states:
            self._held = {}

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_held": {}} if self._states else vars(self)

    def _chunk(self, number: int) -> Array:
        if (values := self._held.get(number)) is None:
            state = self._states[number]
            generator = RandomState(getattr(np.random, state["bit_generator"])(0))
            generator.set_state(state)
            values = self._draw(generator, self._chunks[number])
        return values

    def __getitem__(self, positions: Positions) -> Array:
        size = self._size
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
