"""The checkpoint that a broken run resumes from."""

import io
import logging
import pickle
import zipfile
from pathlib import Path
from typing import Any

import torch
from lightning.pytorch.callbacks import ModelCheckpoint
from lightning.pytorch.plugins import TorchCheckpointIO

from datamodules.errors import InputError
from meterhound.runs.output_files import whole_or_nothing


class ResumeCheckpoint(ModelCheckpoint):
    """The latest epoch. As a class of its own, it keeps its state apart from that of a user's ModelCheckpoint."""

    def __init__(self, path: Path) -> None:
        super().__init__(path.parent, path.stem, enable_version_counter=False, save_on_train_epoch_end=True)


class WholeCheckpoints(TorchCheckpointIO):
    """Written beside the last one, and then renamed. Lightning copies over it from the system's temporary folder."""

    def save_checkpoint(self, checkpoint: dict[str, Any], path: Any, storage_options: Any = None) -> None:
        content = io.BytesIO()
        torch.save(checkpoint, content)
        try:
            Path(path).parent.mkdir(parents=True, exist_ok=True)
            with whole_or_nothing(Path(path)) as draft:
                draft.write_bytes(content.getbuffer())
        except OSError as error:
            raise InputError(f"Cannot write {path}: {error.strerror}. Repeat the command to resume.") from error


def callback_state(checkpoint: Path, key: str) -> dict[str, Any] | None:
    """A callback's state in a checkpoint, if that is whole. Starting again costs time, and gives the same result."""
    try:
        with zipfile.ZipFile(checkpoint) as archive:
            if archive.testzip() is None:  # torch reads no checksums, and would resume from zeroed weights
                return torch.load(checkpoint, "cpu", weights_only=True)["callbacks"][key]
    except FileNotFoundError:
        return None
    except (zipfile.BadZipFile, pickle.UnpicklingError, EOFError, KeyError, OSError, RuntimeError, ValueError):
        pass
    logging.getLogger(__name__).warning("%s is damaged or from another release, so training starts again.", checkpoint)
    return None
