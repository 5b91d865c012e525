"""Samplers as a user would write them: with nothing of ours but `extend`."""

import numpy as np

from resample_fast import extend


class SafeSMOTE(extend.BaseOverSampler):
    """SMOTE that starts more rows where fewer neighbours are of other classes."""

    needs = extend.Needs(neighbor_parameters=("k",))

    def __init__(self, *, sampling_strategy="auto", random_state=None, k=5):
        super().__init__(sampling_strategy)
        self.random_state = random_state
        self.k = k

    def make_rows(self, data, group):
        safety = 1.01 - extend.other_class_share(data, group, data.neighbors(group.rows, self.k).rows)
        neighbors = data.same_class_neighbors(group, self.k).rows
        return extend.smote(
            data, group.rows, neighbors, group.count, quotas=extend.share_out(group.count, safety)
        )


class EveryOperation(SafeSMOTE):
    def make_rows(self, data, group):
        count = group.count // 5
        seeds = extend.draw_seeds(data, group.rows, count)
        near = data.same_class_neighbors(group, 3, seeds).rows
        lines = extend.interpolate(data, seeds, near[:, 0], data.generator.uniform(-0.5, 1.5, count))
        donors = near[:, [1] * data.n_categories]
        values = data.values(seeds)[:, : data.n_numbers]
        return [
            extend.take_categories(data, lines, donors),
            extend.add_noise(data, extend.repeat(data, seeds, count), 0.1),
            extend.weighted_sum(data, np.c_[seeds, near], data.generator.dirichlet([1] * 4, count)),
            extend.from_values(data, seeds, 0.5 * (values.toarray() if data.is_sparse else values)),
            extend.keep(data, seeds),
        ]


class DropIntruders(extend.BaseCleaningSampler):
    """Drops a row that is nearer to another class than to its third neighbour in its own."""

    def keep_rows(self, data, group):
        own = data.same_class_neighbors(group, 3).distances[:, -1]
        return group.rows[own <= data.other_class_neighbors(group, 1).distances[:, 0]]
