"""``resample-fast warm-up``."""

from argparse import Namespace

from resample_fast._warm_up import warm_up


def run(options: Namespace) -> None:
    warm_up()
