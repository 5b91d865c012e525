"""The register tile: a few queries against a whole leaf, in exact integer arithmetic.

A *word* is 32 bits: two int16 coordinates, or four in a byte each, or a byte of each of four category
codes. A *panel* holds ``PANEL`` rows word by word, then their half norms.

A pair's *score* is ``|p|^2 / 2 - q.p`` plus a penalty for each
differing code, which ranks the rows by distance from the query up to the rounding of the coordinates.
A *hit* names some rows of one panel for one query, packed into an int64 by `make_hit`.
"""

from functools import partial
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types

from resample_fast.kernels.codegen import (
    AVX2,
    AVX512,
    I1,
    I16,
    I32,
    I64,
    VNNI,
    address,
    call,
    fold,
    indices,
    intrinsic,
    pick,
    splat,
)
from resample_fast.kernels.jit import inline, pasted

# Two vectors of sums for each query: 16 of 32 registers on AVX-512, 8 of 16 elsewhere.
_WIDTH, QUERIES = (16, 8) if AVX512 else (8, 4)
PANEL = 2 * _WIDTH
LARGEST_LEAF = 1024
# The tile's own arrays have fixed widths, so that one register addresses all of its queries.
RUN = 4
SHIFT, PENALTY, LIMIT, TERMS = range(4)
# A hit's low bits mark rows. Above them lie the place of the panel's first row, and then the query.
_PLACE_BIT, _QUERY_BIT = 32, 56

_WORDS, _HALVES = ir.VectorType(I32, _WIDTH), ir.VectorType(I16, 2 * _WIDTH)
_BYTES = ir.VectorType(ir.IntType(8), 4 * _WIDTH)


def _constant(value: int) -> Any:
    return ir.Constant(_WORDS, [value] * _WIDTH)


def _pair_products(builder: Any, a: Any, b: Any) -> Any:
    """Per word, the sum of the products of its halves. LLVM fuses the add that follows where it can."""
    a, b = builder.bitcast(a, _HALVES), builder.bitcast(b, _HALVES)
    if AVX512 or AVX2:
        return call(builder, f"llvm.x86.{'avx512.pmaddw.d.512' if AVX512 else 'avx2.pmadd.wd'}", _WORDS, a, b)
    # Picked before they are widened, the halves become NEON's multiply-accumulate of 16 into 32 bits.
    evens, odds = (
        builder.mul(
            *(builder.sext(pick(builder, both, range(half, 2 * _WIDTH, 2)), _WORDS) for both in (a, b))
        )
        for half in (0, 1)
    )
    return builder.add(evens, odds)


def _add_byte_products(builder: Any, total: Any, unsigned: Any, signed: Any) -> Any:
    return call(builder, f"llvm.x86.avx512.vpdpbusd.{32 * _WIDTH}", _WORDS, total, unsigned, signed)


def _count_equal(builder: Any, counts: Any, a: Any, b: Any) -> Any:
    """Add 1 to each byte of ``counts`` where the bytes agree."""
    counts, a, b = (builder.bitcast(words, _BYTES) for words in (counts, a, b))
    is_equal = builder.icmp_unsigned("==", a, b)
    if AVX512:  # LLVM keeps a saturating sum under a mask, and would spread the mask out for a plain one.
        one_more = call(builder, "llvm.uadd.sat.v64i8", _BYTES, counts, ir.Constant(_BYTES, [1] * 64))
        return builder.bitcast(builder.select(is_equal, one_more, counts), _WORDS)
    return builder.bitcast(builder.sub(counts, builder.sext(is_equal, _BYTES)), _WORDS)


def _byte_sums(builder: Any, words: Any) -> Any:
    evens, odds = (builder.and_(builder.lshr(words, _constant(by)), _constant(0x00FF00FF)) for by in (0, 8))
    return _pair_products(builder, builder.add(evens, odds), _constant(0x00010001))


def _least(builder: Any, compare: Any) -> Any:
    return lambda a, b: builder.select(compare("<", a, b), a, b)


def _vectors(builder: Any, pointer: Any, panel_row: Any) -> list[Any]:
    """Pointers to the two vectors that make one row of a panel."""
    starts = (builder.add(builder.mul(panel_row, I64(PANEL)), I64(half)) for half in (0, _WIDTH))
    return [builder.bitcast(builder.gep(pointer, [start]), _WORDS.as_pointer()) for start in starts]


def _bits(builder: Any, mask: Any) -> Any:
    return builder.zext(builder.bitcast(mask, ir.IntType(_WIDTH)), I64)


def _update(builder: Any, variable: Any, combine: Any, value: Any) -> None:
    builder.store(combine(builder.load(variable), value), variable)


@intrinsic
def score_leaf(
    _: Any, words: Any, terms: Any, panels: Any, first: Any, count: Any, numbers: Any, scores: Any,
    places: Any, in_bytes: Any,
) -> Any:  # fmt: skip
    """Score ``QUERIES`` queries against ``panels[first:first + count]``; return how many panels it kept.

    Each row of ``words`` has the next ``RUN`` words of every query: ``numbers`` words of negated coordinates,
    then codes. ``terms[r]`` is query r's right shift of the norms, its penalty for a code, and its limit.
    A panel with any score within its limit adds a row to ``scores``, and its empty hit to ``places[0]``.
    """

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        def row(argument: int, number: Any, length: Any) -> Any:
            return address(context, builder, signature.args[argument], args[argument], number, I64(0), length)

        def broadcast(pointer: Any, offset: int) -> Any:
            # Atomic, or LLVM would hoist them all out of the loop and spill the sums.
            value = builder.load_atomic(builder.gep(pointer, [I64(offset)]), "monotonic", 4)
            return splat(builder, value, _WIDTH)

        def accumulate(start: Any, stop: Any, add: Any) -> None:
            with cgutils.for_range(builder, stop, start=start) as word:
                points = [builder.load(at, align=4) for at in _vectors(builder, panel, word.index)]
                run = builder.mul(builder.udiv(word.index, I64(RUN)), I64(RUN * QUERIES))
                first_query = builder.gep(queries, [builder.add(run, builder.urem(word.index, I64(RUN)))])
                for r in tile:
                    query = splat(builder, builder.load(builder.gep(first_query, [I64(r * RUN)])), _WIDTH)
                    for point, variable in zip(points, sums[r], strict=True):
                        builder.store(add(builder.load(variable), query, point), variable)

        def start_from_penalties() -> None:
            accumulate(args[5], n_words, partial(_count_equal, builder))
            n_bytes = splat(
                builder, builder.trunc(builder.mul(builder.sub(n_words, args[5]), I64(4)), I32), _WIDTH
            )
            for r in tile:
                penalty = broadcast(own_terms, r * TERMS + PENALTY)
                for variable in sums[r]:
                    unequal = builder.sub(n_bytes, _byte_sums(builder, builder.load(variable)))
                    builder.store(builder.mul(unequal, penalty), variable)
            add_norms()

        def add_norms() -> None:
            norms = [builder.load(at, align=4) for at in _vectors(builder, panel, n_words)]
            for r in tile:
                shift = broadcast(own_terms, r * TERMS + SHIFT)
                for norm, variable in zip(norms, sums[r], strict=True):
                    _update(builder, variable, builder.add, builder.ashr(norm, shift))

        tile, least = range(QUERIES), _least(builder, builder.icmp_signed)
        length = builder.extract_value(context.make_array(panels)(context, builder, args[2]).shape, 1)
        n_words = builder.sub(builder.udiv(length, I64(PANEL)), I64(1))
        queries, own_terms = row(0, I64(0), I64(RUN * QUERIES)), row(1, I64(0), I64(TERMS))
        kept, kept_places = cgutils.alloca_once_value(builder, I64(0)), row(7, I64(0), args[4])
        with cgutils.for_range(builder, args[4]) as loop:
            panel = row(2, builder.add(args[3], loop.index), length)
            sums = [[cgutils.alloca_once_value(builder, _constant(0)) for _ in range(2)] for _ in tile]
            with builder.if_else(builder.icmp_signed("<", args[5], n_words)) as (with_codes, without):
                with with_codes:
                    start_from_penalties()
                with without:
                    add_norms()
            in_pairs = args[5]
            if VNNI:
                in_pairs = builder.select(args[8], I64(0), args[5])
                accumulate(in_pairs, args[5], partial(_add_byte_products, builder))
            accumulate(
                I64(0), in_pairs, lambda total, a, b: builder.add(total, _pair_products(builder, a, b))
            )
            totals, slack = (
                [[builder.load(variable) for variable in halves] for halves in sums],
                _constant(-1),
            )
            for r in tile:
                slack = builder.and_(
                    slack, builder.sub(broadcast(own_terms, r * TERMS + LIMIT), least(*totals[r]))
                )
            within = _bits(builder, builder.icmp_signed(">=", slack, _constant(0)))
            with builder.if_then(builder.icmp_unsigned("!=", within, I64(0))):
                out = row(6, builder.load(kept), I64(QUERIES * PANEL))
                for r in tile:
                    for half, at in zip(totals[r], _vectors(builder, out, I64(r)), strict=True):
                        builder.store(half, at, align=4)
                builder.store(
                    builder.mul(loop.index, I64(PANEL << _PLACE_BIT)),
                    builder.gep(kept_places, [builder.load(kept)]),
                )
                _update(builder, kept, builder.add, I64(1))
        return builder.load(kept)

    return types.int64(words, terms, panels, *indices(3), scores, places, types.boolean), codegen


def _own_scores(context: Any, builder: Any, signature: Any, args: Any, panel: Any, floor: Any) -> list[Any]:
    """A query's scores in a kept panel, less ``floor``: those under it wrap round to the far end."""
    row = address(context, builder, signature.args[0], args[0], panel, I64(0), I64(QUERIES * PANEL))
    low = splat(builder, builder.trunc(floor, I32), _WIDTH)
    return [builder.sub(builder.load(at, align=4), low) for at in _vectors(builder, row, args[1])]


@intrinsic
def ranked_score(_: Any, scores: Any, query: Any, kept: Any, floor: Any, rank: Any) -> Any:
    """A low bound with at least ``rank`` scores between ``floor`` and it, or one for each vector lane."""

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        least, lowest = (
            _least(builder, builder.icmp_unsigned),
            cgutils.alloca_once_value(builder, _constant(-1)),
        )
        with cgutils.for_range(builder, args[2]) as loop:
            _update(
                builder,
                lowest,
                least,
                least(*_own_scores(context, builder, signature, args, loop.index, args[3])),
            )
        lows, ranks = builder.load(lowest), _constant(1)
        for turn in range(1, _WIDTH):
            others = pick(builder, lows, [(lane + turn) % _WIDTH for lane in range(_WIDTH)])
            ranks = builder.add(ranks, builder.zext(builder.icmp_unsigned("<=", others, lows), _WORDS))
        wanted = splat(builder, builder.trunc(least(args[4], I64(_WIDTH)), I32), _WIDTH)
        enough = builder.select(builder.icmp_signed(">=", ranks, wanted), lows, _constant(-1))
        return builder.add(builder.zext(fold(builder, enough, least), I64), args[3])

    return types.int64(scores, *indices(4)), codegen


@intrinsic
def find_hits(
    _: Any, scores: Any, query: Any, kept: Any, floor: Any, ceiling: Any, places: Any, hits: Any, filled: Any
) -> Any:
    """Append to ``hits[0, :filled]`` the scores from ``floor`` to ``ceiling``, and return the new length."""

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kept_places = address(context, builder, places, args[5], I64(0), I64(0), args[2])
        entries = address(context, builder, hits, args[6], I64(0), I64(0), builder.add(args[7], args[2]))
        span = splat(builder, builder.trunc(builder.sub(args[4], args[3]), I32), _WIDTH)
        length, tag = cgutils.alloca_once_value(builder, args[7]), builder.shl(args[1], I64(_QUERY_BIT))
        with cgutils.for_range(builder, args[2]) as loop:
            halves = _own_scores(context, builder, signature, args, loop.index, args[3])
            first, second = (_bits(builder, builder.icmp_unsigned("<=", half, span)) for half in halves)
            bits = builder.or_(first, builder.shl(second, I64(_WIDTH)))
            place = builder.or_(builder.load(builder.gep(kept_places, [loop.index])), tag)
            builder.store(builder.or_(place, bits), builder.gep(entries, [builder.load(length)]))
            _update(
                builder, length, builder.add, builder.zext(builder.icmp_unsigned("!=", bits, I64(0)), I64)
            )
        return builder.load(length)

    return types.int64(scores, *indices(4), places, hits, types.int64), codegen


@intrinsic
def _lowest_bit(_: Any, word: Any) -> Any:
    return types.int64(types.int64), lambda _, builder, __, args: builder.cttz(args[0], I1(1))


@pasted
def make_hit(query: int, first_place: int, marks: int) -> int:
    return query << _QUERY_BIT | first_place << _PLACE_BIT | marks


@inline
def split_hit(hit: int) -> tuple[int, int, int, bool]:
    """Its query, the place of its first marked row, the hit without that mark, and if it was the last."""
    rest, first_place = hit & (hit - 1), (hit & ((1 << _QUERY_BIT) - 1)) >> _PLACE_BIT
    return hit >> _QUERY_BIT, first_place + _lowest_bit(hit), rest, rest & ((1 << _PLACE_BIT) - 1) == 0
