"""Opens the window in a process of its own."""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from . import _native
from ._command import main

# A window that cannot open at all fails within this many seconds.
SECONDS_TO_FAIL = 2.0


def show(name: str, save: Callable[[Path], None]) -> subprocess.Popen[bytes]:
    """Save a temporary file of this name, and open it in the window. The window outlives the caller."""
    _native.check_display()
    path = Path(tempfile.mkdtemp(prefix="rbmscope-")) / name
    try:
        save(path)
    except BaseException:
        shutil.rmtree(path.parent)
        raise
    with tempfile.TemporaryFile() as errors:
        # `-P` keeps a folder named rbmscope in the present folder from hiding the package.
        command = [sys.executable, "-P", "-m", __name__, str(path)]
        window = subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=errors, start_new_session=True)
        try:
            has_failed = window.wait(SECONDS_TO_FAIL) != 0
        except subprocess.TimeoutExpired:
            return window
        if has_failed:
            errors.seek(0)
            raise RuntimeError(f"The window did not open: {errors.read().decode(errors='replace').strip()}")
    return window


def _open_and_clean_up(path: Path) -> int:
    written = path.stat().st_mtime_ns
    code = main()
    # If the user saved anything in the temporary folder, that work must stay.
    if list(path.parent.iterdir()) == [path] and path.stat().st_mtime_ns == written:
        shutil.rmtree(path.parent)
    return code


if __name__ == "__main__":
    sys.exit(_open_and_clean_up(Path(sys.argv[1])))
