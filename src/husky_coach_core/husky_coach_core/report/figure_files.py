"""Writing figures to files."""

from pathlib import Path

from matplotlib import font_manager
from matplotlib.figure import Figure

from husky_coach_core.common.errors import InputError
from husky_coach_core.common.files import open_atomic

FORMATS = ("png", "pdf", "svg", "eps", "ps", "jpg", "jpeg", "tif", "tiff", "webp")


def get_figure_format(path: Path) -> str:
    """Return the image format that the suffix of `path` names, or PNG if it has no suffix."""
    name = path.suffix.lower().removeprefix(".") or "png"
    if name not in FORMATS:
        raise InputError(f"{path}: the suffix must name one of the formats {', '.join(FORMATS)}")
    return name


def save_figure(figure: Figure, path: Path) -> None:
    """Write `figure` atomically, in the format that the suffix of `path` names."""
    with open_atomic(path) as file:
        figure.savefig(file, format=get_figure_format(path), dpi=110)


def escape_missing_glyphs(text: str) -> str:
    """Return `text` with an escape sequence for each character that the figures' font cannot draw."""
    font = font_manager.get_font(font_manager.findfont(font_manager.FontProperties()))
    return "".join(char if font.get_char_index(ord(char)) else ascii(char)[1:-1] for char in text)
