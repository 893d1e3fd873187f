"""The files of one list: the whole of it, each office's share, and sheets that hide the random visits."""

import re
from pathlib import Path
from pkgutil import resolve_name

import pandas as pd
from duckdb import DuckDBPyRelation

from datamodules.errors import InputError
from meterhound.runs.output_files import refuse_foreign, replacing
from meterhound.scoring.customers import column_name
from meterhound.scoring.fleet import Ranking
from meterhound.scoring.past_lists import RECORD_SUFFIX
from meterhound.scoring.sql import literal, quoted
from meterhound.scoring.write import About

WRITERS = {  # by name, since only a page needs the plotting library
    ".csv": "meterhound.scoring.write:write_csv",
    ".parquet": "meterhound.scoring.write:write_parquet",
    ".xlsx": "meterhound.scoring.write:write_xlsx",
    ".html": "meterhound.reports.suspects:write_page",
}
FOR_PEOPLE = (".xlsx", ".html")
MOST_FILES = 1000


def prepare_output(out: Path) -> Path:
    """Refuses what would fail later. Returns the folder, which has room for the fleet and, on a cluster, is shared."""
    if out.suffix.lower() not in WRITERS:
        raise InputError(f"--out {out}: the name must end in one of {', '.join(WRITERS)}.")
    refuse_foreign(out, "list")
    out.resolve().parent.mkdir(parents=True, exist_ok=True)
    return out.resolve().parent


def file_names(values: list[str | None]) -> list[str]:
    """Each safe on any system, and distinct even where case is not."""
    names: dict[str, str] = {}
    for value in values:
        stem = re.sub(r"[^\w-]+", "_", value or "unassigned").strip("_-")[:60] or "unnamed"
        stem = name = stem + "_" * bool(re.fullmatch(r"con|prn|aux|nul|com\d|lpt\d", stem, re.IGNORECASE))
        for number in range(2, len(values) + 2):
            if name.casefold() not in names:
                break
            name = f"{stem}-{number}"
        names[name.casefold()] = name
    return list(names.values())


def _handout(rows: DuckDBPyRelation, ranking: Ranking, title: str) -> tuple[DuckDBPyRelation, About]:
    """In the order of areas. Any score, estimate or reason would tell a random visit from the others."""
    route = "period, " + "area_id NULLS LAST, " * ("area_id" in rows.columns)
    rows, about = rows.filter("rank IS NOT NULL"), about_list(ranking)._replace(gain=None, title=title, by_area=True)
    if not ranking.options.explore:
        caption = f"{title}, in the order of areas. {ranking.prevalence} {ranking.simulation}".strip()
        return rows.project("* EXCLUDE (not_listed)").order(route + "rank"), about._replace(caption=caption, notes=[])
    shown = ["customer_id", "period", *ranking.details, *ranking.stamp]
    columns = ", ".join(quoted(name) for name in shown)
    sheet = rows.project(f"row_number() OVER (ORDER BY {route} customer_id) AS visit, {columns}").order("visit")
    caption = f"{title}, in the order of areas. Some are routine checks: give each the same care. {ranking.simulation}"
    return sheet, about._replace(caption=caption.strip(), drift=[], notes=[])


def about_list(ranking: Ranking) -> About:
    return About(ranking.caption, ranking.drift, ranking.notes, ranking.provenance, ranking.details, ranking.gain)


def _split(
    rows: DuckDBPyRelation, ranking: Ranking, name: str, folder: Path, suffix: str
) -> dict[Path, tuple[DuckDBPyRelation, About]]:
    values = [
        value for (value,) in rows.filter("rank IS NOT NULL").project(quoted(name)).distinct().order("1").fetchall()
    ]
    if len(values) > MOST_FILES:
        raise InputError(f"--split-by {name} would make {len(values):,} files. Add --top N, or choose another column.")
    files = {}
    for value, stem in zip(values, file_names(values), strict=True):
        own = rows.filter(f"{quoted(name)} {'IS NULL' if value is None else '= ' + literal(value)}")
        files[folder / f"{stem}{suffix}"] = _handout(own, ranking, f"Visits for {name} {value or 'not given'}")
    return files


def _holds_another_period(record: Path, ranking: Ranking) -> bool:
    refuse_foreign(record, "list")
    if not record.exists() or not record.stat().st_size:
        return False
    return not pd.read_csv(record, usecols=["period"], dtype=str, nrows=1)["period"].isin(ranking.plan["period"]).all()


def write_list(ranking: Ranking, out: Path) -> list[Path]:
    """Returns the files that were written. None is, unless all of them can be."""
    rows, options, record = ranking.rows, ranking.options, out.with_suffix(RECORD_SUFFIX)
    if options.split_by or options.explore:  # ranked once, and read several times
        rows.create("list")
        rows = ranking.database.table("list")
    files, earlier = {out: (rows, about_list(ranking))}, list[Path]()
    if options.explore and out.suffix.lower() in FOR_PEOPLE:
        if _holds_another_period(record, ranking):
            raise InputError(
                f"{record} is the only record of another period's random visits. Choose another --out, or move it away."
            )
        files = {out: _handout(rows, ranking, "Visits"), record: files[out]}
    if options.split_by:
        name = column_name(options.split_by)
        folder = out.with_name(f"{out.stem}-by-{file_names([name])[0]}")
        files |= _split(rows, ranking, name, folder, out.suffix)
        earlier += folder.glob(f"*{out.suffix}")
    stale = [path for path in earlier if path not in files]  # which would pass for a part of this list
    for path in (*files, *stale):
        refuse_foreign(path, "list")

    for path, (table, about) in files.items():
        path.parent.mkdir(exist_ok=True)
        with replacing(path, "list", ranking.scratch) as draft:
            resolve_name(WRITERS[path.suffix.lower()])(table, draft, about)
    for path in stale:
        path.unlink()
    return list(files)
