"""pyproject.toml declares what is imported, and requirements.txt pins what is tested."""

import ast
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]


def by_name(lines):
    requirements = [Requirement(line) for line in lines if not line.startswith("#")]
    return {canonicalize_name(requirement.name): requirement for requirement in requirements}


NEEDED = by_name(PROJECT["dependencies"])
FOR_DEVELOPERS = by_name(PROJECT["optional-dependencies"]["dev"])
FOR_ENCODERS = by_name(PROJECT["optional-dependencies"]["encoder"])
LOCKED = by_name((ROOT / "requirements.txt").read_text("utf-8").splitlines())


def locked_version(name):
    (pin,) = LOCKED[name].specifier
    assert pin.operator == "=="
    return Version(pin.version)


def imports(folder):
    """Each file under a folder, with each dotted name that it imports."""
    for file in (ROOT / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                yield from ((file, alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield from ((file, f"{node.module}.{alias.name}") for alias in node.names)


@pytest.mark.parametrize(
    ("folder", "declared"),
    [
        ("plugins", NEEDED | FOR_ENCODERS),
        ("dags", NEEDED),
        ("tests", NEEDED | FOR_ENCODERS | FOR_DEVELOPERS),
    ],
    ids=["plugins", "dags", "tests"],
)
def test_every_imported_library_is_declared(folder, declared):
    # Airflow is a bundle, whose own distribution holds no module.
    providers = packages_distributions() | {"airflow": ["apache-airflow"]}
    # The encoder's libraries may not be installed. Each has the name of its module.
    providers |= {name.replace("-", "_"): [name] for name in FOR_ENCODERS}
    packages = {name.partition(".")[0] for _, name in imports(folder)}
    undeclared = {
        package
        for package in packages - sys.stdlib_module_names - {"textknn", "tests"}
        if not declared.keys() & set(map(canonicalize_name, providers.get(package, ())))
    }
    assert undeclared == set()


def test_the_lock_pins_everything_declared_within_its_range():
    for name, requirement in (NEEDED | FOR_ENCODERS | FOR_DEVELOPERS).items():
        assert locked_version(name) in requirement.specifier, name
    assert not any(requirement.url for requirement in LOCKED.values())


@pytest.mark.parametrize("name", ["apache-airflow", "pyspark", "numba", "opencc"])
def test_only_the_tested_minor_version_is_allowed(name):
    tested = locked_version(name)
    for untested in f"{tested.major}.{tested.minor - 1}.99", f"{tested.major}.{tested.minor + 1}":
        assert untested not in NEEDED[name].specifier


def test_the_image_is_built_on_the_tested_airflow():
    base = f"FROM apache/airflow:slim-{locked_version('apache-airflow')}-"
    assert base in (ROOT / "Dockerfile").read_text("utf-8")


def test_one_module_holds_what_pyspark_does_not_document():
    documented = {"pyspark", "pyspark.errors", "pyspark.sql", "pyspark.sql.types"}
    users = {
        file.name
        for file, name in imports("plugins")
        if name.startswith("pyspark.") and name.rpartition(".")[0] not in documented
    }
    assert users == {"spark_internals.py"}
