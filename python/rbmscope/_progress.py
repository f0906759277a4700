"""A progress bar for work that takes more than a moment."""

import os
import sys
from typing import Any, Self

from tqdm import tqdm

SECONDS_BEFORE_SHOWING = 1.0
BAR_FORMAT = "{desc} {bar} {percentage:3.0f} %  {elapsed} so far"


class Watch:
    """What the native code takes with each long call: where to report, and the most threads to use.

    With `verbose=None` the bar is shown only in a terminal or a notebook.
    """

    def __init__(self, verbose: int | None = None, n_jobs: int | None = None) -> None:
        if n_jobs is not None and (not isinstance(n_jobs, int) or n_jobs == 0):
            raise ValueError(f"n_jobs must be None or a whole number other than 0, not {n_jobs!r}.")
        # As in scikit-learn, -1 means all cores, -2 all but one, and so on.
        self.threads = n_jobs if n_jobs is None or n_jobs > 0 else max(1, (os.cpu_count() or 1) + 1 + n_jobs)
        is_watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
        self._is_shown = is_watched if verbose is None else bool(verbose)
        self._bar: Any = None

    def report(self, stage: str, share: float) -> None:
        if not self._is_shown:
            return
        if self._bar is None:
            self._bar = tqdm(total=1.0, delay=SECONDS_BEFORE_SHOWING, leave=False, bar_format=BAR_FORMAT, miniters=0)
        self._bar.set_description_str(stage, refresh=False)
        self._bar.update(min(share, 1.0) - self._bar.n)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.close()
