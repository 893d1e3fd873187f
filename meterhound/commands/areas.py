"""`meterhound areas`."""

from pathlib import Path
from typing import Any

from meterhound.commands.score import list_options
from meterhound.loading import loading_libraries
from meterhound.reports.areas import prepare_outputs, write_areas
from meterhound.runs.saved_model import SavedModel
from meterhound.scoring.areas import surveyed_areas


def areas(
    run: Path, data: Path, out: Path, faults: Path | None, ray: str | None, read: list[str], **asked: Any
) -> None:
    options = list_options(**asked)
    beside = prepare_outputs(out, faults)
    with loading_libraries():  # the model's own
        saved = SavedModel.load(run)
    with surveyed_areas(saved, data, options, read, beside, (ray, run) if ray else None, progress=True) as found:
        write_areas(found, out, faults)

    table, orders, ranking = found
    total = table.dropna(subset="rank")[["unexplained_kwh", "suspects_kwh", "left_over_kwh"]].clip(lower=0).sum()
    print(
        f"Wrote {table['rank'].count():,} ranked areas for {ranking.span} to {out}. Of {total['unexplained_kwh']:,.0f} "
        f"unexplained kWh, their suspects account for {total['suspects_kwh']:,.0f}, and {total['left_over_kwh']:,.0f} "
        f"are left over. {ranking.simulation}".strip()
    )
    print(
        f"  {len(orders):,} faults in the records: " + (f"see {faults}." if faults else "list them with --faults FILE.")
    )
    for line in (*ranking.drift, ranking.provenance):
        print(f"  {line}")
