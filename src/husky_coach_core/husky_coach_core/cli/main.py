"""The entry point, which turns each failure that a user can act on into one line and an exit code."""

import io
import signal
import sys

import typer

from husky_coach_core.cli.benchmark import benchmark
from husky_coach_core.cli.evaluate import evaluate
from husky_coach_core.cli.report import report
from husky_coach_core.cli.signals import handle_stop_signals, terminate_on_closed_output
from husky_coach_core.cli.survey import survey
from husky_coach_core.cli.train import train
from husky_coach_core.common.errors import EXIT_INTERRUPTED, HuskyCoachError, InputError, exit_with_error

app = typer.Typer(
    help="Train a map-less lidar local planner from rewards and corrective feedback.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (train, evaluate, survey, benchmark, report):
    app.command()(command)


def main() -> None:
    """Run the command in `sys.argv`, and exit."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # file names need not be valid in the output's encoding
    try:
        # As an exception, a signal also removes temporary files and ends worker processes.
        with handle_stop_signals(signal.default_int_handler), terminate_on_closed_output():
            exit_code = app(sys.argv[1:] or ["--help"], prog_name="husky-coach", standalone_mode=False)
        sys.exit(exit_code or 0)
    except KeyboardInterrupt:
        sys.exit(EXIT_INTERRUPTED)
    except MemoryError as error:
        exit_with_error(HuskyCoachError(f"out of memory: lower a buffer_size or batch_size. {error}"))
    except typer.TyperException as error:
        exit_with_error(InputError(error.format_message()))
    except (HuskyCoachError, OSError) as error:
        exit_with_error(error)
