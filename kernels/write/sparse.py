"""Interpolation of CSR rows with sorted columns, without densifying them."""

from resample_fast.kernels.csr import next_entry
from resample_fast.kernels.jit import kernel
from resample_fast.kernels.values import Csr, Interpolation
from resample_fast.kernels.write.interpolate import blend


@kernel
def interpolate_sparse(X: Csr, how: Interpolation, out: Csr) -> None:
    """Write the new rows into ``out``, which has room for both parents' entries of each."""
    filled = out.starts[0] = 0
    own_type = X.values.dtype.type
    for i in range(len(how.source)):
        a, a_stop = X.starts[how.source[i]], X.starts[how.source[i] + 1]
        b, b_stop = X.starts[how.neighbor[i]], X.starts[how.neighbor[i] + 1]
        shrink = how.shrink[i] if len(how.shrink) else 1.0
        while a < a_stop or b < b_stop:
            (a_column, a_value), (b_column, b_value) = next_entry(X, a, a_stop), next_entry(X, b, b_stop)
            in_a, in_b = a_column <= b_column, b_column <= a_column
            out.columns[filled] = min(a_column, b_column)
            out.values[filled] = blend(
                own_type(a_value * in_a), own_type(b_value * in_b), how.step[i], shrink, how
            )
            filled += out.values[filled] != 0
            a, b = a + in_a, b + in_b
        out.starts[i + 1] = filled
