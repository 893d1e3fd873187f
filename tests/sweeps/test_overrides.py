import hydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from hypothesis import given, settings
from hypothesis import strategies as st
from omegaconf import OmegaConf

from sweeps.overrides import ABSENT, as_override, differences, uninterpolated

SCALARS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False)
TEXT = st.text(st.characters(codec="utf-8", exclude_categories=["Cc"])) | st.sampled_from(["null", "True", "1e3"])


@settings(max_examples=100)
@given(st.recursive(SCALARS | TEXT, lambda inner: st.lists(inner, max_size=3), max_leaves=4))
def test_hydra_reads_back_every_override_that_we_print(value):
    assert OverridesParser.create().parse_override(as_override("key", value)).value() == value


@given(st.lists(st.sampled_from(["${", "seed}", "\\", "'", '"', ",", " ", "$"])).map("".join))
def test_escaped_text_reaches_the_config_as_it_was_typed(text):
    value = {"path": text, "names": [text]}
    with hydra.initialize(version_base="1.3"):
        config = hydra.compose(overrides=[as_override("+read", uninterpolated(value))])
    assert OmegaConf.to_container(config.read, resolve=True) == value


def test_differences_name_dotted_keys_and_tell_null_from_absent():
    before = {"seed": 0, "model": {"widths": [8], "rate": 1, "gone": None}, "paper": {}}
    now = {"seed": 0, "model": {"widths": [8, 8], "rate": 1.0, "new": {"depth": 2}}}
    assert differences(before, now) == {
        "model.gone": (None, ABSENT),
        "model.new.depth": (ABSENT, 2),
        "model.widths": ([8], [8, 8]),
    }
