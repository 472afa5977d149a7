"""A process that cleans up after a run that was killed, and so could not do that itself."""

import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

# The script reads instructions until this process exits, and then cleans up. A normal exit kills it first.
_SCRIPT = r"""
groups=' ' folder=
while read -r instruction value; do
  case $instruction in
    add) groups="$groups$value " ;;
    drop) groups="${groups%% $value *} ${groups#* $value }" ;;
    folder) folder=$value ;;
  esac
done
for group in $groups; do kill -KILL "-$group"; pkill -KILL -s "$group"; done
[ -z "$folder" ] || rm -rf -- "$folder"
"""


class Watchdog:
    """Tells a shell process what to clean up if we are killed.

    That process starts with the first instruction. On Windows there is none, and this class does nothing.
    """

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._lock = threading.Lock()
        self._is_closed = sys.platform == "win32"

    def add_group(self, group: int) -> None:
        """Register a process group, and the session of the same id, to be killed."""
        self._send(b"add %d\n" % group)

    def drop_group(self, group: int) -> None:
        """Unregister a process group that has ended."""
        self._send(b"drop %d\n" % group)

    def set_folder(self, folder: Path) -> None:
        """Register the folder to be deleted."""
        if "\n" not in str(folder):  # The script reads lines, so it would delete another path.
            self._send(b"folder %b\n" % bytes(folder))

    def _send(self, instruction: bytes) -> None:
        with self._lock, suppress(OSError):
            if not (self._process or self._is_closed):
                self._process = subprocess.Popen(
                    ["/bin/sh", "-c", _SCRIPT],
                    bufsize=0,
                    stdin=subprocess.PIPE,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    start_new_session=True,
                )
            if self._process and self._process.stdin:
                self._process.stdin.write(instruction)

    def close(self) -> None:
        """Kill the watchdog's process, so that it cleans up nothing."""
        with self._lock:
            process = self._process
            self._process = None
            self._is_closed = True
        if process:
            process.kill()
            process.communicate()
