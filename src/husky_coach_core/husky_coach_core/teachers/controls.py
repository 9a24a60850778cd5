"""The keyboard and gamepad of the teaching window."""

import pygame

from husky_coach_core.teachers.base import sign_beyond

Press = tuple[int, int]  # faster, more left
ARROWS: dict[int, Press] = {pygame.K_UP: (1, 0), pygame.K_DOWN: (-1, 0), pygame.K_LEFT: (0, 1), pygame.K_RIGHT: (0, -1)}
REPEAT_DELAY = 300  # milliseconds before a held key counts again
STICK_THRESHOLD = 0.5
PAUSE_BUTTON = 0


class Controls:
    """Turns pygame's events into presses, and into the flags `paused` and `quit`."""

    def __init__(self, period: float) -> None:
        pygame.joystick.init()
        pygame.key.set_repeat(REPEAT_DELAY, round(1000 * period))
        self.paused, self.quit = True, False
        self._pads: dict[int, pygame.joystick.JoystickType] = {}
        self._space_down = False
        self._hat: Press = (0, 0)
        self._stick = [0, 0]

    def poll(self) -> list[Press]:
        """Return the presses since the last call. A deflected stick or hat counts for as long as it is held."""
        presses = [press for event in pygame.event.get() if (press := self._handle_event(event))]
        return [] if self.paused else [press for press in (*presses, self._hat, self._get_stick_press()) if any(press)]

    def _get_stick_press(self) -> Press:
        return -self._stick[1], -self._stick[0]

    def _handle_event(self, event: pygame.event.Event) -> Press | None:
        match event.type:
            case pygame.KEYDOWN if event.key in ARROWS:
                return ARROWS[event.key]
            case pygame.KEYDOWN | pygame.KEYUP if event.key == pygame.K_SPACE:
                was_down, self._space_down = self._space_down, event.type == pygame.KEYDOWN
                self.paused ^= self._space_down and not was_down
            case pygame.JOYBUTTONDOWN if event.button == PAUSE_BUTTON:
                self.paused = not self.paused
            case pygame.KEYDOWN if event.key in (pygame.K_ESCAPE, pygame.K_q):
                self.quit = True
            case pygame.QUIT:
                self.quit = True
            case pygame.JOYHATMOTION:
                self._hat = event.value[1], -event.value[0]
                return self._hat
            case pygame.JOYAXISMOTION if event.axis < len(self._stick):
                self._stick[event.axis] = sign_beyond(event.value, STICK_THRESHOLD)
                return self._get_stick_press()
            case pygame.JOYDEVICEADDED:  # a pad sends events only while it is open
                pad = pygame.joystick.Joystick(event.device_index)
                self._pads[pad.get_instance_id()] = pad
            case pygame.JOYDEVICEREMOVED:
                self._pads.pop(event.instance_id, None)
                self._hat, self._stick = (0, 0), [0, 0]
        return None
