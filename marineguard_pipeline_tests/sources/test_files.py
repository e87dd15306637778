import functools
import http.server
import os
import shutil
import threading

import pytest

from marineguard_pipeline.core.cache import cache_folder
from marineguard_pipeline.core.errors import InputError, StepError
from marineguard_pipeline.core.store import Store
from marineguard_pipeline.sources.files import InputFiles
from marineguard_pipeline_tests.stand_ins.guard import loopback_only  # noqa: F401
from marineguard_pipeline_tests.stand_ins.server import Cut, StandIn


@pytest.fixture
def files(tmp_path):
    return InputFiles(Store(tmp_path / "store"))


@pytest.fixture
def served(tmp_path):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_file_counts_by_content_with_its_sidecars(files, tmp_path):
    (tmp_path / "c.shp").write_text("lines")
    (tmp_path / "c.prj").write_text("one")
    first = files.digest(str(tmp_path / "c.shp"))
    os.utime(tmp_path / "c.shp", (0, 0))
    assert files.digest(str(tmp_path / "c.shp")) == first
    (tmp_path / "c.prj").write_text("two")
    assert files.digest(str(tmp_path / "c.shp")) != first


def test_a_url_is_fetched_and_followed(files, served, tmp_path):
    url, seen = f"http://{served}/f.csv?token=1", set()
    for text in ("one", "second"):
        (tmp_path / "f.csv").write_text(text)
        files.look_again([url])
        (copy,) = files.local(url)
        assert (copy.name, copy.read_text()) == ("f.csv", text)
        seen.add(files.digest(url))
    assert len(seen) == 2


def test_a_url_that_fails_shows_no_secret(files, served):
    with pytest.raises(InputError, match=rf"http://{served}/gone.csv") as refusal:
        files.digest(f"http://user:hunter2@{served}/gone.csv?token=hunter2")
    assert "hunter2" not in str(refusal.value)


def test_a_shapefile_by_url_comes_with_its_parts(files, served, tmp_path):
    for name in ("c.shp", "c.shx", "c.DBF"):
        (tmp_path / name).write_text(name)
    (copy,) = files.local(f"http://{served}/c.shp")
    assert {path.name for path in copy.parent.iterdir()} == {"c.shp", "c.shx", "c.DBF"}


def test_a_url_once_read_is_at_hand_offline_and_with_an_empty_cache(tmp_path, caplog):
    store = Store(tmp_path / "store")
    with StandIn() as server:
        server.files["/f.csv"], server.mishaps = b"a,b\n" * 100, [Cut(50), 503]
        url, files = f"{server.url}/f.csv?token=hunter2", InputFiles(store)
        first = files.digest(url), files.local(url)
        files.save()
        shutil.rmtree(cache_folder())
        server.down, server.requests = True, []
        later = InputFiles(store)
        assert (later.digest(url), later.local(url), server.requests) == (*first, [])
        later.look_again([url])
        assert later.digest(url) == first[0]
        with pytest.raises(StepError, match="HTTP 503"):
            later.digest(f"{server.url}/other.csv")
    assert first[1][0].read_bytes() == server.files["/f.csv"]
    assert "its copy is used" in caplog.text
    assert "hunter2" not in caplog.text + (store.root / "digests.json").read_text()


def test_a_pattern_in_a_url_takes_the_files_of_its_index_page(files, served, tmp_path):
    for name in ("a 1.csv", "b.csv", "c.txt"):
        (tmp_path / name).write_text(name)
    assert [copy.read_text() for copy in files.local(f"http://{served}/*.csv")] == [
        "a 1.csv",
        "b.csv",
    ]
