"""A search replaces no file of the user's, and says which of its own is damaged."""

import shutil

import pytest

from meterhound.search.checks import check_folder
from sweeps.errors import SweepError
from sweeps.study import claim
from tests.search.harness import Sweep

SEARCH = ["search=bowl", "hydra.sweeper.n_jobs=1", "hydra.sweeper.n_trials=2"]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.name != ".lock"}


def refusal(folder):
    """What a search's first checks say. They must leave every file as it was."""
    before = contents(folder)
    with pytest.raises(SweepError) as error:
        check_folder(folder)
        claim(folder, in_file=True)
    assert contents(folder) == before
    return str(error.value)


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    sweep = Sweep(tmp_path_factory.mktemp("finished"))
    sweep.run(*SEARCH)
    return sweep.folder


@pytest.fixture
def copied(finished, sweep):
    return shutil.copytree(finished, sweep.folder)


@pytest.mark.parametrize(
    "name",
    ["report.html", "winner.json", "id.txt", "study.db", "best/a.txt", "confirm/a.txt", "trial-0000/values.json"],
)
def test_a_users_file_is_refused_by_name(tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text('{"mine": 1}')
    assert str(tmp_path / name.split("/")[0]) in refusal(tmp_path)


@pytest.mark.parametrize(("name", "arguments"), [("report.html", SEARCH), ("multirun.yaml", ["model.x=1,2"])])
def test_the_command_refuses_before_any_work(sweep, name, arguments):
    sweep.folder.mkdir()
    (sweep.folder / name).write_text("mine")
    (line,) = sweep.finish(sweep.start(*arguments), status=1).splitlines()
    assert f"{name} exists" in line
    assert contents(sweep.folder) == {sweep.folder / name: b"mine"}


DAMAGES = {
    "empty": lambda content: b"",
    "cut": lambda content: content[: len(content) // 2],
    "zeroed": lambda content: content[: len(content) // 2].ljust(len(content), b"\0"),
}


@pytest.mark.parametrize("damage", DAMAGES)
@pytest.mark.parametrize("name", ["study.db", "winner.json", "id.txt"])
def test_a_damaged_file_is_called_damaged(copied, name, damage):
    (copied / name).write_bytes(DAMAGES[damage]((copied / name).read_bytes()))
    assert f"{name} is damaged" in refusal(copied)


def test_a_resume_restores_its_id_and_deletes_nothing(copied, sweep):
    name = (copied / "id.txt").read_text()
    (copied / "id.txt").unlink()
    (copied / "best/metrics.json").unlink()  # as when the winner's training was cut short
    for mine in ("report.html", "best/notes.txt"):
        (copied / mine).write_text("mine")
    sweep.run(*SEARCH)
    assert (copied / "id.txt").read_text() == name and (copied / "best/metrics.json").exists()
    assert (copied / "earlier-report-1.html").read_text() == (copied / "earlier-best-1/notes.txt").read_text() == "mine"
    assert "Search for the best" in (copied / "report.html").read_text()
