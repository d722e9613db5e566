"""The exceptions that are no fault of ours."""


class InputError(ValueError):
    """Bad input or settings. The CLI exits with status 2, and Airflow does not retry."""


class Skip(Exception):
    """There is no work to do, for the reason given. It is not a failure."""
