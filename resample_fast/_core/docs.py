"""Docstring entries that many samplers share."""

from typing import TypeVar

Documented = TypeVar("Documented")


class Substitution:
    """A decorator that fills the ``{name}`` fields of a docstring.

    Examples
    --------
    >>> @Substitution(unit="rows")
    ... def count():
    ...     "Count {unit}."
    >>> count.__doc__
    'Count rows.'
    """

    def __init__(self, **fields: object) -> None:
        self.fields = fields

    def __call__(self, target: Documented) -> Documented:
        if text := target.__doc__:
            # Python 3.13 strips the indentation of docstrings, but not of these fields.
            fields = self.fields if "\n    {" in text else {k: _dedented(v) for k, v in self.fields.items()}
            target.__doc__ = text.format(**fields)
        return target


def _dedented(field: object) -> str:
    return str(field).replace("\n    ", "\n")


_SEARCH_OPTIONS = """n_jobs : int or None, default=None
        Threads. None uses every core that the process may use; the rows do not depend on it.
    search : {"exact", "approximate", "cuda"}, default="exact"
        "approximate" trades a few neighbours for speed on very large, wide data. "cuda" finds the exact
        ones with a GPU, and needs the extra of that name.
    verbose : bool, default=False
        Whether to show a progress bar for each search."""
_FITTED_WITHOUT_STRATEGY = """provenance_ : Provenance
        The input rows behind each output row.
    n_features_in_ : int
        The number of columns.
    feature_names_in_ : ndarray of str
        Their names, if X has names that are all strings."""
_FITTED = f"""sampling_strategy_ : dict
        The number of rows to add (over-sampling) or to keep, for each targeted class.
    {_FITTED_WITHOUT_STRATEGY}"""
_CONTROL_POINTS = """control_points : array-like of shape (n_points, 2), default=None
        Pairs of a value of y and its :func:`relevance`. None takes them from y's box plot."""

shared_entries = Substitution(
    over_strategy="""sampling_strategy : float, str, mapping or callable, default="auto"
        A float is the minority's size afterwards over the majority's (two classes only). "minority",
        "not minority", "not majority" (which "auto" means) and "all" name the classes to grow to the
        largest one's size. A mapping gives sizes by class, and a callable makes one from y.""",
    under_strategy="""sampling_strategy : float, str, mapping or callable, default="auto"
        A float is the minority's size over the majority's afterwards (two classes only). "majority",
        "not minority" (which "auto" means), "not majority" and "all" name the classes to shrink to the
        smallest one's size. A mapping gives sizes by class, and a callable makes one from y.""",
    clean_strategy="""sampling_strategy : str, list or callable, default="auto"
        The classes that may lose rows: "majority", "not minority" (which "auto" means), "not majority",
        "all", a list of labels, or a callable that makes such a list from y.""",
    random_state="""random_state : int, RandomState or None, default=None
        The seed. An int gives the rows that imbalanced-learn gives for it.""",
    k_neighbors="""k_neighbors : int, "auto" or neighbours object, default=5
        How many same-class neighbours a new row may move toward. "auto" is the default, lowered for a class
        too small for it. An object's ``n_neighbors`` counts the row itself.""",
    m_neighbors="""m_neighbors : int or neighbours object, default=10
        How many neighbours, of any class, decide whether a row is in danger.""",
    n_jobs="""n_jobs : int or None, default=None
        Threads. None uses every core that the process may use; the rows do not depend on it.""",
    search_options=f"""metric : {{"euclidean", "cosine"}}, default="euclidean"
        How neighbours are found. "cosine" compares rows by their angle, as suits embeddings and TF-IDF. New
        rows are still made from the original ones. A row of zeros is at right angles to all other rows.
    {_SEARCH_OPTIONS}""",
    options_without_metric=_SEARCH_OPTIONS,
    seed="""random_state : int, RandomState or None, default=None
        The seed.""",
    control_points=_CONTROL_POINTS,
    bins=f"""{_CONTROL_POINTS}
    threshold : float, default=0.5
        Values of at least this relevance are rare. Each run of rare or of usual values is a bin.""",
    batch_parameters="""X : array-like, data frame or sparse matrix of shape (n_rows, ...)
        The features.
    y : array-like of shape (n_rows,), or one-hot
        The labels.
    sample_weight : array-like of shape (n_rows,), default=None
        If it is given, a batch is (X, y, weights).
    sampler : sampler or None, default=None
        A sampler with ``sample_indices_``, whose rows are shuffled for each epoch. None balances each batch
        and draws each epoch afresh, with as many batches as random under-sampling would fill.
    batch_size : int, default=32
        The rows in a batch.
    keep_sparse : bool, default=False
        Whether the batches of a sparse X stay sparse.
    random_state : int, RandomState or None, default=None
        The seed.""",
    fitted=_FITTED,
    fitted_without_strategy=_FITTED_WITHOUT_STRATEGY,
    fitted_bins=f"""control_points_ : ndarray of shape (n_points, 2)
        Those that were given, or that the box plot gave.
    bin_edges_ : ndarray
        The lowest value of each bin but the first.
    {_FITTED_WITHOUT_STRATEGY}""",
    fitted_selection=f"""sample_indices_ : ndarray of int
        The input row of each output row.
    {_FITTED}""",
)
