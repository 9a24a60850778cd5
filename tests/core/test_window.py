"""The teaching window on a virtual screen, with key events sent through the X server."""

import os
import shutil
import subprocess
import time

import pygame
import pytest
import torch
from PIL import ImageColor, ImageGrab
from support import COMMAND

from husky_coach_core.learners.storage.correction_buffer import UNBOUNDED
from husky_coach_core.teachers.controls import Controls
from husky_coach_core.teachers.window import BACKGROUND, DIM, LIT, PANEL_PIXELS, SCENE_PIXELS

LEFT_KEY = SCENE_PIXELS + PANEL_PIXELS // 2 - 66, 100


@pytest.fixture
def display():
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("needs Xvfb and xdotool")
    screen = f"{SCENE_PIXELS + PANEL_PIXELS}x{SCENE_PIXELS}x24"
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset", "-screen", "0", screen]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        yield f":{int(server.stdout.readline())}"
        server.terminate()


def test_a_key_is_shown_credited_and_saved(display, tmp_path):
    environment = os.environ | {"DISPLAY": display, "SDL_VIDEODRIVER": "x11"}

    def xdotool(*arguments):
        subprocess.run(["xdotool", *arguments], env=environment, check=True)

    def wait_for(colour, place):
        while ImageGrab.grab(xdisplay=display).getpixel(place) != ImageColor.getrgb(colour):
            assert process.poll() is None
            time.sleep(0.03)

    process = subprocess.Popen([*COMMAND, "train", "--teacher", "human", "--out", tmp_path / "run"], env=environment)
    try:
        wait_for(BACKGROUND, (SCENE_PIXELS + 5, 5))
        xdotool("mousemove", "300", "300", "key", "Down", "key", "space")  # it starts paused, so Down is not heard
        time.sleep(1.5)
        xdotool("key", "Left")
        wait_for(LIT, LEFT_KEY)
        wait_for(DIM, LEFT_KEY)
        xdotool("key", "space", "key", "Escape")
        assert process.wait(60) == 0
    finally:
        process.kill()
    bounds = torch.load(tmp_path / "run" / "checkpoint.pt")["learner"]["correction_buffer"]["table"]["columns"]
    assert 1 <= len(bounds["low"]) <= 4
    assert (bounds["high"] == UNBOUNDED).all()
    assert (bounds["low"] > -UNBOUNDED).tolist() == [[False, True]] * len(bounds["low"])


def test_without_a_display_the_cause_is_named(tmp_path):
    environment = {name: value for name, value in os.environ.items() if "DISPLAY" not in name and "SDL" not in name}
    result = subprocess.run(
        [*COMMAND, "train", "--teacher", "human"], cwd=tmp_path, env=environment, capture_output=True
    )
    assert (result.returncode, list(tmp_path.iterdir())) == (2, [])
    assert b"needs a display" in result.stderr


def test_a_gamepad_gives_the_same_corrections(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    pygame.display.init()
    controls = Controls(0.2)

    def after(kind, **fields):
        pygame.event.post(pygame.Event(kind, **fields))
        return set(controls.poll())

    assert after(pygame.JOYBUTTONDOWN, button=0) == set()
    assert after(pygame.JOYHATMOTION, value=(-1, 1)) == {(1, 1)}
    assert after(pygame.JOYHATMOTION, value=(0, 0)) == set()
    assert after(pygame.JOYAXISMOTION, axis=0, value=0.2) == set()
    assert after(pygame.JOYAXISMOTION, axis=0, value=0.9) == set(controls.poll()) == {(0, -1)}
    assert after(pygame.JOYDEVICEREMOVED, instance_id=0) == set()
    pygame.quit()
