"""A commit, killed before each of its operations on the disk in turn."""

import os
import subprocess
import sys
from itertools import count

from marineguard_pipeline.core.store import Inputs, Receipt, Store

OLD = {"a.txt": "old", "results/kept.csv": "old", "results/dropped.csv": "old"}
NEW = {"b.txt": "new", "results/kept.csv": "new", "results/deep/added.csv": "new"}


def commit(store, files):
    with store.staging("asset", "2021-01") as staged:
        for name, text in files.items():
            (staged / name).parent.mkdir(parents=True, exist_ok=True)
            (staged / name).write_text(text)
        store.commit(staged, Receipt(Inputs("", {}, {}, {}), files, 0, "", []))


def commit_until_killed(root, operations):
    store, done = Store.locate("", root), count()

    def die(event, arguments):
        changes = event in ("os.rename", "os.remove", "os.rmdir", "os.mkdir", "open")
        if changes and next(done) == operations:
            os._exit(9)

    sys.addaudithook(die)
    commit(store, NEW)
    os._exit(0)


def held(store):
    folder = store.folder("asset", "2021-01")
    found = {p.relative_to(store.root): p for p in store.results.rglob("*.csv")}
    found |= {p.relative_to(folder): p for p in folder.rglob("*.txt")}
    return {name.as_posix(): path.read_text() for name, path in found.items()}


def test_a_killed_commit_leaves_the_old_build_or_the_new_and_never_a_mixture(tmp_path):
    outcomes = []
    for operations in count():
        root = tmp_path / str(operations)
        commit(Store(root), OLD)
        script = f"from {__name__} import *; commit_until_killed({str(root)!r}, {operations})"
        killed = subprocess.run([sys.executable, "-c", script]).returncode
        assert killed in (0, 9)
        assert (root / "results" / "kept.csv").read_text() in ("old", "new")
        store = Store.locate("", root)
        assert held(store) == store.receipt("asset", "2021-01").outputs
        outcomes.append(held(store))
        commit(store, OLD)
        assert held(store) == OLD
        if not killed:
            break
    assert outcomes.count(OLD) > 5
    assert outcomes.count(NEW) > 5
    assert outcomes == [OLD] * outcomes.count(OLD) + [NEW] * outcomes.count(NEW)


def test_scratch_outlives_a_build_only_for_the_same_inputs(tmp_path):
    store = Store(tmp_path)
    (store.scratch("network", None, "first") / "epoch").touch()
    assert (store.scratch("network", None, "first") / "epoch").exists()
    assert not any(store.scratch("network", None, "second").iterdir())
    assert not any(store.scratch("network", None, "first").iterdir())
