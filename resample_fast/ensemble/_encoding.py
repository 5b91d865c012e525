"""Which members need a frame to be encoded for them, and how."""

from numbers import Real

from sklearn.ensemble import AdaBoostClassifier, HistGradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.utils import get_tags

from resample_fast._core.types import Estimator, Frame
from resample_fast._data.columns import Column, Kind
from resample_fast._data.containers import read
from resample_fast.preprocessing import TableEncoder, category_places, is_sparse


def is_tree_model(classifier: Estimator) -> bool:
    """Whether it is scikit-learn's, and parts rows by thresholds alone, so that levels may be numbered."""
    if isinstance(classifier, AdaBoostClassifier):
        return classifier.estimator is None or is_tree_model(classifier.estimator)
    return type(classifier).__module__.startswith(("sklearn.tree.", "sklearn.ensemble._forest"))


def has_more_than_numbers(X: Frame) -> bool:
    """Whether it would lose its meaning as an array, as a category of integers does."""
    if all(getattr(dtype, "kind", "O") in "biuf" for dtype in getattr(X, "dtypes", "O")):
        return False
    return any(column.kind not in (Kind.NUMBER, Kind.BOOL) for column in read(X).columns())


def encoder_for(classifier: Estimator, X: Frame, allows_nan: bool = True) -> Estimator | None:
    """An unfitted one, or None if the classifier should get the frame's own values."""
    if is_tree_model(classifier):
        return _for_trees(X, allows_nan and get_tags(classifier).input_tags.allow_nan)
    is_histogram = isinstance(classifier, HistGradientBoostingClassifier)
    if not (is_histogram or type(classifier).__module__.startswith(("lightgbm", "xgboost"))):
        return None
    # These take the categories of a pandas frame, but neither text nor dates.
    most, columns = classifier.max_bins if is_histogram else None, read(X).columns()
    is_ready = hasattr(X, "iloc") and not any(
        column.kind in (Kind.TEXT, Kind.TIME)
        or (column.kind == Kind.CATEGORY and most and len(column.coded[1]) > most)
        for column in columns
    )
    return (
        None
        if is_ready or not has_more_than_numbers(X)
        else TableEncoder("category", category_places(X), most)
    )


def _for_trees(X: Frame, takes_nan: bool) -> Estimator | None:
    if is_sparse(X):
        return None
    columns = read(X).columns()
    if not has_more_than_numbers(X) and (takes_nan or all(c.numbers.missing is None for c in columns)):
        return None
    encoder = TableEncoder(
        "ordinal", [place for place in category_places(X) if not _has_numbers(columns[place])]
    )
    return (
        encoder
        if takes_nan
        else make_pipeline(encoder, SimpleImputer(strategy="median", keep_empty_features=True))
    )


def _has_numbers(column: Column) -> bool:
    """A tree can split such levels as they are, which gives imbalanced-learn's trees."""
    return all(isinstance(level, Real) for level in column.coded[1].tolist())
