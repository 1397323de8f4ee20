"""What the live Hub and people's networks do, against the Hub's own client."""

import _thread
import dataclasses
import hashlib
import random
import shutil
import signal
import ssl
import subprocess
import sys
import threading
import time

import huggingface_hub
import pytest
import trustme

from spatial_tasks import SpatialTasksError
from spatial_tasks.benchmarks import get_benchmark, mmsi, spatialmqa
from spatial_tasks.data import http
from spatial_tasks.data import hub as hub_module
from spatial_tasks.data.annotations import AnnotationFile, OnGitHub, OnHub
from spatial_tasks.data.local import LocalCopy
from spatial_tasks.tasks import load_task
from support.files import HARD_ROWS, MQA_ROWS, colour_of, media_zip, png_of, publish_hard, zipped
from support.host import BIN, run
from support.hub import Hub
from support.layouts import mmsi_parquet, sibench_files
from support.servers import Response

REPO, ZIP = "haoningwu/SpatialScore", "SpatialScore.zip"
PATHS = [f"Source/{number}.png" for number in range(200)]
ARCHIVE = zipped({f"dataset/{path}": png_of(path) + bytes(5000) for path in PATHS})
PAGE = b"<!DOCTYPE html><html><body>Please log in to the guest network.</body></html>"


def assert_opens(paths, benchmark="spatialscore_2025"):
    media = get_benchmark(benchmark).media()
    media.prepare(paths)
    assert [media.open(path)[0].getpixel((0, 0)) for path in paths] == list(map(colour_of, paths))


@pytest.fixture
def in_users_cache(hub, tmp_path, monkeypatch):
    """Downloads a file as the user would have, with the client alone."""
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "users"))

    def download(repo, path, revision):
        huggingface_hub.hf_hub_download(repo, path, repo_type="dataset", revision=revision, endpoint=hub.url)
        hub.requests.clear()
        hub.bytes_sent = 0

    return download


def test_files_in_the_users_hugging_face_cache_are_used_offline(hub, in_users_cache, monkeypatch):
    table, rows = mmsi.FILES.parquet, b'{"right": true}'
    in_users_cache(REPO, ZIP, publish_hard(hub, ARCHIVE))
    monkeypatch.setattr(
        mmsi, "FILES", dataclasses.replace(mmsi.FILES, sha256=hashlib.sha256(mmsi_parquet()).hexdigest())
    )
    in_users_cache(table.repo, table.path, hub.commit(table.repo, {table.path: mmsi_parquet()}, table.revision))
    commit = hub.commit(spatialmqa.HUB_REPO, {"images/1.jpg": png_of("images/1.jpg")}, spatialmqa.REVISION)
    in_users_cache(spatialmqa.HUB_REPO, "images/1.jpg", commit)
    in_users_cache("them/data", "rows.json", hub.commit("them/data", {"rows.json": rows}))
    commit = hub.commit("Two-hot/SIBench", sibench_files())
    in_users_cache("Two-hot/SIBench", "data/Occlusion.tsv", commit)
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    assert_opens(PATHS[:3])
    assert_opens(["images/1.jpg"], "spatialmqa")
    assert len(load_task("mmsi").media.open("0")) == 2
    assert len(load_task("sibench_occlusion").items) == 1
    assert (
        AnnotationFile("rows.json", hashlib.sha256(rows).hexdigest(), (OnHub("them/data", "rows.json"),))
        .load(LocalCopy("b"))
        .data
        == rows
    )
    assert hub.requests == []


@pytest.mark.parametrize("is_current", [True, False])
def test_a_cached_archive_from_another_commit_is_used_only_if_it_is_the_same_file(hub, in_users_cache, is_current):
    older = ARCHIVE if is_current else zipped({PATHS[0]: png_of("outdated")})
    in_users_cache(REPO, ZIP, hub.commit(REPO, {ZIP: older}))
    hub.commit(REPO, {ZIP: ARCHIVE, "README.md": b"New"})
    assert_opens(PATHS[:1])
    assert (hub.bytes_sent == 0) == is_current


def test_storage_addresses_that_are_bound_to_a_range_and_to_get(hub):
    hub.commit(REPO, {ZIP: ARCHIVE})
    with Hub() as hub.storage:
        statuses = []
        hub.storage.interfere = lambda request, response: statuses.append(response.status) or response
        assert_opens(PATHS[::2])
        assert (len(hub.requests), set(statuses)) == (1, {206})
        assert hub.connections + hub.storage.connections <= 8


@pytest.mark.parametrize("is_on_main", [True, False])
def test_behind_a_mirror_with_many_commits(hub, is_on_main):
    with Hub() as upstream:
        hub.links_to = upstream.url
        for number in range(120):
            hub.commit(REPO, {ZIP: ARCHIVE} if is_on_main or number == 40 else {})
        assert_opens(PATHS[:1])
        assert (len(hub.paths("/commits/")), upstream.requests) == (0 if is_on_main else 2, [])


FETCH = f"from spatial_tasks.benchmarks import *; get_benchmark('spatialscore_2025').media().prepare({PATHS[:1]})"
CLIENT = f"import huggingface_hub as hf; hf.hf_hub_download({REPO!r}, {ZIP!r}, repo_type='dataset', cache_dir='other')"
NO_PAUSES = "import time; sleep = time.sleep; time.sleep = lambda seconds: sleep(min(seconds, 0.01)); "


@pytest.mark.parametrize("variable", ["SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"])
def test_a_sites_own_certificate_works_exactly_where_it_does_for_the_client(tmp_path, monkeypatch, variable):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "site.pem")
    with Hub().secure(context) as hub:
        hub.commit(REPO, {ZIP: ARCHIVE})
        monkeypatch.setenv("HF_ENDPOINT", hub.url)
        monkeypatch.setenv(variable, str(tmp_path / "site.pem"))
        ours, clients = (run(sys.executable, "-c", NO_PAUSES + code, cwd=tmp_path) for code in (FETCH, CLIENT))
    assert ours.returncode == clients.returncode
    assert ours.returncode == 0 or "set SSL_CERT_FILE and REQUESTS_CA_BUNDLE" in ours.stderr


def test_a_socks_proxy_that_cannot_be_used_is_one_message(hub, annotations, tmp_path, monkeypatch):
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("all_proxy", hub.url.replace("http:", "socks5:"))
    done = run(BIN / "spatial-tasks", "fetch", "spatialscore_hard", cwd=tmp_path)
    assert (done.returncode, "Traceback" in done.stderr, "socks" in done.stderr.lower()) == (1, False, True)


@pytest.mark.parametrize("benchmark", ["spatialscore_2025", "spatialmqa"])
def test_a_gated_repository_explains_itself(hub, benchmark):
    for repo in (REPO, spatialmqa.HUB_REPO):
        hub.commit(repo, {ZIP: ARCHIVE}, spatialmqa.REVISION)
        hub.gated[repo] = "Access is restricted. Accept the terms on the data set's page."
    with pytest.raises(SpatialTasksError, match="Accept the terms on the data set's page"):
        assert_opens(PATHS[:1], benchmark)


def test_the_limit_on_resolves_is_waited_out(hub, pauses):
    paths = [f"images/{number}.jpg" for number in range(6)]
    hub.commit(spatialmqa.HUB_REPO, {path: png_of(path) for path in paths}, spatialmqa.REVISION)
    hub.resolves_left = 3

    def reset_after_a_pause(request, response):
        hub.resolves_left = 3000 if pauses else hub.resolves_left
        return response

    hub.interfere = reset_after_a_pause
    assert_opens(paths, "spatialmqa")
    assert 300 in pauses


@pytest.mark.parametrize("methods", [("GET",), ("GET", "HEAD")])
@pytest.mark.parametrize("keeps_headers", [True, False])
def test_a_web_page_in_a_files_place_is_not_kept(hub, pauses, methods, keeps_headers):
    hub.commit(REPO, {ZIP: ARCHIVE, "rows.json": b"{}"})
    hub.github["them/code/abc/rows.json"] = b"{}"
    rows = AnnotationFile("rows.json", None, (OnGitHub("them/code", "abc", "rows.json"), OnHub(REPO, "rows.json")))

    def captive(request, response):
        kept = {name: response.headers[name] for name in ("ETag", "X-Repo-Commit") if name in response.headers}
        is_file = request.command in methods and response.status in (200, 206)
        return Response(200, PAGE, kept if keeps_headers else {}) if is_file else response

    hub.interfere = captive
    for fetch in (lambda: assert_opens(PATHS[:1]), lambda: rows.load(LocalCopy("b"))):
        with pytest.raises(SpatialTasksError, match="Run again"):
            fetch()
    hub.interfere = lambda request, response: response
    assert_opens(PATHS[:1])
    assert rows.load(LocalCopy("b")).data == b"{}"


def test_a_web_page_that_an_earlier_release_kept_as_the_archive_is_passed_over(hub, tmp_path):
    commit = hub.commit(REPO, {ZIP: ARCHIVE})
    (folder := tmp_path / "cache/spatialscore/archives" / commit).mkdir(parents=True)
    (folder / ZIP).write_bytes(PAGE)
    assert_opens(PATHS[:1])


def cut_at(size):
    return lambda request, response: dataclasses.replace(
        response, cut_after=size if len(response.body) > size else None
    )


def test_a_link_that_cuts_every_response_moves_each_byte_of_an_archive_once(hub):
    hub.commit(REPO, {ZIP: ARCHIVE})
    hub.interfere = cut_at(50_000)
    assert_opens(PATHS)
    assert hub.bytes_sent < 1.01 * len(ARCHIVE)


def test_such_a_link_brings_whole_files_too(hub, pauses):
    data = png_of("images/1.jpg") + random.Random(0).randbytes(900_000)
    hub.commit(spatialmqa.HUB_REPO, {"images/1.jpg": data}, spatialmqa.REVISION)
    hub.github["them/code/abc/rows.json"] = data
    hub.interfere = cut_at(50_000)
    assert_opens(["images/1.jpg"], "spatialmqa")
    rows = AnnotationFile("rows.json", hashlib.sha256(data).hexdigest(), (OnGitHub("them/code", "abc", "rows.json"),))
    assert rows.load(LocalCopy("b")).data == data


def test_the_next_run_goes_on_from_the_middle_of_a_whole_file(hub, pauses, tmp_path):
    data = random.Random(0).randbytes(900_000)
    file = hub_module.HubFile(REPO, hub.commit(REPO, {ZIP: data}), ZIP)
    hub.interfere = lambda request, response: cut_at(50_000 * (hub.bytes_sent < 700_000))(request, response)
    with pytest.raises(hub_module.FetchError, match="keeps breaking"):
        file.download(tmp_path / ZIP)
    done, hub.interfere = (tmp_path / f"{ZIP}.part").stat().st_size, cut_at(50_000)
    hub.requests.clear()
    file.download(tmp_path / ZIP)
    assert (tmp_path / ZIP).read_bytes() == data
    assert min(int(sent["Range"][6:].partition("-")[0]) for *_, sent in hub.requests if "Range" in sent) == done > 0


@pytest.mark.parametrize("task", ["spatialscore_hard", "spatialmqa"])
def test_ctrl_c_ends_a_wait_for_the_rate_limit(hub, annotations, task):
    publish_hard(hub, media_zip(HARD_ROWS, padding=3000))
    hub.commit(spatialmqa.HUB_REPO, {f"images/{row['image']}": bytes(30_000) for row in MQA_ROWS}, spatialmqa.REVISION)
    is_waiting = threading.Event()

    def limit(request, response):
        if request.command != "GET" or len(response.body) < 20_000:
            return response
        is_waiting.set()
        return Response(429, headers={"Retry-After": "600"})

    hub.interfere = limit
    start = "import signal, spatial_tasks.cli as c; signal.signal(signal.SIGINT, signal.default_int_handler); c.main()"
    with subprocess.Popen([sys.executable, "-c", start, "fetch", task], stderr=subprocess.DEVNULL) as process:
        try:
            assert is_waiting.wait(60)
            process.send_signal(signal.SIGINT)
            assert process.wait(60) != 0
        finally:
            process.kill()


def test_a_ctrl_c_that_does_not_wake_the_main_thread_still_ends_the_wait():
    released, finished = threading.Event(), threading.Event()

    def wait(_):
        time.sleep(0.3)  # Until the main thread is asleep.
        _thread.interrupt_main()  # This notes the signal and wakes nobody, as when one comes just before a wait.
        released.wait(30)
        finished.set()

    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            list(http.in_threads(wait, [None], 2))
        assert not finished.is_set()
    finally:
        released.set()
        signal.signal(signal.SIGINT, handler)


@pytest.mark.parametrize("deleted", ["cache", "state"])
def test_a_pin_outlives_either_of_its_folders(hub, tmp_path, caplog, deleted):
    first = hub.commit(REPO, {ZIP: ARCHIVE})
    assert_opens(PATHS[:1])
    assert f"is now pinned to commit {first}" in caplog.text
    hub.commit(REPO, {ZIP: zipped({path: png_of("newer") for path in PATHS[:3]})})
    for number, folder in enumerate((deleted, *{"cache", "state"} - {deleted}), start=1):
        shutil.rmtree(tmp_path / folder)
        assert_opens(PATHS[number : number + 1])


def test_an_outdated_copy_in_the_users_cache_is_not_pinned_or_kept_by_a_failure(hub, in_users_cache, monkeypatch):
    rows = AnnotationFile("rows.json", None, (OnHub("Two-hot/SIBench", "rows.json"),))
    in_users_cache("Two-hot/SIBench", "rows.json", hub.commit("Two-hot/SIBench", {"rows.json": b"[1]"}))
    in_users_cache(REPO, ZIP, hub.commit(REPO, {ZIP: zipped({PATHS[0]: png_of("outdated")})}))
    hub.commit("Two-hot/SIBench", sibench_files() | {"rows.json": b"[2]"})
    hub.commit(REPO, {ZIP: ARCHIVE})
    with monkeypatch.context() as offline:
        offline.setenv("HF_HUB_OFFLINE", "1")
        for load in (lambda: load_task("sibench_occlusion"), lambda: rows.load(LocalCopy("b"))):
            with pytest.raises(SpatialTasksError, match="HF_HUB_OFFLINE"):
                load()
    hub.interfere = lambda request, response: Response(403)
    with pytest.raises(SpatialTasksError, match="403"):
        assert_opens(PATHS[:1])
    hub.interfere = lambda request, response: response
    assert (len(load_task("sibench_occlusion").items), rows.load(LocalCopy("b")).data) == (1, b"[2]")
    assert_opens(PATHS[:1])


def test_a_cached_archive_serves_where_the_history_has_lost_it(hub, in_users_cache):
    in_users_cache(REPO, ZIP, hub.commit(REPO, {ZIP: ARCHIVE}))
    hub.history[REPO] = [("1" * 40, {})]
    assert_opens(PATHS[:1])


def test_a_damaged_copy_in_the_users_cache_is_passed_over(hub, in_users_cache, tmp_path):
    in_users_cache(REPO, ZIP, hub.commit(REPO, {ZIP: ARCHIVE}))
    (blob := next(tmp_path.glob("users/*/blobs/*"))).write_bytes(ARCHIVE[:1000])
    hub.ranges = False
    assert_opens(PATHS[:1])
    assert blob.read_bytes() == ARCHIVE[:1000]  # It is not ours to delete.


def test_mmsi_in_the_users_cache_is_held_against_its_checksum(hub, in_users_cache):
    table = mmsi.FILES.parquet
    in_users_cache(table.repo, table.path, hub.commit(table.repo, {table.path: mmsi_parquet()}, table.revision))
    with pytest.raises(SpatialTasksError, match="not 72a9c94699ca"):
        load_task("mmsi")


def test_a_passing_error_of_the_storage_is_tried_again(hub, pauses):
    hub.commit(spatialmqa.HUB_REPO, {"images/1.jpg": png_of("images/1.jpg")}, spatialmqa.REVISION)
    with Hub() as hub.storage:
        hub.storage.interfere = lambda request, response: Response(503) if len(hub.storage.requests) < 3 else response
        assert_opens(["images/1.jpg"], "spatialmqa")


PHOTOS = {f"images/{number}.jpg": png_of(f"images/{number}.jpg") for number in range(60)}


def with_headers(**headers):
    return lambda request, response: dataclasses.replace(response, headers=response.headers | headers)


def test_files_in_xet_storage_take_no_call_of_the_api(hub, monkeypatch):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_DISABLE_XET", False, raising=False)
    hub.commit(spatialmqa.HUB_REPO, PHOTOS, spatialmqa.REVISION)
    route = f"{hub.url}/api/datasets/{spatialmqa.HUB_REPO}/xet-read-token/{spatialmqa.REVISION}"
    hub.interfere = with_headers(**{"X-Xet-Hash": "a" * 64, "Link": f'<{route}>; rel="xet-auth"'})
    with Hub() as hub.storage:
        assert_opens(list(PHOTOS), "spatialmqa")
    assert [path for _, path, _ in hub.requests if path.startswith("/api")] == []


@pytest.mark.parametrize("has_api", [True, False])
def test_a_mirror_whose_etags_are_no_hash_of_the_content(hub, pauses, has_api):
    hub.commit(spatialmqa.HUB_REPO, PHOTOS, spatialmqa.REVISION)
    other_etag = with_headers(ETag=f'"{"e" * 64}"')
    hub.interfere = lambda request, response: (
        other_etag(request, response) if has_api or "/api/" not in request.route else Response(404)
    )
    assert_opens(list(PHOTOS)[:1], "spatialmqa")
    assert_opens(list(PHOTOS), "spatialmqa")
    assert len(hub.paths("paths-info", "POST")) == 1


def test_mmsi_behind_such_a_mirror(hub, monkeypatch):
    table, sha256 = mmsi.FILES.parquet, hashlib.sha256(mmsi_parquet()).hexdigest()
    monkeypatch.setattr(mmsi, "FILES", dataclasses.replace(mmsi.FILES, sha256=sha256))
    hub.commit(table.repo, {table.path: mmsi_parquet()}, table.revision)
    hub.interfere = with_headers(ETag=f'"{"e" * 64}"')
    assert len(load_task("mmsi").media.open("0")) == 2
