"""The `oddsmith` command, also run as `python -m oddsmith`."""

import gc
import os

_INTERRUPTED = 130


def main() -> None:
    """Run the command line. After Ctrl-C, tidying up could crash under a running kernel."""
    try:
        from oddsmith import cli

        cli.main()
    except KeyboardInterrupt:
        os._exit(_INTERRUPTED)
    except SystemExit as stop:
        if stop.code == _INTERRUPTED:
            os._exit(_INTERRUPTED)
        raise
    finally:
        gc.freeze()  # or Python would go through all of Numba's objects again before it exits


if __name__ == "__main__":
    main()
