"""A task's own sections of the run report, chosen by the type of its DataModule."""

from functools import singledispatch

from datamodules.base import MeterDataModule
from meterhound.evaluation.results import Results
from meterhound.reports.page import Page


@singledispatch
def add_task_sections(data: MeterDataModule, page: Page, results: Results) -> None:
    """A task that has any registers its own with `@add_task_sections.register`."""
