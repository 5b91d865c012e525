"""The names of the types that appear throughout the package."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar, Union

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl
    import pyarrow as pa

Array: TypeAlias = NDArray[Any]
DType: TypeAlias = np.dtype[Any]
SparseMatrix: TypeAlias = sparse.spmatrix | sparse.sparray
Matrix: TypeAlias = Array | SparseMatrix

# The frame libraries are optional, so their classes are named as text.
Frame: TypeAlias = Union["pd.DataFrame", "pl.DataFrame", "pa.Table", "pa.RecordBatch"]
Series: TypeAlias = Union["pd.Series", "pl.Series", "pa.Array", "pa.ChunkedArray"]
# X once it has been checked: it has a shape, and can go to scikit-learn.
Table: TypeAlias = Matrix | Frame
Container: TypeAlias = Table | Series | Sequence[Any]

# X and y each come back in the container that they came in.
FeaturesT = TypeVar("FeaturesT", bound=Container)
TargetT = TypeVar("TargetT", bound=Container)

Label: TypeAlias = Hashable
ColumnName: TypeAlias = Hashable
# Columns by name, by place or as a mask.
ColumnList: TypeAlias = str | Sequence[ColumnName] | Array
RandomStateLike: TypeAlias = int | np.random.RandomState | None

FixedStrategy: TypeAlias = float | str | Mapping[Any, int] | Sequence[Label]
SamplingStrategy: TypeAlias = FixedStrategy | Callable[..., FixedStrategy]
# By class code: the rows to add when over-sampling, and otherwise the rows to keep.
ClassSizes: TypeAlias = dict[int, int]

Estimator: TypeAlias = BaseEstimator
# A number of neighbours, or an estimator with `kneighbors`.
NeighborsLike: TypeAlias = int | BaseEstimator
