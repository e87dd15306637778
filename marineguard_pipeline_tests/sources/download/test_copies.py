import hashlib

import pytest

from marineguard_pipeline.core.store import Store
from marineguard_pipeline.sources.files import InputFiles
from marineguard_pipeline_tests.stand_ins.server import StandIn


@pytest.mark.parametrize("scheme", ["http", "file"])
def test_the_store_keeps_only_the_current_version_of_a_remote_file(tmp_path, scheme):
    files = InputFiles(Store(tmp_path / "store"))
    with StandIn() as server:
        address = f"{server.url}/a.csv" if scheme == "http" else f"file://{tmp_path}/a.csv"
        for text in (b"first", b"the second"):
            server.files["/a.csv"] = text
            (tmp_path / "a.csv").write_bytes(text)
            files.look_again([address])
            (copy,) = files.local(address)
            assert copy.read_bytes() == text
    assert list((tmp_path / "store").rglob("*.csv")) == [copy]


def test_digests_that_a_power_cut_emptied_are_worked_out_again(tmp_path):
    (emptied := tmp_path / "digests.json").touch()
    assert InputFiles(Store(tmp_path)).digest(str(emptied)) == hashlib.sha256().hexdigest()
