"""Describing a failure for the log, which must never hold a text."""

import traceback


def without_message(error: BaseException) -> str:
    """An exception's type and where it was raised. Its message might quote a text."""
    frames = "".join(traceback.format_tb(error.__traceback__))
    return f"{type(error).__name__}, raised at:\n{frames.rstrip()}"
