"""scikit-learn's k-means and support vectors, found sooner."""
