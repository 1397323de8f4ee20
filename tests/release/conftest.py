import re
import shutil
import tarfile
from functools import cache

import pytest
from release import shapes
from release.recorded import FOLDER, SNAPSHOTS


@pytest.fixture(params=SNAPSHOTS)
def version(request):
    return request.param


@pytest.fixture
def release(version):
    return SNAPSHOTS[version]


@pytest.fixture(scope="session")
def _unpacked(tmp_path_factory):
    @cache
    def unpack(version):
        folder = tmp_path_factory.mktemp(version)
        with tarfile.open(FOLDER / version / "files.tar.xz") as archive:
            archive.extractall(folder, filter="data")
        return folder

    return unpack


@pytest.fixture
def restore(version, _unpacked, tmp_path, monkeypatch):
    """Copies those of the release's files that a command line and its variables name to the working folder."""
    (tmp_path / "out").mkdir()
    monkeypatch.chdir(tmp_path)

    def call(line, variables=None):
        variables = variables or {}
        named = re.split(r"[ /=:]", " ".join([line, *variables.values()]))
        for entry in _unpacked(version).iterdir():
            if entry.name not in named or (tmp_path / entry.name).exists():
                continue
            if entry.is_dir():
                shutil.copytree(entry, tmp_path / entry.name, symlinks=True)
            else:
                shutil.copy(entry, tmp_path)
        for name, value in shapes.environment(variables, tmp_path).items():
            monkeypatch.setenv(name, value)

    return call


@pytest.fixture
def hub_that_moved_on(release, restore, hub, tmp_path):
    """The Hub has the commits that the release pinned, and after each a useless one. Returns those later commits."""
    restore("hub")
    later = []
    for repo, commit in release["commits"].items():
        folder = tmp_path / "hub" / repo
        files = {file.relative_to(folder).as_posix(): file.read_bytes() for file in folder.rglob("*") if file.is_file()}
        hub.commit(repo, files, commit)
        later.append(hub.commit(repo, dict.fromkeys(files, b"another file")))
    return later


@pytest.fixture
def at_the_fixed_address(endpoint, monkeypatch):
    for name, value in shapes.through_proxy(endpoint).items():
        monkeypatch.setenv(name, value)
    return endpoint
