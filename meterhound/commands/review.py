"""`meterhound review`."""

from pathlib import Path

from meterhound.evaluation.review import Review
from meterhound.reports.review import review_text, write_review
from meterhound.runs.output_files import prepare_page


def review(
    lists: list[Path], data: Path, by: list[str] | None, out: Path | None, as_json: bool, read: list[str]
) -> None:
    if out:
        prepare_page(out, "review")
    found = Review.of(lists, data, by, read)
    if out:
        write_review(found, out)
    print(found.to_json() if as_json else review_text(found) + f"\nWrote {out}." * bool(out))
