"""The fits that samplers wait for, with scikit-learn's results."""
