"""The store on a real S3 server. Each machine is a cache folder of its own."""

import json
from uuid import uuid4

import pytest

from marineguard_pipeline import api
from marineguard_pipeline.core import bucket
from marineguard_pipeline.core.errors import InputError, StepError
from marineguard_pipeline.core.store import Store
from marineguard_pipeline_tests import servers
from marineguard_pipeline_tests.core.test_store import NEW, OLD, commit, held
from marineguard_pipeline_tests.studies import assert_same_results, marineguard


@pytest.fixture(scope="module")
def s3():
    with servers.s3() as server:
        yield server


@pytest.fixture
def address(s3):
    return f"{s3.url}/{uuid4().hex}"


@pytest.fixture
def new_machine(tmp_path, monkeypatch):
    def move():
        monkeypatch.setenv("MARINEGUARD_CACHE", str(tmp_path / uuid4().hex))

    move()
    return move


def in_bucket(s3, address):
    files = s3.filesystem().cat(s3.filesystem().find(f"{address}/results"))
    return {name[name.index("results/") :]: text.decode() for name, text in files.items()}


def published(files):
    return {name: text for name, text in files.items() if name.startswith("results/")}


def test_a_study_gives_the_same_results_and_serves_other_machines(
    shelf, s3, address, new_machine, tmp_path
):
    done = marineguard("run", shelf.file, "--store", address, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert f"{address}/results" in done.stdout
    s3.filesystem().get(f"{address}/results", str(tmp_path / "results"), recursive=True)
    assert_same_results(tmp_path / "results", shelf.store / "results")

    new_machine()
    report = api.run(shelf.file, store=address)
    assert report.built == []
    assert_same_results(report.results, shelf.store / "results")
    route = shelf.folder / "cables.geojson"
    assert api.assess(shelf.file, route, store=address).register.total == (
        shelf.assess(route).register.total
    )

    new_machine()
    shelf.edit("spacing_km = 10", "spacing_km = 20")
    report = api.run(shelf.file, store=address)
    assert {built.label for built in report.built} == shelf.run()
    assert_same_results(report.results, shelf.store / "results")


@pytest.mark.parametrize("dies_at", range(7))
def test_a_commit_cut_short_leaves_the_old_build_or_the_new(
    s3, address, new_machine, monkeypatch, dies_at
):
    store = Store.locate("", address)
    commit(store, OLD)
    writes = iter(range(dies_at))

    def mortal(write):
        def call(*arguments):
            if next(writes, None) is None:
                raise ConnectionResetError("cut")
            return write(*arguments)

        return call

    for name in ("put", "pipe_file", "cp_file", "rm_file"):
        monkeypatch.setattr(store._system, name, mortal(getattr(store._system, name)))
    with pytest.raises(StepError, match=r"Cannot use the store .*cut"):
        commit(store, NEW)
    new_machine()
    other = Store.locate("", address)
    other.repair()
    assert held(other) == (NEW if dies_at > 2 else OLD)
    assert in_bucket(s3, address) == published(held(other))


def test_two_machines_that_commit_in_turn_both_read_whole_builds(s3, address, new_machine):
    first = Store.locate("", address)
    new_machine()
    second = Store.locate("", address)
    commit(first, OLD)
    commit(second, NEW)
    assert held(first) == OLD
    first.sync()
    assert held(first) == held(second) == NEW
    assert in_bucket(s3, address) == published(NEW)


def test_a_build_keeps_its_last_one_while_another_machine_commits(s3, address, new_machine):
    first = Store.locate("", address)
    commit(first, OLD)
    new_machine()
    with first.staging("asset", "2021-01"):
        commit(Store.locate("", address), NEW)
        first.sync()
        assert first.receipt("asset", "2021-01").outputs == held(first) == OLD
    first.sync()
    assert held(first) == NEW


def test_objects_go_once_they_are_old_and_two_builds_back(s3, address, new_machine, monkeypatch):
    store = Store.locate("", address)

    def objects_after(text):
        commit(store, {"a.txt": text})
        return {path.rpartition("/")[2] for path in s3.filesystem().find(f"{address}/objects")}

    assert [objects_after(text) for text in "123"][-1] == set("123")
    monkeypatch.setattr(bucket, "_GRACE_S", -60)
    assert objects_after("4") == set("34")


def test_a_deleted_object_makes_the_asset_missing_until_it_is_built_again(s3, address, new_machine):
    commit(Store.locate("", address), OLD)
    s3.filesystem().rm(f"{address}/objects", recursive=True)
    new_machine()
    store = Store.locate("", address)
    assert store.lost("asset", "2021-01", store.receipt("asset", "2021-01")) == "a.txt"
    commit(store, OLD)
    assert store.lost("asset", "2021-01", store.receipt("asset", "2021-01")) is None


def test_what_is_not_a_store_of_this_release_is_refused(s3, address, monkeypatch):
    s3.filesystem().pipe_file(f"{address}/results/theirs.csv", b"")
    with pytest.raises(InputError, match="not a store"):
        Store.locate("", address)
    s3.filesystem().pipe_file(f"{address}/store.json", json.dumps({"format_version": 2}).encode())
    with pytest.raises(InputError, match="Upgrade MarineGuard"):
        Store.locate("", address)
    with pytest.raises(InputError, match="holds no credentials"):
        Store.locate("", "s3://key:secret@bucket/store")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "not-the-secret")
    with pytest.raises(StepError, match="Cannot use the store") as refused:
        Store.locate("", address)
    assert "not-the-secret" not in str(refused.value)
