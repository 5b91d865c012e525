import logging
import subprocess
import sys

import numpy as np
import pytest
from scipy import sparse

from resample_fast._data.row_sources import DenseRows
from resample_fast._index import approximate, graph
from resample_fast.kernels.values import Metric
from resample_fast.neighbors import NearestNeighbors
from resample_fast.neighbors._search import Search
from resample_fast.over_sampling import SMOTE
from resample_fast.under_sampling import EditedNearestNeighbours


def clustered(rows=4000, columns=24):
    random = np.random.RandomState(0)
    hidden = 2 * random.randn(10, 10)[random.randint(10, size=rows)] + random.randn(rows, 10)
    return hidden @ random.randn(10, columns)


def recall(found, exact):
    return (found[:, :, None] == exact[:, None, :]).any(axis=1).mean()


@pytest.fixture
def widths(monkeypatch):
    """The widths of the graphs that get built."""
    built = []

    class Noted(graph.Graph):
        def __init__(self, points, width, threads):
            built.append(width)
            super().__init__(points, width, threads)

    monkeypatch.setattr(approximate, "Graph", Noted)
    return built


@pytest.fixture
def cheap_graphs(monkeypatch):
    """Makes a graph pay on small data."""
    monkeypatch.setattr(approximate, "GRAPH_WORDS_PER_CANDIDATE", 10)
    monkeypatch.setattr(approximate, "GRAPH_WORDS_PER_CANDIDATE_WORD", 0)
    monkeypatch.setattr(approximate, "_SAMPLE", 256)


def both(X, k=5, queries=None):
    return [
        NearestNeighbors(n_neighbors=k, search=how).fit(X).kneighbors(queries)
        for how in ("approximate", "exact")
    ]


@pytest.mark.parametrize(
    "X",
    [
        clustered(),
        clustered().astype(np.float32),
        clustered() + 1e12,
        clustered() * 1e-40,
        clustered() * 1e40,
    ],
    ids=["float64", "float32", "far from 0", "tiny", "huge"],
)
def test_indexed_rows_get_their_neighbours_from_the_graph(cheap_graphs, widths, X):
    (distances, rows), (exact_distances, exact_rows) = both(X)
    assert widths == [20]
    assert recall(rows, exact_rows) >= 0.95
    assert (rows != np.arange(len(X))[:, None]).all()
    assert (np.diff(distances) >= 0).all()
    np.testing.assert_array_equal(distances[rows == exact_rows], exact_distances[rows == exact_rows])


def test_ties_go_to_the_lower_row(cheap_graphs, widths):
    (distances, rows), (exact_distances, _) = both(clustered(1500).repeat(3, axis=0), k=4)
    tied = np.diff(distances) == 0
    assert widths and tied.any()
    assert (np.diff(rows)[tied] > 0).all()
    assert (distances == exact_distances).mean() >= 0.95


def test_samplers_use_it_and_repeat_themselves(cheap_graphs, widths):
    X, y = clustered(), np.arange(4000) % 5 < 2
    first, second = (SMOTE(random_state=0, search="approximate").fit_resample(X, y)[0] for _ in range(2))
    assert len(widths) == 2
    np.testing.assert_array_equal(first, second)
    assert (first == SMOTE(random_state=0).fit_resample(X, y)[0]).all(axis=1)[len(X) :].mean() > 0.9


def test_classes_share_one_graph(cheap_graphs, widths):
    X = clustered()
    found, exact = (
        EditedNearestNeighbours(sampling_strategy="all", search=how) for how in ("approximate", "exact")
    )
    for sampler in (found, exact):
        sampler.fit_resample(X, X[:, 0] > 0)
    assert len(widths) == 1
    assert len(np.setxor1d(found.sample_indices_, exact.sample_indices_)) < 0.01 * len(X)


def test_blocks_merge_graphs_and_queries_from_outside(cheap_graphs, widths):
    rows = DenseRows(clustered())
    exact = Search(rows).nearest(rows.everything, rows.everything, 5)
    rows.block_rows = 2000
    found, again = (
        Search(rows, 2, route="approximate").nearest(rows.everything, rows.everything, 5) for _ in range(2)
    )
    assert len(widths) == 8
    assert recall(found.rows, exact.rows) >= 0.95
    assert (np.diff(np.sort(found.rows)) > 0).all()
    np.testing.assert_array_equal(found.rows, again.rows)


@pytest.mark.parametrize(("hopeless", "tried"), [(0.0, [20, 40]), (1.1, [20])])
def test_a_poor_graph_is_widened_or_given_up(cheap_graphs, widths, monkeypatch, hopeless, tried):
    monkeypatch.setattr(approximate, "_HOPELESS_RECALL", hopeless)
    monkeypatch.setattr(approximate, "GRAPH_WORDS_PER_CANDIDATE", 4000)
    monkeypatch.setattr(approximate, "_RECALL", 1.1)
    found, exact = both(np.random.RandomState(0).randn(4000, 100))
    assert widths == tried
    np.testing.assert_array_equal(found, exact)


def test_rows_with_too_few_candidates_are_searched_exactly(cheap_graphs, monkeypatch):
    class Holed(graph.Graph):
        def __init__(self, *args):
            super().__init__(*args)
            self.around_points[:20, 3:] = -1

    monkeypatch.setattr(approximate, "Graph", Holed)
    (_, rows), (_, exact_rows) = both(clustered())
    np.testing.assert_array_equal(rows[:20], exact_rows[:20])


def test_it_stays_exact_where_that_is_faster(widths, monkeypatch):
    np.testing.assert_array_equal(*both(clustered()))
    # A graph would now beat a scan, but not a tree that prunes, nor a handful of queries.
    monkeypatch.setattr(approximate, "GRAPH_WORDS_PER_CANDIDATE", 1500)
    monkeypatch.setattr(approximate, "GRAPH_WORDS_PER_CANDIDATE_WORD", 0)
    np.testing.assert_array_equal(*both(clustered(30_000, columns=2)))
    np.testing.assert_array_equal(*both(clustered(), queries=clustered(10)))
    assert widths == []


def test_it_stays_exact_where_a_graph_cannot_serve(cheap_graphs, widths):
    X, everything = clustered(1000).round(), range(1000)
    np.testing.assert_array_equal(*both(sparse.csr_matrix(X)))
    np.testing.assert_array_equal(*both(X[:300], k=290))
    for metric in (Metric(20, penalty=2.0), Metric(24, group=2)):
        searches = (Search(DenseRows(X, metric), route=how) for how in ("approximate", "exact"))
        np.testing.assert_array_equal(*(search.nearest(everything, everything, 3) for search in searches))
    searches = (Search(DenseRows(X), route=how) for how in ("approximate", "exact"))
    np.testing.assert_array_equal(*(search.farthest(everything, everything, 3) for search in searches))
    assert widths == []


def test_the_compile_is_announced_once(cheap_graphs, caplog, monkeypatch):
    import pynndescent  # noqa: F401

    monkeypatch.delitem(sys.modules, "pynndescent")
    with caplog.at_level(logging.WARNING, "resample_fast"):
        both(clustered())
        both(clustered())
    assert caplog.text.count("compiles") == 1


def test_pynndescent_is_not_imported_until_it_is_used():
    program = (
        "import sys; from resample_fast.neighbors import NearestNeighbors as N;"
        "N(n_neighbors=1, search='approximate').fit([[0.0], [1.0]]).kneighbors();"
        "print('pynndescent' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "False"
