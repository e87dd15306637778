"""Kills, a full disk, and two runs at once."""

import multiprocessing
import random
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import dagster as dg
import pytest

from marineguard_pipeline import api
from marineguard_pipeline.core.errors import StepError
from marineguard_pipeline.orchestration.execution import execute
from marineguard_pipeline.orchestration.pipeline import open_ledger
from marineguard_pipeline_tests.studies import (
    StudyOnDisk,
    assert_same_results,
    marineguard,
    readable_results,
)

KILLS = 20


def run_and_tell(study, pipe):
    watcher = api.Watcher(lambda status, *_: pipe.send(status.label))
    api.run(study.file, store=study.store, watcher=watcher)


def test_twenty_kills_change_nothing(built_world, world):
    """Each run is killed a random time into one of its first few assets, and so gets further."""
    assets = len(api.status(world.file, store=world.store))
    shutil.rmtree(world.store)
    processes = multiprocessing.get_context("forkserver")
    heavy = ["dagster", "geopandas", "xarray", "lightgbm", "torch_geometric", "matplotlib.figure"]
    processes.set_forkserver_preload([__name__, *heavy])
    chance, interrupted = random.Random(9), set()
    for kills_left in range(KILLS, 0, -1):
        ours, theirs = processes.Pipe()
        run = processes.Process(target=run_and_tell, args=(world, theirs))
        run.start()
        theirs.close()
        left = sum(s.state == "missing" for s in api.status(world.file, store=world.store))
        # Some assets are kept back, so that there is work for every kill to fall in.
        for _ in range(chance.randint(1, max(1, 2 * (left - 6) // (kills_left + 1)))):
            asset = ours.recv()
        time.sleep(chance.uniform(0, 0.4))
        run.kill()
        run.join()
        assert run.exitcode == -9
        interrupted.add(asset)
        readable_results(world.store / "results")
    assert len(interrupted) > KILLS / 2
    assert 0 < len(world.run()) < assets / 2
    assert_same_results(world.store / "results", built_world.store / "results")
    with dg.DagsterInstance.from_config(str(world.store / "dagster")) as instance:
        assert not instance.get_runs(dg.RunsFilter(statuses=[dg.DagsterRunStatus.STARTED]))


def fill_and_run(source, disk):
    """Runs with less and less of the disk taken, until there is room to finish."""
    study = source.copy_to(disk / "shelf")
    study.edit("spacing_km = 10", "spacing_km = 1")
    failures = []
    for free_kb in (0, 100, 300, 600, 1000, 2000, 4000, 8000, 16000):
        (disk / "filler").unlink(missing_ok=True)
        (disk / "filler").write_bytes(bytes(shutil.disk_usage(disk).free - free_kb * 1024))
        try:
            study.run()
            break
        except StepError as error:
            failures.append(str(error))
            assert len(readable_results(study.store / "results")["risk.csv"]) > 50
    assert len(failures) > 2
    assert all("The disk is full" in failure for failure in failures), failures
    shutil.copytree(study.store / "results", source.folder / "after")


def test_a_full_disk_is_named_and_loses_nothing(shelf, tmp_path):
    (disk := tmp_path / "disk").mkdir()
    # A small disk that only this command sees.
    mounted = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs -o size=64m none "$0" && exec "$@"']
    if not shutil.which("unshare") or subprocess.run([*mounted, disk, "true"]).returncode:
        pytest.skip("this user may not mount a disk of its own")
    subprocess.run([*mounted, disk, sys.executable, "-m", __name__, shelf.folder, disk], check=True)
    shelf.edit("spacing_km = 10", "spacing_km = 1")
    shelf.run()
    assert_same_results(shelf.folder / "after", shelf.store / "results")


def test_a_build_whose_parent_another_run_replaces_is_not_kept(shelf):
    ledger = open_ledger(*api.open_study(shelf.file, shelf.store))
    step, before = ledger.steps["register"], shelf.result("risk.csv")

    def overtaken(work):
        metadata = step.build(work)
        shelf.edit("spacing_km = 10", "spacing_km = 20")
        shelf.run("prior")
        return metadata

    with pytest.raises(StepError, match="Another run changed what register reads"):
        execute(ledger, replace(step, build=overtaken), None)
    assert shelf.result("risk.csv").equals(before)
    assert "register" in shelf.run()


def test_two_commands_at_once_leave_one_good_store(built_shelf, shelf):
    shutil.rmtree(shelf.store)
    with ThreadPoolExecutor() as both:
        runs = both.map(lambda _: marineguard("run", shelf.file, "--store", shelf.store), "ab")
        first, second = sorted(runs, key=lambda run: run.returncode)
    assert (first.returncode, second.returncode) == (0, 1)
    assert "Another run is building" in second.stderr
    assert_same_results(shelf.store / "results", built_shelf.store / "results")


if __name__ == "__main__":
    fill_and_run(StudyOnDisk(Path(sys.argv[1])), Path(sys.argv[2]))
