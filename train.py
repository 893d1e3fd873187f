"""The same as `meterhound train`."""

import sys

from meterhound.cli import main

if __name__ == "__main__":
    main(["train", *sys.argv[1:]])
