"""An X display for Gazebo's lidars to render on."""

import atexit
import subprocess

# The kernel sends SIGTERM to the child when its parent exits, even after SIGKILL.
TERMINATE_WITH_PARENT = ["setpriv", "--pdeathsig", "TERM"]
# It picks a free display and prints the number. Its only socket is an abstract one, so it leaves no file behind.
XVFB = ["Xvfb", "-displayfd", "1", "-screen", "0", "64x64x24", "-nolisten", "tcp", "-nolisten", "unix", "-noreset"]


def open_virtual_display() -> str:
    """Start Xvfb and return the value for DISPLAY. It ignores Ctrl-C, and exits with this process."""
    server = subprocess.Popen(
        [*TERMINATE_WITH_PARENT, *XVFB], stdout=subprocess.PIPE, text=True, start_new_session=True
    )
    atexit.register(server.communicate)
    atexit.register(server.terminate)
    assert server.stdout is not None
    if not (number := server.stdout.readline().strip()):
        raise RuntimeError("Xvfb did not start, and Gazebo's lidars need it: is the package xvfb installed?")
    return f":{number}"
