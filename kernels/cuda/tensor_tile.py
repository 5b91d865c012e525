"""A warp's tile on a GPU's tensor cores: 64 queries by 64 points, in half precision with float32 sums.

Rows lie in an array of (tile, slab, row, column), a slab being 32 columns. Of a tile's scores, lane
``4 * g + t`` holds ``scores[r][2 * j + c]``: query ``8 * r + g`` with point ``8 * j + 2 * t + c``.
"""

from functools import reduce
from typing import Any

from llvmlite import ir
from numba import cuda
from numba.cuda import cgutils, types
from numba.cuda.extending import intrinsic as _intrinsic

from resample_fast.kernels.cuda.half_grid import SLAB, TILE

ROWS, PER_ROW = TILE // 8, TILE // 4  # of scores in a lane

intrinsic: Any = _intrinsic
_SCORES = types.UniTuple(types.UniTuple(types.float32, PER_ROW), ROWS)
_F32, _I32, _I64 = ir.FloatType(), ir.IntType(32), ir.IntType(64)
_GLOBAL_MEMORY = 1


def _load(
    context: Any, builder: Any, kind: Any, array: Any, at: Any, count: int, apart: int, lanes: Any
) -> Any:
    """``count`` vectors of type ``lanes``, ``apart`` items from each other, from the flat index ``at`` on."""
    first = builder.gep(context.make_array(kind)(context, builder, array).data, [at])
    values = []
    for i in range(count):
        pointer = builder.bitcast(builder.gep(first, [_I64(i * apart)]), lanes.as_pointer())
        vector = builder.load(
            builder.addrspacecast(pointer, lanes.as_pointer(_GLOBAL_MEMORY)), align=4 * lanes.count
        )
        values.append([builder.extract_element(vector, _I32(lane)) for lane in range(lanes.count)])
    return values


def _assembly(builder: Any, text: str, constraints: str, result: Any, *args: Any) -> Any:
    signature = ir.FunctionType(result, [arg.type for arg in args])
    # A warp must run these together, so the compiler may not move them into a branch.
    return builder.asm(signature, text, constraints, args, side_effect=text.startswith("mma"))


def _multiply(builder: Any, sums: list[Any], queries: list[Any], points: list[Any]) -> list[Any]:
    """Add the products of 16 queries and 8 points over 16 columns, or 8 if half as many words are given."""
    if len(points) == 2 and not has_wide_product():
        return _multiply(builder, _multiply(builder, sums, queries[:2], points[:1]), queries[2:], points[1:])
    numbers = iter(range(14))
    operands = (", ".join(f"${next(numbers)}" for _ in group) for group in (sums, queries, points, sums))
    text = f"mma.sync.aligned.m16n8k{8 * len(points)}.row.col.f32.f16.f16.f32 "
    text += ", ".join(f"{{{group}}}" for group in operands) + ";"
    constraints = ",".join(["=f"] * 4 + ["r"] * 3 * len(points) + ["f"] * 4)
    result = _assembly(builder, text, constraints, ir.LiteralStructType([_F32] * 4), *queries, *points, *sums)
    return [builder.extract_value(result, i) for i in range(4)]


def has_wide_product() -> bool:
    return bool(cuda.get_current_device().compute_capability >= (8, 0))


def _unpack(builder: Any, scores: Any) -> list[list[Any]]:
    return [cgutils.unpack_tuple(builder, row) for row in cgutils.unpack_tuple(builder, scores)]


def _pack(builder: Any, rows: list[list[Any]]) -> Any:
    return cgutils.pack_array(builder, [cgutils.pack_array(builder, row) for row in rows])


@intrinsic
def start(_: Any, biases: Any, first: Any) -> Any:
    """Scores that are each their point's bias. ``first`` is the lane's first point."""

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pairs = _load(context, builder, biases, args[0], args[1], PER_ROW // 2, 8, ir.VectorType(_F32, 2))
        return _pack(builder, [[bias for pair in pairs for bias in pair]] * ROWS)

    return _SCORES(biases, types.int64), codegen


@intrinsic
def add_products(
    _: Any, scores: Any, queries: Any, query_slab: Any, points: Any, point_slab: Any, lane: Any
) -> Any:
    """The scores plus the dot products over one slab of each, counted from the start of its array."""

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        rows, own = _unpack(builder, args[0]), builder.mul(args[5], _I64(8))
        # A lane takes eight neighbouring columns of every eighth row. Their order does not change the sum.
        a, b = (
            _load(
                context, builder, signature.args[i], args[i],
                builder.add(builder.mul(args[i + 1], _I64(TILE * SLAB)), own),
                TILE // 8, 8 * SLAB, ir.VectorType(_I32, 4),
            )
            for i in (1, 3)
        )  # fmt: skip
        for word in (0, 2):
            for r in range(0, ROWS, 2):
                fragment = [a[r][word], a[r + 1][word], a[r][word + 1], a[r + 1][word + 1]]
                for j, theirs in enumerate(b):
                    pair = slice(2 * j, 2 * j + 2)
                    sums = _multiply(
                        builder, rows[r][pair] + rows[r + 1][pair], fragment, theirs[word : word + 2]
                    )
                    rows[r][pair], rows[r + 1][pair] = sums[:2], sums[2:]
        return _pack(builder, rows)

    return _SCORES(_SCORES, queries, types.int64, points, types.int64, types.int64), codegen


@intrinsic
def passing_rows(_: Any, scores: Any, limits: Any, first: Any) -> Any:
    """A bit for each row with a score that reaches its query's limit. ``first`` is the lane's first query."""

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        own = _load(context, builder, limits, args[1], args[2], ROWS, 8, ir.VectorType(_F32, 1))
        bits = _I32(0)
        for r, row in enumerate(_unpack(builder, args[0])):
            best = reduce(lambda a, b: _assembly(builder, "max.f32 $0, $1, $2;", "=f,f,f", _F32, a, b), row)
            bits = builder.or_(
                bits, builder.select(builder.fcmp_ordered(">=", best, own[r][0]), _I32(1 << r), _I32(0))
            )
        return bits

    return types.int32(_SCORES, limits, types.int64), codegen
