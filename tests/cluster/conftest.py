from contextlib import suppress

import pytest

from cluster.loopback import Cluster, wait_until
from small_course import build_small


@pytest.fixture(scope="session")
def bundle(tmp_path_factory):
    return build_small(tmp_path_factory.mktemp("course")).bundle


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster"), ["one", "two"]) as cluster:
        yield cluster


@pytest.fixture
def cluster(running):
    yield running
    with suppress(AssertionError):
        wait_until(lambda: not running.remains(), seconds=20)
    assert running.remains() == []
