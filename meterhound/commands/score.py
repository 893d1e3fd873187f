"""`meterhound score`."""

from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from datamodules.errors import InputError
from meterhound.loading import loading_libraries
from meterhound.runs.output_files import refuse_foreign, replacing
from meterhound.runs.saved_model import SavedModel
from meterhound.scoring.fleet import ranked_fleet
from meterhound.scoring.options import ListOptions
from meterhound.scoring.write import About

WRITERS = {  # by name, since only a page needs the plotting library
    ".csv": "meterhound.scoring.write:write_csv",
    ".parquet": "meterhound.scoring.write:write_parquet",
    ".xlsx": "meterhound.scoring.write:write_xlsx",
    ".html": "meterhound.reports.suspects:write_page",
}


def score(run: Path, data: Path, out: Path, ray: str | None, read: list[str], **asked: Any) -> None:
    kind = out.suffix.lower()
    if kind not in WRITERS:
        raise InputError(f"--out {out}: the name must end in one of {', '.join(WRITERS)}.")
    refuse_foreign(out, "list")
    options = ListOptions(**{key: value for key, value in asked.items() if value is not None}, charts=kind == ".html")
    with loading_libraries():  # the model's own
        saved = SavedModel.load(run)
    beside = out.resolve().parent  # which has room for the fleet and, on a cluster, is shared
    beside.mkdir(parents=True, exist_ok=True)

    with ranked_fleet(saved, data, options, read, beside, (ray, run) if ray else None, progress=True) as ranking:
        caption = (
            f"Ranked by {'expected kWh recovered' if options.rank_by == 'kwh' else 'score'}, with {saved.name}. "
            f"Probabilities assume that {(options.prevalence or saved.prevalence) * 100:g}% of customers steal."
            + " The model was trained on simulated data." * saved.simulated
            + " The readings are simulated." * ranking.simulated
        )
        rows = ranking.rows
        if saved.simulated or ranking.simulated:
            rows = rows.project("*, 'simulated' AS source")
        with replacing(out, "list", ranking.scratch) as draft:
            resolve_name(WRITERS[kind])(rows, draft, About(caption, ranking.drift, ranking.notes))

    print(f"Wrote {ranking.listed:,} suspects for {ranking.span} to {out}. {caption}")
    for line in (*ranking.drift, *ranking.notes):
        print(f"  {line}")
