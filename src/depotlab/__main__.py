"""The start of the `depotlab` program."""

import gc

# Python's own 700 would search the libraries' objects for cycles hundreds of times while they are imported.
OBJECTS_BETWEEN_COLLECTIONS = 100_000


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
