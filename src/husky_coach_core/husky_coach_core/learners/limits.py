"""The types of the learners' integer settings. Each has a limit, so that no value can exhaust the memory."""

from typing import Annotated

from pydantic import Field

MAX_BUFFER_SIZE = 20_000_000

BatchSize = Annotated[int, Field(ge=1, le=65_536)]
BufferSize = Annotated[int, Field(ge=4, le=MAX_BUFFER_SIZE)]
LayerWidth = Annotated[int, Field(ge=1, le=4096)]
# These are only compared with the current step, so a value past the end of the run means "never".
StepIndex = Annotated[int, Field(ge=0, le=10**18)]
StepCount = Annotated[int, Field(ge=1, le=10**18)]
