"""`python -m textknn`, for callers that know the interpreter and not where its scripts are."""

from textknn.cli import main

if __name__ == "__main__":
    main()
