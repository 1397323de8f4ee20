import zipfile

import pytest
from release.recorded import FOLDER, SNAPSHOTS


@pytest.fixture(params=SNAPSHOTS)
def version(request):
    return request.param


@pytest.fixture
def release(version):
    return SNAPSHOTS[version]


@pytest.fixture
def stored(version, tmp_path, monkeypatch):
    """The working folder, which holds the files that the release wrote."""
    with zipfile.ZipFile(FOLDER / version / "files.zip") as archive:
        archive.extractall(folder := tmp_path / "stored")
    (folder / "out").mkdir()
    monkeypatch.chdir(folder)
    return folder
