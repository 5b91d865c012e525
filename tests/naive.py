"""Slow, obvious definitions: the oracle for the search and for the cleaning rules."""

import numpy as np


def lane_sum(terms):
    """The sum over the last axis in the library's fixed order: eight lanes, folded in halves."""
    lanes = np.zeros((*terms.shape[:-1], 8))
    for column in range(terms.shape[-1]):
        lanes[..., column % 8] += terms[..., column]
    while lanes.shape[-1] > 1:
        lanes = np.add(*np.split(lanes, 2, axis=-1))
    return lanes[..., 0]


def distances(A, B, numeric=None, penalty=0.0):
    """Squared distances; columns after the first ``numeric`` are categories."""
    A, B = np.asarray(A, float), np.asarray(B, float)
    numeric = A.shape[1] if numeric is None else numeric
    with np.errstate(over="ignore", under="ignore"):
        return np.array(
            [
                lane_sum((a[:numeric] - B[:, :numeric]) ** 2)
                + penalty * (a[numeric:] != B[:, numeric:]).sum(1)
                for a in A
            ]
        )


def ranked(D, queries, points, k, include_self=False):
    """Each query's k nearest points under the distance matrix D: by distance, then by row number."""
    points = np.sort(points)
    lists = []
    for query in queries:
        others = points if include_self else points[points != query]
        lists.append(others[np.argsort(D[query, others], kind="stable")[:k]])
    return np.array(lists, int).reshape(len(queries), -1)


def commonest(labels):
    values, counts = np.unique(labels, return_counts=True)
    return values[counts.argmax()]


def minority(y):
    values, counts = np.unique(y, return_counts=True)
    return values[counts.argmin()]


def grouped(y, rows):
    rows = np.asarray(rows, int)
    return rows[np.argsort(y[rows], kind="stable")]


def tomek(D, y, targets, rows=None):
    rows = np.arange(len(y)) if rows is None else rows
    nearest = dict(zip(rows, ranked(D, rows, rows, 1)[:, 0], strict=True))
    return [i for i in rows if not (y[i] in targets and y[nearest[i]] != y[i] and nearest[nearest[i]] == i)]


def enn(D, y, targets, k, kind, rows=None):
    rows = np.arange(len(y)) if rows is None else np.sort(rows)
    rule = {
        "all": lambda v, c: all(v == c),
        "any": lambda v, c: any(v == c),
        "mode": lambda v, c: commonest(v) == c,
    }
    voters = y[ranked(D, rows, rows, k)]
    return grouped(
        y, [i for i, v in zip(rows, voters, strict=True) if y[i] not in targets or rule[kind](v, y[i])]
    )


def enn_rounds(D, y, targets, sizes, kind, allow_minority=False):
    rows, smallest = np.arange(len(y)), minority(y)
    for k in sizes:
        if len(rows) <= k:
            break
        rows = enn(D, y, targets, k, kind, rows)
        floors = {c: 1 if c == smallest or allow_minority else sum(y == smallest) for c in set(y)}
        if any(sum(y[rows] == c) < floor for c, floor in floors.items()):
            break
    return rows


def cleaning_rule(D, y, targets, k):
    kept, smallest = set(enn(D, y, targets, k, "mode")), minority(y)
    for voters in ranked(D, np.flatnonzero(y == smallest), np.arange(len(y)), k):
        if commonest(y[voters]) != smallest:
            kept -= {v for v in voters if y[v] in targets and sum(y == y[v]) > sum(y == smallest) / 2}
    return sorted(kept)


def condensed(D, y, targets, k, seeds, seed, one_sided=False):
    generator, kept = np.random.RandomState(seed), []
    for label in np.unique(y):
        members = np.flatnonzero(y == label)
        if label not in targets:
            kept += list(members)
            continue
        chosen = list(members[generator.randint(0, len(members), seeds)])
        store = [*np.flatnonzero(y == minority(y)), *chosen]
        for row in np.setdiff1d(members, chosen):
            if commonest(y[ranked(D, [row], store, k, include_self=True)[0]]) != label:
                chosen.append(row)
                store += [] if one_sided else [row]
        kept += chosen
    return tomek(D, y, targets, np.array(kept)) if one_sided else kept


def near_miss(D, y, targets, version, k=3, pool_k=3):
    few, kept = np.flatnonzero(y == minority(y)), []
    for label in np.unique(y):
        rows = np.flatnonzero(y == label)
        if label in targets:
            rows = np.unique(ranked(D, few, rows, pool_k, include_self=True)) if version == 3 else rows
            ascending = np.sqrt(np.sort(D[np.ix_(rows, few)], axis=1))
            scores = (ascending[:, -k:] if version == 2 else ascending[:, :k]).sum(axis=1)
            rows = rows[np.argsort(-scores if version == 3 else scores, kind="stable")[: len(few)]]
        kept += list(rows)
    return kept
