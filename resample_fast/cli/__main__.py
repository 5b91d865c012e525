import sys

from resample_fast.cli import main

if __name__ == "__main__":
    sys.exit(main())
