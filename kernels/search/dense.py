"""Exact k-NN on dense rows: a block of queries walks the tree together.

At each node, the queries that cannot gain from it drop out, and at a leaf the rest are searched. Where
boxes prune, this is a tree search. Where they do not, the box tests switch themselves off and it is a scan.

The queries in play at each level of the walk are a run of ``space.active``, which is used as a stack.
"""

import numpy as np

from resample_fast.kernels.jit import inline, kernel, pasted, unsigned
from resample_fast.kernels.search.distance import box_distance
from resample_fast.kernels.search.leaf import search_leaf
from resample_fast.kernels.search.lists import precedes
from resample_fast.kernels.search.tree import Tree
from resample_fast.kernels.search.workspace import DONE, Queries, QueryBlock, Workspace, enter, leave
from resample_fast.kernels.values import Array, Floats, Metric, NeighborLists

# Box tests go on for this many queries after one that pruned; otherwise one query in so many is tested.
_PATIENCE = 16


@kernel
def search_dense(
    X: Floats, tree: Tree, metric: Metric, queries: Queries, lists: NeighborLists, order: Array, homes: Array,
    nearby_only: bool, most_measured: int, space: Workspace, heaps: bool | None,
) -> tuple[int, int]:  # fmt: skip
    """Improve the lists of the queries in ``order``. Returns how many it finished, and the pairs it scored.

    ``homes`` gives the leaf that each query falls into. It is visited first, and with ``nearby_only`` no
    other is. ``heaps`` is `heaps_for` the lists. If a block's queries need more than ``most_measured`` exact
    distances each, the filter has failed: it stops, and leaves their lists and the later ones as they were.
    """
    scored, size, k = 0, len(space.block.radius), lists.rows.shape[1]
    for first in range(0, len(order), size):
        count = min(size, len(order) - first)
        enter(queries, lists, order, homes, first, count, space.block)
        depth, allowance = _plan_first_visits(tree, space, count, nearby_only), count * most_measured
        while depth:
            depth -= 1
            number = space.pending[depth].node
            start, stop = _queries_that_may_gain(tree, metric, space, depth, count)
            if not tree.nodes[number].left:
                pairs, measured = search_leaf(
                    X, tree, metric, space, number, start, stop, k, allowance, heaps
                )
                scored, allowance = scored + pairs, allowance - measured
                if allowance < 0:
                    return first, scored
            elif stop > start:
                depth = _plan_children(tree, space, depth, number, start, stop)
        leave(lists, order, first, count, space.block, heaps)
    return len(order), scored


@pasted
def _plan_visit(pending: Array, depth: int, node: int, column: int, start: int, stop: int) -> int:
    visit = pending[depth]
    visit.node, visit.column, visit.start, visit.stop = node, column, start, stop
    return depth + 1


@inline
def _plan_first_visits(tree: Tree, space: Workspace, count: int, nearby_only: bool) -> int:
    """The root, and above it on the stack each home leaf, which gives its queries a tight radius first."""
    homes, depth, start = space.block.homes, 0, 0
    if tree.nodes[0].left and not nearby_only:
        depth = _plan_visit(space.pending, depth, 0, 0, 0, count)
    for i in range(count):
        space.active[i] = i
        if i + 1 == count or homes[i + 1] != homes[i]:
            depth, start = _plan_visit(space.pending, depth, homes[i], 0, start, i + 1), i + 1
    return depth


@inline
def _plan_children(tree: Tree, space: Workspace, depth: int, number: int, start: int, stop: int) -> int:
    """The child that suits the middle query goes on top, and so is visited first."""
    node, middle = tree.nodes[number], space.active[(start + stop) // 2]
    prefers_right = (space.block.values[middle, node.column] > node.threshold) ^ (tree.sign < 0)
    depth = _plan_visit(space.pending, depth, node.left + 1 - prefers_right, node.column, start, stop)
    return _plan_visit(space.pending, depth, node.left + prefers_right, node.column, start, stop)


@pasted
def _queries_that_may_gain(
    tree: Tree, metric: Metric, space: Workspace, depth: int, count: int
) -> tuple[int, int]:
    """Put a visit's queries that may gain from its node on top of the stack, and return their run."""
    visit, block, active = space.pending[depth], space.block, space.active
    number, start, stop, top = visit.node, visit.start, visit.stop, max(visit.stop, count)
    is_leaf = not tree.nodes[number].left
    if is_leaf and stop > count:  # queries whose home is this leaf have searched it already
        start, stop = top, _drop_those_at_home(block, active, number, start, stop)
    stop, any_outside = _test_one_column(tree, metric, block, active, number, visit.column, start, stop, top)
    if is_leaf or any_outside or tree.sign < 0:
        stop = _test_boxes(tree, metric, block, active, number, top, stop)
    return top, stop


@inline
def _drop_those_at_home(block: QueryBlock, active: Array, leaf: int, start: int, stop: int) -> int:
    """Copy the others to ``stop``, and return where they end."""
    end = stop
    for at in range(unsigned(start), unsigned(stop)):
        active[unsigned(end)] = active[at]
        end += block.homes[unsigned(active[at])] != leaf
    return end


@inline
def _test_one_column(
    tree: Tree, metric: Metric, block: QueryBlock, active: Array, number: int, column: int,
    start: int, stop: int, end: int,
) -> tuple[int, bool]:  # fmt: skip
    """Test the column that parted a node from its sibling, which costs next to nothing.

    The queries that pass are copied to ``end``. Returns where they end, and if any lies outside the box.
    """
    low, high, any_outside = tree.low[number, column], tree.high[number, column], False
    # The most that a gap in this column proves: nothing for the farthest rows, and little for a category.
    most = -np.inf if tree.sign < 0 else np.inf if column < metric.n_numbers else min(metric.penalty, 1.0)
    for at in range(unsigned(start), unsigned(stop)):
        i = unsigned(active[at])
        value, radius = block.values[i, unsigned(column)], block.radius[i]
        gap = max(low - value, value - high, 0.0)
        may_gain = (min(gap * gap, most) <= radius) & (radius != DONE)
        active[unsigned(end)] = i
        end, any_outside = end + may_gain, any_outside | (may_gain & (gap > 0))
    return end, any_outside


@inline
def _test_boxes(
    tree: Tree, metric: Metric, block: QueryBlock, active: Array, number: int, start: int, stop: int
) -> int:
    """Keep, in place, the queries that a node's box cannot rule out, and return where they end."""
    first_row, end, patience = tree.nodes[number].first_row, start, _PATIENCE // 2
    for at in range(unsigned(start), unsigned(stop)):
        i, may_gain = active[at], True
        if patience > 0 or at % unsigned(_PATIENCE) == 0:
            bound = box_distance(block.values, i, tree.low, tree.high, number, metric, tree.sign)
            may_gain = precedes(bound, first_row, block.radius[unsigned(i)], block.rows[unsigned(i), -1])
            patience = patience - 1 if may_gain else _PATIENCE
        active[unsigned(end)] = i
        end += may_gain
    return end
