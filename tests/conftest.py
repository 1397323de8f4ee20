import os

import pytest
from hypothesis import settings

from support import files, layouts, tiny_qwen
from support.servers import Endpoint, Hub

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=200)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="Run the installed wheel on all of SpatialScore Hard.")


@pytest.fixture(scope="session", autouse=True)
def _own_hugging_face_home(tmp_path_factory):
    """Set before any test imports the libraries, which read these once."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HF_HOME", str(tmp_path_factory.mktemp("hf")))
        patch.setenv("HF_DATASETS_CACHE", str(tmp_path_factory.mktemp("datasets")))
        patch.setenv("HF_HUB_DISABLE_TELEMETRY", "1")
        yield


@pytest.fixture(autouse=True)
def hub(monkeypatch, tmp_path):
    """Every test has an empty cache, and an empty loopback Hub in place of the network."""
    for name in list(os.environ):
        if name.startswith(("SPATIAL_TASKS_", "OPENAI_", "HF_TOKEN")) or name.endswith("_OFFLINE"):
            monkeypatch.delenv(name)
    with Hub() as server:
        monkeypatch.setenv("HF_ENDPOINT", server.url)
        monkeypatch.setenv("SPATIAL_TASKS_GITHUB", f"{server.url}/github")
        monkeypatch.setenv("SPATIAL_TASKS_CACHE", str(tmp_path / "cache"))
        monkeypatch.setattr("spatial_tasks.data.http._FIRST_PAUSE_S", 0.001)
        yield server


@pytest.fixture
def endpoint():
    with Endpoint() as server:
        yield server


@pytest.fixture
def annotations(monkeypatch, tmp_path):
    """A data root with made-up questions and no media."""
    root = tmp_path / "data"
    files.write_annotations(root)
    monkeypatch.setenv("SPATIAL_TASKS_DATA", str(root))
    return root


@pytest.fixture
def data(annotations):
    """A data root with made-up questions and their pictures."""
    files.write_media(annotations)
    return annotations


@pytest.fixture(scope="session")
def _all_benchmarks(tmp_path_factory):
    return layouts.write_everything(tmp_path_factory.mktemp("benchmarks"))


@pytest.fixture
def everything(_all_benchmarks, monkeypatch):
    """A data root with a made-up question in every category of every benchmark. Tests must not change it."""
    monkeypatch.setenv("SPATIAL_TASKS_DATA", str(_all_benchmarks))
    return _all_benchmarks


@pytest.fixture
def real_data(monkeypatch):
    root = files.shared("data")
    monkeypatch.setenv("SPATIAL_TASKS_DATA", str(root))
    return root


@pytest.fixture
def choose_items(monkeypatch, tmp_path):
    def choose(content):
        data = content if isinstance(content, bytes) else content.encode()
        monkeypatch.setenv("SPATIAL_TASKS_ITEMS", str(files.write(tmp_path / "items.txt", data)))

    return choose


@pytest.fixture(scope="session")
def qwen(tmp_path_factory):
    return tiny_qwen.build(tmp_path_factory.mktemp("qwen"))
