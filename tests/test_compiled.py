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
from sample.caller import answer
print(answer(2), "cached" if answer.stats.cache_hits else "compiled")
"""


@pytest.fixture
def package(tmp_path):
    folder = tmp_path / "sample"
    folder.mkdir()
    for name, source in {"caller": CALLER, "callee": CALLEE, "constants": "OFFSET = 1"}.items():
        (folder / f"{name}.py").write_text(source)
    return folder


def run(package, **variables):
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    return subprocess.run(
        [sys.executable, "-B", "-c", RUN],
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


def test_with_no_writable_folder_a_kernel_runs_and_a_warning_names_the_cause(package, tmp_path):
    # A file in the way stops even root from making a folder.
    (package / "__pycache__").touch()
    home = tmp_path / "home"
    home.touch()
    done = run(package, HOME=str(home), XDG_CACHE_HOME=str(home))
    assert done.stdout == "21 compiled\n"
    assert f"neither {tmp_path.resolve() / 'sample'} nor" in done.stderr
    assert "NUMBA_CACHE_DIR" in done.stderr
    assert "Traceback" not in done.stderr
