"""Conversion between the core's exceptions and the `Fault` message."""

from husky_coach_interfaces.msg import Fault

from husky_coach_core.common.errors import HuskyCoachError, InputError, LinkLostError, UnplannableError, format_error


class NotReadyError(HuskyCoachError):
    """The request can succeed only after the operator acts. The client retries without a timeout."""


ERROR_TYPES: dict[int, type[HuskyCoachError]] = {
    Fault.BAD_INPUT: InputError,
    Fault.LINK_LOST: LinkLostError,
    Fault.UNPLANNABLE: UnplannableError,
    Fault.WAITING: NotReadyError,
}


def create_fault(error: HuskyCoachError | OSError) -> Fault:
    """Convert an exception to a `Fault` message."""
    code = next((code for code, error_type in ERROR_TYPES.items() if isinstance(error, error_type)), Fault.FAILED)
    return Fault(code=code, message=format_error(error))


def raise_on_fault(fault: Fault) -> None:
    """Raise the exception that `fault` encodes, if any."""
    if fault.code != Fault.NONE:
        raise ERROR_TYPES.get(fault.code, HuskyCoachError)(fault.message)
