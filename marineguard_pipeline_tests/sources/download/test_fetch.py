import random
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pyarrow as pa
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from marineguard_pipeline.core.cache import cache_folder
from marineguard_pipeline.core.errors import InputError, StepError
from marineguard_pipeline.core.progress import reporting_to
from marineguard_pipeline.sources.download.fetch import ATTEMPTS, Fetcher
from marineguard_pipeline.sources.download.publishers import PUBLISHERS
from marineguard_pipeline_tests.stand_ins.ais import zipped
from marineguard_pipeline_tests.stand_ins.server import Answer, Cut, StandIn

CONTENT, OTHER = (b"a" + random.Random(seed).randbytes(300_000) for seed in (1, 2))


@pytest.fixture
def server():
    with StandIn() as stand_in:
        stand_in.files["/f.bin"] = CONTENT
        yield stand_in


@pytest.fixture
def fetch(server):
    with Fetcher() as fetcher:
        yield lambda path="/f.bin", *key: fetcher.fetch(server.url + path, *key).path


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from([500, 503, 429]) | st.integers(0, 40_000).map(Cut), max_size=6))
def test_whatever_befalls_a_download_each_byte_is_sent_once(server, fetch, mishaps):
    server.mishaps, server.sent_bytes = list(mishaps), 0
    assert fetch("/f.bin", len(server.requests) + 1).read_bytes() == CONTENT
    apologies = sum(isinstance(mishap, int) for mishap in mishaps) * len("<html>Sorry</html>")
    assert server.sent_bytes == len(CONTENT) + apologies


def test_a_download_that_keeps_moving_outlasts_any_number_of_cuts(server, fetch):
    server.mishaps = [Cut(1000)] * 3 * ATTEMPTS
    assert fetch().read_bytes() == CONTENT


@pytest.mark.parametrize("unknown", ["", "ranges", "if_range", "etags"])
def test_two_versions_of_a_file_are_never_joined(server, fetch, unknown):
    setattr(server, unknown, False)
    server.mishaps = [Cut(1000), *[503] * ATTEMPTS]
    with pytest.raises(StepError, match="HTTP 503"):
        fetch()
    server.files["/f.bin"], server.mishaps = OTHER, []
    assert fetch().read_bytes() == OTHER


def test_waits_double_and_a_host_that_is_down_is_not_waited_for_again(server, fetch, monkeypatch):
    monkeypatch.delenv("MARINEGUARD_RETRY_SECONDS")
    monkeypatch.setattr(time, "sleep", (waits := []).append)
    server.mishaps = [503, Answer(status=429, headers={"Retry-After": 45}), *[503] * ATTEMPTS]
    for _ in range(2):
        with pytest.raises(StepError):
            fetch()
    assert waits == [2, 45, 8, 16, 32, 64]
    assert len(server.requests) == ATTEMPTS + 1


@pytest.mark.parametrize("status", [400, 401, 403, 404])
def test_a_refusal_is_bad_input_and_is_not_retried(server, fetch, status):
    server.mishaps = [status]
    with pytest.raises(InputError, match=f"f.bin: HTTP {status}"):
        fetch()
    assert len(server.requests) == 1


ZIP, ZST = zipped(a=CONTENT.hex()), pa.compress(CONTENT.hex().encode(), "zstd", asbytes=True)


@pytest.mark.parametrize(
    ("name", "whole", "damaged"),
    [
        ("f.zip", ZIP, ZIP[:-30]),
        ("f.zip", ZIP, ZIP[:5000] + b"1234" + ZIP[5004:]),
        ("f.csv.zst", ZST, ZST[:-30]),
        ("f.json", b'{"a": 1}', b'{"a": '),
        ("f.csv", b"a,b\n", b"<!DOCTYPE html>Down for maintenance"),
    ],
    ids=["short zip", "altered zip", "short zstd", "short JSON", "web page"],
)
def test_what_arrives_damaged_is_not_cached(server, fetch, name, whole, damaged):
    server.files[f"/{name}"] = damaged
    with pytest.raises(StepError, match="arrives damaged"):
        fetch(f"/{name}")
    server.files[f"/{name}"], server.mishaps = whole, [Answer(damaged)]
    assert fetch(f"/{name}").read_bytes() == whole


def test_the_servers_checksum_is_held_against_a_resumed_file(server, fetch):
    server.md5 = True
    rest = {"Content-Range": f"bytes 1000-{len(OTHER) - 1}/{len(OTHER)}"}
    server.mishaps = [Cut(1000), Answer(OTHER[1000:], 206, rest)]
    assert fetch().read_bytes() == CONTENT


def test_the_cache_serves_a_file_only_while_it_is_whole(server, fetch):
    assert fetch() == fetch()
    assert len(server.requests) == 1
    fetch().write_bytes(OTHER)
    assert fetch().read_bytes() == CONTENT


def test_a_file_that_may_be_replaced_is_announced_shown_and_followed(server, caplog):
    url, shown, server.head = f"{server.url}/f.bin", [], False
    with Fetcher() as fetcher, reporting_to(lambda *state: shown.append(state)):
        for content in (CONTENT, b"a" * 51 * 10**6):
            server.files["/f.bin"] = content
            assert fetcher.fetch_current(url, PUBLISHERS["gem"]).size_bytes == len(content)
    (notice,) = caplog.messages
    assert "about 51 MB. Licence: CC BY-SA 4.0" in notice
    assert shown[-1] == ("f.bin, MB", 51, 51)


def test_a_file_that_does_not_fit_is_not_begun(fetch, monkeypatch):
    monkeypatch.setattr("shutil.disk_usage", lambda folder: SimpleNamespace(free=1000))
    with pytest.raises(StepError, match="does not fit"):
        fetch()


def test_a_second_process_waits_for_the_first_and_resumes_when_it_is_killed(server, fetch):
    server.mishaps = [Cut(200_000, hold := threading.Event())]
    code = f"from {Fetcher.__module__} import Fetcher; Fetcher().fetch('{server.url}/f.bin')"
    first = subprocess.Popen([sys.executable, "-c", code])
    with ThreadPoolExecutor() as pool:
        try:
            while sum(draft.stat().st_size for draft in cache_folder().rglob(".draft")) < 100_000:
                assert first.poll() is None
                time.sleep(0.02)
            second = pool.submit(fetch)
            time.sleep(0.3)
            assert len(server.requests) == 1
        finally:
            first.kill(), first.wait(), hold.set()
        assert second.result().read_bytes() == CONTENT
    assert server.sent_bytes <= len(CONTENT) + 100_000
