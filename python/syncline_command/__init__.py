"""Starts the command. It lives outside the package, so that it need not import NumPy."""

import os
import signal
import sys
from importlib.util import find_spec


def main() -> None:
    core = find_spec("syncline")
    assert core is not None and core.submodule_search_locations is not None
    # An editable install has two folders. Importing pathlib would add a tenth to the start-up.
    commands = [f"{folder}/syncline" for folder in core.submodule_search_locations]
    command = next(path for path in commands if os.access(path, os.X_OK))
    # Python ignores these, and a new program would inherit that.
    for ignored in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored, signal.SIG_DFL)
    os.execv(command, ["syncline", *sys.argv[1:]])
