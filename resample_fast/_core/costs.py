"""What things cost, for choosing between two ways to the same answer. No result depends on these figures,
except whether ``search="approximate"`` builds a graph.

``python -m bench.cost_model`` measures each again, and prints it beside the figure here. They need only be
right to a factor of two or three. A *word* is the unit of the dense search's work: two columns of one pair
of rows, scored by the tile.
"""

# Waking a thread takes as long as copying this many values.
VALUES_PER_WAKE = 150_000
# NumPy passes over this many values in the time that calling it takes.
VALUES_PER_CALL = 5000
# From this many random integers on, our kernel beats NumPy's own rejection loop.
DRAWS_FOR_KERNEL = 2048
# Under this many rows, pandas copies a column sooner than it hands out a view of it.
ROWS_FOR_PANDAS_VIEW = 25_000
# From this many rows on, threads speed up a default random forest.
ROWS_FOR_FOREST_THREADS = 2000

# What one core does in a fraction of a second. Tasks are no longer, so that Ctrl-C is prompt.
WORDS_PER_TASK = 4_000_000_000
SPARSE_ENTRIES_PER_TASK = 200_000_000
PRODUCTS_PER_TASK = 5_000_000_000

# In words: sorting one row into its leaf of the tree, and finding one neighbour beyond the scan itself.
WORDS_PER_SPLIT = 4_500
WORDS_PER_NEIGHBOR = 20_000
# In words: what the cleaners' shortcut adds for each query, and for each of its neighbours.
SHORTCUT_WORDS, SHORTCUT_WORDS_PER_NEIGHBOR = 30_000, 10_000
# From so many words on, a search repays a probe for a coarser tile. Bytes also need so many columns.
WORDS_FOR_COARSE_TILE, FEWEST_COLUMNS_FOR_BYTES = 500_000_000, 20
# In words: one candidate of pynndescent's graph, and what each word of a row adds to that.
GRAPH_WORDS_PER_CANDIDATE, GRAPH_WORDS_PER_CANDIDATE_WORD = 120_000, 2_000

# A Dask task's overhead is small beside the search of this many pairs.
PAIRS_PER_CLUSTER_TASK = 200_000_000

# In seconds: on a core, one product of the scan, and indexing one value.
CORE_PER_PRODUCT, CORE_PER_INDEXED_VALUE = 8e-12, 8e-9
# In seconds: on a GPU, starting a search, each query, and each product.
GPU_START, GPU_PER_QUERY, GPU_PER_PRODUCT = 3e-3, 1e-7, 1e-14

# In seconds: importing Numba and loading a first kernel, and compiling each module's kernels for one dtype.
NUMBA_START_SECONDS = 0.4
COMPILE_SECONDS = {
    "search.dense": 7.0,
    "search.sparse": 3.0,
    "search.distance": 0.7,
    "learn.counts": 0.2,
    "learn.kmeans": 0.8,
    "learn.stump": 0.4,
    "learn.svm": 1.0,
    "learn.trees": 0.3,
    "learn.votes": 0.4,
    "write.columns": 0.4,
    "write.halves": 0.3,
    "write.interpolate": 0.3,
    "write.random_integers": 0.1,
    "write.sparse": 0.3,
}
# In seconds, on NumPy: a call that makes a few arrays, and one pass over one value.
NUMPY_PER_CALL, NUMPY_PER_VALUE = 2e-5, 1e-9
# In seconds, in a search by matrix products: each pair, each of its columns, and each neighbour found.
PRODUCT_PER_PAIR, PRODUCT_PER_COLUMN, PRODUCT_PER_NEIGHBOR = 1.5e-9, 2.5e-11, 2e-7
# Matrix products beat the tree beyond this many columns, and for a large k under this many points for each.
MOST_TREE_COLUMNS, LARGE_K, POINTS_PER_NEIGHBOR_FOR_TREE = 2000, 64, 40
# One exact distance costs as much as this many pairs of a product in float32, and in float64.
FLOAT32_PAIRS_PER_DISTANCE, FLOAT64_PAIRS_PER_DISTANCE = 64, 12
# A column that is left out of a product costs as much as this many inside it.
COLUMNS_PER_DOMINANT = 128
# If under one pair in so many passes a filter, NumPy finds them sooner than a kernel's loop does.
BUSY_SHARE = 64

# The sparse search beats the dense one from this many columns on, if one value in so many is not zero.
SPARSE_WIDTH, SPARSE_SHARE = 64, 16
# One sparse pair alone costs as much as this many in a sweep through all points.
SWEEP_SHARE = 16
# From this many classes on, one search of all rows beats one for each class.
MANY_CLASSES = 8
# SMOTEN's metric suits the tree up to this many classes, and from this many rows on.
MOST_CLASSES_FOR_TREE, FEWEST_ROWS_FOR_TREE = 6, 250
