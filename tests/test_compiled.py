"""The cache of compiled code, tried on a small package in fresh processes."""

import os
import subprocess
import sys

import pytest

CALLER = """
from textknn.compiled import kernel
from sample import callee
from sample.constants import OFFSET

@kernel
def answer(number):
    return callee.scaled(number) + OFFSET
"""
CALLEE = """
from textknn.compiled import inner

@inner
def scaled(number):
    return number * 10
"""
RUN = """
import sys
from sample.caller import answer
print(answer(2), "compiled" if "numba" in sys.modules else "cached")
"""
KINDS = """
from typing import NamedTuple
import numpy as np
from textknn.compiled import kernel

class Scaled(NamedTuple):
    values: np.ndarray
    factor: float

@kernel
def first(given, count):
    values = np.empty(count, given.values.dtype)
    for at in range(count):
        values[at] = given.values[at] * given.factor
    return Scaled(values, 1)
"""
RUN_KINDS = """
import sys
import numpy as np
from sample.kinds import Scaled, first

values = np.arange(6)
print(first(Scaled(values, 2), 3))
print(first(Scaled(values[::2], 2), np.int64(3)))
try:
    first(Scaled(values, 2), -1)
except ValueError as error:
    print(error)
print("compiled" if "numba" in sys.modules else "cached")

# A program's own use of Numba goes on beside kernels that were linked without it.
import numba
print(numba.njit(lambda values: values[1:])(first(Scaled(values, 3), 3).values))
"""


@pytest.fixture
def package(tmp_path):
    folder = tmp_path / "sample"
    folder.mkdir()
    for name, source in {"caller": CALLER, "callee": CALLEE, "constants": "OFFSET = 1"}.items():
        (folder / f"{name}.py").write_text(source)
    return folder


def run(package, program=RUN, **variables):
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    return subprocess.run(
        [sys.executable, "-B", "-c", program],
        cwd=package.parent,
        env=environment | variables,
        capture_output=True,
        text=True,
        check=True,
    )


def test_the_cache_notices_a_kernel_or_a_constant_that_changed_in_another_file(package):
    assert run(package).stdout == "21 compiled\n"
    assert run(package).stdout == "21 cached\n"
    (package / "callee.py").write_text(CALLEE.replace("* 10", "* 20"))
    assert run(package).stdout == "41 compiled\n"
    (package / "constants.py").write_text("OFFSET = 2")
    assert run(package).stdout == "42 compiled\n"


def test_cached_code_takes_returns_and_raises_what_new_code_does(package):
    (package / "kinds.py").write_text(KINDS)
    for how in ("compiled", "cached"):
        assert run(package, RUN_KINDS).stdout.splitlines() == [
            "Scaled(values=array([0, 2, 4]), factor=1)",
            "Scaled(values=array([0, 4, 8]), factor=1)",
            "negative dimensions not allowed",
            how,
            "[3 6]",
        ]


def test_a_damaged_file_is_compiled_again(package, tmp_path):
    folder = tmp_path / "kernels"
    run(package, NUMBA_CACHE_DIR=str(folder))
    (file,) = folder.iterdir()
    file.write_bytes(file.read_bytes()[:-100])
    assert run(package, NUMBA_CACHE_DIR=str(folder)).stdout == "21 compiled\n"
    assert run(package, NUMBA_CACHE_DIR=str(folder)).stdout == "21 cached\n"


def test_with_no_writable_folder_a_kernel_runs_and_a_warning_names_the_cause(package, tmp_path):
    # A file in the way stops even root from making a folder.
    (package / "__pycache__").touch()
    home = tmp_path / "home"
    home.touch()
    done = run(package, HOME=str(home), XDG_CACHE_HOME=str(home))
    assert done.stdout == "21 compiled\n"
    assert "nor the user's cache folder can be written" in done.stderr
    assert "NUMBA_CACHE_DIR" in done.stderr
    assert "Traceback" not in done.stderr
