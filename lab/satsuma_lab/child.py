"""`python -m satsuma_lab.child ...` is the `satsuma` command, but it stops when its parent dies.

Standard input is a pipe that the parent holds and never writes to, so it ends however the parent does.
"""

import os
import signal
import threading

from satsuma_lab.cli import main


def _stop_with_parent() -> None:
    os.read(0, 1)
    os.kill(os.getpid(), signal.SIGTERM)


if __name__ == "__main__":
    threading.Thread(target=_stop_with_parent, daemon=True).start()
    main()
