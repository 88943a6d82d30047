"""`python -m convir`."""

import sys

from convir.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
