"""``Lanes``: eight float64 values in vector registers, with ``+``, ``-``, ``*`` and ``/``.

The width is the same on every CPU and nothing is fused or reassociated, so sums of lanes round the
same way everywhere.
"""

import operator
from functools import partial
from typing import Any

from llvmlite import ir
from numba.core import types
from numba.extending import lower_builtin, models, register_model, type_callable

from resample_fast.kernels.codegen import (
    AVX512,
    I1,
    I32,
    I64,
    address,
    call,
    fold,
    indices,
    intrinsic,
    splat,
)
from resample_fast.kernels.values import WIDTH

_VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)
_ZEROS, _ONES = ir.Constant(_VECTOR, [0.0] * WIDTH), ir.Constant(_VECTOR, [1.0] * WIDTH)


class Lanes(types.Type):
    pass


LANES = Lanes("Lanes")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)  # type: ignore[no-untyped-call]


def _define_operator(function: Any, instruction: str) -> None:
    type_callable(function)(lambda _: lambda a, b: LANES if a == b == LANES else None)
    lower_builtin(function, LANES, LANES)(lambda _, builder, __, args: getattr(builder, instruction)(*args))


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")


def _binary(emit: Any) -> Any:
    def typer(_: Any, a: Any, b: Any) -> Any:
        return LANES(LANES, LANES), lambda _, builder, __, args: emit(builder, *args)

    return intrinsic(typer)


def _unary(name: str) -> Any:
    def typer(_: Any, a: Any) -> Any:
        return LANES(LANES), lambda _, builder, __, args: call(builder, f"llvm.{name}.v8f64", _VECTOR, *args)

    return intrinsic(typer)


def _higher(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


lower = _binary(lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))
higher = _binary(_higher)
differs = _binary(lambda builder, a, b: builder.select(builder.fcmp_ordered("!=", a, b), _ONES, _ZEROS))
magnitude = _unary("fabs")
rounded = _unary("rint")


@intrinsic
def fill(_: Any, value: Any) -> Any:
    return LANES(types.float64), lambda _, builder, __, args: splat(builder, args[0], WIDTH)


@intrinsic
def total(_: Any, lanes: Any) -> Any:
    return types.float64(LANES), lambda _, builder, __, args: fold(builder, args[0], builder.fadd)


@intrinsic
def highest(_: Any, lanes: Any) -> Any:
    return types.float64(LANES), lambda _, builder, __, args: fold(
        builder, args[0], partial(_higher, builder)
    )


def _window(context: Any, builder: Any, kind: Any, array: Any, args: Any) -> tuple[Any, Any, Any]:
    """For ``args`` of (row, start, stop): a vector pointer, the lanes before ``stop``, and if all are."""
    pointer = address(context, builder, kind, array, *args)
    left = builder.sub(args[2], args[1])
    lanes = ir.Constant(ir.VectorType(I64, WIDTH), list(range(WIDTH)))
    mask = builder.icmp_signed("<", lanes, splat(builder, left, WIDTH))
    vector = ir.VectorType(context.get_data_type(kind.dtype), WIDTH)
    # Masks are free only on AVX-512; elsewhere a branch keeps them to the end of a row.
    whole = I1(0) if AVX512 else builder.icmp_signed(">=", left, I64(WIDTH))
    return builder.bitcast(pointer, vector.as_pointer()), mask, whole


def _either(builder: Any, condition: Any, if_true: Any, if_false: Any, likely: bool | None = None) -> Any:
    """The value that one of two functions emits, chosen as the kernel runs."""
    found = []
    with builder.if_else(condition, likely=likely) as branches:
        for branch, emit in zip(branches, (if_true, if_false), strict=True):
            with branch:
                found.append((emit(), builder.block))
    chosen = builder.phi(found[0][0].type)
    for value, block in found:
        chosen.add_incoming(value, block)
    return chosen


def _on_matrix(context: Any, builder: Any, kind: Any, matrix: Any, emit: Any) -> Any:
    """``emit(array type, array)`` for an array, or for whichever array of a `Floats` holds the rows."""
    if isinstance(kind, types.Array):
        return emit(kind, matrix)
    singles, doubles = ((kind[i], builder.extract_value(matrix, i)) for i in (0, 1))
    height = builder.extract_value(context.make_array(kind[0])(context, builder, singles[1]).shape, 0)
    is_single = builder.icmp_signed("!=", height, I64(0))
    return _either(builder, is_single, lambda: emit(*singles), lambda: emit(*doubles))


@intrinsic
def load(_: Any, matrix: Any, row: Any, start: Any, stop: Any) -> Any:
    """Up to eight values of ``matrix[row, start:stop]``, as float64, padded with zeros."""

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        def emit(kind: Any, array: Any) -> Any:
            pointer, mask, whole = _window(context, builder, kind, array, args[1:])
            vector, bits = pointer.type.pointee, kind.dtype.bitwidth
            name, zeros = f"llvm.masked.load.v8f{bits}.p0", ir.Constant(vector, None)
            values = _either(
                builder,
                whole,
                lambda: builder.load(pointer, align=4),
                lambda: call(builder, name, vector, pointer, I32(4), mask, zeros),
                likely=True,
            )
            return values if bits == 64 else builder.fpext(values, _VECTOR)

        return _on_matrix(context, builder, matrix, args[0], emit)

    return LANES(matrix, *indices(3)), codegen


@intrinsic
def item(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    """``matrix[row, column]`` as float64."""

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        def emit(kind: Any, array: Any) -> Any:
            value = builder.load(address(context, builder, kind, array, args[1], args[2], args[2]))
            return value if kind.dtype.bitwidth == 64 else builder.fpext(value, ir.DoubleType())

        return _on_matrix(context, builder, matrix, args[0], emit)

    return types.float64(matrix, *indices(2)), codegen


@intrinsic
def store(_: Any, array: Any, row: Any, start: Any, stop: Any, lanes: Any) -> Any:
    """Write up to eight values into ``array[row, start:stop]``, which is float64."""

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> None:
        pointer, mask, whole = _window(context, builder, array, args[0], args[1:4])
        with builder.if_else(whole, likely=True) as (then, otherwise):
            with then:
                builder.store(args[4], pointer, align=8)
            with otherwise:
                call(builder, "llvm.masked.store.v8f64.p0", ir.VoidType(), args[4], pointer, I32(8), mask)

    return types.none(array, *indices(3), LANES), codegen


def _narrow_store(bits: int) -> Any:
    """Writes eight whole numbers, in so many bits each, into the 32-bit ``words[row, start:]``."""

    def typer(_: Any, words: Any, row: Any, start: Any, lanes: Any) -> Any:
        def codegen(context: Any, builder: Any, signature: Any, args: Any) -> None:
            stop = builder.add(args[2], I64(WIDTH * bits // 32))
            pointer = address(context, builder, words, args[0], args[1], args[2], stop)
            whole = builder.fptosi(args[3], ir.VectorType(I32, WIDTH))
            narrow = builder.trunc(whole, ir.VectorType(ir.IntType(bits), WIDTH))
            builder.store(narrow, builder.bitcast(pointer, narrow.type.as_pointer()), align=4)

        return types.none(words, *indices(2), LANES), codegen

    return intrinsic(typer)


store_pairs, store_bytes = _narrow_store(16), _narrow_store(8)


@intrinsic
def prefetch(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    """Start to fetch ``matrix[row, column]`` into the cache."""

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> None:
        def emit(kind: Any, array: Any) -> Any:
            pointer = address(context, builder, kind, array, args[1], args[2], args[2])
            return builder.bitcast(pointer, ir.IntType(8).as_pointer())

        byte = _on_matrix(context, builder, matrix, args[0], emit)
        call(builder, "llvm.prefetch.p0", ir.VoidType(), byte, I32(0), I32(3), I32(1))

    return types.none(matrix, *indices(2)), codegen
