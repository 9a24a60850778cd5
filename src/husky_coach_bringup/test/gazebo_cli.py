"""The real Gazebo server, driven through the `gz` command, so that the model is tested with no bridge."""

import json
import os
import subprocess
import time

from husky_coach_bringup.launch_actions.virtual_display import TERMINATE_WITH_PARENT, open_virtual_display
from husky_coach_bringup.layout import CONTROL_SERVICE, GAZEBO_WORLD

TIMEOUT, STEP_INTERVAL = 90, 12


def schedule_command(world_file, second, command):
    """Gazebo sends it itself, since a message from `gz topic --pub` is often lost."""
    plugin = f"""
        <plugin filename="gz-sim-triggered-publisher-system" name="gz::sim::systems::TriggeredPublisher">
          <input type="gz.msgs.Clock" topic="/world/{GAZEBO_WORLD}/clock">
            <match field="sim.sec">{second}</match>
          </input>
          <output type="gz.msgs.Twist" topic="/cmd_vel">linear: {{x: {command.v}}}, angular: {{z: {command.w}}}</output>
        </plugin>"""
    world_file.write_text(world_file.read_text().replace("</world>", f"{plugin}</world>"))


def wait_until(description, condition):
    deadline = time.monotonic() + TIMEOUT
    while not condition():
        assert time.monotonic() < deadline, f"timed out waiting for Gazebo's {description}"
        time.sleep(0.5)


def get_period_index(message):
    stamp = message["header"].get("stamp", {})
    return (int(stamp.get("sec", 0)) * 1000 + stamp.get("nsec", 0) // 1_000_000) / 200


class Gazebo:
    def __init__(self, stack, files, topics):
        self.stack, self.directory = stack, files.directory
        isolation = {"GZ_PARTITION": f"husky_coach_test_{os.getpid()}", "GZ_IP": "127.0.0.1"}
        self.environment = os.environ | isolation | {"DISPLAY": open_virtual_display()}
        for topic in topics:
            with self.log(topic).open("w") as log:
                self.start("topic", "--echo", "--json-output", "--topic", f"/{topic}", stdout=log)
        self.start("sim", "-s", files.world.name)

    def start(self, *arguments, **options):
        command = [*TERMINATE_WITH_PARENT, "gz", *arguments]
        process = self.stack.enter_context(
            subprocess.Popen(command, cwd=self.directory, env=self.environment, **options)
        )
        self.stack.callback(process.kill)

    def unpause(self):
        """Returns whether it responded. A response to `gz service` is sometimes lost, so this may be repeated."""
        return self.control("pause: false")

    def wait_for_scans(self, topics):
        """A paused world renders one scan, which a late subscriber misses. Each further step gives another."""
        next_step_time = time.monotonic() + STEP_INTERVAL

        def has_scans():
            nonlocal next_step_time
            if time.monotonic() > next_step_time:
                self.control("pause: true, multi_step: 20")
                next_step_time = time.monotonic() + STEP_INTERVAL
            return all(map(self.read_messages, topics))

        wait_until("first scans", has_scans)

    def control(self, request):
        types = "--reqtype", "gz.msgs.WorldControl", "--reptype", "gz.msgs.Boolean"
        command = ["gz", "service", "--service", CONTROL_SERVICE, *types, "--timeout", "3000", "--req", request]
        return "true" in subprocess.run(command, env=self.environment, capture_output=True, text=True).stdout

    def log(self, topic):
        return self.directory / f"{topic.replace('/', '_')}.json"

    def read_messages(self, topic):
        """By the control period at whose end they are stamped."""
        whole_lines = self.log(topic).read_text().split("\n")[:-1]
        return {get_period_index(message): message for message in map(json.loads, filter(None, whole_lines))}
