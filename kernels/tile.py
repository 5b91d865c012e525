"""The register tile: a few queries against a whole leaf, in exact 16-bit integer arithmetic.

A *word* is 32 bits: two int16 coordinates, or one category code. A *panel* holds ``PANEL`` rows word
by word, then their half norms. A pair's *score* is ``|p|^2 / 2 - q.p`` plus a penalty for each
differing code, which ranks the rows by distance from the query up to the rounding of the coordinates.
"""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types

from .codegen import AVX2, AVX512, I16, I32, I64, address, call, fold, indices, intrinsic, pick, splat

# Two vectors of sums for each query: 16 of 32 registers on AVX-512, 8 of 16 elsewhere.
_WIDTH, QUERIES = (16, 8) if AVX512 else (8, 4)
PANEL = 2 * _WIDTH
LARGEST_LEAF = 1024
# A *key* is a score whose low bits are replaced by the row's place in its leaf.
PLACE = LARGEST_LEAF - 1
NO_KEY = 2**31 - 1
# The tile's own arrays have fixed widths, so that one register addresses all of its queries.
RUN, TERMS, SCORES = 4, 3, LARGEST_LEAF + 16

_WORDS, _HALVES = ir.VectorType(I32, _WIDTH), ir.VectorType(I16, 2 * _WIDTH)


def _constant(values: Any) -> Any:
    return ir.Constant(_WORDS, [values] * _WIDTH if isinstance(values, int) else list(values))


def _pair_products(builder: Any, a: Any, b: Any) -> Any:
    """Per word, the sum of the products of its halves. LLVM fuses the add that follows where it can."""
    a, b = builder.bitcast(a, _HALVES), builder.bitcast(b, _HALVES)
    if AVX512 or AVX2:
        return call(builder, f"llvm.x86.{'avx512.pmaddw.d.512' if AVX512 else 'avx2.pmadd.wd'}", _WORDS, a, b)
    wide = ir.VectorType(I32, 2 * _WIDTH)
    products = builder.mul(builder.sext(a, wide), builder.sext(b, wide))
    return builder.add(*(pick(builder, products, range(half, 2 * _WIDTH, 2)) for half in (0, 1)))


def _least(builder: Any, compare: Any) -> Any:
    return lambda a, b: builder.select(compare("<", a, b), a, b)


def _vectors(builder: Any, pointer: Any, panel_row: Any) -> list[Any]:
    """Pointers to the two vectors that make one row of a panel."""
    starts = (builder.add(builder.mul(panel_row, I64(PANEL)), I64(half)) for half in (0, _WIDTH))
    return [builder.bitcast(builder.gep(pointer, [start]), _WORDS.as_pointer()) for start in starts]


def _update(builder: Any, variable: Any, combine: Any, value: Any) -> None:
    builder.store(combine(builder.load(variable), value), variable)


@intrinsic
def score_leaf(
    _: Any, words: Any, terms: Any, panels: Any, first: Any, count: Any, pairs: Any, scores: Any
) -> Any:
    """Score ``QUERIES`` queries against ``panels[first:first + count]``.

    Each row of ``words`` has the next ``RUN`` words of every query: ``pairs`` negated coordinate pairs,
    then codes. ``terms[r]`` is query r's right shift of the norms, its penalty for a code, and a place
    for its lowest score.
    """

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> None:
        def row(argument: int, number: Any, length: Any) -> Any:
            return address(context, builder, signature.args[argument], args[argument], number, I64(0), length)

        def broadcast(pointer: Any, offset: Any) -> Any:
            return splat(builder, builder.load(builder.gep(pointer, [offset])), _WIDTH)

        def accumulate(start: Any, stop: Any, term: Any) -> None:
            with cgutils.for_range(builder, stop, start=start) as word:
                points = [builder.load(at, align=4) for at in _vectors(builder, panel, word.index)]
                run = builder.mul(builder.udiv(word.index, I64(RUN)), I64(RUN * QUERIES))
                first_query = builder.gep(queries, [builder.add(run, builder.urem(word.index, I64(RUN)))])
                for r in tile:
                    query = broadcast(first_query, I64(r * RUN))
                    for point, variable in zip(points, sums[r], strict=True):
                        _update(builder, variable, builder.add, term(r, query, point))

        def penalty(r: int, query: Any, point: Any) -> Any:
            unequal = builder.icmp_signed("!=", query, point)
            return builder.select(unequal, broadcast(own_terms[r], I64(1)), _constant(0))

        tile, least = range(QUERIES), _least(builder, builder.icmp_signed)
        length = builder.extract_value(context.make_array(panels)(context, builder, args[2]).shape, 1)
        n_words = builder.sub(builder.udiv(length, I64(PANEL)), I64(1))
        queries, first_terms = row(0, I64(0), I64(RUN * QUERIES)), row(1, I64(0), I64(TERMS))
        first_scores = row(6, I64(0), builder.mul(args[4], I64(PANEL)))
        own_terms = [builder.gep(first_terms, [I64(r * TERMS)]) for r in tile]
        outputs = [builder.gep(first_scores, [I64(r * SCORES)]) for r in tile]
        lowest = [cgutils.alloca_once_value(builder, _constant(NO_KEY)) for _ in tile]
        with cgutils.for_range(builder, args[4]) as loop:
            panel = row(2, builder.add(args[3], loop.index), length)
            norms = [builder.load(at, align=4) for at in _vectors(builder, panel, n_words)]
            shifts = [broadcast(own_terms[r], I64(0)) for r in tile]
            sums = [[cgutils.alloca_once_value(builder, builder.ashr(n, by)) for n in norms] for by in shifts]
            accumulate(I64(0), args[5], lambda _, query, point: _pair_products(builder, query, point))
            accumulate(args[5], n_words, penalty)
            for r in tile:
                for variable, at in zip(sums[r], _vectors(builder, outputs[r], loop.index), strict=True):
                    builder.store(builder.load(variable), at, align=4)
                    _update(builder, lowest[r], least, builder.load(variable))
        for r in tile:
            builder.store(fold(builder, builder.load(lowest[r]), least), builder.gep(own_terms[r], [I64(2)]))

    return types.none(words, terms, panels, *indices(3), scores), codegen


@intrinsic
def next_key(_: Any, scores: Any, query: Any, count: Any, floor: Any) -> Any:
    """The lowest key not under ``floor`` in ``count`` panels of scores; a key under it if there is none."""

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pointer = address(
            context, builder, scores, args[0], args[1], I64(0), builder.mul(args[2], I64(PANEL))
        )
        # Keys are taken relative to the floor, so that those under it wrap round to the far end.
        base, least = builder.trunc(args[3], I32), _least(builder, builder.icmp_unsigned)
        places = [
            cgutils.alloca_once_value(
                builder, builder.sub(_constant(range(half, half + _WIDTH)), splat(builder, base, _WIDTH))
            )
            for half in (0, _WIDTH)
        ]
        lowest = [cgutils.alloca_once_value(builder, _constant(-1)) for _ in places]
        with cgutils.for_range(builder, args[2]) as loop:
            for at, place, best in zip(_vectors(builder, pointer, loop.index), places, lowest, strict=True):
                coarse = builder.and_(builder.load(at, align=4), _constant(~PLACE))
                _update(builder, best, least, builder.add(coarse, builder.load(place)))
                _update(builder, place, builder.add, _constant(PANEL))
        best = fold(builder, least(*map(builder.load, lowest)), least)
        return builder.sext(builder.add(best, base), I64)

    return types.int64(scores, *indices(3)), codegen
