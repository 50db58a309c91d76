"""The start of the `depotlab` program."""

import gc

# Python's own 700 would search the libraries' objects for cycles hundreds of times while they are imported.
# An everyday command makes about 200,000, so it ends before the first search.
OBJECTS_BETWEEN_COLLECTIONS = 250_000


def run() -> None:
    """Run one command, in a process that ends with it."""
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    from depotlab.cli.app import main

    try:
        main()
    finally:
        # Nor need they be searched on the way out.
        gc.freeze()


if __name__ == "__main__":
    run()
