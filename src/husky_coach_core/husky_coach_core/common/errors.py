"""Errors that a user can act on. Each message is one line that names the cause."""

import sys
from typing import NoReturn

EXIT_INTERRUPTED = 130  # the exit code after Ctrl-C, SIGTERM or SIGHUP


class HuskyCoachError(Exception):
    """Base of every error that is reported without a traceback."""


class InputError(HuskyCoachError, ValueError):
    """A file, option or argument is missing, malformed or past a limit."""


class MissingExtraError(InputError, ImportError):
    """A library that one of the package's extras provides is not installed."""


class DivergedError(HuskyCoachError):
    """Training produced a number that is not finite."""


class LinkLostError(HuskyCoachError):
    """A robot, planner or teacher stopped responding. The trainer saves a checkpoint before it re-raises this."""


class UnplannableError(HuskyCoachError):
    """The teacher has no path for this episode. The trainer skips the episode."""


def format_error(error: BaseException) -> str:
    """Return the error's message as one line."""
    text = f"{error.filename}: {error.strerror}" if isinstance(error, OSError) and error.filename else str(error)
    return " ".join(text.split())


def exit_with_error(error: HuskyCoachError | OSError) -> NoReturn:
    """Print the error to standard error, and exit with code 2 for an InputError or 1 for any other."""
    print("husky-coach:", format_error(error), file=sys.stderr)
    sys.exit(2 if isinstance(error, InputError) else 1)
