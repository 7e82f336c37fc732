"""What Compose's validator makes of deploy/."""

import pytest

from tests.support.cluster import PASSWORDS, compose_config, compose_services

pytestmark = pytest.mark.service


def published(services):
    return {name: port["host_ip"] for name, service in services.items() for port in service.get("ports", ())}


def test_nothing_is_published_beyond_loopback_by_default():
    assert published(compose_services("compose.yaml")) == dict.fromkeys(["collector", "site", "webserver"], "127.0.0.1")


def test_opening_the_cluster_and_the_site_leaves_the_ui_on_loopback():
    addresses = {"CLUSTER_ADDRESS": "127.0.0.2", "SITE_ADDRESS": "127.0.0.3"}
    assert published(compose_services("compose.yaml", "compose.cluster.yaml", **addresses)) == {
        "collector": "127.0.0.1",
        "postgres": "127.0.0.2",
        "redis": "127.0.0.2",
        "site": "127.0.0.3",
        "webserver": "127.0.0.1",
    }


@pytest.mark.parametrize("name", [*PASSWORDS, "CLUSTER_ADDRESS"])
def test_passwords_and_the_cluster_address_have_no_default(name):
    variables = PASSWORDS | {"CLUSTER_ADDRESS": "127.0.0.2"} | {name: ""}
    done = compose_config("compose.yaml", "compose.cluster.yaml", **variables)
    assert done.returncode != 0
    assert f"required variable {name} is missing" in done.stderr


def test_a_shared_folder_replaces_the_volume_everywhere():
    services = compose_services("compose.yaml", STORE="/mnt/hangs")
    mounts = {
        name: (volume["type"], volume.get("read_only", False))
        for name, service in services.items()
        for volume in service["volumes"]
        if volume["source"] == "/mnt/hangs"
    }
    writers = dict.fromkeys(["collector", "daemon", "migrate", "webserver", "worker"], ("bind", False))
    assert mounts == writers | {"site": ("bind", True)}
