"""Spares our own processes the import of pandas, which textknn never needs.

Wherever pandas is installed, Arrow imports it on making its first array, to see whether the values
are pandas's. That is a large part of a short command's time.
"""

import sys


class _RefusePandas:
    """An import finder, for the front of `sys.meta_path`."""

    def find_spec(self, name: str, path: object, target: object = None) -> None:
        if name == "pandas":
            raise ModuleNotFoundError("No module named 'pandas'", name=name)


def hide_pandas() -> None:
    """Make this process run as if pandas were not installed.

    Never call it in a user's program: Arrow looks for pandas only once, and would misread that
    program's own frames afterwards.
    """
    sys.meta_path.insert(0, _RefusePandas())


def stop_hiding_pandas() -> None:
    """Undo `hide_pandas`, before the import of a library that looks for pandas or needs it."""
    sys.meta_path[:] = [finder for finder in sys.meta_path if not isinstance(finder, _RefusePandas)]
