"""The fits and predictions that samplers and ensembles wait for, with scikit-learn's results."""
