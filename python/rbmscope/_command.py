"""The `rbmscope` command."""

import signal
import sys

from . import _native


def main() -> int:
    """Run the command with this process's arguments, and return its exit code."""
    # Python's own handler would keep Ctrl-C from reaching the program.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.main(["rbmscope", *sys.argv[1:]])
