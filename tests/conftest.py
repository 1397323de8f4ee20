import os
import shutil
import sys
import time
import uuid
from ctypes.util import find_library
from functools import partial

import pytest
from hypothesis import settings

from spatial_tasks.benchmarks.generated import keeping
from support import command, files, layouts, tiny_qwen
from support.generated import shrink_generated_tests
from support.host import BIN, Warm
from support.host_data import HostData
from support.hub import Hub
from support.servers import Endpoint
from support.writable_hub import TOKEN, WritableHub

_LMMS_MODULES = (
    *("lmms_eval.__main__", "lmms_eval.models.chat.openai", "lmms_eval.models.simple.qwen2_vl"),
    *("openai.resources", "spatial_tasks.hosts.lmms.evaluation", "spatial_tasks.hosts.lmms.closing"),
    *("nltk", "pytablewriter"),  # The host imports these late, which would take half of each run.
)
_DRAW_THE_DEMO = (
    "t = spatial_tasks.tasks.load_task('spatial_demo'); list(map(t.media.stored, t.media_paths(t.items.values())))"
)
_NO_RANDOM_PAUSES = "import types, vlmeval.api.base as base; base.rd = types.SimpleNamespace(random=lambda: 0)"
_HOST_FIXTURES = {"lmms_eval", "host_data", "vlmeval_bin", "qwen"}
_COSTLY_FIXTURES = {"browse", "hub", "real_data"}
_NOT_QUICK = ("hosts", "agent", "generate", "training", "release")
"""The folders whose tests run a host, render rooms, or go through all that a release wrote."""

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=200)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="Use no host, PyTorch, browser, download or real data.")
    parser.addoption("--live", action="store_true", help="Ask the real Hub and GitHub whether the sources are there.")
    parser.addoption("--full", action="store_true", help="Use all of SpatialScore Hard, and the default segmenter.")


def pytest_ignore_collect(collection_path, config):
    if config.getoption("--quick") and collection_path in [files.ROOT / "tests" / name for name in _NOT_QUICK]:
        return True
    return None


def _is_quick(test):
    return not (test.get_closest_marker("needs_host") or _COSTLY_FIXTURES.intersection(test.fixturenames))


@pytest.hookimpl(tryfirst=True)  # Before `-m` looks at the marks.
def pytest_collection_modifyitems(config, items):
    for test in items:
        if _HOST_FIXTURES.intersection(test.fixturenames):
            test.add_marker("needs_host")
    if config.getoption("--quick"):
        config.hook.pytest_deselected(items=[test for test in items if not _is_quick(test)])
        items[:] = filter(_is_quick, items)


@pytest.fixture(scope="session", autouse=True)
def _quick_tests_stay_light(pytestconfig):
    yield
    if pytestconfig.getoption("--quick"):
        imported = {"lmms_eval", "vlmeval", "torch", "playwright.sync_api"}.intersection(sys.modules)
        assert not imported, "A quick test imported this. Import it within the test, and mark that `needs_host`."


def pytest_terminal_summary(terminalreporter):
    reasons = [str(report.longrepr) for report in terminalreporter.stats.get("skipped", ())]
    if skipped := sum(files.NOT_SHIPPED in reason for reason in reasons):
        terminalreporter.write_line(
            f"NOT CHECKED: {skipped} tests against the authors' real questions, replies and scores were skipped, "
            f"because their files are not in {files.SHARED}.",
            yellow=True,
            bold=True,
        )


def _use_in_place_of_the_network(server, monkeypatch):
    monkeypatch.setenv("HF_ENDPOINT", server.url)
    monkeypatch.setenv("SPATIAL_TASKS_GITHUB", f"{server.url}/github")


@pytest.fixture(scope="session")
def _empty_hub():
    with Hub() as server:
        yield server


@pytest.fixture(autouse=True)
def _isolated(_empty_hub, monkeypatch, request, tmp_path_factory):
    """Every test has an empty cache, none of the user's settings, and an empty loopback Hub in place of the network."""
    for name in list(os.environ):
        if name.startswith(("SPATIAL_TASKS_", "OPENAI_", "HF_TOKEN")) or name.endswith("_OFFLINE"):
            monkeypatch.delenv(name)
    _use_in_place_of_the_network(_empty_hub, monkeypatch)
    if "tmp_path" in request.fixturenames:
        folder = request.getfixturevalue("tmp_path")
    else:  # Most such tests write nothing, so the folder is only named.
        folder = tmp_path_factory.getbasetemp() / "others" / uuid.uuid4().hex
    monkeypatch.setenv("SPATIAL_TASKS_CACHE", str(folder / "cache"))
    monkeypatch.setenv("SPATIAL_TASKS_STATE", str(folder / "state"))


@pytest.fixture
def hub(monkeypatch):
    """A loopback Hub of the test's own, to fill or to watch."""
    with Hub() as server:
        _use_in_place_of_the_network(server, monkeypatch)
        yield server


@pytest.fixture
def pauses(monkeypatch):
    """The seconds for which the Hub's client would have slept between its attempts."""
    slept, sleep = [], time.sleep
    monkeypatch.setattr(time, "sleep", lambda seconds: slept.append(seconds) if seconds >= 1 else sleep(seconds))
    return slept


@pytest.fixture
def writable_hub(monkeypatch):
    with WritableHub() as server:
        monkeypatch.setenv("HF_ENDPOINT", server.url)
        # The client reads it on import, which for a user is after it was set.
        monkeypatch.setattr("huggingface_hub.constants.ENDPOINT", server.url)
        for module in ("constants", "file_download"):
            files = server.url + "/{repo_id}/resolve/{revision}/{filename}"
            monkeypatch.setattr(f"huggingface_hub.{module}.HUGGINGFACE_CO_URL_TEMPLATE", files, raising=False)
        monkeypatch.setenv("HF_TOKEN", TOKEN)
        yield server


@pytest.fixture
def browse():
    """Opens a file in headless Chromium. The page must raise no error and ask for nothing else."""
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs Chromium on the PATH")
    problems = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-quic"])

        def call(path, address="", width=1200):
            page = browser.new_page(viewport={"width": width, "height": 900})
            page.on("pageerror", lambda error: problems.append(error))
            page.on("dialog", lambda dialog: (problems.append(dialog.message), dialog.dismiss()))
            page.on("console", lambda message: message.type == "error" and problems.append(message.text))
            page.on("request", lambda r: r.url.startswith(("data:", path.as_uri())) or problems.append(r.url))
            page.goto(path.as_uri() + address)
            return page

        yield call
        browser.close()
    assert problems == []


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
    """A data root with made-up questions and their images."""
    files.write_media(annotations)
    return annotations


@pytest.fixture(scope="session")
def _all_benchmarks(tmp_path_factory):
    return layouts.write_everything(tmp_path_factory.mktemp("benchmarks"))


@pytest.fixture(scope="session")
def _fresh_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("fresh")


@pytest.fixture
def small_fresh(_fresh_cache, monkeypatch):
    """In this process, a generated test has one question of each family at each level, and tests share its cache."""
    shrink_generated_tests(monkeypatch)
    monkeypatch.setattr(keeping, "cache_folder", lambda name: _fresh_cache)


@pytest.fixture
def everything(_all_benchmarks, small_fresh, monkeypatch):
    """A data root with a made-up question in every category of every benchmark. Tests must not change it."""
    monkeypatch.setenv("SPATIAL_TASKS_DATA", str(_all_benchmarks))
    return _all_benchmarks


@pytest.fixture
def real_data(monkeypatch):
    root = files.shared("data")
    monkeypatch.setenv("SPATIAL_TASKS_DATA", str(root))
    return root


@pytest.fixture
def host_data(monkeypatch, tmp_path):
    """An empty place for the data sets of lmms-eval's own tasks, where the host and our commands will look."""
    data = HostData(tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HF_HOME", str(data.home))
    monkeypatch.setenv("LMMS_EVAL_DATASETS_CACHE", str(data.home / "datasets"))
    monkeypatch.setattr("spatial_tasks.benchmarks.hosted.source._opened", {})
    return data


@pytest.fixture
def choose_items(monkeypatch, tmp_path):
    def choose(content):
        data = content if isinstance(content, bytes) else content.encode()
        monkeypatch.setenv("SPATIAL_TASKS_ITEMS", str(files.write(tmp_path / "items.txt", data)))

    return choose


@pytest.fixture
def spatial_tasks(capsys):
    return partial(command.call, capsys)


@pytest.fixture
def vlmeval_bin(monkeypatch, tmp_path):
    folder = files.ROOT / ".venv-vlmeval/bin"
    if not folder.is_dir():
        pytest.skip("needs VLMEvalKit's environment, which `make test` builds")
    if sys.platform == "linux" and not find_library("GL"):
        pytest.skip("needs libGL, without which VLMEvalKit's OpenCV cannot be imported")
    (tmp_path / "LMUData").mkdir()
    monkeypatch.setenv("LMUData", str(tmp_path / "LMUData"))
    return folder


@pytest.fixture(scope="session")
def _warm_hosts():
    started = {}
    yield started
    for host in started.values():
        host.close()


@pytest.fixture
def lmms_eval(_warm_hosts, endpoint, tmp_path):
    """The `lmms_eval` command in a process of its own. It asks the endpoint, unless it is given another model."""
    if "lmms" not in _warm_hosts:
        _warm_hosts["lmms"] = Warm(sys.executable, f"import {', '.join(_LMMS_MODULES)}; {_DRAW_THE_DEMO}")

    def call(*arguments, script=BIN / "lmms_eval", **options):
        model = ["--model", "openai", "--model_args", endpoint.model_args]
        return _warm_hosts["lmms"].run(script, *model, *arguments, cwd=tmp_path, **options)

    return call


@pytest.fixture
def in_vlmeval(_warm_hosts, vlmeval_bin, tmp_path):
    """Runs a script, or else `spatial-tasks vlmeval`, in VLMEvalKit's environment and a process of its own."""
    if "vlmeval" not in _warm_hosts:
        start = f"import vlmeval.config, openai.resources, openpyxl, spatial_tasks.logs.finding; {_NO_RANDOM_PAUSES}"
        _warm_hosts["vlmeval"] = Warm(vlmeval_bin / "python", start)

    def call(*arguments, script=None, **options):
        start = [script] if script else [vlmeval_bin / "spatial-tasks", "vlmeval"]
        return _warm_hosts["vlmeval"].run(*start, *arguments, cwd=tmp_path, **options)

    return call


@pytest.fixture(scope="session")
def qwen(tmp_path_factory):
    return tiny_qwen.build(tmp_path_factory.mktemp("qwen"))
