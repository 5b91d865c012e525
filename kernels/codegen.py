"""What the intrinsics share: the target CPU's vector units, and small pieces of LLVM IR."""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, config, types
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic as _intrinsic

_CHOSEN = config.CPU_FEATURES  # type: ignore[attr-defined]
FEATURES = (get_host_cpu_features() if _CHOSEN is None else _CHOSEN).split(",")
AVX512 = "+avx512bw" in FEATURES
AVX2 = "+avx2" in FEATURES
# Whether one instruction multiplies and adds four pairs of bytes in each word.
VNNI = "+avx512vnni" in FEATURES if AVX512 else AVX2 and "+avxvnni" in FEATURES

I1, I16, I32, I64 = (ir.IntType(bits) for bits in (1, 16, 32, 64))
# Untyped, since callers leave out an intrinsic's first parameter, the typing context.
intrinsic: Any = _intrinsic


def call(builder: Any, name: str, result: Any, *args: Any) -> Any:
    """Call the LLVM intrinsic ``name``."""
    signature = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), args)


def splat(builder: Any, value: Any, width: int) -> Any:
    first = builder.insert_element(ir.Constant(ir.VectorType(value.type, width), None), value, I32(0))
    return pick(builder, first, [0] * width)


def pick(builder: Any, vector: Any, lanes: Any) -> Any:
    """A vector of the given lanes of ``vector``."""
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(I32, len(lanes)), list(lanes)))


def fold(builder: Any, vector: Any, combine: Any) -> Any:
    """Reduce to a scalar by combining halves: a fixed order on every CPU."""
    while (half := vector.type.count // 2) > 0:
        vector = combine(pick(builder, vector, range(half)), pick(builder, vector, range(half, 2 * half)))
    return builder.extract_element(vector, I32(0))


def address(context: Any, builder: Any, kind: Any, array: Any, row: Any, start: Any, stop: Any) -> Any:
    """A pointer to ``array[row, start:stop]``, checked under ``NUMBA_BOUNDSCHECK``."""
    assert kind.ndim == 2 and kind.layout == "C"
    # Loops over rows are short and already vectors: unrolling them only slows the compiler and the CPU.
    builder.function.attributes.add("optsize")
    struct = context.make_array(kind)(context, builder, array)
    height, width = cgutils.unpack_tuple(builder, struct.shape)
    if context.enable_boundscheck:
        cgutils.do_boundscheck(context, builder, row, height)
        cgutils.do_boundscheck(context, builder, start, width)
        cgutils.do_boundscheck(context, builder, stop, builder.add(width, I64(1)))
    return builder.gep(struct.data, [builder.add(builder.mul(row, width), start)], inbounds=True)


def indices(count: int) -> tuple[Any, ...]:
    """The signature of ``count`` index arguments."""
    return (types.int64,) * count
