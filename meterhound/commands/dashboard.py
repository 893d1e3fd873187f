"""A saved W&B workspace for searches."""

import warnings
from collections.abc import Iterator
from importlib.resources import files
from typing import Any

from omegaconf import OmegaConf

from datamodules.errors import InputError
from meterhound.tracking.config import LAYER_STATISTICS
from meterhound.tracking.wandb_runs import import_wandb
from sweeps.errors import one_line

TABLES = ("trials", "confirmation", "importances", "tiers")
# W&B's default for both is 10.
RUNS_IN_A_PLOT = 500
RUNS_ON_A_PAGE = 100


def axis_keys(params: Any) -> Iterator[str]:
    """The keys of a run's config that show the searched settings, one value each."""
    for key, notation in params.items():
        if "=" in key:
            yield from axis_keys(notation)
        elif isinstance(notation, str):
            yield key.lstrip("+")
        else:
            yield from (f"layers.{key.lstrip('+')}.{name}" for name in LAYER_STATISTICS)


def ready_searches() -> dict[str, list[str]]:
    spaces = {}
    for path in sorted((files("conf") / "search").iterdir(), key=lambda path: path.name):
        if path.name.endswith(".yaml"):
            params = OmegaConf.select(OmegaConf.create(path.read_text(encoding="utf-8")), "hydra.sweeper.params")
            if params:
                spaces[path.name.removesuffix(".yaml")] = list(dict.fromkeys(axis_keys(params)))
    return spaces


def build_workspace(entity: str, project: str) -> Any:
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # its own use of pydantic
        import wandb_workspaces.reports.v2 as panels
        from wandb_workspaces.workspaces import Section, Workspace, WorkspaceSettings

    class LongWorkspace(Workspace):
        def _to_model(self) -> Any:
            """The library has no setting for the length of the list of runs."""
            view = super()._to_model()
            view.spec.section.run_sets[0].run_feed.page_size = RUNS_ON_A_PAGE
            return view

    overview: list[Any] = [
        panels.LinePlot(title="Best so far", x="search/trial", y=["search/best_so_far", "search/score"]),
        panels.LinePlot(title="Objective during training", x="trainer/global_step", y=["objective"]),
        panels.ParameterImportancePlot(with_respect_to="trial_score"),
    ]
    tables: list[Any] = [panels.WeavePanelSummaryTable(table_name=name) for name in TABLES]
    sections = [
        Section(name="Search", panels=overview, is_open=True),
        Section(name="Tables", panels=tables, is_open=True),
    ]
    for name, keys in ready_searches().items():
        axes: list[Any] = [*map(panels.Config, keys), panels.SummaryMetric("trial_score")]
        columns = [panels.ParallelCoordinatesPlotColumn(metric=axis) for axis in axes]
        sections.append(Section(name=f"search={name}", panels=[panels.ParallelCoordinatesPlot(columns=columns)]))
    settings = WorkspaceSettings(max_runs=RUNS_IN_A_PLOT)
    return LongWorkspace(entity=entity, project=project, name="meterhound search", sections=sections, settings=settings)


def create_dashboard(entity: str | None, project: str | None, spec_only: bool) -> None:
    """Save the workspace and print its address. With `spec_only`, print its JSON and contact nobody."""
    if not (entity or spec_only):
        raise InputError("Name the W&B user or team with --entity, or pass --spec to print the dashboard's JSON.")
    import_wandb()
    workspace = build_workspace(entity or "entity", project or "meterhound")
    if spec_only:
        print(workspace._to_model().spec.model_dump_json(by_alias=True, exclude_none=True, indent=2))
        return
    try:
        print(workspace.save().url)
    except Exception as error:  # not all of its errors are a wandb.Error
        raise InputError(f"W&B did not save the dashboard: {one_line(error)}") from error
