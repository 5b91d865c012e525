"""Writers, which apply a plan to dense matrices, columns and sparse matrices."""
