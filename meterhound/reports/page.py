"""A self-contained HTML page, built block by block. All text is escaped."""

import base64
import io
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

import pandas as pd
from jinja2 import Environment, PackageLoader
from matplotlib.figure import Figure

from meterhound.runs.output_files import replacing

TEMPLATES = Environment(loader=PackageLoader("meterhound.reports"), autoescape=True, trim_blocks=True)
TEMPLATES.globals["version"] = version("meterhound")


def new_figure(columns: int = 1, rows: int = 1, height: float = 3.0) -> tuple[Figure, list[Any]]:
    """A page-wide figure and its axes, row by row."""
    figure = Figure(figsize=(10, height * rows), layout="constrained")
    axes = list(figure.subplots(rows, columns, squeeze=False).flat)
    for axis in axes:
        axis.spines[["top", "right"]].set_visible(False)
        axis.grid(alpha=0.2)
    return figure, axes


def svg_text(figure: Figure) -> str:
    image = io.BytesIO()
    figure.savefig(image, format="svg", metadata={"Date": None})
    return base64.b64encode(image.getvalue()).decode()


def cell_text(value: object) -> str:
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return "–"
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3f}" if abs(value) >= 0.001 else f"{value:.2g}"
    return str(value)


class Page:
    def __init__(self, title: str, simulated: bool = False, provenance: Sequence[object] = ()) -> None:
        self.title = title
        self.simulated = simulated
        self.provenance = provenance
        self.blocks: list[dict[str, Any]] = []

    def _add(self, kind: str, **content: Any) -> Self:
        self.blocks.append({"kind": kind, **content})
        return self

    def heading(self, text: str) -> Self:
        return self._add("heading", text=text)

    def text(self, text: str) -> Self:
        return self._add("text", text=text)

    def bullets(self, items: list[str]) -> Self:
        return self._add("bullets", lines=items)

    def code(self, text: str) -> Self:
        return self._add("code", text=text)

    def table(self, table: pd.DataFrame) -> Self:
        rows = [[cell_text(value) for value in row] for row in table.itertuples(index=False)]
        return self._add("table", columns=list(table.columns), rows=rows)

    def figure(self, figure: Figure, caption: str) -> Self:
        return self._add("figure", svg=svg_text(figure), text=caption)

    def html(self) -> str:
        return TEMPLATES.get_template("page.html").render(vars(self))

    def write(self, path: Path, kind: str = "result") -> None:
        with replacing(path, kind) as draft:
            draft.write_text(self.html(), "utf-8")
