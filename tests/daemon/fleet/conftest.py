import pytest

from tests.support.fleet import new_sender, open_bucket
from tests.support.s3 import Link, Store


@pytest.fixture(scope="session")
def store(tmp_path_factory):
    with Store(tmp_path_factory.mktemp("store")) as store:
        yield store


@pytest.fixture
def link(store):
    with Link(store) as link:
        yield link


@pytest.fixture
def bucket(store):
    return store.new_bucket()


@pytest.fixture
def north(tmp_path):
    return tmp_path / "north"


@pytest.fixture
def central(tmp_path):
    (tmp_path / "central").mkdir()
    return tmp_path / "central"


@pytest.fixture
def upload(link, bucket, north):
    """One whole run of a box, from its start to its stop."""

    def run(root=north, bucket=bucket, **options):
        (sender := new_sender(root, link.endpoint, bucket, **options)).finish()
        return sender

    return run


@pytest.fixture
def mirror(link, bucket, central):
    from airsift.fleet.mirror import update_mirror

    client = open_bucket(link.endpoint, bucket)
    return lambda **options: update_mirror(client, central, **options)
