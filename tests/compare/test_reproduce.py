import json

import pandas as pd
import pytest

SMALL = (
    "logger=none data.simulator.customers=40 data.simulator.days=84 data.epoch_size=300 "
    "trainer.max_epochs=1 trainer.enable_progress_bar=false"
)


def test_one_command_rebuilds_the_comparison_and_a_repeat_trains_nothing(meterhound, refusal, tmp_path, capsys):
    meterhound(f"reproduce weekly {tmp_path} {SMALL}")
    table = pd.read_csv(tmp_path / "comparison.csv", index_col="Model")
    assert len(table) == 10
    assert set(table["Data"]) == {"simulated"}
    for name, detection_rate in table["Detection rate (DR)"].items():
        config = json.loads((tmp_path / name / "training.json").read_text())["config"]
        assert (config["data"]["split"], config["data"]["tampering"]["schedule"]) == ("rows", "weeks")
        assert config["threshold"] == 0.5
        assert "depth" not in name or len(config["model"]["widths"]) == int(name[-1])
        metrics = json.loads((tmp_path / name / "metrics.json").read_text())
        assert detection_rate == pytest.approx(metrics["test/dr"])
        assert metrics["test/auroc"] > 0.65 or "lstm" in name or name == "hierarchical_nn"  # two steps teach no network
    assert "Depth" in (tmp_path / "report.html").read_text()

    capsys.readouterr()
    meterhound(f"reproduce weekly {tmp_path} {SMALL}")
    assert "Training" not in capsys.readouterr().out
    assert "other settings" in refusal(f"reproduce weekly {tmp_path} {SMALL} seed=1")
    assert "model=" in refusal(f"reproduce weekly {tmp_path} model=svm")
