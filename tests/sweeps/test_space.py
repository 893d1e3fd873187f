from functools import partial

import optuna
import pytest
from hydra.core.override_parser.overrides_parser import OverridesParser
from hypothesis import given, settings
from hypothesis import strategies as st
from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

from sweeps.dimensions import Listed, Scalar, dimension_from_text, points, suggest
from sweeps.passwords import without_password


def parse(line):
    return OverridesParser.create().parse_override(line)


@pytest.mark.parametrize(
    ("notation", "distribution"),
    [
        ("interval(0, 1)", FloatDistribution(0, 1)),
        ("tag(log, interval(1e-4, 1e-2))", FloatDistribution(1e-4, 1e-2, log=True)),
        ("int(interval(1, 9))", IntDistribution(1, 9)),
        ("range(1, 5)", IntDistribution(1, 4)),
        ("tag(log, range(8, 257))", IntDistribution(8, 256, log=True)),
        ("range(0.1, 0.5, 0.1)", FloatDistribution(0.1, 0.4, step=0.1)),
        ("a,'b c',null,2", CategoricalDistribution(["a", "b c", None, 2])),
        ("[1,2],[3]", CategoricalDistribution(["[1, 2]", "[3]"])),
    ],
)
def test_hydras_notation(notation, distribution):
    assert Scalar.parse(parse(f"key={notation}")).distribution == distribution


@pytest.mark.parametrize(
    "notation",
    [
        "interval(-1, 1)",
        "tag(log, interval(1e-5, 1))",
        "tag(log, range(8, 257))",
        "range(0.1, 0.5, 0.1)",
        "range(1, 9, 2)",
        "a,'b to c',null,2",
        "[1,2],[3]",
        "0.5",
    ],
)
def test_a_dimension_is_read_back_from_the_text_that_a_study_stores(notation):
    scalar = Scalar.parse(parse(f"key={notation}"))
    for dimension in scalar, Listed(Scalar.parse(parse("key=range(1, 4)")), scalar):
        assert dimension_from_text(str(dimension)) == dimension


@pytest.mark.parametrize("notation", ["range(1, 10, 4)", "range(0, 1, 0.25)", "range(9, 1, -3)", "choice(x, y)"])
def test_a_dimension_has_the_points_of_hydras_grid(notation):
    override = parse(f"key={notation}")
    assert points("key", Scalar.parse(override).distribution) == sorted(override.sweep_iterator())


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.integers(0, 1000))
def test_locating_a_drawn_list_gives_back_its_parameters(seed):
    widths = Listed(Scalar.parse(parse("k=range(0,4)")), Scalar.parse(parse("k=choice([1,2],48,wide)")))
    trial = optuna.create_study(sampler=optuna.samplers.RandomSampler(seed)).ask()
    drawn = widths.draw("widths", partial(suggest, trial))
    assert all(item in ([1, 2], 48, "wide") for item in drawn)
    assert {name: value for name, (_, value) in widths.locate("widths", drawn).items()} == trial.params


@pytest.mark.parametrize(
    ("notation", "inside", "outside"),
    [("range(0.1, 0.5, 0.1)", [0.1, 0.3, 0.4], [0.25, 0.5]), ("range(0, 9, 4)", [0, 8], [2, 4.5, -4, None, "a"])],
)
def test_a_default_between_or_beyond_the_steps_is_outside_the_space(notation, inside, outside):
    dimension = Scalar.parse(parse(f"key={notation}"))
    assert [value for value in inside + outside if dimension.locate("key", value)] == inside


@pytest.mark.parametrize(
    ("url", "safe"),
    [
        ("postgresql://me:secret@db:5432/studies", "postgresql://me@db:5432/studies"),
        ("storage='postgresql://me:se@c/r:et@db/studies'", "storage='postgresql://me@db/studies'"),
        ("postgresql://db/studies?password=secret&user=me", "postgresql://db/studies?user=me"),
        ("postgresql://me@db:5432/studies", "postgresql://me@db:5432/studies"),
    ],
)
def test_passwords_are_cut(url, safe):
    assert without_password(url) == safe
