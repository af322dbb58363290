"""The `warptune` command of an installed wheel, which hands its process over to the real one."""

import os
import signal
import sys

from ._command import COMMAND, environment


def main() -> None:
    # Python ignores these, and the program under `warptune run` would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    os.execve(COMMAND, [str(COMMAND), *sys.argv[1:]], environment())


if __name__ == "__main__":
    main()
