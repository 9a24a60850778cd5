"""What a person sees while teaching: the scene on the left, and a panel on the right."""

import time
from collections.abc import Sequence

import pygame
from PIL import Image

from husky_coach_core.common.errors import InputError
from husky_coach_core.geometry import Velocity
from husky_coach_core.simulation.renderer import PALETTE
from husky_coach_core.task.step import Outcome
from husky_coach_core.teachers.controls import Press

TITLE = "Husky Coach"
SCENE_PIXELS = 680
PANEL_PIXELS = 280
HIGHLIGHT_DURATION = 0.35  # seconds for which a correction stays lit
BACKGROUND, TEXT, DIM, LIT = "#20252c", "#f2f4f7", "#59636f", PALETTE["body"]
KEYS: dict[Press, str] = {(1, 0): "faster", (-1, 0): "slower", (0, 1): "more left", (0, -1): "more right"}


class Window:
    """The teaching window. The constructor raises InputError if there is no display."""

    def __init__(self) -> None:
        try:
            pygame.display.init()
            self._screen = pygame.display.set_mode((SCENE_PIXELS + PANEL_PIXELS, SCENE_PIXELS))
        except pygame.error as error:
            raise InputError(f"the 'human' teacher needs a display: {error}") from error
        if pygame.display.get_driver() == "offscreen":  # SDL falls back to it without an error
            raise InputError("the 'human' teacher needs a display, and there is none")
        pygame.display.set_caption(TITLE)
        pygame.font.init()
        self._font, self._large_font = pygame.font.Font(None, 24), pygame.font.Font(None, 38)
        self._lit_until = dict.fromkeys(KEYS, 0.0)

    def highlight_press(self, press: Press) -> None:
        """Highlight the keys of `press` for HIGHLIGHT_DURATION."""
        for key in ((press[0], 0), (0, press[1])):
            self._lit_until[key] = time.monotonic() + HIGHLIGHT_DURATION

    def show(
        self, scene: Image.Image, action: Velocity, outcomes: Sequence[Outcome], status_lines: Sequence[str]
    ) -> None:
        """Draw one frame: `scene`, the keys, the command `action`, the recent `outcomes` and `status_lines`."""
        self._screen.fill(BACKGROUND)
        self._screen.blit(pygame.image.frombytes(scene.convert("RGB").tobytes(), scene.size, "RGB"), (0, 0))
        centre_x = SCENE_PIXELS + PANEL_PIXELS // 2
        for (faster, left), name in KEYS.items():
            lit = time.monotonic() < self._lit_until[faster, left]
            key = pygame.Rect(0, 0, 116, 52).move_to(center=(centre_x - 66 * left, 120 - 62 * faster))
            pygame.draw.rect(self._screen, LIT if lit else DIM, key, border_radius=8)
            self._draw_text(name, key.center, BACKGROUND if lit else TEXT)
        self._draw_text(f"command  {action.v:+.2f} m/s  {action.w:+.2f} rad/s", (centre_x, 245))
        success_count = sum(outcome is Outcome.SUCCESS for outcome in outcomes)
        self._draw_text(f"{success_count} of {len(outcomes)}", (centre_x, 320), font=self._large_font)
        self._draw_text("recent goals reached", (centre_x, 350))
        for index, outcome in enumerate(outcomes):
            colour = PALETTE["goal" if outcome is Outcome.SUCCESS else "point"]
            pygame.draw.circle(self._screen, colour, (centre_x + 22 * index - 11 * (len(outcomes) - 1), 382), 8)
        for index, line in enumerate(
            [*status_lines, "", "", "Arrows or stick: correct", "Space: pause", "Esc: save and quit"]
        ):
            self._draw_text(line, (centre_x, 460 + 28 * index))
        pygame.display.flip()

    def _draw_text(
        self, text: str, centre: tuple[int, int], colour: str = TEXT, font: pygame.font.Font | None = None
    ) -> None:
        surface = (font or self._font).render(text, True, colour)
        self._screen.blit(surface, surface.get_rect(center=centre))
