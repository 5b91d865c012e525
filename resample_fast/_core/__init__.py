"""What every layer uses: types, threads, seeds, parameter rules, and the glue to scikit-learn."""
