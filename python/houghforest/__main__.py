"""The `houghforest` command."""

import os
import signal
import sys

from . import _native


def main() -> int:
    """Runs the command line, and returns its exit status."""
    # Python's handler only sets a flag, which nothing would look at until the command had ended.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    if sys.platform == "linux":
        # As the binary does, to keep Mesa from complaining that it has no display.
        os.environ.setdefault("XDG_RUNTIME_DIR", "/run")
    return _native.run_command(["houghforest", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
