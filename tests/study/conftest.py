import pytest

from support.ablations import Ablation


@pytest.fixture
def ablation(tmp_path):
    return Ablation(tmp_path / "runs")
