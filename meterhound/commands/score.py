"""`meterhound score`."""

from pathlib import Path

from datamodules.errors import InputError
from meterhound.runs.output_files import refuse_foreign, replacing
from meterhound.runs.saved_model import SavedModel
from meterhound.scoring.fleet import ranked_fleet
from meterhound.scoring.outputs import WRITERS
from meterhound.scoring.partition import Request


def score(
    run: Path,
    data: Path,
    out: Path,
    period: str,
    top: int | None,
    rank_by: str,
    prevalence: float | None,
    ray: str | None,
    read: list[str],
) -> None:
    kind = out.suffix.lower()
    if kind not in WRITERS:
        raise InputError(f"--out {out}: the name must end in one of {', '.join(WRITERS)}.")
    refuse_foreign(out, "list")
    request = Request(period, top, rank_by, prevalence, charts=kind == ".html")
    saved = SavedModel.load(run)
    options = saved.data.settings.read.with_overrides(read)
    out.parent.mkdir(parents=True, exist_ok=True)

    # Beside the output, which has room for the fleet and, on a cluster, is shared.
    with ranked_fleet(
        saved, data, request, options, out.resolve().parent, (ray, run) if ray else None, progress=True
    ) as ranking:
        caption = (
            f"Ranked by {'expected kWh recovered' if rank_by == 'kwh' else 'score'}, with {saved.config['name']}. "
            f"Probabilities assume that {(prevalence or saved.config['prevalence']) * 100:g}% of customers steal."
            + " The model was trained on simulated data." * saved.facts["simulated"]
            + " The readings are simulated." * ranking.simulated
        )
        rows = ranking.rows
        if saved.facts["simulated"] or ranking.simulated:
            rows = rows.project("*, 'simulated' AS source")
        with replacing(out, "list", ranking.scratch) as draft:
            WRITERS[kind](rows, draft, caption)

    print(f"Wrote {ranking.listed:,} suspects for {ranking.span} to {out}. {caption}")
    for cause, count in (ranking.left_off | ranking.notes).items():
        print(f"  {count:,}: {cause}")
