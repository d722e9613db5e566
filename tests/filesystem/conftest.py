import uuid

import pytest


@pytest.fixture(params=["local", pytest.param("hdfs", marks=pytest.mark.slow)])
def root(request, tmp_path):
    """The location of a folder that is still to be made, on each kind of file system."""
    if request.param == "local":
        return str(tmp_path / "root")
    return f"{request.getfixturevalue('hdfs')}/{uuid.uuid4().hex}"
