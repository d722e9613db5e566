import os

import pytest
from tests.fixtures.hdfs import put

from textknn import threads

VERSION_1 = {
    "cpu,cpuacct/cpu.cfs_quota_us": "400000\n",
    "cpu,cpuacct/cpu.cfs_period_us": "100000\n",
}


@pytest.mark.parametrize(
    ("own_cgroups", "files", "cores"),
    [
        ("0::/", {"cpu.max": "max 100000\n"}, 64),
        ("0::/", {"cpu.max": "150000 100000\n"}, 2),
        ("0::/", {"cpu.max": "10000 100000\n"}, 1),
        ("0::/pod/task", {"pod/cpu.max": "300000 100000", "pod/task/cpu.max": "max 100000"}, 3),
        ("5:cpuset:/\n4:cpu,cpuacct:/docker/1f", VERSION_1, 4),
        ("4:cpu,cpuacct:/", VERSION_1 | {"cpu,cpuacct/cpu.cfs_quota_us": "-1\n"}, 64),
    ],
)
def test_a_containers_quota_limits_the_threads(tmp_path, monkeypatch, own_cgroups, files, cores):
    for name, content in (files | {"own": own_cgroups}).items():
        put(tmp_path / name, content.encode())
    monkeypatch.setattr(threads, "CGROUPS", tmp_path)
    monkeypatch.setattr(threads, "OWN_CGROUPS", tmp_path / "own")
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64))
    assert threads.usable_cores() == cores
