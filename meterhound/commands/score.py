"""`meterhound score`."""

from pathlib import Path
from typing import Any

from meterhound.loading import loading_libraries
from meterhound.reports.lists import prepare_output, write_list
from meterhound.runs.saved_model import SavedModel
from meterhound.scoring.fleet import ranked_fleet
from meterhound.scoring.options import ListOptions

CURVE_ROWS = 8


def list_options(**asked: Any) -> ListOptions:
    return ListOptions(**{key: value for key, value in asked.items() if value is not None})


def score(run: Path, data: Path, out: Path, ray: str | None, read: list[str], **asked: Any) -> None:
    options = list_options(**asked).written_to(out)
    beside = prepare_output(out)
    with loading_libraries():  # the model's own
        saved = SavedModel.load(run)
    with ranked_fleet(saved, data, options, read, beside, (ray, run) if ray else None, progress=True) as ranking:
        others = write_list(ranking, out)[1:]

    print(f"Wrote {ranking.listed:,} suspects for {ranking.span} to {out}. {ranking.caption}")
    offices = [path for path in others if path.parent != out.parent]
    for record in (path for path in others if path not in offices):
        print(
            f"  {record} has the forecasts, and says which visits are random. Keep it for `review`, not for inspectors."
        )
    if offices:
        print(f"  {offices[0].parent} has a list for each {options.split_by}: {len(offices):,} files.")
    if (curve := ranking.gain) is not None:
        points = curve[(curve.index % (1 + len(curve) // CURVE_ROWS) == 0) | (curve["gain"] == curve["gain"].max())]
        print("  Gain by visits: " + "; ".join(f"{visits:,}: {gain:,.0f}" for _, visits, gain in points.itertuples()))
    for line in (*ranking.drift, *ranking.notes, ranking.provenance):
        print(f"  {line}")
