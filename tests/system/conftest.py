import os

import pytest
from launches import Launch

# The tests send velocity commands, which no real robot may hear.
os.environ.update(ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST", ROS_STATIC_PEERS="", GZ_IP="127.0.0.1")


@pytest.fixture
def launch(tmp_path):
    launches = []

    def start(file="train.launch.py", **arguments):
        launches.append(Launch(tmp_path / f"launch-{len(launches)}.log", file, arguments))
        return launches[-1]

    yield start
    for started in launches:
        started.clean_up()
