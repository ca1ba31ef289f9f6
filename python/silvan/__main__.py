"""The `silvan` command."""

import signal
import sys

from silvan import _native


def main() -> int:
    """Run the command on this process's arguments, and return its exit status."""
    # Python's own handler would only be heard after the command had finished.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.run_command(["silvan", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
