"""The caller's X and y: containers, targets, the feature space, and row sources."""
