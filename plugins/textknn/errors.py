"""The exceptions that are no fault of ours."""

import errno


class InputError(ValueError):
    """Bad input or settings. The CLI exits with status 2, and Airflow does not retry."""


class Skip(Exception):
    """There is no work to do, for the reason given. It is not a failure."""


def raise_any_outage(error: BaseException) -> None:
    """Raise the file system's failure behind a parser's error. If it returns, the file is damaged.

    Only the system's errors have a number, and a parser such as zipfile wraps them in its own.
    EINVAL is no outage: it is a seek to where a damaged index points.
    """
    for cause in (error, error.__context__):
        if isinstance(cause, OSError) and cause.errno not in (None, errno.EINVAL):
            raise cause from None
