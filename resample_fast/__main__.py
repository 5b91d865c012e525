"""``python -m resample_fast script.py``: runs a program that imports imblearn on this package."""

import argparse
import runpy
import sys
from pathlib import Path

from resample_fast._alias import install_as_imblearn


def main() -> None:
    parser = argparse.ArgumentParser(
        "python -m resample_fast", description="Run a program with `import imblearn` giving resample_fast."
    )
    parser.add_argument("-m", dest="is_module", action="store_true", help="the program is a module's name")
    parser.add_argument("program", help="a Python script")
    parser.add_argument("arguments", nargs=argparse.REMAINDER, help="its own arguments")
    options = parser.parse_args()
    sys.argv = [options.program, *options.arguments]
    if not options.is_module:
        if not Path(options.program).exists():
            parser.error(
                f"{options.program} does not exist. For files of data, the command is resample-fast."
            )
        # As Python does for a script, in place of the working folder that -m puts there.
        sys.path[: 0 if sys.flags.safe_path else 1] = [str(Path(options.program).resolve().parent)]
    install_as_imblearn()
    if options.is_module:
        runpy.run_module(options.program, run_name="__main__", alter_sys=True)
    else:
        runpy.run_path(options.program, run_name="__main__")


if __name__ == "__main__":
    main()
