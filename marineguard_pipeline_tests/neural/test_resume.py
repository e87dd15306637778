import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest

from marineguard_pipeline.core.progress import reporting_to
from marineguard_pipeline.graph.format import save_fold, save_graph
from marineguard_pipeline.neural.__main__ import main
from marineguard_pipeline.neural.ensemble import train_ensemble
from marineguard_pipeline.neural.inference import ensemble_draws
from marineguard_pipeline_tests.neural.conftest import TINY

SETTINGS = replace(TINY, members=1, epochs=30, patience=3, learning_rate=0.03, snapshot_s=0)


def kill_in_the_second_member(command, scratch):
    process = subprocess.Popen(command)
    try:
        while not _second_member_has_a_snapshot(scratch):
            assert process.poll() is None
            time.sleep(0.005)
    finally:
        process.kill()
        process.wait()


def _second_member_has_a_snapshot(scratch):
    done, begun = (
        {path.parent for path in scratch.rglob(name)}
        for name in ("network.json", "snapshot.safetensors")
    )
    return bool(done and begun - done)


def epochs_run(job):
    reports = []
    with reporting_to(lambda label, *_: reports.append(label)):
        job()
    return reports.count("Training the network")


def files_in(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def interrupt(planted, scratch, epochs):
    def report(_, done, __):
        if done == epochs:
            raise KeyboardInterrupt

    with suppress(KeyboardInterrupt), reporting_to(report):
        train_ensemble(planted.graph, planted.fold, SETTINGS, 0, scratch)
    (snapshot,) = scratch.rglob("snapshot.safetensors")
    return snapshot


def test_a_killed_command_goes_on_and_ends_with_the_same_bytes(planted, tmp_path):
    save_graph(planted.graph, tmp_path)
    save_fold(planted.fold, tmp_path, "all")
    settings = (
        "width=16",
        "layers=1",
        "members=2",
        "epochs=15",
        "patience=0",
        "batch_nodes=600",
        "snapshot_s=0",
    )
    killed, calm = (
        [str(tmp_path), "-o", str(tmp_path / name), *(f"--set={pair}" for pair in settings)]
        for name in ("killed", "calm")
    )
    command = [sys.executable, "-m", "marineguard_pipeline.neural", *killed]
    kill_in_the_second_member(command, tmp_path / "killed")
    assert 0 < epochs_run(lambda: main(killed)) < 15
    assert epochs_run(lambda: main(calm)) == 30
    assert files_in(tmp_path / "killed") == files_in(tmp_path / "calm")


def test_the_best_epoch_and_the_patience_spent_survive(planted, tmp_path):
    graph, fold = planted.graph, planted.fold
    calm = train_ensemble(graph, fold, SETTINGS, 0)
    (member,) = calm.members
    assert 0 < member.best_epoch == member.epochs - 3
    interrupt(planted, tmp_path, member.best_epoch + 1)
    assert epochs_run(lambda: train_ensemble(graph, fold, SETTINGS, 0, tmp_path)) == 2
    resumed = train_ensemble(graph, fold, SETTINGS, 0, tmp_path)
    assert np.array_equal(ensemble_draws(resumed, graph), ensemble_draws(calm, graph))


@pytest.mark.parametrize("change", ["faults", "features", "settings", "seed", "cut short"])
def test_a_snapshot_of_anything_else_is_not_used(planted, tmp_path, change):
    snapshot = interrupt(planted, tmp_path, 2)
    graph, fold, settings, seed = planted.graph, planted.fold, SETTINGS, int(change == "seed")
    if change == "faults":
        fold = replace(fold, faults=fold.faults * 2)
    elif change == "features":
        ocean = replace(graph.nodes["ocean"], features=-graph.nodes["ocean"].features)
        graph = replace(graph, nodes=graph.nodes | {"ocean": ocean})
    elif change == "settings":
        settings = replace(settings, dropout=0.1)
    elif change == "cut short":
        snapshot.write_bytes(snapshot.read_bytes()[:-100])
    found = []
    run = epochs_run(lambda: found.append(train_ensemble(graph, fold, settings, seed, tmp_path)))
    assert run == found[0].members[0].epochs
