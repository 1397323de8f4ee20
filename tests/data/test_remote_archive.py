"""SpatialScore's archive, through the real client code and a loopback Hub."""

import errno
import json
import random
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from spatial_tasks import SpatialTasksError
from spatial_tasks.benchmarks import get_benchmark
from spatial_tasks.data.http import ByteRange
from spatial_tasks.data.ranges import plan
from spatial_tasks.tasks import load_task
from support.files import colour_of, media_zip, png_of, publish_hard, zipped
from support.host import run
from support.hub import Hub
from support.servers import Response

PATHS = [f"Source/scene {number}/图.png" for number in range(40)]
ARCHIVE = zipped({f"dataset/{path}": png_of(path) + bytes(5000) for path in PATHS})


def media():
    return get_benchmark("spatialscore_2025").media()


def assert_all_open(paths):
    store = media()
    store.prepare(paths)
    assert [store.open(path)[0].getpixel((0, 0)) for path in paths] == [colour_of(path) for path in paths]


def cached(tmp_path, pattern="*.png"):
    return list((tmp_path / "cache").rglob(pattern))


def once(condition, change):
    """Interfere with the first response that meets a condition."""
    pending = [change]
    return lambda request, response: pending.pop()(response) if pending and condition(request, response) else response


def cut(response):
    response.cut_after = len(response.body) // 2
    return response


def test_the_archive_is_found_in_history_and_the_revision_remembered(hub):
    sha = publish_hard(hub, ARCHIVE)
    assert_all_open(PATHS[:2])
    hub.requests.clear()
    assert_all_open(PATHS[2:4])
    assert {path for _, path, _ in hub.requests} == {f"/datasets/haoningwu/SpatialScore/resolve/{sha}/SpatialScore.zip"}


def test_a_warm_cache_needs_no_request(hub, monkeypatch):
    publish_hard(hub, ARCHIVE)
    assert_all_open(PATHS[:2])
    hub.requests.clear()
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    assert_all_open(PATHS[:2])
    with pytest.raises(SpatialTasksError, match=r"scene 2/图\.png.*HF_HUB_OFFLINE"):
        media().prepare(PATHS[:3])
    assert hub.requests == []


def test_a_chosen_revision_is_kept_apart(hub, monkeypatch):
    chosen = hub.commit("haoningwu/SpatialScore", {"SpatialScore.zip": zipped({PATHS[0]: png_of("other")})})
    publish_hard(hub, ARCHIVE)
    assert_all_open(PATHS[:1])
    monkeypatch.setenv("SPATIAL_TASKS_SPATIALSCORE_2025_REVISION", chosen)
    assert media().open(PATHS[0])[0].getpixel((0, 0)) == colour_of("other")


def test_no_archive_anywhere_names_the_ways_out(hub):
    hub.commit("haoningwu/SpatialScore", {"README.md": b""})
    ways_out = r"spatialscore \(.* spatialscore_hard_blind.*put SpatialScore\.zip.*SPATIAL_TASKS_DATA"
    with pytest.raises(SpatialTasksError, match=rf"scene 0.*nowhere in the history.*{ways_out}"):
        media().prepare(PATHS)


def test_a_repository_that_is_gone_is_not_taken_for_a_history_without_the_archive(hub):
    with pytest.raises(SpatialTasksError, match=r"scene 0.*SpatialScore\.zip.*answered 404.*SPATIAL_TASKS_DATA"):
        media().prepare(PATHS)


def test_a_revision_that_vanished_is_explained(hub):
    publish_hard(hub, ARCHIVE)
    media().prepare(PATHS[:1])
    hub.history.clear()
    with pytest.raises(SpatialTasksError, match=r"no longer serves it.*revisions\.json"):
        media().prepare(PATHS)


def test_an_absent_member_is_named_before_anything_is_fetched(hub, tmp_path):
    publish_hard(hub, ARCHIVE)
    with pytest.raises(SpatialTasksError, match=r"Missing media: Source/absent\.png\."):
        media().prepare([*PATHS, "Source/absent.png"])
    assert cached(tmp_path) == []


def test_compressed_members_and_zip64(hub, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(zipfile, "ZIP64_LIMIT", 10)
        publish_hard(hub, zipped({f"Top/dataset/{path}": png_of(path) for path in PATHS}, zipfile.ZIP_DEFLATED))
    assert_all_open(PATHS[::7])


def test_the_hub_is_asked_once_and_its_storage_never_sees_the_token(hub, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "hf_made_up")
    publish_hard(hub, ARCHIVE)
    with Hub() as hub.storage:
        assert_all_open(PATHS[::2])
        assert (len(hub.paths("resolve", "HEAD")), hub.paths("resolve")) == (3, [])  # Once at each commit.
        assert all(headers["authorization"] == "Bearer hf_made_up" for *_, headers in hub.requests)
        assert "hf_made_up" not in str(hub.storage.requests)


def test_an_expired_storage_address_is_renewed(hub):
    publish_hard(hub, ARCHIVE)
    with Hub() as hub.storage:
        hub.storage.interfere = once(lambda *_: len(hub.storage.paths()) > 3, lambda _: Response(403))
        assert_all_open(PATHS[::2])


@pytest.mark.parametrize("headers", [{"Retry-After": "7"}, {"RateLimit": '"resolvers";r=0;t=7'}])
def test_a_rate_limit_is_waited_out(hub, pauses, headers):
    publish_hard(hub, ARCHIVE)
    hub.interfere = once(lambda _, response: response.status == 206, lambda _: Response(429, headers=headers))
    assert_all_open(PATHS)
    assert pauses == [8]  # The client adds a second.


def test_a_broken_connection_is_tried_again(hub):
    publish_hard(hub, ARCHIVE)
    hub.interfere = once(lambda request, response: response.status == 206 and len(response.body) > 50_000, cut)
    assert_all_open(PATHS)


def test_a_damaged_member_is_not_kept(hub, tmp_path):
    publish_hard(hub, ARCHIVE.replace(bytes(5000), b"x" * 5000, 1))
    with pytest.raises(SpatialTasksError, match=r"scene 0/图\.png is damaged"):
        media().prepare(PATHS[:1])
    assert cached(tmp_path) == []


def test_without_ranges_the_archive_is_downloaded_once(hub):
    publish_hard(hub, ARCHIVE)
    hub.ranges = False
    assert_all_open(PATHS[:2])
    hub.requests.clear()
    assert_all_open(PATHS)
    assert hub.requests == []


def test_an_interrupted_download_is_finished_by_the_next_run(hub, tmp_path, pauses):
    publish_hard(hub, ARCHIVE)
    hub.ranges = False
    hub.interfere = lambda request, response: cut(response) if len(response.body) > 1000 else response
    with pytest.raises(SpatialTasksError, match="Run again"):
        media().prepare(PATHS)
    assert cached(tmp_path) == cached(tmp_path, "*.zip") == []
    hub.interfere = lambda request, response: response
    assert_all_open(PATHS)


def test_a_download_with_the_wrong_hash_is_discarded(hub, tmp_path):
    publish_hard(hub, ARCHIVE)
    hub.ranges = False
    hub.interfere = lambda request, r: Response(r.status, r.body.replace(b"PNG", b"GNP"), r.headers)
    with pytest.raises(SpatialTasksError, match="checksum"):
        media().prepare(PATHS)
    assert cached(tmp_path, "*.zip") == cached(tmp_path, "*.part") == cached(tmp_path, "blobs/*") == []


def test_a_full_disk_leaves_no_file_that_looks_whole(hub, tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    publish_hard(hub, ARCHIVE)
    media().prepare(PATHS[:1])
    with monkeypatch.context() as patch:
        patch.setattr("os.fsync", full)
        with pytest.raises(SpatialTasksError, match=r"No space left.*SPATIAL_TASKS_CACHE"):
            media().prepare(PATHS)
    assert (len(cached(tmp_path)), cached(tmp_path, "*.part")) == (1, [])
    assert_all_open(PATHS)


def prepare_in_a_process(tmp_path, first=""):
    code = (
        f"{first}\nfrom spatial_tasks.benchmarks import *\nget_benchmark('spatialscore_2025').media().prepare({PATHS})"
    )
    return run(sys.executable, "-c", code, cwd=tmp_path).returncode


def test_a_process_killed_while_writing_leaves_nothing_that_is_trusted(hub, tmp_path):
    publish_hard(hub, ARCHIVE)
    media().prepare(PATHS[:1])
    die = "import os; os.fsync = lambda file: (os.ftruncate(file, 10), os.kill(os.getpid(), 9))"
    assert prepare_in_a_process(tmp_path, die) == -9
    assert len(cached(tmp_path)) == 1
    assert_all_open(PATHS)


def test_processes_on_one_cold_cache_fetch_once(hub, tmp_path):
    publish_hard(hub, ARCHIVE)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(prepare_in_a_process, [tmp_path] * 4)) == [0] * 4
    assert hub.bytes_sent < 1.1 * len(ARCHIVE)


def test_requests_cover_every_member_and_stay_few():
    size = 390_000  # The real archive's mean.
    wanted = [ByteRange(index * size, (index + 1) * size) for index in random.Random(0).sample(range(28_442), 2511)]
    spans = plan(wanted)
    assert all(any(span.start <= member.start and member.end <= span.end for span in spans) for member in wanted)
    assert len(spans) < 1500  # Half of what the Hub allows an anonymous user in five minutes.
    assert sum(span.end - span.start for span in spans) <= 2 * size * len(wanted)
    assert plan(wanted[:30]) == sorted(wanted[:30], key=lambda span: span.start)


def test_eight_real_rows_move_under_a_hundredth_of_the_archive(hub, real_data):
    rows = json.loads((real_data / "spatialscore/SpatialScore-Hard.json").read_text())
    archive = media_zip(rows, others=5000, padding=30_000)
    publish_hard(hub, archive)
    task = load_task("spatialscore_hard")
    task.media.prepare(path for item in list(task.items.values())[:8] for path in item.media)
    assert hub.bytes_sent < len(archive) / 100
    task.media.prepare(path for item in task.items.values() for path in item.media)
    assert len(hub.requests) < 200
