"""What a command says when it fails."""

from hydra.errors import HydraException
from omegaconf.errors import OmegaConfBaseException
from pydantic import ValidationError

from datamodules.errors import InputError
from meterhound.config.messages import hydra_problem, settings_problem
from sweeps.errors import SweepError
from sweeps.passwords import without_password


def explanation(error: Exception) -> str | None:
    """One line for the user, or None if the error is a fault of ours and its traceback is needed."""
    if isinstance(error, ValidationError):
        message = settings_problem(error)
    elif isinstance(error, HydraException | OmegaConfBaseException):
        message = hydra_problem(error)
    elif isinstance(error, InputError | SweepError | FloatingPointError | OSError):
        message = str(error)
    else:
        return None
    return without_password(message)
