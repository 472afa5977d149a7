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
    """Its process starts with the first instruction. On Windows it does nothing."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._lock = threading.Lock()
        self._is_closed = sys.platform == "win32"

    def add_group(self, group: int) -> None:
        self._send(b"add %d\n" % group)

    def drop_group(self, group: int) -> None:
        self._send(b"drop %d\n" % group)

    def set_folder(self, folder: Path) -> None:
        if "\n" not in str(folder):
            self._send(b"folder %b\n" % bytes(folder))

    def _send(self, instruction: bytes) -> None:
        with self._lock, suppress(OSError):
            if not (self._process or self._is_closed):
                nowhere = subprocess.DEVNULL
                self._process = subprocess.Popen(
                    ["/bin/sh", "-c", _SCRIPT],
                    bufsize=0,
                    stdin=subprocess.PIPE,
                    stdout=nowhere,
                    stderr=nowhere,
                    start_new_session=True,
                )
            if self._process and self._process.stdin:
                self._process.stdin.write(instruction)

    def close(self) -> None:
        with self._lock:
            process, self._process, self._is_closed = self._process, None, True
        if process:
            process.kill()
            process.communicate()
