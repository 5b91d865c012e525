"""Stands in for imbalanced-learn, once `resample_fast.install_as_imblearn` has put its folder on the path."""

import sys

from resample_fast._alias import become_imblearn

if __name__ == "imblearn":
    become_imblearn(sys.modules[__name__])
